//! Accessors and predicates for a schema in normal form.

use serde_json::Value;

use super::json::{has_any, list, members, text_of, texts};

pub(super) const PREFIX: &str = "#/components/schemas/";

/// Returns whether a component has both the name and the shape of a handwritten type.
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

/// Returns the name of the type that a schema refers to.
pub(crate) fn named(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(PREFIX)
}

pub(crate) fn is_nullable(schema: &Value) -> bool {
    schema["nullable"] == true
}

/// Returns whether a field treats null, an empty list and an empty map as absent.
pub(crate) fn empty_is_absent(field: &Value) -> bool {
    field["$field"]["x-empty-is-absent"] == true
}

/// Returns a field's previous wire name, which is still accepted when deserializing.
pub(crate) fn formerly(field: &Value) -> Option<&str> {
    field["$field"]["x-formerly"].as_str()
}

/// Returns whether a schema is marked as a secret. `account` allows that only on plain strings.
pub(crate) fn is_secret(schema: &Value) -> bool {
    has_format(schema, "password") || schema["x-secret"] == true
}

/// Returns whether a schema, or any part that it was merged from, has this format.
pub(crate) fn has_format(schema: &Value, format: &str) -> bool {
    schema["format"] == format || texts(&schema["$also"]["format"]).any(|it| it == format)
}

/// Returns whether a schema's Rust type is an arbitrary JSON value.
pub(crate) fn is_any(schema: &Value) -> bool {
    !has_any(schema, &["$ref", "type"])
}

/// Returns whether a schema becomes a Rust enum. An `enum` of numbers stays a number.
pub(crate) fn is_enum(schema: &Value) -> bool {
    texts(&schema["enum"]).next().is_some() && list(&schema["enum"]).all(Value::is_string)
}

/// Returns the required properties, in the spec's order.
pub(crate) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    texts(&schema["required"])
}

pub(crate) fn requires(schema: &Value, field: &str) -> bool {
    required(schema).any(|name| name == field)
}

/// Returns the key that makes a schema a union, if it has one.
pub(crate) fn union_key(schema: &Value) -> Option<&'static str> {
    ["oneOf", "anyOf"].into_iter().find(|key| schema.get(key).is_some())
}

/// Returns the schemas that a union allows.
pub(crate) fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    union_key(schema).into_iter().flat_map(|key| list(&schema[key]))
}

/// Returns the values of the discriminator that select an alternative.
pub(crate) fn tags(alternative: &Value) -> impl Iterator<Item = &Value> {
    list(&alternative["$tags"])
}

/// Returns the schemas directly inside a schema.
pub(crate) fn children(schema: &Value) -> impl Iterator<Item = &Value> {
    let elements = [&schema["items"], &schema["additionalProperties"]]
        .into_iter()
        .filter(|element| element.is_object());
    members(&schema["properties"])
        .map(|(_, property)| property)
        .chain(alternatives(schema))
        .chain(elements)
}

/// Returns the format that selects the Rust type of an integer or a date.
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

/// Returns the `x-rust-name` of any part of the spec.
pub(crate) fn chosen_name(part: &Value) -> Option<&str> {
    part["x-rust-name"].as_str()
}

/// Returns whether a parameter, a header or a request body is required.
pub(crate) fn is_required(part: &Value) -> bool {
    part["required"] == true
}
