//! Generates the fake API's data: each route, its rules as JSON Schema, and its responses.

mod fields;
mod responses;
mod rules;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::model::{Credentials, Effect, Format, Model, Operation, Response};
use rules::Side;

pub(super) fn generate(model: &Model) -> String {
    let routes: Value = model.operations.iter().map(|operation| route(model, operation)).collect();
    let types = |names: BTreeSet<&str>, side| -> Value {
        names.into_iter().map(|name| (name, rules::of_type(&model.types[name], side))).collect()
    };
    let operations = || model.operations.iter();
    let sent = model.types.values().filter(|it| it.is_sent).map(|it| it.name.as_str());
    let received =
        model.reachable(operations().flat_map(Operation::successes).filter_map(Response::typed));
    let errors =
        model.reachable(operations().flat_map(Operation::failures).filter_map(Response::typed));
    // The fake's handlers and its users build their responses from these samples.
    let samples = received.union(&errors).map(|name| &model.types[*name]);
    let samples =
        samples.filter(|it| it.is_generated).map(|it| (&it.name, model.minimal_sample(it)));
    let samples: Value = samples.collect();
    let spec = json!({
        "routes": routes,
        "request_types": types(sent.collect(), Side::Request),
        "response_types": types(received, Side::Response),
        "samples": samples,
    });
    format!("{spec:#}\n")
}

fn route(model: &Model, operation: &Operation) -> Value {
    let json_body = operation.body().filter(|body| body.format == Format::Json);
    let (path, query) = operation.path.split_once('?').unwrap_or((&operation.path, ""));
    // The fake needs the header that carries the key, and the prefix before the key.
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
        "deduplicates": operation.effect == Effect::Deduplicates,
        "fields": fields::of(model, operation),
        "is_multipart": operation.body().is_some_and(|body| body.format == Format::Multipart),
        "body": json_body.map(|body| rules::of_schema(&body.schema, Side::Request)),
        "is_body_required": operation.request.as_ref().is_some_and(|it| it.is_required),
        "responses": responses::successes(model, operation),
        "required_headers": responses::required_headers(model, operation),
    })
}
