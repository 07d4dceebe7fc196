//! The validator that checks every example.

use jsonschema::{Draft, Validator};
use serde_json::Value;

/// Builds a validator, or returns `None` for an invalid schema, such as one with a bad pattern.
pub(in crate::api_diff) fn validator(schema: &Value) -> Option<Validator> {
    let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
    options.should_validate_formats(true).build(schema).ok()
}

/// Returns whether the validator checks a string format.
pub(in crate::api_diff) fn knows_format(format: &str) -> bool {
    jsonschema::options().is_known_format(Draft::Draft202012, format)
}
