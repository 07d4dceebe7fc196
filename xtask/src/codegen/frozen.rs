//! What was released in a form that the generator no longer gives to new things. It keeps that form.
//!
//! These lists never grow, and nothing leaves them.

use crate::spec::Operation;

/// Their calls have no marker.
const OPERATIONS: [&str; 5] =
    ["delete_document", "get_document", "get_document_proof", "get_me", "preview_document"];
/// Nor have these, and their body is an argument even if it is optional.
const OPERATIONS_WITH_A_BODY: [&str; 4] =
    ["create_thumbnails", "publish_project", "render", "verify_integrity"];

/// Optional fields that have two states: null is absent, and so is an empty list or map. Ledgers
/// hold hashes of the bytes that they make.
const FIELDS: [(&str, &[&str]); 6] = [
    ("Diagnostic", &["elementId", "path"]),
    ("Document", &["diagnostics", "sha256"]),
    ("PublishRequest", &["message"]),
    ("RenderRequest", &["environment", "format", "locale", "metadata", "orientation"]),
    ("ThumbnailOptions", &["format", "pages", "quality", "width"]),
    ("ThumbnailsRequest", &["thumbnails"]),
];

pub(super) fn has_no_marker(operation: &Operation) -> bool {
    OPERATIONS.contains(&operation.name.as_str()) || has_body_argument(operation)
}

pub(super) fn has_body_argument(operation: &Operation) -> bool {
    OPERATIONS_WITH_A_BODY.contains(&operation.name.as_str())
}

pub(super) fn has_two_states(owner: &str, field: &str) -> bool {
    FIELDS.iter().any(|(name, fields)| *name == owner && fields.contains(&field))
}
