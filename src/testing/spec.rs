//! What the spec says of each route: how to find it, what it accepts, and an example of its answer.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method, StatusCode};
use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::answer::{Answer, Refusal};
use crate::response::Response;

static SPEC: LazyLock<Spec> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../generated/fake.json")).expect("the generator wrote it")
});

/// One for each route, in the same order.
static VALIDATORS: LazyLock<Vec<Validator>> = LazyLock::new(|| {
    let compile = |route: &Route| jsonschema::validator_for(&route.rules());
    SPEC.routes.iter().map(compile).collect::<Result<_, _>>().expect("the spec's rules are valid")
});

#[derive(Deserialize)]
struct Spec {
    routes: Vec<Route>,
    request_types: Value,
    answer_types: Value,
}

#[derive(Deserialize)]
pub(super) struct Route {
    pub(super) id: String,
    method: String,
    path: String,
    /// The path's fixed query.
    query: String,
    /// The header that has the API key, and what stands before it there.
    pub(super) key: Option<(String, String)>,
    deduplicates: bool,
    parameters: Vec<Parameter>,
    /// The schema of its body, if that is JSON.
    body: Option<Value>,
    is_body_required: bool,
    answer: Example,
}

#[derive(Deserialize)]
struct Parameter {
    name: String,
    place: String,
    is_required: bool,
    is_text: bool,
    rules: Value,
}

#[derive(Deserialize)]
struct Example {
    status: u16,
    media: Option<String>,
    body: String,
    /// The schema of the body, if that is JSON.
    rules: Option<Value>,
    later: Option<LaterPage>,
}

/// What a list answers when its parameter asks for another page than the first.
#[derive(Deserialize)]
struct LaterPage {
    parameter: String,
    first: i64,
    body: String,
}

/// A request's route, and the values of its path's parameters.
pub(super) struct Found {
    index: usize,
    pub(super) route: &'static Route,
    pub(super) values: Vec<(&'static str, String)>,
}

pub(super) fn operation_ids() -> impl Iterator<Item = &'static str> {
    SPEC.routes.iter().map(|route| route.id.as_str())
}

/// Whether the spec says that the operation with this id deduplicates.
pub(super) fn deduplicates(operation: &str) -> bool {
    SPEC.routes.iter().any(|route| route.id == operation && route.deduplicates)
}

/// How a successful answer differs from what the spec says of the operation with this id.
///
/// Each line names a place and a rule. None quotes a value, so none can hold a secret.
#[must_use]
pub fn compare_with_spec<T>(operation: &str, answer: &Response<T>) -> Vec<String> {
    let Some(route) = SPEC.routes.iter().find(|route| route.id == operation) else {
        return vec![format!("the spec has no operation `{operation}`")];
    };
    let (Example { status, media, rules, .. }, mut differences) = (&route.answer, Vec::new());
    if answer.status() != *status {
        differences.push(format!("the status is {}, not {status}", answer.status().as_u16()));
    }
    let own_media = answer.headers().get(CONTENT_TYPE).and_then(|media| media.to_str().ok());
    if let Some(media) = media.as_ref().filter(|it| !own_media.unwrap_or_default().starts_with(*it))
    {
        differences.push(format!("the body is not {media}"));
    }
    let Some(rules) = rules else { return differences };
    let rules = json!({ "$defs": SPEC.answer_types, "allOf": [rules] });
    let validator = jsonschema::options().should_validate_formats(true).build(&rules);
    match (validator, serde_json::from_slice(answer.raw_body())) {
        (Ok(validator), Ok(body)) => differences.extend(
            validator
                .iter_errors(&body)
                .map(|it| format!("body{}: {}", it.instance_path(), it.masked())),
        ),
        (Ok(_), Err(_)) => differences.push("the body is not JSON".to_owned()),
        (Err(error), _) => differences.push(format!("the spec's rules are not valid: {error}")),
    }
    differences
}

/// Of two routes that fit, such as `/a/{id}` and `/a/new`, the one with fewer parameters wins.
/// Then the one with the longer fixed query does.
pub(super) fn find(method: &Method, path: &str, query: &str) -> Option<Found> {
    let pairs =
        |query: &str| BTreeSet::from_iter(form_urlencoded::parse(query.as_bytes()).into_owned());
    let given = pairs(query);
    let routes = SPEC.routes.iter().enumerate().filter(|(_, it)| it.method == method.as_str());
    let fits = routes
        .filter(|(_, route)| pairs(&route.query).is_subset(&given))
        .filter_map(|(index, route)| Some(Found { index, route, values: fit(&route.path, path)? }));
    fits.min_by_key(|found| (found.values.len(), Reverse(found.route.query.len())))
}

