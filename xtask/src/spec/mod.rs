//! The spec, read into one normal form that the generator and the reviews share.

mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::{Map, Value};

use schema::Normalizer;
pub(crate) use schema::{
    HANDWRITTEN, children, is_nullable, list, members, named, required, texts,
};

/// Where the spec is, from the project's root.
pub const SPEC: &str = "openapi/poli-page.yaml";

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/// An API in normal form.
///
/// Only schemas hold a `$ref`, and only to a struct, an enum, a union or a handwritten type. Each of
/// those has a name, so the names here are the ones that users see in Rust.
#[derive(Debug, Default)]
pub struct Api {
    pub(crate) operations: Vec<Operation>,
    pub(crate) schemas: BTreeMap<String, Value>,
    /// The document without its paths and reusable components.
    pub(crate) rest: Value,
}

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

impl Api {
    /// Reads the spec of the project at `root`.
    pub fn load(root: &Path) -> Result<Self> {
        let text = fs::read_to_string(root.join(SPEC)).context(SPEC)?;
        Self::parse(&text).context(SPEC)
    }

    /// Reads a spec in YAML or JSON. An error names the place at fault.
    pub fn parse(text: &str) -> Result<Self> {
        // By way of a YAML value, which refuses a key written twice.
        let mut yaml: serde_norway::Value =
            serde_norway::from_str(text.trim_start_matches('\u{feff}'))?;
        yaml.apply_merge()?;
        let document = serde_json::to_value(yaml)?;
        let version = text_of(&document["openapi"]);
        ensure!(version.starts_with("3.0."), "openapi: progenitor reads version 3.0.x only");

        let mut normalizer = Normalizer::new(&document)?;
        let mut operations: Vec<Operation> = Vec::new();
        for (path, item) in members(&document["paths"]).filter(|(path, _)| !path.starts_with("x-"))
        {
            let item = resolve(&document, item).with_context(|| path.clone())?;
            for method in METHODS.into_iter().filter(|method| item.get(method).is_some()) {
                let place = format!("{} {path}", method.to_uppercase());
                let operation = Operation::read(&document, path, item, method, &mut normalizer)
                    .context(place.clone())?;
                if let Some(twin) = operations.iter().find(|other| other.name() == operation.name())
                {
                    bail!("{place}: operationId `{}` is taken by {}", operation.id, twin.route());
                }
                operations.push(operation);
            }
        }
        let schemas = normalizer.finish();
        // Last, since it finds what the checks above don't, but names the place less well.
        let _: openapiv3::OpenAPI = serde_path_to_error::deserialize(&document)?;

        let mut rest = without(&document, &["paths", "components"]);
        rest["securitySchemes"] = document["components"]["securitySchemes"].clone();
        Ok(Self { operations, schemas, rest })
    }

    /// The names of the types that `roots` lead to.
    pub(crate) fn reachable<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Value>,
    ) -> BTreeSet<&'a str> {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut found = BTreeSet::new();
        while let Some(schema) = pending.pop() {
            match named(schema) {
                Some(name) if found.insert(name) => pending.push(&self.schemas[name]),
                _ => pending.extend(children(schema)),
            }
        }
        found
    }

    /// The types that users send.
    pub(crate) fn sent_types(&self) -> BTreeSet<&str> {
        self.reachable(self.operations.iter().flat_map(Operation::inputs))
    }

    /// The types that users get back from a call that succeeds.
    pub(crate) fn received_types(&self) -> BTreeSet<&str> {
        self.reachable(self.operations.iter().filter_map(Operation::output))
    }

    /// The named type behind `schema`, or `schema` itself.
    pub(crate) fn target<'a>(&'a self, schema: &'a Value) -> &'a Value {
        named(schema).map_or(schema, |name| &self.schemas[name])
    }
}

impl Operation {
    fn read(
        document: &Value,
        path: &str,
        item: &Value,
        method: &str,
        normalizer: &mut Normalizer,
    ) -> Result<Self> {
        let source = &item[method];
        let id = source["operationId"].as_str().context("operationId is missing")?;
        let prefix = id.to_upper_camel_case();

        let mut parameters: Vec<Value> = Vec::new();
        for parameter in
            [item, source].into_iter().filter_map(|owner| owner["parameters"].as_array()).flatten()
        {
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
            let content = message.get_mut("content").and_then(Value::as_object_mut);
            for schema in content
                .into_iter()
                .flat_map(Map::values_mut)
                .filter_map(|media| media.get_mut("schema"))
            {
                *schema = normalizer.schema(schema, &name)?;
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

    pub(crate) fn successes(&self) -> impl Iterator<Item = &Value> {
        self.responses
            .iter()
            .filter(|(status, _)| status.starts_with('2'))
            .map(|(_, response)| response)
    }

    /// The media type and schema of a successful answer that has a body.
    pub(crate) fn answer(&self) -> Option<(&str, &Value)> {
        self.successes().find_map(content)
    }

    fn inputs(&self) -> impl Iterator<Item = &Value> {
        let body = self.body.as_ref().and_then(content).map(|(_, schema)| schema);
        self.parameters.iter().map(|parameter| &parameter["schema"]).chain(body)
    }

    fn output(&self) -> Option<&Value> {
        self.answer().map(|(_, schema)| schema)
    }
}

/// The media type and schema of a request's or a response's body.
pub(crate) fn content(message: &Value) -> Option<(&str, &Value)> {
    members(&message["content"]).next().map(|(media, body)| (media.as_str(), &body["schema"]))
}

/// The string in `value`, or an empty one.
pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A copy of an object without some of its members.
pub(crate) fn without(object: &Value, keys: &[&str]) -> Value {
    let kept = members(object).filter(|(key, _)| !keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Follows `$ref`s within the document.
fn resolve<'a>(document: &'a Value, mut value: &'a Value) -> Result<&'a Value> {
    let mut seen = BTreeSet::new();
    while let Some(reference) = value["$ref"].as_str() {
        ensure!(seen.insert(reference), "$ref `{reference}` leads back to itself");
        let found = reference.strip_prefix('#').and_then(|pointer| document.pointer(pointer));
        value = found.with_context(|| format!("$ref `{reference}` names nothing in this file"))?;
    }
    ensure!(value.is_object(), "expected a mapping, found `{value}`");
    Ok(value)
}
