//! The keys that constrain a value without giving it a shape, and how they are merged.
//!
//! Of two bounds, the tighter one applies. Two other limits, such as two patterns, both apply: the
//! later one is stored under the key, and the earlier ones are listed under that key in `$also`.

use serde_json::{Value, json};

use super::json::{list, members, overlaid};

pub(crate) const LOWER_BOUNDS: [&str; 5] =
    ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
pub(crate) const UPPER_BOUNDS: [&str; 5] =
    ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];

/// The limits that are not bounds. The keys in one group are meaningful only together.
pub(crate) const OTHER_LIMITS: [&[&str]; 15] = [
    &["contains", "minContains", "maxContains"],
    &["contentEncoding", "contentMediaType", "contentSchema"],
    &["dependentRequired"],
    &["dependentSchemas"],
    &["format"],
    &["if", "then", "else"],
    &["multipleOf"],
    &["not"],
    &["pattern"],
    &["patternProperties"],
    &["prefixItems"],
    &["propertyNames"],
    &["unevaluatedItems"],
    &["unevaluatedProperties"],
    &["uniqueItems"],
];

pub(super) fn is_limit(key: &str) -> bool {
    let mut groups = OTHER_LIMITS.into_iter().chain([&LOWER_BOUNDS[..], &UPPER_BOUNDS, &["$also"]]);
    groups.any(|group| group.contains(&key))
}

/// Returns `schema` with the keys of `annotations`. Limits only narrow, and other keys replace.
pub(super) fn with_annotations(schema: &Value, annotations: &Value) -> Value {
    let mut merged = schema.clone();
    for (key, value) in members(annotations) {
        if is_limit(key) {
            narrow(&mut merged, key, value);
        } else {
            merged[key] = value.clone();
        }
    }
    merged
}

/// Adds one limit to the limits of `merged`.
pub(super) fn narrow(merged: &mut Value, key: &str, new: &Value) {
    if key == "$also" {
        for (key, values) in members(new) {
            list(values).for_each(|value| keep_also(merged, key, value));
        }
        return;
    }
    let old = merged.get(key).unwrap_or(new).clone();
    let is_less = new.as_f64() < old.as_f64();
    let takes_the_new = if LOWER_BOUNDS.contains(&key) {
        !is_less
    } else if UPPER_BOUNDS.contains(&key) {
        is_less
    } else {
        if old != *new {
            keep_also(merged, key, &old);
        }
        true
    };
    merged[key] = if takes_the_new { new.clone() } else { old };
}

fn keep_also(merged: &mut Value, key: &str, value: &Value) {
    let others = list(&merged["$also"][key]).filter(|other| *other != value);
    let all: Value = others.chain([value]).cloned().collect();
    merged["$also"] = overlaid(&merged["$also"], &json!({ key: all }));
}