/// The value of each `{placeholder}` of `template`, if `path` fits it.
pub(super) fn fit(template: &'static str, path: &str) -> Option<Vec<(&'static str, String)>> {
    let mut pieces = template.split('{');
    let mut rest = path.strip_prefix(pieces.next()?)?;
    let mut values = Vec::new();
    for piece in pieces {
        let (name, after) = piece.split_once('}')?;
        let (value, tail) = if after.is_empty() { (rest, "") } else { rest.split_once(after)? };
        if value.is_empty() || value.contains('/') {
            return None;
        }
        values.push((name, percent_decode_str(value).decode_utf8_lossy().into_owned()));
        rest = tail;
    }
    rest.is_empty().then_some(values)
}

impl Route {
    /// The schema of a whole request: each parameter by its name, and the `body`.
    fn rules(&self) -> Value {
        let rules = self.parameters.iter().map(|it| (it.name.as_str(), it.rules.clone()));
        let required = self.parameters.iter().filter(|it| it.is_required).map(|it| &it.name);
        json!({
            "$defs": SPEC.request_types,
            "properties": {
                "body": self.body.as_ref().unwrap_or(&Value::Bool(true)),
                "parameters": {
                    "properties": rules.collect::<Value>(),
                    "required": required.collect::<Vec<_>>(),
                },
            },
        })
    }
}

impl Found {
    pub(super) fn example(&self, query: &str, headers: &HeaderMap) -> Answer {
        let Example { status, media, body, later, .. } = &self.route.answer;
        let later = later.as_ref().filter(|later| {
            let parameter = self.route.parameters.iter().find(|it| it.name == later.parameter);
            let asked = parameter.and_then(|it| self.text_of(it, query, headers));
            asked.is_some_and(|asked| asked != later.first.to_string())
        });
        let media = media.iter().filter_map(|media| Some((CONTENT_TYPE, media.parse().ok()?)));
        Answer {
            status: StatusCode::from_u16(*status).unwrap_or_default(),
            headers: media.collect(),
            body: later.map_or(body, |later| &later.body).clone().into(),
        }
    }

    /// Holds a request against the spec.
    pub(super) fn check(
        &self,
        query: &str,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<(), Refusal> {
        let mut request = json!({ "parameters": {} });
        for parameter in &self.route.parameters {
            let Some(text) = self.text_of(parameter, query, headers) else { continue };
            let typed = serde_json::from_str(&text).ok().filter(|_| !parameter.is_text);
            request["parameters"][&parameter.name] = typed.unwrap_or(Value::String(text));
        }
        if self.route.body.is_some() && (self.route.is_body_required || !body.is_empty()) {
            serde_json::from_slice::<IgnoredAny>(body)
                .map_err(|error| Refusal::invalid("body", &error.to_string()))?;
            // Valid JSON can be too deep, or its numbers too large, for a `Value`. That passes unchecked.
            if let Ok(body) = serde_json::from_slice(body) {
                request["body"] = body;
            }
        }

        let mut issues = Vec::new();
        for error in VALIDATORS[self.index].iter_errors(&request) {
            let path = error.instance_path().to_string();
            let innermost = path.rsplit('/').find(|name| name.parse::<usize>().is_err());
            let fields = match error.kind() {
                ValidationErrorKind::AdditionalProperties { unexpected } => unexpected.clone(),
                ValidationErrorKind::Required { property } => {
                    vec![property.as_str().unwrap_or_default().to_owned()]
                }
                _ => vec![innermost.unwrap_or_default().to_owned()],
            };
            issues.extend(fields.into_iter().map(|field| (field, error.masked().to_string())));
        }
        if issues.is_empty() { Ok(()) } else { Err(Refusal::with_issues(issues)) }
    }

    fn text_of(&self, parameter: &Parameter, query: &str, headers: &HeaderMap) -> Option<String> {
        let wanted = parameter.name.as_str();
        match parameter.place.as_str() {
            "path" => self.values.iter().find(|(name, _)| *name == wanted).map(|it| it.1.clone()),
            "header" => Some(headers.get(wanted)?.to_str().ok()?.to_owned()),
            _ => form_urlencoded::parse(query.as_bytes())
                .find_map(|(name, value)| (name == wanted).then(|| value.into_owned())),
        }
    }
}
