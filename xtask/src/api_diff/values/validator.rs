//! The validator that checks every example.

use jsonschema::{Draft, Validator};
use serde_json::Value;

/// `None` for a schema that is not valid, as with a pattern that is no regular expression.
pub(in crate::api_diff) fn validator(schema: &Value) -> Option<Validator> {
    let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
    options.should_validate_formats(true).build(schema).ok()
}

/// Whether the validator checks a format of text.
pub(in crate::api_diff) fn knows_format(format: &str) -> bool {
    jsonschema::options().is_known_format(Draft::Draft202012, format)
}
