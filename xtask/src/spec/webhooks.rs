//! What the API sends to its users, by `webhooks` and `callbacks`. The SDK has no server, so only
//! the payloads are generated.

use serde_json::{Value, json};

use super::body::{self, Body, Way};
use super::json::{list, members, overlaid};
use super::keys::{Findings, Keys};
use super::normalizer::Normalizer;
use super::vocabulary::{Kind, METHODS};

#[derive(Clone, Debug, Default)]
pub(crate) struct Webhook {
    pub(crate) name: String,
    /// Of a callback: the name of its operation, and the expression for its URL.
    pub(crate) callback: Option<(String, String)>,
    /// In upper case. It is empty in an entry that only holds findings.
    pub(crate) method: String,
    /// Its operation object as written, with its path item's parameters before its own.
    pub(crate) source: Value,
    /// Its `requestBody`, in normal form.
    pub(crate) body: Value,
    pub(crate) findings: Findings,
}

impl Webhook {
    /// Such as "webhook `paid`".
    pub(crate) fn label(&self) -> String {
        match &self.callback {
            Some((owner, _)) => format!("callback `{}` of `{owner}`", self.name),
            None => format!("webhook `{}`", self.name),
        }
    }

    /// The schema of its payload, if that is JSON.
    pub(crate) fn payload(&self) -> Option<&Value> {
        Body::of_answer(&self.body)?.typed()
    }
}

/// One for each method of a path item. `blank` has only the names.
pub(super) fn read(blank: &Webhook, item: &Value, normalizer: &mut Normalizer) -> Vec<Webhook> {
    let name = match &blank.callback {
        Some((owner, _)) => format!("{owner} {}", blank.name),
        None => blank.name.clone(),
    };
    let (document, mut findings) = (normalizer.document, Findings::default());
    let item = findings.ok(document.resolve(item)).unwrap_or(&Value::Null);
    let shared = &item["parameters"];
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
        let parameters = Vec::from_iter(list(shared).chain(list(&source["parameters"])));
        webhooks.push(Webhook {
            method: method.to_uppercase(),
            source: overlaid(source, &json!({ "parameters": parameters })),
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
    let content =
        body::read(keys.take("content"), &name, Way::Received, normalizer, &mut keys.findings);
    keys.note("required", ONLY_THE_PAYLOAD);
    findings.add("requestBody", keys.finish());
    overlaid(request, &json!({ "content": content }))
}

pub(super) fn read_callbacks(
    callbacks: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
) -> Vec<Webhook> {
    let mut webhooks = Vec::new();
    for (name, callback) in members(callbacks) {
        let at = |url: &str| Webhook {
            name: name.clone(),
            callback: Some((owner.to_owned(), url.to_owned())),
            ..Webhook::default()
        };
        let mut findings = Findings::default();
        let callback = findings.ok(normalizer.document.resolve(callback)).unwrap_or(&Value::Null);
        for (url, item) in members(callback).filter(|(url, _)| !url.starts_with("x-")) {
            webhooks.extend(read(&at(url), item, normalizer));
        }
        webhooks.push(Webhook { findings, ..at("") });
    }
    webhooks
}
