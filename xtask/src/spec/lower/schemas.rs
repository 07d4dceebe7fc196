//! Lowers a schema at its place of use, and the docs that any part of a spec may have.

use serde_json::{Value, json};

use crate::model::{Docs, Integer, Limits, Others, Schema, Shape};
use crate::spec::{
    DOC_KEYS, has_a_reference, has_format, is_enum, is_nullable, is_secret, list, members, named,
    rust_format, text_of, without_docs,
};

/// The keys that are never limits: the model has fields for them, except the unused `default`.
const NON_LIMIT_KEYS: [&str; 9] = [
    "anyOf",
    "default",
    "discriminator",
    "enum",
    "items",
    "nullable",
    "oneOf",
    "properties",
    "type",
];

pub(super) fn lower(source: &Value) -> Schema {
    let shape = shape(source);
    let is_a_map = matches!(shape, Shape::Map(_));
    Schema {
        shape,
        is_nullable: is_nullable(source),
        listed: if is_enum(source) { Vec::new() } else { list(&source["enum"]).cloned().collect() },
        takes_any_text: source["$anyText"] == true,
        limits: limits(source, if is_a_map { &["additionalProperties"] } else { &[] }),
    }
}

fn shape(source: &Value) -> Shape {
    if let Some(name) = named(source) {
        return Shape::Named(name.to_owned());
    }
    match (rust_format(source).unwrap_or(text_of(&source["type"])), text_of(&source["format"])) {
        ("boolean", _) => Shape::Boolean,
        ("int32", _) => Shape::Integer(Integer::I32),
        ("int64", _) => Shape::Integer(Integer::I64),
        ("uint32", _) => Shape::Integer(Integer::U32),
        ("uint64", _) => Shape::Integer(Integer::U64),
        ("number", _) if has_format(source, "decimal") => Shape::Decimal,
        ("number", _) => Shape::Number,
        ("date", _) => Shape::Date,
        ("date-time", _) => Shape::DateTime,
        ("string", "byte") => Shape::Base64,
        ("string", "upload") => Shape::File,
        ("string", _) if is_secret(source) => Shape::Secret,
        ("string", _) => Shape::Text,
        ("array", _) => Shape::List(Box::new(lower(&source["items"]))),
        ("object", _) => Shape::Map(others(source)),
        _ => Shape::Any,
    }
}

pub(super) fn others(object: &Value) -> Others {
    match &object["additionalProperties"] {
        Value::Bool(true) => Others::Allowed,
        Value::Bool(false) => Others::Forbidden,
        values @ Value::Object(_) => Others::Of(Box::new(lower(values))),
        _ => Others::Unspecified,
    }
}

/// Returns a schema's limits. `taken` lists the keys that its shape has already used.
pub(super) fn limits(source: &Value, taken: &[&str]) -> Limits {
    let is_a_limit = |key: &str| {
        let is_taken =
            [&NON_LIMIT_KEYS[..], &DOC_KEYS, taken].iter().any(|keys| keys.contains(&key));
        !is_taken && !key.starts_with("x-") && !key.starts_with('$')
    };
    // The value of a key such as `not` is not normalized, so a `$ref` in it would name no type.
    let limits = members(source).filter(|(key, value)| is_a_limit(key) && !has_a_reference(value));
    let mut limits = without_docs(&limits.map(|(key, value)| (key, value.clone())).collect());

    // If several `allOf` parts each have a `pattern` or a `multipleOf`, a value must match them all.
    let also = ["pattern", "multipleOf"]
        .into_iter()
        .flat_map(|key| list(&source["$also"][key]).map(move |limit| json!({ key: limit })));
    let also: Vec<_> = also.collect();
    if !also.is_empty() {
        limits["allOf"] = also.into();
    }
    Limits(if let Value::Object(limits) = limits { limits } else { Default::default() })
}

pub(super) fn docs(part: &Value) -> Docs {
    Docs {
        description: text_of(&part["description"]).to_owned(),
        is_deprecated: part["deprecated"] == true,
    }
}
