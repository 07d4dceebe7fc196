//! Translates the keywords that contain no schema: types, values, bounds and formats.

use serde_json::{Map, Value, json};

use super::{Mode, knows_format};
use crate::spec::{LOWER_BOUNDS, UPPER_BOUNDS, list, text_of};

const BASE64: &str = "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$";
const LIMITS: [&str; 6] =
    ["dependentRequired", "maxContains", "minContains", "multipleOf", "pattern", "uniqueItems"];

pub(super) fn translate(source: &Value, mode: Mode) -> Map<String, Value> {
    let mut rules = Map::new();
    for key in LOWER_BOUNDS.into_iter().chain(UPPER_BOUNDS).chain(LIMITS) {
        if !source[key].is_null() {
            rules.insert(key.into(), source[key].clone());
        }
    }
    // In 3.0, `exclusiveMinimum` is a flag on `minimum`.
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if source[flag].is_boolean() && rules.remove(flag) == Some(true.into()) {
            let bound = rules.remove(bound);
            rules.extend(bound.map(|bound| (flag.into(), bound)));
        }
    }
    if knows_format(text_of(&source["format"])) {
        rules.insert("format".into(), source["format"].clone());
    }
    // YAML reads an unquoted `null` as a null value, not as a string.
    let kind = |kind: &Value| if kind.is_null() { "null".into() } else { kind.clone() };
    if let Some(kinds) = source.get("type") {
        let kinds = if kinds.is_array() { list(kinds).map(kind).collect() } else { kind(kinds) };
        rules.insert("type".into(), kinds);
    }
    values(source, mode, &mut rules);
    rules
}

/// Translates `enum` and `const`. If they list strings, generated types accept any string.
fn values(source: &Value, mode: Mode, rules: &mut Map<String, Value>) {
    let as_meant = |value: &Value| {
        let is_misread = source["type"] == "string" && !value.is_string() && !value.is_null();
        if is_misread { value.to_string().into() } else { value.clone() }
    };
    let constant = source.get("const").map(|value| vec![as_meant(value)]);
    let listed = source["enum"].as_array().map(|all| Vec::from_iter(all.iter().map(as_meant)));
    let values = match (constant, listed) {
        (Some(one), Some(all)) => all.into_iter().filter(|it| one.contains(it)).collect(),
        (Some(values), None) | (None, Some(values)) => values,
        (None, None) => return,
    };
    let (nulls, others): (Vec<_>, Vec<_>) = values.iter().partition(|it| it.is_null());
    let are_texts = !others.is_empty() && others.iter().all(|it| it.is_string());
    if are_texts && mode == Mode::Readable {
        let kinds = if nulls.is_empty() { json!("string") } else { json!(["string", "null"]) };
        rules.entry("type").or_insert(kinds);
    } else {
        rules.insert("enum".into(), values.into());
    }
}

/// Translates OpenAPI's own formats. The subtraction stops at 63 bits, so `limits` checks the 64th.
pub(super) fn of_format(source: &Value) -> Option<Value> {
    match text_of(&source["format"]) {
        "byte" => Some(json!({ "pattern": BASE64 })),
        "int32" => Some(json!({ "minimum": i32::MIN, "maximum": i32::MAX })),
        "uint32" => Some(json!({ "minimum": 0, "maximum": u32::MAX })),
        "uint64" => Some(json!({ "minimum": 0 })),
        _ => None,
    }
}
