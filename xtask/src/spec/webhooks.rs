//! What the API sends to its users, by `webhooks` and `callbacks`. The SDK has no server, so only
//! the payloads are generated.

use serde_json::{Value, json};

use super::body::{self, Body, Way};
use super::json::members;
use super::keys::{Findings, Keys};
use super::normalizer::Normalizer;
use super::vocabulary::{Kind, METHODS};

#[derive(Clone, Debug)]
pub(crate) struct Webhook {
    /// Such as "webhook `paid`".
    pub(crate) label: String,
    /// The schema of its payload, if that is JSON.
    pub(crate) payload: Option<Value>,
    pub(crate) findings: Findings,
}

/// One for each method of a path item.
pub(super) fn read(
    label: &str,
    name: &str,
    item: &Value,
    normalizer: &mut Normalizer,
) -> Vec<Webhook> {
    let (document, mut findings) = (normalizer.document, Findings::default());
    let item = findings.ok(document.resolve(item)).unwrap_or(&Value::Null);
    let mut item = Keys::of(Kind::PathItem, item);
    let mut webhooks = Vec::new();
    for source in METHODS.into_iter().filter_map(|method| item.take_if_given(method)) {
        let mut keys = Keys::of(Kind::Operation, source);
        let name = keys.take("x-rust-name").as_str().unwrap_or(name);
        let request = keys.take_if_given("requestBody");
        let request = request.and_then(|it| keys.findings.ok(document.resolve(it)));
        let payload = request.and_then(|it| read_payload(it, name, normalizer, &mut keys.findings));
        for key in ["operationId", "parameters", "responses", "security", "servers", "callbacks"] {
            keys.note(key, ONLY_THE_PAYLOAD);
        }
        webhooks.push(Webhook { label: label.to_owned(), payload, findings: keys.finish() });
    }
    item.note("parameters", ONLY_THE_PAYLOAD);
    item.note("servers", ONLY_THE_PAYLOAD);
    findings.extend(item.finish());
    webhooks.push(Webhook { label: label.to_owned(), payload: None, findings });
    webhooks
}

const ONLY_THE_PAYLOAD: &str = "is not generated: only the payload's type is";

fn read_payload(
    request: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Option<Value> {
    let mut keys = Keys::of(Kind::RequestBody, request);
    let name = format!("{owner} payload");
    let content =
        body::read(keys.take("content"), &name, Way::Received, normalizer, &mut keys.findings);
    keys.note("required", ONLY_THE_PAYLOAD);
    findings.add("requestBody", keys.finish());
    Body::of_answer(&json!({ "content": content }))?.typed().cloned()
}

pub(super) fn read_callbacks(
    callbacks: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
) -> Vec<Webhook> {
    let mut webhooks = Vec::new();
    for (name, callback) in members(callbacks) {
        let (label, mut findings) =
            (format!("callback `{name}` of `{owner}`"), Findings::default());
        let callback = findings.ok(normalizer.document.resolve(callback)).unwrap_or(&Value::Null);
        for (_, item) in members(callback).filter(|(url, _)| !url.starts_with("x-")) {
            webhooks.extend(read(&label, &format!("{owner} {name}"), item, normalizer));
        }
        webhooks.push(Webhook { label, payload: None, findings });
    }
    webhooks
}
