//! Builds responses from the spec's examples, and validates responses against the spec.

use http::header::CONTENT_TYPE;
use http::{HeaderName, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::validator::{Formats, Rule, Validator, Violation};
use super::{Example, Route, SPEC, route};
use crate::response::Response;
use crate::testing::response::FakeResponse;

impl Example {
    fn with_body(&self, body: impl Into<bytes::Bytes>) -> FakeResponse {
        let media = self.media.iter().filter_map(|it| Some((CONTENT_TYPE, it.parse().ok()?)));
        let status = StatusCode::from_u16(self.status).unwrap_or_default();
        FakeResponse { status, headers: media.collect(), body: body.into() }
    }

    fn violations(rules: &Value, body: &Value) -> Result<Vec<Violation>, String> {
        let rules = json!({ "$defs": SPEC.response_types, "allOf": [rules] });
        Ok(Validator::new(rules, Formats::Checked)?.violations(body))
    }

    /// Returns this response with `value` as its body, or the reason why `value` does not fit.
    fn with_value(&self, value: &Value) -> Result<FakeResponse, String> {
        let Some(rules) = &self.rules else {
            return match (&self.media, value) {
                (None, Value::Null) => Ok(self.with_body("")),
                (None, _) => Err("it has no body, so pass `()`".to_owned()),
                (Some(_), Value::String(text)) => Ok(self.with_body(text.clone())),
                (Some(media), _) => Vec::<u8>::deserialize(value)
                    .map(|bytes| self.with_body(bytes))
                    .map_err(|_| format!("it is {media}, so pass a string or bytes")),
            };
        };
        // A test may stub a value that is out of range, or one that a newer API might send.
        let mismatch =
            Self::violations(rules, value)?.into_iter().find(|violation| match violation.rule {
                Rule::Required(_) | Rule::Type => true,
                // An object may be a new union variant. Any other value may be another status's body.
                Rule::Union => !value.pointer(&violation.at).is_some_and(Value::is_object),
                Rule::Unexpected(_) | Rule::Other => false,
            });
        match mismatch {
            Some(violation) => Err(describe(&violation)),
            None => Ok(self.with_body(value.to_string())),
        }
    }
}

impl Route {
    /// Returns the spec's example of the first success response. `request` is the output of
    /// [`RouteMatch::check`](super::RouteMatch::check).
    pub(in crate::testing) fn example(&self, request: &Value) -> FakeResponse {
        let example = &self.responses[0];
        let later = example.later.as_ref().filter(|later| {
            let field = self.fields.iter().find(|field| field.name == later.parameter);
            let asked = field.and_then(|field| request[&field.place].get(&field.name));
            asked.is_some_and(|asked| *asked != later.first)
        });
        example.with_body(later.map_or(&example.body, |later| &later.body).clone())
    }

    /// Returns the first success response that accepts `value` as its body, or why each rejects it.
    pub(in crate::testing) fn response_with(&self, value: &Value) -> Result<FakeResponse, String> {
        let mut reasons = Vec::new();
        for example in &self.responses {
            match example.with_value(value) {
                Ok(response) => return Ok(response),
                Err(reason) => reasons.push(format!("status {}: {reason}", example.status)),
            }
        }
        Err(reasons.join("; "))
    }

    /// Adds any missing headers that the spec requires for the response's status.
    pub(in crate::testing) fn add_required_headers(&self, response: &mut FakeResponse) {
        let status = response.status.as_str();
        let range = format!("{}XX", &status[..1]);
        let declared = [status, &range, "default"].into_iter().find_map(|wanted| {
            self.required_headers.iter().find(|(status, _)| status.eq_ignore_ascii_case(wanted))
        });
        for (name, value) in declared.into_iter().flat_map(|(_, headers)| headers) {
            if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value.parse()) {
                response.headers.entry(name).or_insert(value);
            }
        }
    }
}

/// Lists the differences between a successful response and the spec of the given operation.
///
/// Each entry names a location and a rule. It never quotes a value, so it cannot leak a secret.
#[must_use]
pub fn compare_with_spec<T>(operation: &str, response: &Response<T>) -> Vec<String> {
    let Some(route) = route(operation) else {
        return vec![format!("the spec has no operation `{operation}`")];
    };
    let (Example { status, media, rules, .. }, mut differences) = (&route.responses[0], Vec::new());
    if response.status() != *status {
        differences.push(format!("the status is {}, not {status}", response.status().as_u16()));
    }
    let own_media = response.headers().get(CONTENT_TYPE).and_then(|media| media.to_str().ok());
    if let Some(media) = media.as_ref().filter(|it| !own_media.unwrap_or_default().starts_with(*it))
    {
        differences.push(format!("the body is not {media}"));
    }
    let Some(rules) = rules else { return differences };
    match serde_json::from_slice(response.raw_body()).map(|body| Example::violations(rules, &body))
    {
        Ok(Ok(violations)) => differences.extend(violations.iter().map(describe)),
        Ok(Err(error)) => differences.push(error),
        Err(_) => differences.push("the body is not JSON".to_owned()),
    }
    differences
}

fn describe(violation: &Violation) -> String {
    format!("body{}: {}", violation.at, violation.message)
}
