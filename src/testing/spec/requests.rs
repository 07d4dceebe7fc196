//! Validates a request against the spec.

use std::convert::Infallible;
use std::sync::{LazyLock, OnceLock};

use futures_util::{FutureExt, stream};
use http::header::{CONTENT_TYPE, COOKIE};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::fields::Pair;
use super::validator::{Formats, Rule, Validator, Violation};
use super::{Route, RouteMatch, SPEC};
use crate::testing::response::ApiError;
use crate::testing::state::SentRequest;

const LOCATIONS: [&str; 5] = ["path", "query", "header", "cookie", "form"];

/// One validator per route, in the order of the routes. Each is compiled on first use.
static VALIDATORS: LazyLock<Vec<OnceLock<Validator>>> =
    LazyLock::new(|| SPEC.routes.iter().map(|_| OnceLock::new()).collect());

impl Route {
    /// Returns the request's schema: each field under its location and name, plus the JSON `body`.
    fn rules(&self) -> Value {
        let mut properties = json!({ "body": self.body.as_ref().unwrap_or(&Value::Bool(true)) });
        for place in LOCATIONS {
            let fields = || self.fields.iter().filter(|field| field.place == place);
            let rules: Value = fields().map(|it| (it.name.as_str(), it.rules.clone())).collect();
            let required: Vec<_> =
                fields().filter(|it| it.is_required).map(|it| &it.name).collect();
            properties[place] = json!({ "properties": rules, "required": required });
        }
        json!({ "$defs": SPEC.request_types, "properties": properties })
    }
}

impl RouteMatch {
    /// Validates the request and returns it as JSON shaped like [`Route::rules`]. `query` is encoded.
    pub(in crate::testing) fn check(
        &self,
        request: &SentRequest,
        query: &str,
    ) -> Result<Value, ApiError> {
        let values = self.read(request, query)?;
        let validator = VALIDATORS[self.index].get_or_init(|| {
            Validator::new(self.route.rules(), Formats::Unchecked)
                .expect("the generator wrote them")
        });
        let issues = Vec::from_iter(validator.violations(&values).into_iter().map(issue));
        if issues.is_empty() { Ok(values) } else { Err(ApiError::with_issues(issues)) }
    }

    fn read(&self, request: &SentRequest, query: &str) -> Result<Value, ApiError> {
        let has_body = self.route.is_body_required || !request.body.is_empty();
        let mut values = json!({});
        for place in LOCATIONS {
            let fields = Vec::from_iter(self.route.fields.iter().filter(|it| it.place == place));
            if fields.is_empty() || (place == "form" && !has_body) {
                continue;
            }
            let pairs = self.pairs(place, request, query)?;
            let found = fields.iter().filter_map(|it| Some((it.name.as_str(), it.read(&pairs)?)));
            values[place] = found.collect();
        }
        if self.route.body.is_some() && has_body {
            serde_json::from_slice::<IgnoredAny>(&request.body)
                .map_err(|error| ApiError::invalid("body", &error.to_string()))?;
            // Valid JSON passes unchecked if it is too deep, or has numbers too large, for a `Value`.
            if let Ok(body) = serde_json::from_slice(&request.body) {
                values["body"] = body;
            }
        }
        Ok(values)
    }

    fn pairs(
        &self,
        place: &str,
        request: &SentRequest,
        query: &str,
    ) -> Result<Vec<Pair>, ApiError> {
        let url_encoded =
            |text: &str| text.replace('+', " ").split('&').map(Pair::encoded).collect();
        Ok(match place {
            "path" => {
                self.values.iter().map(|(name, it)| Pair::plain(name, it.as_bytes())).collect()
            }
            "query" => url_encoded(query),
            "header" => {
                // Each pair takes its name from the spec, because header names are case-insensitive.
                let names = self.route.fields.iter().map(|field| field.name.as_str());
                let pair = |name| Some(Pair::plain(name, request.headers.get(name)?.as_bytes()));
                names.filter_map(pair).collect()
            }
            "cookie" => {
                let lines =
                    request.headers.get_all(COOKIE).iter().filter_map(|it| it.to_str().ok());
                lines.flat_map(|line| line.split(';')).map(str::trim).map(Pair::encoded).collect()
            }
            _ if self.route.is_multipart => {
                parts(request).map_err(|error| ApiError::invalid("body", &error.to_string()))?
            }
            _ => url_encoded(&String::from_utf8_lossy(&request.body)),
        })
    }
}

/// Returns the name of the invalid field and the error message.
fn issue(Violation { at, rule, message }: Violation) -> (String, String) {
    let innermost = at.rsplit('/').find(|name| name.parse::<usize>().is_err());
    match rule {
        Rule::Required(name) | Rule::Unexpected(name) => (name, message),
        _ => (innermost.unwrap_or_default().to_owned(), message),
    }
}

fn parts(request: &SentRequest) -> multer::Result<Vec<Pair>> {
    let media = request.headers.get(CONTENT_TYPE).and_then(|media| media.to_str().ok());
    let boundary = multer::parse_boundary(media.unwrap_or_default())?;
    let body = stream::iter([Ok::<_, Infallible>(request.body.clone())]);
    let read = async {
        let (mut form, mut pairs) = (multer::Multipart::new(body, boundary), Vec::new());
        while let Some(part) = form.next_field().await? {
            let name = part.name().unwrap_or_default().to_owned();
            pairs.push(Pair::plain(&name, &part.bytes().await?));
        }
        Ok(pairs)
    };
    // The entire body is in memory, so the parser never has to wait.
    read.now_or_never().unwrap_or(Err(multer::Error::IncompleteStream))
}
