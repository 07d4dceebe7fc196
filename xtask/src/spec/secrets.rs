//! Finds a secret in a part of a schema that gets no Rust type, and so no `Debug` that would hide it.

use serde_json::Value;

use super::document::Document;
use super::json::{any_within, has_any};
use super::schema::is_secret;

/// Returns the key of `schema` that contains such a secret. `schema` is not yet in normal form.
pub(super) fn untyped_secret(document: &Document, schema: &Value) -> Option<&'static str> {
    let mut keys = vec!["patternProperties", "then", "else", "dependentSchemas", "prefixItems"];
    if has_any(schema, &["patternProperties"]) {
        keys.push("additionalProperties");
    }
    if has_any(schema, &["prefixItems"]) || schema["items"].is_array() {
        keys.push("items");
    }
    keys.into_iter().find(|key| schema.get(key).is_some_and(|part| contains_secret(document, part)))
}

fn contains_secret(document: &Document, part: &Value) -> bool {
    let targets = document.targets(part).into_values();
    targets.chain([part]).any(|it| any_within(it, is_secret))
}
