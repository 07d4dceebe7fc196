//! Reads `webhooks` and `callbacks`, the requests that the API sends to its users. The SDK has no
//! server, so only the payloads are generated.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::body::{self, Body, Direction};
use super::json::{list, members, overlaid, without};
use super::keys::{Findings, Keys};
use super::normalizer::Normalizer;
use super::parameter;
use super::vocabulary::{Kind, METHODS};

#[derive(Clone, Debug, Default)]
pub(crate) struct Webhook {
    pub(crate) name: String,
    /// For a callback, the name of its operation and the expression for its URL.
    pub(crate) callback: Option<(String, String)>,
    /// The HTTP method in upper case, or an empty string in an entry that only carries findings.
    pub(crate) method: String,
    /// The operation object as written, merged with the keys of its path item and its callback.
    pub(crate) source: Value,
    /// The `requestBody`, in normal form.
    pub(crate) body: Value,
    pub(crate) findings: Findings,
    /// The normalized parameters. Like `responses`, they are read only by the API diff.
    pub(crate) parameters: Vec<Value>,
    pub(crate) responses: BTreeMap<String, Value>,
    /// The problems in `parameters` and `responses`, which do not prevent generation.
    pub(crate) unread: Vec<String>,
}

impl Webhook {
    /// Returns the name to use in messages, such as "webhook `paid`".
    pub(crate) fn label(&self) -> String {
        match &self.callback {
            Some((owner, _)) => format!("callback `{}` of `{owner}`", self.name),
            None => format!("webhook `{}`", self.name),
        }
    }

    /// Returns the schema of the payload, if the payload is JSON.
    pub(crate) fn payload(&self) -> Option<&Value> {
        Body::of_response(&self.body)?.typed()
    }

    /// Reads the parts that are not generated. Call this last, so that generated types are named first.
    pub(super) fn read_parameters_and_responses(&mut self, normalizer: &mut Normalizer) {
        let mut findings = Findings::default();
        for source in list(&self.source["parameters"]) {
            let parameter = parameter::read(source, &self.name, normalizer, &mut findings);
            self.parameters.extend(findings.ok(parameter));
        }
        let responses = members(&self.source["responses"]);
        for (status, source) in responses.filter(|(status, _)| !status.starts_with("x-")) {
            let name = format!("{} answer{status}", self.name);
            let response = read_response(source, &name, normalizer, &mut findings);
            self.responses.extend(findings.ok(response).map(|response| (status.clone(), response)));
        }
        self.unread = findings.problems;
    }
}

/// Returns a webhook for each method of a path item. `blank` has only the names and callback data.
pub(super) fn read(blank: &Webhook, item: &Value, normalizer: &mut Normalizer) -> Vec<Webhook> {
    let name = match &blank.callback {
        Some((owner, _)) => format!("{owner} {}", blank.name),
        None => blank.name.clone(),
    };
    let (document, mut findings) = (normalizer.document, Findings::default());
    let item = findings.ok(document.resolve(item)).unwrap_or(&Value::Null);
    let shared = overlaid(&blank.source, &without(item, &METHODS));
    let mut item = Keys::of(Kind::PathItem, item);
    let mut webhooks = Vec::new();
    for method in METHODS {
        let Some(source) = item.take_if_given(method) else { continue };
        let mut keys = Keys::of(Kind::Operation, source);
        let name = keys.take("x-rust-name").as_str().unwrap_or(&name);
        let request = keys.take_if_given("requestBody");
        let request = request.and_then(|it| keys.findings.ok(document.resolve(it)));
        let body = request.map(|it| read_body(it, name, normalizer, &mut keys.findings));
        for key in ["operationId", "parameters", "responses", "security", "servers", "callbacks"] {
            keys.note(key, ONLY_THE_PAYLOAD);
        }
        let parameters =
            Vec::from_iter(list(&shared["parameters"]).chain(list(&source["parameters"])));
        webhooks.push(Webhook {
            method: method.to_uppercase(),
            source: overlaid(&overlaid(&shared, source), &json!({ "parameters": parameters })),
            body: body.unwrap_or_default(),
            findings: keys.finish(),
            ..blank.clone()
        });
    }
    item.note("parameters", ONLY_THE_PAYLOAD);
    item.note("servers", ONLY_THE_PAYLOAD);
    findings.extend(item.finish());
    webhooks.push(Webhook { findings, ..blank.clone() });
    webhooks
}

const ONLY_THE_PAYLOAD: &str = "is not generated: only the payload's type is";

fn read_body(
    request: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Value {
    let mut keys = Keys::of(Kind::RequestBody, request);
    let name = format!("{owner} payload");
    let content = body::read(
        keys.take("content"),
        &name,
        Direction::Received,
        normalizer,
        &mut keys.findings,
    );
    keys.note("required", ONLY_THE_PAYLOAD);
    findings.add("requestBody", keys.finish());
    overlaid(request, &json!({ "content": content }))
}

/// Reads a webhook's response. The user's program sends it, so its body is read like a request's.
fn read_response(
    source: &Value,
    name: &str,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Result<Value> {
    let source = normalizer.document.resolve(source)?;
    let content = body::read(&source["content"], name, Direction::Sent, normalizer, findings);
    let mut headers = json!({});
    for (header, source) in members(&source["headers"]) {
        headers[header] = parameter::read_header(header, source, name, normalizer, findings)?;
    }
    Ok(overlaid(source, &json!({ "content": content, "headers": headers, "required": true })))
}

pub(super) fn read_callbacks(
    callbacks: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
) -> Vec<Webhook> {
    let mut webhooks = Vec::new();
    for (name, callback) in members(callbacks) {
        let mut findings = Findings::default();
        let callback = findings.ok(normalizer.document.resolve(callback)).unwrap_or(&Value::Null);
        let (extensions, items): (Vec<_>, Vec<_>) =
            members(callback).partition(|(key, _)| key.starts_with("x-"));
        let at = |url: &str| Webhook {
            name: name.clone(),
            callback: Some((owner.to_owned(), url.to_owned())),
            source: extensions.iter().map(|(key, value)| (*key, (*value).clone())).collect(),
            ..Webhook::default()
        };
        for (url, item) in items {
            webhooks.extend(read(&at(url), item, normalizer));
        }
        webhooks.push(Webhook { findings, ..at("") });
    }
    webhooks
}
