//! The keys of a spec that are only documentation.

use serde_json::Value;

use super::json::{members, without};

/// The descriptive keys. Changing them changes nothing but the docs.
pub(crate) const DOC_KEYS: [&str; 9] = [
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
pub(crate) fn without_docs(value: &Value) -> Value {
    match value {
        Value::Object(_) => members(&without(value, &DOC_KEYS))
            .map(|(key, value)| match key.as_str() {
                // The keys of these maps are names, and a field may well be called "description".
                "properties" | "x-values" | "patternProperties" | "dependentSchemas" | "$defs"
                | "definitions" | "schemas" | "headers" | "encoding" | "variables" => (
                    key.clone(),
                    members(value).map(|(name, value)| (name, without_docs(value))).collect(),
                ),
                "default" | "enum" | "const" | "dependentRequired" | "mapping" | "security" => {
                    (key.clone(), value.clone())
                }
                key if key.starts_with("x-") => (key.to_owned(), value.clone()),
                _ => (key.clone(), without_docs(value)),
            })
            .collect(),
        Value::Array(elements) => elements.iter().map(without_docs).collect(),
        other => other.clone(),
    }
}
