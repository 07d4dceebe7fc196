//! The keys of a spec that are only documentation.

use serde_json::Value;

use super::json::{members, without};

/// The descriptive keys. Changing them changes nothing but the docs.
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

/// Returns `value` without its descriptive keys, at any depth.
pub(crate) fn without_prose(value: &Value) -> Value {
    match value {
        Value::Object(_) => members(&without(value, &PROSE))
            .map(|(key, value)| match key.as_str() {
                // The keys of these maps are names, and a field may well be called "description".
                "properties" | "x-values" | "patternProperties" | "dependentSchemas" | "$defs"
                | "definitions" | "schemas" | "headers" | "encoding" | "variables" => (
                    key.clone(),
                    members(value).map(|(name, value)| (name, without_prose(value))).collect(),
                ),
                "default" | "enum" | "const" | "dependentRequired" | "mapping" | "security" => {
                    (key.clone(), value.clone())
                }
                key if key.starts_with("x-") => (key.to_owned(), value.clone()),
                _ => (key.clone(), without_prose(value)),
            })
            .collect(),
        Value::Array(elements) => elements.iter().map(without_prose).collect(),
        other => other.clone(),
    }
}
