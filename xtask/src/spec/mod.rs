//! The spec, read into one normal form that the generator and the reviews share.
//!
//! It reads any valid OpenAPI 3.0 or 3.1 file, also one that cannot be generated. A schema goes
//! through `dialect`, `compose` and `normalizer`, in that order.

mod body;
mod compose;
mod dialect;
mod document;
mod effects;
mod json;
mod names;
mod normalizer;
mod operation;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub(crate) use body::{Body, Format};
use document::{Document, Order, expect_keys};
pub(crate) use json::{list, members, only, text_of, texts, without};
pub(crate) use names::Names;
use normalizer::Normalizer;
pub(crate) use operation::Operation;
pub(crate) use schema::{
    HANDWRITTEN, LOWER_BOUNDS, UPPER_BOUNDS, alternatives, children, is_enum, is_nullable, named,
    required, requires, rust_format, union_key,
};

/// Where the spec is, from the project's root.
pub const SPEC: &str = "openapi/poli-page.yaml";

/// The enum behind `Error::api_code`. No successful answer leads to it.
pub(crate) const ERROR_CODE: &str = "ErrorCode";

/// Keys that only describe. Changing them changes nothing but the docs.
pub(crate) const PROSE: [&str; 9] = [
    "description",
    "summary",
    "title",
    "example",
    "examples",
    "externalDocs",
    "tags",
    "info",
    "$comment",
];

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/// The handwritten methods of `Client`, and what generated code defines or calls beside its own.
/// A name stays once it is here: taking it out would rename a released method.
const TAKEN_METHODS: &[&str] = &[
    "account",
    "assemble",
    "base_url",
    "batch",
    "blocking",
    "builder",
    "call_options",
    "clone",
    "default_base_url",
    "download",
    "environment",
    "from_env",
    "into",
    "ledger",
    "ledger_keys",
    "new",
    "publish_folder",
    "render_and_save",
    "render_pdf",
    "render_to_file",
    "request",
    "set_api_key",
    "shutdown",
    "tenant",
    "to_owned",
    "try_into",
    "verify",
    "verify_bytes",
    "verify_file",
    "verify_hash",
];

/// An API in normal form.
///
/// Only schemas hold a `$ref`, and only to a struct, an enum, a union or a handwritten type. Each of
/// those has a name, so the names here are the ones that users see in Rust.
#[derive(Clone, Debug, Default)]
pub struct Api {
    pub(crate) operations: Vec<Operation>,
    pub(crate) schemas: BTreeMap<String, Value>,
    /// The document without its paths and reusable components.
    pub(crate) rest: Value,
    pub(crate) order: Order,
    /// What could not be read, outside any operation.
    pub(crate) problems: Vec<String>,
}

impl Api {
    /// Reads the spec of the project at `root`.
    pub fn load(root: &Path) -> Result<Self> {
        let text = fs::read_to_string(root.join(SPEC)).context(SPEC)?;
        Self::parse(&text).context(SPEC)
    }

    /// Reads a spec in YAML or JSON. It fails only if that is no OpenAPI document at all.
    pub fn parse(text: &str) -> Result<Self> {
        let document = Document::parse(text)?;
        let (mut found, problems) = find_operations(&document);

        // An id is someone's choice, so those go first. Then the earlier in the file wins.
        let place =
            |it: &Operation| document.order.of(if it.id.is_empty() { &it.path } else { &it.id });
        found.sort_by_key(|(operation, _)| (operation.id.is_empty(), place(operation)));
        let mut names = Names::snake(TAKEN_METHODS, "operation");
        let mut normalizer = Normalizer::new(&document);
        let mut operations = Vec::new();
        for (mut operation, item) in found {
            let by_route = operation.route().replace('{', " by ");
            let wanted = if operation.id.is_empty() { &by_route } else { &operation.id };
            operation.name = names.give(wanted, &item[operation.method.to_lowercase()]);
            operation.read(item, &mut normalizer);
            operations.push(operation);
        }
        let rank = |method: &str| METHODS.iter().position(|it| it.eq_ignore_ascii_case(method));
        operations.sort_by_key(|operation| (operation.path.clone(), rank(&operation.method)));

        let schemas = normalizer.finish();
        let mut rest = without(&document.root, &["paths", "components"]);
        rest["securitySchemes"] = document.root["components"]["securitySchemes"].clone();
        Ok(Self { operations, schemas, rest, order: document.order, problems })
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

    /// The types that are generated: those that users send or get back, and the error codes.
    pub(crate) fn generated_types(&self) -> BTreeSet<&str> {
        let mut names = self.reachable(self.operations.iter().flat_map(Operation::outputs));
        names.extend(self.sent_types());
        names.extend(self.schemas.get(ERROR_CODE).filter(|it| is_enum(it)).map(|_| ERROR_CODE));
        names.retain(|name| !HANDWRITTEN.contains(name));
        names
    }

    /// The named type behind `schema`, or `schema` itself.
    pub(crate) fn target<'a>(&'a self, schema: &'a Value) -> &'a Value {
        named(schema).map_or(schema, |name| &self.schemas[name])
    }
}

/// Each operation with only its route and id, and its path's item. Also the paths that are at fault.
fn find_operations(document: &Document) -> (Vec<(Operation, &Value)>, Vec<String>) {
    let (mut found, mut problems) = (Vec::new(), Vec::new());
    for (path, item) in members(&document.root["paths"]).filter(|(it, _)| !it.starts_with("x-")) {
        let mut read = || -> Result<()> {
            ensure!(path.starts_with('/'), "a path must start with `/`");
            let item = document.resolve(item)?;
            for method in METHODS.into_iter().filter(|method| item.get(method).is_some()) {
                let id = text_of(&item[method]["operationId"]).to_owned();
                let (method, path) = (method.to_uppercase(), path.clone());
                found.push((Operation { id, method, path, ..Operation::default() }, item));
            }
            expect_keys(
                item,
                &[&METHODS[..], &["summary", "description", "servers", "parameters"]].concat(),
            )
        };
        problems.extend(read().err().map(|problem| format!("{path}: {problem:#}")));
    }
    (found, problems)
}

/// `value` without all that only describes, at any depth.
pub(crate) fn without_prose(value: &Value) -> Value {
    match value {
        Value::Object(_) => members(&without(value, &PROSE))
            .map(|(key, value)| match key.as_str() {
                // The keys of these are names, and a field may well be called "description".
                "properties" | "x-values" => (
                    key.clone(),
                    members(value).map(|(name, value)| (name, without_prose(value))).collect(),
                ),
                "default" | "enum" => (key.clone(), value.clone()),
                _ => (key.clone(), without_prose(value)),
            })
            .collect(),
        Value::Array(elements) => elements.iter().map(without_prose).collect(),
        other => other.clone(),
    }
}
