//! The questions that can be asked of a schema in normal form.

use serde_json::Value;

use super::json::{has_any, list, members, text_of, texts};

pub(super) const PREFIX: &str = "#/components/schemas/";

/// Whether a component has both the name and the shape of a handwritten type.
pub(super) fn is_handwritten(name: &str, schema: &Value) -> bool {
    let is_flat = |it: &Value| ["string", "number", "boolean"].contains(&text_of(&it["type"]));
    let has_shape = match name {
        "Data" => schema["type"] == "object" && !schema["additionalProperties"].is_object(),
        "MetadataValue" => union_key(schema).is_some() && alternatives(schema).all(is_flat),
        "PresignedUrl" => schema["type"] == "string",
        _ => false,
    };
    has_shape && !has_any(schema, &["properties", "enum"])
}

/// The name of the type that a schema refers to.
pub(crate) fn named(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(PREFIX)
}

pub(crate) fn is_nullable(schema: &Value) -> bool {
    schema["nullable"] == true
}

/// Whether a field takes null, an empty list and an empty map for left out.
pub(crate) fn empty_is_absent(field: &Value) -> bool {
    field["$field"]["x-empty-is-absent"] == true
}

/// The name that a field had on the wire, and is still read by.
pub(crate) fn formerly(field: &Value) -> Option<&str> {
    field["$field"]["x-formerly"].as_str()
}

/// Whether it is marked as a secret. `account` refuses that on all but plain text.
pub(crate) fn is_secret(schema: &Value) -> bool {
    has_format(schema, "password") || schema["x-secret"] == true
}

/// Whether any of the parts that it was joined from has this format.
pub(crate) fn has_format(schema: &Value, format: &str) -> bool {
    schema["format"] == format || texts(&schema["$also"]["format"]).any(|it| it == format)
}

/// Whether its Rust type is any JSON.
pub(crate) fn is_any(schema: &Value) -> bool {
    !has_any(schema, &["$ref", "type"])
}

/// Whether it becomes an enum in Rust. One of numbers stays a number.
pub(crate) fn is_enum(schema: &Value) -> bool {
    texts(&schema["enum"]).next().is_some() && list(&schema["enum"]).all(Value::is_string)
}

/// The required properties, in the spec's order.
pub(crate) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    texts(&schema["required"])
}

pub(crate) fn requires(schema: &Value, field: &str) -> bool {
    required(schema).any(|name| name == field)
}

/// The key that makes a schema a union.
pub(crate) fn union_key(schema: &Value) -> Option<&'static str> {
    ["oneOf", "anyOf"].into_iter().find(|key| schema.get(key).is_some())
}

/// The schemas that a union allows.
pub(crate) fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    union_key(schema).into_iter().flat_map(|key| list(&schema[key]))
}

/// The values of a discriminator that stand for an alternative.
pub(crate) fn tags(alternative: &Value) -> impl Iterator<Item = &Value> {
    list(&alternative["$tags"])
}

/// The schemas directly inside a schema.
pub(crate) fn children(schema: &Value) -> impl Iterator<Item = &Value> {
    let elements = [&schema["items"], &schema["additionalProperties"]]
        .into_iter()
        .filter(|element| element.is_object());
    members(&schema["properties"])
        .map(|(_, property)| property)
        .chain(alternatives(schema))
        .chain(elements)
}

/// The format, where it picks a Rust type.
pub(crate) fn rust_format(source: &Value) -> Option<&str> {
    let minimum = source["minimum"].as_f64().or(source["exclusiveMinimum"].as_f64());
    let is_unsigned = minimum.is_some_and(|minimum| minimum >= 0.0);
    match (text_of(&source["type"]), text_of(&source["format"])) {
        ("integer", format @ ("uint32" | "uint64")) => Some(format),
        ("integer", "int32") => Some(if is_unsigned { "uint32" } else { "int32" }),
        ("integer", _) => Some(if is_unsigned { "uint64" } else { "int64" }),
        ("string", format @ ("date" | "date-time")) => Some(format),
        _ => None,
    }
}

/// The `x-rust-name` of any part.
pub(crate) fn chosen_name(part: &Value) -> Option<&str> {
    part["x-rust-name"].as_str()
}

/// Of a parameter, a header or a request's body.
pub(crate) fn is_required(part: &Value) -> bool {
    part["required"] == true
}
