//! The pass that turns a union of constants, OpenAPI 3.1's way to document each value, into one enum.

use serde_json::{Value, json};

use super::DOC_KEYS;
use super::dialect::{canonicalize, is_any_text, is_only_null, type_of_constants};
use super::json::{list, members, only, overlaid, without};
use super::schema::union_key;

/// The keys, other than descriptive ones, that a constant alternative may have.
const CONSTANT_KEYS: [&str; 6] =
    ["type", "enum", "nullable", "deprecated", "x-rust-name", "x-values"];

/// Merges all the constants into one alternative, if the others are only null and any string.
///
/// Beside any other alternative they stay variants, so that adding a constant renames nothing.
pub(super) fn merge_constants(mut schema: Value) -> Value {
    let Some(key) = union_key(&schema) else { return schema };
    let stays = |it: &Value| is_only_null(it) || (key == "anyOf" && is_any_text(it));
    let (others, written): (Vec<_>, Vec<_>) = list(&schema[key]).cloned().partition(stays);
    let constants: Option<Vec<_>> = written.iter().map(constant).collect();
    let Some(constants) = constants.filter(|all| !all.is_empty()) else { return schema };

    let mut joined =
        json!({ "enum": Vec::from_iter(constants.iter().flat_map(|it| list(&it["enum"]))) });
    let Some(kind) = type_of_constants(&joined) else { return schema };
    let has_one_list = matches!(&constants[..], [one] if list(&one["enum"]).count() > 1);
    let fits = |it: &Value| it["type"] == kind || (kind == "number" && it["type"] == "integer");
    if has_one_list || !constants.iter().all(fits) {
        return schema;
    }
    for constant in &constants {
        if constant["nullable"] == true {
            joined["nullable"] = true.into();
        }
        joined["x-values"] = overlaid(&joined["x-values"], &details(constant));
    }
    if joined["x-values"] == json!({}) {
        joined = without(&joined, &["x-values"]);
    }
    schema[key] = [joined].into_iter().chain(others).collect();
    schema
}

/// Returns the alternative in canonical form, if it only lists values. A `$ref` keeps its named type.
fn constant(alternative: &Value) -> Option<Value> {
    let schema = canonicalize(alternative).ok()?;
    let has_no_other_keys =
        members(&without(&without(&schema, &DOC_KEYS), &CONSTANT_KEYS)).count() == 0;
    (has_no_other_keys && schema.get("enum").is_some()).then_some(schema)
}

/// Returns an alternative's `x-values`. Its name and description go to its string, if it has only one.
fn details(constant: &Value) -> Value {
    let Some([Value::String(text)]) = constant["enum"].as_array().map(Vec::as_slice) else {
        return constant["x-values"].clone();
    };
    let mut own = only(constant, &["x-rust-name"]);
    if let Some(description) = constant.get("description").or(constant.get("title")) {
        own["description"] = description.clone();
    }
    let own = overlaid(&own, &constant["x-values"][text]);
    if own == json!({}) { own } else { json!({ text: own }) }
}
