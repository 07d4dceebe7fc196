//! One operation in normal form, and the questions that can be asked of it.

use std::collections::BTreeMap;
use std::mem;

use anyhow::{Context, Result};
use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::{Map, Value};

use super::schema::Normalizer;
use super::{expect_keys, list, members, resolve, text_of, without};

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
const OWN_HEADERS: [&str; 7] = [
    "accept",
    "authorization",
    "content-length",
    "content-type",
    "host",
    "idempotency-key",
    "user-agent",
];

#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) id: String,
    /// In upper case.
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) parameters: Vec<Value>,
    pub(crate) body: Option<Value>,
    pub(crate) responses: BTreeMap<String, Value>,
    /// The operation object without the parts above.
    pub(crate) rest: Value,
}

impl Operation {
    pub(super) fn read(
        document: &Value,
        path: &str,
        item: &Value,
        method: &str,
        normalizer: &mut Normalizer,
    ) -> Result<Self> {
        let source = &item[method];
        expect_keys(source, &KEYS)?;
        let id = source["operationId"].as_str().context("operationId is missing")?;
        let prefix = id.to_upper_camel_case();

        let mut parameters: Vec<Value> = Vec::new();
        for parameter in list(&item["parameters"]).chain(list(&source["parameters"])) {
            let mut parameter = resolve(document, parameter)?.clone();
            let name = parameter["name"].as_str().context("a parameter has no name")?.to_owned();
            parameter["schema"] = normalizer
                .schema(&parameter["schema"], &format!("{prefix}{}", name.to_upper_camel_case()))
                .with_context(|| format!("parameter `{name}`"))?;
            // The operation's own parameter overrides the path's.
            parameters.retain(|other| other["name"] != name || other["in"] != parameter["in"]);
            parameters.push(parameter);
        }

        let mut message = |source: &Value, name: String| -> Result<Value> {
            let mut message = resolve(document, source)?.clone();
            if let Some(content) = message.get_mut("content").and_then(Value::as_object_mut) {
                for (media, mut body) in mem::take(content) {
                    if let Some(schema) = body.get_mut("schema") {
                        *schema = normalizer.schema(schema, &name)?;
                    }
                    // Without `; charset=utf-8` and the like.
                    content.insert(media.split(';').take(1).map(str::trim).collect(), body);
                }
            }
            let headers = message.get_mut("headers").and_then(Value::as_object_mut);
            for header in headers.into_iter().flat_map(Map::values_mut) {
                *header = resolve(document, header)?.clone();
            }
            Ok(message)
        };
        let body = source.get("requestBody").map(|body| message(body, format!("{prefix}Request")));
        let body = body.transpose().context("requestBody")?;
        let mut responses = BTreeMap::new();
        for (status, response) in members(&source["responses"]) {
            let suffix =
                if status.starts_with('2') { "Response" } else { &format!("Error{status}") };
            let response = message(response, format!("{prefix}{suffix}"));
            responses
                .insert(status.clone(), response.with_context(|| format!("response {status}"))?);
        }

        let _: openapiv3::Operation = serde_path_to_error::deserialize(source)?;
        let mut rest = without(source, &["operationId", "parameters", "requestBody", "responses"]);
        if let (None, Some(servers)) = (source.get("servers"), item.get("servers")) {
            rest["servers"] = servers.clone();
        }
        Ok(Self {
            id: id.to_owned(),
            method: method.to_uppercase(),
            path: path.to_owned(),
            parameters,
            body,
            responses,
            rest,
        })
    }

    /// The name of its method on `Client`.
    pub(crate) fn name(&self) -> String {
        self.id.to_snake_case()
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

    /// The media type and schema of a successful answer that has a body.
    pub(crate) fn answer(&self) -> Option<(&str, &Value)> {
        self.successes().find_map(|(_, response)| content(response))
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = &Value> {
        let body = self.body.as_ref().and_then(content).map(|(_, schema)| schema);
        self.arguments().map(|parameter| &parameter["schema"]).chain(body)
    }

    pub(super) fn output(&self) -> Option<&Value> {
        self.answer().map(|(_, schema)| schema)
    }
}

/// The media type and schema of a request's or a response's body.
pub(crate) fn content(message: &Value) -> Option<(&str, &Value)> {
    members(&message["content"]).next().map(|(media, body)| (media.as_str(), &body["schema"]))
}
