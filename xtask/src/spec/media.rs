//! Media types, and the body format that each implies.

use serde_json::Value;

use crate::model::Format;

/// Returns a media type in canonical form, such as `text/plain; charset=utf-8`.
pub(super) fn canonicalize(media: &str) -> String {
    let mut parts = media.split(';').map(str::trim).filter(|part| !part.is_empty());
    let essence = parts.next().unwrap_or_default().to_lowercase();
    parts.fold(essence, |media, parameter| format!("{media}; {parameter}"))
}

/// Returns a media type without its parameters.
pub(super) fn essence(media: &str) -> &str {
    media.split(';').next().unwrap_or_default()
}

pub(super) fn parameter(media: &str, name: &str) -> Option<String> {
    let mut pairs = media.split("; ").skip(1).filter_map(|pair| pair.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value.trim_matches('"').to_lowercase())
}

pub(crate) fn is_json(media: &str) -> bool {
    essence(media).ends_with("/json") || essence(media).ends_with("+json")
}

/// Returns whether a media type is well-formed enough to be sent in a header.
pub(super) fn is_valid(media: &str) -> bool {
    let is_plain = media.chars().all(|c| c.is_ascii_graphic() || c == ' ');
    is_plain && essence(media).contains('/') && !essence(media).contains([' ', ','])
}

pub(super) fn format_of(media: &str, schema: &Value) -> Format {
    // Rust's strings are UTF-8, so text in any other encoding is treated as bytes.
    let is_utf8 = parameter(media, "charset").is_none_or(|it| it == "utf-8" || it == "utf8");
    let has_fields = schema.get("$ref").is_some() || schema["type"] == "object";
    match essence(media) {
        _ if schema["format"] == "binary" || !is_utf8 => Format::Binary,
        _ if is_json(media) => Format::Json,
        "*/*" | "application/*" if has_fields || schema["type"] == "array" => Format::Json,
        "application/x-www-form-urlencoded" if has_fields => Format::Form,
        "multipart/form-data" if has_fields => Format::Multipart,
        "text/html" => Format::Html,
        essence if essence.starts_with("text/") => Format::Text,
        _ => Format::Binary,
    }
}
