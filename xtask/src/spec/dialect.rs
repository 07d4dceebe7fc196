//! Passes that give one canonical form to what OpenAPI 3.0 and 3.1 can express in several ways.
//!
//! Each pass handles one schema, and not the schemas nested in it.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::DOC_KEYS;
use super::json::{has_any, list, members, only, overlaid, removed, text_of, texts, without};
use super::schema::is_enum;

const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

pub(super) fn canonicalize(source: &Value) -> Result<Value> {
    let mut schema = match source {
        Value::Object(_) => without_nulls(source),
        Value::Null | Value::Bool(true) => json!({}),
        Value::Bool(false) => json!({ "not": {} }),
        other => bail!("a schema must be a mapping, not `{other}`"),
    };
    check_shape(&schema)?;
    for pass in [
        const_as_enum,
        list_of_types_as_union,
        null_as_nullable,
        enum_as_strings,
        encoding_as_format,
        exclusive_bounds_as_numbers,
        implied_type,
        keys_of_other_types,
    ] {
        schema = pass(schema);
    }
    Ok(schema)
}

/// Drops the keys whose value is null, which is how an overlay removes a key.
fn without_nulls(schema: &Value) -> Value {
    let can_be_null = |key: &str| ["const", "default", "example", "type"].contains(&key);
    let kept = members(schema).filter(|(key, value)| !value.is_null() || can_be_null(key));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn check_shape(schema: &Value) -> Result<()> {
    for kind in list(&schema["type"]).chain(schema.get("type").filter(|kind| !kind.is_array())) {
        let is_known = kind.is_null() || TYPES.contains(&text_of(kind));
        ensure!(is_known, "type {kind} is not one of {}", TYPES.join(", "));
    }
    for key in ["allOf", "oneOf", "anyOf", "enum"] {
        ensure!(schema.get(key).is_none_or(Value::is_array), "`{key}` must be a list");
    }
    ensure!(
        schema.get("properties").is_none_or(Value::is_object),
        "`properties` must be a mapping"
    );
    ensure!(
        schema.get("required").is_none_or(Value::is_array),
        "`required` must list the names of properties, beside `properties`"
    );
    check_spelling(schema)?;
    for (value, _) in members(&schema["x-values"]) {
        let is_listed = texts(&schema["enum"]).any(|listed| listed == value);
        ensure!(is_listed, "x-values: `{value}` is not in the enum");
    }
    Ok(())
}

/// Rejects a float among the values of a string enum, since its spelling may be lost. `unquoted`
/// has already restored the spelling of those beside `type: string` in a YAML file.
pub(super) fn check_spelling(schema: &Value) -> Result<()> {
    let allows = |kind| schema["type"] == kind || texts(&schema["type"]).any(|it| it == kind);
    let mut values = list(&schema["enum"]).chain(schema.get("const"));
    match values.find(|it| it.is_f64() && allows("string") && !allows("number")) {
        Some(number) => {
            bail!("enum: {number} may have lost its original spelling: put it in quotes")
        }
        None => Ok(()),
    }
}

fn const_as_enum(mut schema: Value) -> Value {
    if let Some(value) = schema.get("const").cloned() {
        schema["enum"] = json!([value]);
    }
    removed(schema, &["const"])
}

fn list_of_types_as_union(schema: Value) -> Value {
    let Some(types) = schema["type"].as_array() else { return schema };
    let (nulls, kinds): (Vec<_>, Vec<_>) =
        types.iter().partition(|it| it.is_null() || *it == "null");
    let mut canonical = without(&schema, &["type"]);
    match kinds[..] {
        [] => return json!({ "type": "null" }),
        [kind] => canonical["type"] = kind.clone(),
        _ if has_any(&schema, &["enum", "oneOf", "anyOf"]) => {}
        _ => {
            let inner = ["properties", "required", "additionalProperties", "items", "format"];
            let variant = |kind: &&Value| {
                let keys = if *kind == "object" {
                    &inner[..3]
                } else if *kind == "array" {
                    &inner[3..4]
                } else {
                    &inner[4..]
                };
                let mut variant = only(&schema, keys);
                variant["type"] = (*kind).clone();
                variant
            };
            canonical = without(&canonical, &inner);
            canonical["oneOf"] = kinds.iter().map(variant).collect();
        }
    }
    if !nulls.is_empty() {
        canonical["nullable"] = true.into();
    }
    canonical
}

/// Returns whether a schema allows only null.
pub(super) fn is_only_null(schema: &Value) -> bool {
    schema["type"] == "null"
        || schema.get("type") == Some(&Value::Null)
        || schema["enum"] == json!([null])
        || schema.get("const") == Some(&Value::Null)
}

/// Returns whether a schema allows every string, and nothing else.
pub(super) fn is_any_text(schema: &Value) -> bool {
    without(schema, &DOC_KEYS) == json!({ "type": "string" })
}

fn null_as_nullable(mut schema: Value) -> Value {
    if is_only_null(&schema) {
        schema = without(&schema, &["type", "enum"]);
        schema["nullable"] = true.into();
    }
    if let Some(values) = schema.get_mut("enum").and_then(Value::as_array_mut)
        && values.contains(&Value::Null)
    {
        values.retain(|value| !value.is_null());
        schema["nullable"] = true.into();
    }
    if schema["nullable"] == true { schema } else { removed(schema, &["nullable"]) }
}

/// Converts a string enum's values to strings, since YAML parses an unquoted `1` or `true` otherwise.
fn enum_as_strings(mut schema: Value) -> Value {
    let Some(values) = schema["enum"].as_array() else { return schema };
    let mut distinct = Vec::new();
    for value in values {
        let is_misread = schema["type"] == "string" && !value.is_string();
        let value = if is_misread { value.to_string().into() } else { value.clone() };
        if !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    schema["enum"] = distinct.into();
    schema
}

fn encoding_as_format(mut schema: Value) -> Value {
    let media = text_of(&schema["contentMediaType"]);
    let is_binary = !media.is_empty() && !media.starts_with("text/") && !media.ends_with("json");
    let format = match schema["contentEncoding"].as_str() {
        _ if schema.get("type").is_some_and(|kind| kind != "string") => return schema,
        Some("base64") => "byte",
        None if is_binary && schema["format"] != "byte" && schema["format"] != "upload" => "binary",
        _ => return schema,
    };
    (schema["type"], schema["format"]) = ("string".into(), format.into());
    without(&schema, &["contentEncoding"])
}

/// Converts OpenAPI 3.0's exclusive bounds, which are flags on `minimum` and `maximum`, to numbers.
fn exclusive_bounds_as_numbers(mut schema: Value) -> Value {
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema[exclusive] == true && schema[bound].is_number() {
            schema[exclusive] = schema[bound].clone();
            schema = without(&schema, &[bound]);
        } else if schema[exclusive].is_boolean() {
            schema = without(&schema, &[exclusive]);
        }
    }
    schema
}

/// Moves the keys that have no effect on the schema's type in JSON Schema to `$ignored`.
pub(super) fn keys_of_other_types(schema: Value) -> Value {
    let of_others: &[&str] = match text_of(&schema["type"]) {
        "" => &[],
        "object" => &["items", "prefixItems"],
        // Specs often put the items' `enum` on the array itself.
        "array" if is_enum(&schema) => &["enum", "properties", "required", "additionalProperties"],
        "array" => &["properties", "required", "additionalProperties"],
        _ => &["properties", "required", "additionalProperties", "items", "prefixItems"],
    };
    if !has_any(&schema, of_others) {
        return schema;
    }
    overlaid(&without(&schema, of_others), &json!({ "$ignored": only(&schema, of_others) }))
}

/// Returns the type of an `enum`'s values, if they are all strings, all numbers or all booleans.
pub(super) fn type_of_constants(schema: &Value) -> Option<&'static str> {
    let values = schema["enum"].as_array().filter(|values| !values.is_empty())?;
    if values.iter().all(Value::is_string) {
        Some("string")
    } else if values.iter().all(Value::is_i64) {
        Some("integer")
    } else if values.iter().all(Value::is_number) {
        Some("number")
    } else {
        values.iter().all(Value::is_boolean).then_some("boolean")
    }
}

fn implied_type(mut schema: Value) -> Value {
    if schema["properties"] == json!({}) {
        schema = without(&schema, &["properties"]);
        if schema.get("type").is_none() {
            schema["type"] = "object".into();
        }
    }
    let implied = if has_any(&schema, &["properties", "additionalProperties", "patternProperties"])
    {
        "object"
    } else if has_any(&schema, &["items", "prefixItems"]) {
        "array"
    } else if let Some(kind) = type_of_constants(&schema) {
        kind
    } else {
        return schema;
    };
    if schema.get("type").is_none() {
        schema["type"] = implied.into();
    }
    schema
}
