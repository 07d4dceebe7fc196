//! The bodies of requests and answers: which media type is taken, and how it is written.

use anyhow::Result;
use serde_json::{Value, json};

use super::json::{members, overlaid, text_of};
use super::normalizer::Normalizer;

/// In order of preference, where there is a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    Json,
    Form,
    Multipart,
    Html,
    Text,
    Binary,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Body<'a> {
    pub(crate) media: &'a str,
    pub(crate) format: Format,
    /// The media type object: the schema, examples and encoding.
    pub(crate) entry: &'a Value,
}

impl<'a> Body<'a> {
    /// The body that the SDK takes, of those that a request or an answer offers.
    pub(crate) fn of(message: &'a Value) -> Option<Self> {
        let offers = members(&message["content"]).map(|(media, entry)| Self {
            media,
            format: format_of(media, &entry["schema"]),
            entry,
        });
        offers.min_by_key(|body| (body.format, body.media != "application/json"))
    }

    /// As [`of`](Self::of), for an answer. The SDK reads no forms.
    pub(crate) fn of_answer(message: &'a Value) -> Option<Self> {
        Self::of(message).map(|body| match body.format {
            Format::Form | Format::Multipart => Self { format: Format::Binary, ..body },
            _ => body,
        })
    }

    pub(crate) fn schema(&self) -> &'a Value {
        &self.entry["schema"]
    }

    /// Its schema, if that becomes a Rust type.
    pub(crate) fn typed(&self) -> Option<&'a Value> {
        (self.format <= Format::Multipart).then(|| self.schema())
    }

    /// What to send as its `Content-Type`, or to ask for. That cannot be a range such as `image/*`.
    pub(crate) fn concrete_media(&self) -> &'a str {
        match self.format {
            _ if !self.media.contains('*') => self.media,
            Format::Json => "application/json",
            Format::Text => "text/plain",
            _ => "application/octet-stream",
        }
    }

    /// Whether two bodies are the same Rust type.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let shape = |body: &Self| body.typed().map(super::without_prose);
        self.format == other.format && shape(self) == shape(other)
    }
}

fn format_of(media: &str, schema: &Value) -> Format {
    let is_bytes = schema["format"] == "binary";
    let has_fields = schema.get("$ref").is_some() || schema["type"] == "object";
    match media {
        _ if is_bytes => Format::Binary,
        _ if media.ends_with("/json") || media.ends_with("+json") => Format::Json,
        "*/*" | "application/*" if has_fields || schema["type"] == "array" => Format::Json,
        "application/x-www-form-urlencoded" if has_fields => Format::Form,
        "multipart/form-data" if has_fields => Format::Multipart,
        "text/html" => Format::Html,
        _ if media.starts_with("text/") => Format::Text,
        _ => Format::Binary,
    }
}

/// A request's body or an answer, in normal form. `name` is for its type, should it need one.
pub(super) fn read(source: &Value, name: &str, normalizer: &mut Normalizer) -> Result<Value> {
    let document = normalizer.document;
    let mut message = document.resolve(source)?.clone();

    // JSON goes first, so that its type gets the plain name.
    let mut offers: Vec<_> = members(&message["content"]).collect();
    offers.sort_by_key(|(media, _)| !media.contains("json"));
    let mut content = json!({});
    for (media, entry) in offers {
        // Without `; charset=utf-8` and the like.
        let media = media.split(';').next().unwrap_or_default().trim().to_lowercase();
        let mut schema = entry["schema"].clone();
        if media == "multipart/form-data" {
            schema = with_uploads(schema, normalizer);
        }
        let mut entry = overlaid(entry, &json!({ "schema": normalizer.schema(&schema, name) }));
        let examples = members(&entry["examples"]).map(|(key, example)| {
            (key.clone(), document.resolve(example).cloned().unwrap_or_default())
        });
        entry["examples"] = examples.collect();
        content[media] = entry;
    }
    message["content"] = content;

    let mut headers = json!({});
    for (header, source) in members(&message["headers"]) {
        let source = document.resolve(source)?;
        let schema = normalizer.schema(&source["schema"], &format!("{name} {header}"));
        headers[header] = overlaid(source, &json!({ "schema": schema }));
    }
    message["headers"] = headers;
    Ok(message)
}

/// A form with its files marked as `format: upload`. It becomes a type of its own, since the same
/// field is text where the schema is used as JSON.
fn with_uploads(schema: Value, normalizer: &Normalizer) -> Value {
    let expand = |schema: &Value| normalizer.composer.expand(schema).unwrap_or_default();
    let is_file = |schema: &Value| text_of(&schema["format"]) == "binary";
    let upload = json!({ "type": "string", "format": "upload" });

    let mut form = expand(&schema);
    let mut has_files = false;
    for (name, field) in members(&form["properties"].clone()) {
        let field = expand(field);
        let change = if is_file(&field) {
            upload.clone()
        } else if field["type"] == "array" && is_file(&expand(&field["items"])) {
            json!({ "items": upload })
        } else {
            continue;
        };
        form["properties"][name] = overlaid(&field, &change);
        has_files = true;
    }
    if has_files { form } else { schema }
}
