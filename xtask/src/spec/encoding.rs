//! Reads a form's `encoding`, which says how each field is serialized.

use serde_json::{Value, json};

use super::document::Document;
use super::json::{as_text, has_any, members, text_of};
use super::keys::{Findings, Keys};
use super::media;
use super::normalizer::Normalizer;
use super::parameter::{QUERY_STYLES, read_style};
use super::schema::{is_required, union_key};
use super::vocabulary::Kind;

/// Returns a parameter style or one `contentType` for each field that does not use the default.
/// `form` is the form's expanded schema.
pub(super) fn read(
    source: &Value,
    form: &Value,
    normalizer: &Normalizer,
    findings: &mut Findings,
) -> Value {
    let expand = |schema: &Value| normalizer.composer.expand(schema).unwrap_or_default();
    let mut encodings = json!({});
    for (name, field) in members(&form["properties"]) {
        let field = expand(field);
        if field["nullable"] == true {
            findings.note(format!("property `{name}`: a form has no null, so one is left out"));
        }
        // OpenAPI 3.1 puts a file's media type in `contentMediaType`.
        let file = if field["type"] == "array" { expand(&field["items"]) } else { field };
        if let Some(media) = first_concrete(text_of(&file["contentMediaType"]))
            .filter(|_| is_file(&file, &source[name], normalizer.document))
        {
            encodings[name] = json!({ "contentType": media });
        }
    }

    for (name, encoding) in members(source) {
        let mut keys = Keys::of(Kind::Encoding, encoding);
        let is_closed = form.get("properties").is_some() && union_key(form).is_none();
        if is_closed && form["properties"].get(name).is_none() {
            keys.findings.problems.push("the form has no such field".to_owned());
        }
        if has_a_style(encoding) {
            encodings[name] = read_style(&mut keys, &QUERY_STYLES, "a form");
            encodings[name]["allowReserved"] = (keys.take("allowReserved") == true).into();
            keys.note("contentType", "has no effect beside a style");
        }
        let offered = text_of(keys.take("contentType"));
        match first_concrete(offered) {
            Some(media) => encodings[name] = json!({ "contentType": media }),
            None if offered.is_empty() => {}
            None => {
                keys.findings.note(format!("`contentType` is `{offered}`: give each file its own"))
            }
        }
        for (header, source) in members(keys.take("headers")) {
            let text = format!("header `{header}` is not sent: a part has no headers of its own");
            match normalizer.document.resolve(source) {
                Ok(header) if !is_required(header) => keys.findings.note(text),
                _ => keys.findings.problems.push(text),
            }
        }
        findings.add(format!("encoding `{name}`"), keys.finish());
    }
    encodings
}

/// Returns whether an expanded field of a multipart form is a file. In OpenAPI 3.1 a field with no
/// type is a file, unless its `encoding` makes it JSON or gives it a style.
pub(super) fn is_file(field: &Value, encoding: &Value, document: &Document) -> bool {
    let implies_a_type =
        ["type", "enum", "oneOf", "anyOf", "format", "pattern", "minimum", "maximum"];
    let has_no_type = field.is_object() && !has_any(field, &implies_a_type);
    let is_written_otherwise = has_a_style(encoding)
        || media::is_json(&media::canonicalize(text_of(&encoding["contentType"])));
    let is_3_1 = as_text(&document.root["openapi"]).starts_with("3.1");
    field["format"] == "binary" || (is_3_1 && has_no_type && !is_written_otherwise)
}

/// Returns whether a field is serialized like a query parameter.
fn has_a_style(encoding: &Value) -> bool {
    has_any(encoding, &["style", "explode", "allowReserved"])
}

/// Returns the first media type in a comma-separated list that is not a range.
fn first_concrete(offered: &str) -> Option<String> {
    offered.split(',').map(media::canonicalize).find(|it| media::is_valid(it) && !it.contains('*'))
}
