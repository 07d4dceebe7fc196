//! The spec, read into one normal form that the generator and the reviews share.

mod effects;
mod operation;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

pub(crate) use operation::{Operation, content};
use schema::Normalizer;
pub(crate) use schema::{
    HANDWRITTEN, alternatives, children, is_nullable, list, members, named, required, requires,
    texts,
};

/// Where the spec is, from the project's root.
pub const SPEC: &str = "openapi/poli-page.yaml";

/// Keys that only describe. Changing them changes nothing but the docs.
pub(crate) const PROSE: [&str; 8] =
    ["description", "summary", "title", "example", "examples", "externalDocs", "tags", "info"];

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
        // One pass leaves the `<<` of a mapping that was itself merged in.
        let mut before = serde_norway::Value::Null;
        while before != yaml {
            before = yaml.clone();
            yaml.apply_merge()?;
        }
        let document = serde_json::to_value(yaml)?;
        let version = text_of(&document["openapi"]);
        ensure!(version.starts_with("3.0."), "openapi: progenitor reads version 3.0.x only");

        let mut normalizer = Normalizer::new(&document)?;
        let mut operations: Vec<Operation> = Vec::new();
        for (path, item) in members(&document["paths"]).filter(|(path, _)| !path.starts_with("x-"))
        {
            ensure!(path.starts_with('/'), "{path}: a path must start with `/`");
            let item = resolve(&document, item).with_context(|| path.clone())?;
            let keys = [&METHODS[..], &["summary", "description", "servers", "parameters"]];
            expect_keys(item, &keys.concat()).with_context(|| path.clone())?;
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

/// The string in `value`, or an empty one.
pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A copy of an object without some of its members.
pub(crate) fn without(object: &Value, keys: &[&str]) -> Value {
    let kept = members(object).filter(|(key, _)| !keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Refuses a misspelt key, which would otherwise leave out all that stands under it.
fn expect_keys(object: &Value, known: &[&str]) -> Result<()> {
    for (key, _) in members(object).filter(|(key, _)| !key.starts_with("x-")) {
        ensure!(known.contains(&key.as_str()), "`{key}` is none of {}", known.join(", "));
    }
    Ok(())
}

/// Follows `$ref`s within the document.
fn resolve<'a>(document: &'a Value, mut value: &'a Value) -> Result<&'a Value> {
    let mut seen = BTreeSet::new();
    while let Some(reference) = value["$ref"].as_str() {
        if let Some((key, _)) = members(&without(value, &PROSE)).find(|(key, _)| *key != "$ref") {
            bail!("`{key}` has no effect beside a $ref; for a schema, put the $ref in an allOf");
        }
        ensure!(seen.insert(reference), "$ref `{reference}` leads back to itself");
        let found = reference.strip_prefix('#').and_then(|pointer| document.pointer(pointer));
        value = found.with_context(|| format!("$ref `{reference}` names nothing in this file"))?;
    }
    ensure!(value.is_object(), "expected a mapping, found `{value}`");
    Ok(value)
}
