//! One operation in normal form, and the questions that can be asked of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::body::{self, Body};
use super::document::expect_keys;
use super::json::{list, members, overlaid, text_of, without};
use super::normalizer::Normalizer;

const KEYS: [&str; 12] = [
    "operationId",
    "summary",
    "description",
    "externalDocs",
    "tags",
    "deprecated",
    "security",
    "servers",
    "parameters",
    "requestBody",
    "responses",
    "callbacks",
];

/// The request headers that the SDK sets on every call that needs them.
const OWN_HEADERS: [&str; 8] = [
    "accept",
    "authorization",
    "content-length",
    "content-type",
    "host",
    "idempotency-key",
    "transfer-encoding",
    "user-agent",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Operation {
    /// As written, or empty.
    pub(crate) id: String,
    /// The name of its method on `Client`.
    pub(crate) name: String,
    /// In upper case.
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) parameters: Vec<Value>,
    pub(crate) body: Option<Value>,
    pub(crate) responses: BTreeMap<String, Value>,
    /// The name of its answer's enum, if its successes have different bodies.
    pub(crate) answer_enum: Option<String>,
    /// The operation object without the parts above.
    pub(crate) rest: Value,
    /// What could not be read.
    pub(crate) problems: Vec<String>,
}

impl Operation {
    /// Fills in all but the names. `item` is its path's.
    pub(super) fn read(&mut self, item: &Value, normalizer: &mut Normalizer) {
        let source = &item[self.method.to_lowercase()];
        self.note(expect_keys(source, &KEYS));
        for parameter in list(&item["parameters"]).chain(list(&source["parameters"])) {
            let parameter = read_parameter(parameter, &self.name, normalizer);
            if let Some(parameter) = self.note(parameter) {
                // The operation's own parameter overrides the path's.
                self.parameters.retain(|it| {
                    [&it["name"], &it["in"]] != [&parameter["name"], &parameter["in"]]
                });
                self.parameters.push(parameter);
            }
        }
        if let Some(source) = source.get("requestBody") {
            let body = body::read(source, &format!("{} request", self.name), normalizer);
            self.body = self.note(body.context("requestBody"));
        }
        for (status, source) in
            members(&source["responses"]).filter(|(it, _)| !it.starts_with("x-"))
        {
            let role = if status.starts_with('2') { "response" } else { &format!("error{status}") };
            let response = body::read(source, &format!("{} {role}", self.name), normalizer);
            let response = self.note(response.with_context(|| format!("response {status}")));
            self.responses.extend(response.map(|response| (status.clone(), response)));
        }

        let bodies: Vec<_> = self.successes().map(|(_, answer)| Body::of_answer(answer)).collect();
        let are_alike = bodies.windows(2).all(|pair| match pair {
            [Some(one), Some(other)] => one.is_like(other),
            _ => pair.iter().all(Option::is_none),
        });
        if !are_alike {
            let name = format!("{} answer", self.name);
            self.answer_enum = Some(normalizer.names.give(&name, &Value::Null));
        }

        self.rest = without(source, &["operationId", "parameters", "requestBody", "responses"]);
        if let (None, Some(servers)) = (source.get("servers"), item.get("servers")) {
            self.rest["servers"] = servers.clone();
        }
    }

    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.problems.push(format!("{problem:#}"))).ok()
    }

    pub(crate) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// The route as the server sees it: what a path parameter is called makes no difference there.
    pub(crate) fn wire_route(&self) -> String {
        self.placeholders()
            .fold(self.route(), |route, name| route.replace(&format!("{{{name}}}"), "{}"))
    }

    /// The names between braces in the path, in order.
    pub(crate) fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    /// The parameters that the caller gives.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &Value> {
        self.parameters.iter().filter(|parameter| {
            let name = text_of(&parameter["name"]).to_lowercase();
            parameter["in"] != "header" || !OWN_HEADERS.contains(&name.as_str())
        })
    }

    /// The 2xx answers, each with its status.
    pub(crate) fn successes(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.responses.iter().filter(|(status, _)| status.starts_with('2'))
    }

    pub(crate) fn request(&self) -> Option<Body<'_>> {
        Body::of(self.body.as_ref()?)
    }

    /// The body that all its successes have.
    pub(crate) fn answer(&self) -> Option<Body<'_>> {
        let (_, first) = self.successes().next().filter(|_| self.answer_enum.is_none())?;
        Body::of_answer(first)
    }

    /// The schemas of what users send.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Value> {
        let body = self.request().and_then(|body| body.typed());
        self.arguments().map(|parameter| &parameter["schema"]).chain(body)
    }

    /// The schemas of what users get back from a call that succeeds.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Value> {
        self.successes().filter_map(|(_, answer)| Body::of_answer(answer)?.typed())
    }
}

/// A parameter with its `style` and `explode` spelt out. One that has `content` gets the style `json`.
fn read_parameter(source: &Value, operation: &str, normalizer: &mut Normalizer) -> Result<Value> {
    let source = normalizer.document.resolve(source).context("parameters")?;
    let name = source["name"].as_str().context("a parameter has no `name`")?;
    let content = members(&source["content"]).next().map(|(_, entry)| &entry["schema"]);
    let schema = content.unwrap_or(&source["schema"]);
    let style = match text_of(&source["in"]) {
        _ if content.is_some() => "json",
        "query" | "cookie" => source["style"].as_str().unwrap_or("form"),
        _ => source["style"].as_str().unwrap_or("simple"),
    };
    let normal = json!({
        "schema": normalizer.schema(schema, &format!("{operation} {name}")),
        "style": style,
        "explode": source["explode"].as_bool().unwrap_or(style == "form"),
        "required": source["required"] == true || source["in"] == "path",
    });
    Ok(overlaid(&without(source, &["content"]), &normal))
}
