//! What the fake API is told of the spec: each route, its rules as JSON Schema, and its answers.

mod answers;
mod fields;
mod rules;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::spec::{Api, Credentials, Effect, Format, Operation};
use rules::{Side, rules};

pub(super) fn generate(api: &Api) -> String {
    let routes: Value = api.operations.iter().map(|operation| route(api, operation)).collect();
    let types = |names: BTreeSet<&str>, side| -> Value {
        names.into_iter().map(|name| (name, rules(&api.schemas[name], side))).collect()
    };
    let received = api.reachable(api.operations.iter().flat_map(Operation::outputs));
    let errors = api.reachable(api.operations.iter().flat_map(Operation::errors));
    let generated = api.generated_types();
    let samples = received.union(&errors).filter(|name| generated.contains(*name));
    let samples: Value = samples.map(|name| (*name, answers::least_sample(api, name))).collect();
    let spec = json!({
        "routes": routes,
        "request_types": types(api.sent_types(), Side::Request),
        "answer_types": types(received, Side::Answer),
        "samples": samples,
    });
    format!("{spec:#}\n")
}

fn route(api: &Api, operation: &Operation) -> Value {
    let json_body = operation.request().filter(|body| body.format == Format::Json);
    let (path, query) = operation.path.split_once('?').unwrap_or((&operation.path, ""));
    // The header that has the key, and what stands before it there.
    let key = match &operation.credentials {
        Credentials::None => None,
        Credentials::Bearer => Some(["authorization", "Bearer "]),
        Credentials::Basic => Some(["authorization", "Basic "]),
        Credentials::Header(name) => Some([name, ""]),
    };
    json!({
        "id": operation.name,
        "method": operation.method,
        "path": path,
        "query": query,
        "key": key,
        "deduplicates": operation.effect().is_ok_and(|it| it == Effect::Deduplicates),
        "fields": fields::of(api, operation),
        "is_multipart": operation.request().is_some_and(|body| body.format == Format::Multipart),
        "body": json_body.map(|body| rules(body.schema(), Side::Request)),
        "is_body_required": operation.requires_body(),
        "answers": answers::successes(api, operation),
        "required_headers": answers::required_headers(api, operation),
    })
}
