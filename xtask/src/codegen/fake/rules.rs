//! A schema in normal form, as the JSON Schema that the fake validates with.

use serde_json::{Value, json};

use crate::spec::{is_nullable, list, members, named, required, union_key, without, without_prose};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Request,
    Answer,
}

/// A schema as JSON Schema, with references into `#/$defs`.
pub(super) fn rules(schema: &Value, side: Side) -> Value {
    let inner = |schema| self::rules(schema, side);
    let mut rules =
        without(&without_prose(schema), &["nullable", "default", "discriminator", "$ref"]);
    if let Some(members) = rules.as_object_mut() {
        // A key such as `not` is not in normal form, so a reference within it leads nowhere here.
        let is_normal = |key: &str| {
            ["properties", "items", "additionalProperties", "oneOf", "anyOf"].contains(&key)
        };
        members.retain(|key, value| {
            !key.starts_with("x-")
                && !key.starts_with('$')
                && (is_normal(key) || !value.to_string().contains("\"$ref\""))
        });
    }
    if schema["$anyText"] == true {
        rules = json!({ "type": "string" });
    } else if let Some(name) = named(schema) {
        rules["$ref"] = format!("#/$defs/{name}").into();
    }
    // A value that several parts each give a pattern or a step has to fit them all.
    let also = ["pattern", "multipleOf"]
        .into_iter()
        .flat_map(|key| list(&schema["$also"][key]).map(move |limit| json!({ key: limit })));
    let also: Vec<_> = also.collect();
    if !also.is_empty() {
        rules["allOf"] = also.into();
    }
    for (name, property) in members(&schema["properties"]) {
        rules["properties"][name] = inner(property);
    }
    if schema.get("required").is_some() {
        let elsewhere = if side == Side::Request { "readOnly" } else { "writeOnly" };
        let is_here = |name: &&str| schema["properties"][name][elsewhere] != true;
        rules["required"] = required(schema).filter(is_here).collect();
    }
    for key in ["items", "additionalProperties"].into_iter().filter(|key| schema[key].is_object()) {
        rules[key] = inner(&schema[key]);
    }
    // An answer may have more fields, but whoever compares it with the spec wants to hear of them.
    if side == Side::Answer
        && schema.get("properties").is_some()
        && rules.get("additionalProperties").is_none()
    {
        rules["additionalProperties"] = false.into();
    }
    if let Some(key) = union_key(schema) {
        // With a discriminator, the alternatives themselves may well overlap.
        rules = without(&rules, &[key]);
        rules["anyOf"] = list(&schema[key]).map(inner).collect();
    }
    if is_nullable(schema) { json!({ "if": { "type": "null" }, "else": rules }) } else { rules }
}
