//! Chooses the media type of each request and response body, and normalizes its schema.

use serde_json::{Value, json};

use super::encoding;
use super::json::{list, members, overlaid, without};
use super::keys::{Findings, Keys};
use super::media::{self, format_of};
use super::normalizer::Normalizer;
use super::vocabulary::Kind;
use crate::model::Format;

/// A limit on recursion, since a union that is its own alternative is only rejected later.
const MAX_UNION_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Body<'a> {
    pub(crate) media: &'a str,
    pub(crate) format: Format,
    /// The media type object. For a form, its `$encoding` says how the SDK serializes the fields.
    pub(crate) entry: &'a Value,
}

impl<'a> Body<'a> {
    /// Returns the body that the SDK uses, among those that a request or a response offers.
    pub(crate) fn of(message: &'a Value) -> Option<Self> {
        let offers = members(&message["content"]).map(|(media, entry)| Self {
            media,
            format: format_of(media, &entry["schema"]),
            entry,
        });
        offers.min_by_key(|body| {
            // A form with files is preferred, because JSON cannot carry them.
            let has_files = body.entry["$hasFiles"] == true;
            let is_plain_json = media::essence(body.media) == "application/json";
            (!has_files, body.is_an_event_stream(), body.format, !is_plain_json)
        })
    }

    pub(super) fn is_an_event_stream(&self) -> bool {
        media::essence(self.media) == "text/event-stream"
    }

    /// Calls [`of`](Self::of) for a response, where a form counts as bytes: the SDK parses no forms.
    pub(crate) fn of_response(message: &'a Value) -> Option<Self> {
        let body = Self::of(message)?;
        Some(if body.format.is_form() { Self { format: Format::Binary, ..body } } else { body })
    }

    pub(crate) fn schema(&self) -> &'a Value {
        &self.entry["schema"]
    }

    /// Returns the body's schema, if it becomes a Rust type.
    pub(crate) fn typed(&self) -> Option<&'a Value> {
        self.format.is_typed().then(|| self.schema())
    }

    /// Returns the media type to send as `Content-Type` or to ask for, never a range like `image/*`.
    pub(crate) fn concrete_media(&self) -> &'a str {
        match self.format {
            // The spec's boundary is dropped, because the SDK chooses its own.
            Format::Multipart if media::parameter(self.media, "boundary").is_some() => {
                media::essence(self.media)
            }
            _ if !media::essence(self.media).contains('*') => self.media,
            Format::Json => "application/json",
            Format::Text => "text/plain",
            _ => "application/octet-stream",
        }
    }

    /// Returns whether only the caller can know the media type, as with `image/*`.
    pub(super) fn needs_media_type(&self) -> bool {
        let range = media::essence(self.media).strip_suffix('*');
        range.is_some_and(|start| start != "*/" && !self.concrete_media().starts_with(start))
    }

    /// Returns whether two bodies have the same Rust type.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let shape = |body: &Self| body.typed().map(super::without_docs);
        self.format == other.format && shape(self) == shape(other)
    }
}

/// The direction in which a body travels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Sent,
    Received,
}

/// Normalizes the `content` of a request or a response. `name` names its type, if it needs one.
pub(super) fn read(
    source: &Value,
    name: &str,
    direction: Direction,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Value {
    let offers = members(source).map(|(media, entry)| {
        let media = media::canonicalize(media);
        let is_multipart = media::essence(&media) == "multipart/form-data";
        let uploads = is_multipart.then(|| with_uploads(&entry["schema"], entry, normalizer, 0));
        (media, entry, uploads.flatten())
    });
    // The media type that the SDK uses goes first, so that its type gets the plain name.
    let mut offers: Vec<_> = offers.collect();
    let has_files = |uploads: &Option<Value>| uploads.is_some() && direction == Direction::Sent;
    offers.sort_by_key(|(media, _, uploads)| (!has_files(uploads), !media.contains("json")));
    let mut content = json!({});
    for (media, entry, uploads) in offers {
        let schema = normalizer.schema(uploads.as_ref().unwrap_or(&entry["schema"]), name);
        let mut entry = overlaid(entry, &json!({ "schema": schema, "$written": entry["schema"] }));
        if has_files(&uploads) {
            entry["$hasFiles"] = true.into();
        }
        let examples = members(&entry["examples"]).map(|(key, example)| {
            (key.clone(), normalizer.document.resolve(example).cloned().unwrap_or_default())
        });
        entry["examples"] = examples.collect();
        content[media] = entry;
    }

    let message = json!({ "content": content });
    let taken =
        if direction == Direction::Sent { Body::of(&message) } else { Body::of_response(&message) };
    let Some(body) = taken else { return content };
    for (other, _) in members(&message["content"]).filter(|(media, _)| *media != body.media) {
        findings.note(format!("`{other}` is not generated: the SDK uses `{}`", body.media));
    }
    if !media::is_valid(body.media) {
        let fix = "write one such as application/json";
        findings.problems.push(format!("`{}` is not a media type: {fix}", body.media));
    }

    let mut keys = Keys::of(Kind::MediaType, body.entry);
    let schema = keys.take("schema");
    let has_shape =
        schema.get("$ref").is_some() || schema.get("type").is_some_and(|it| it != "string");
    if body.typed().is_none() && has_shape {
        keys.findings.note("`schema` is not generated: the body is passed as raw text or bytes");
    }
    if body.typed().is_some() && direction == Direction::Sent && schema["nullable"] == true {
        keys.findings.note("`nullable` is not generated: the body itself is never null");
    }
    if body.format.is_form() {
        let form = normalizer.composer.expand(&body.entry["$written"]).unwrap_or_default();
        let encodings =
            encoding::read(keys.take("encoding"), &form, normalizer, &mut keys.findings);
        content[body.media]["$encoding"] = encodings;
    }
    keys.note("encoding", "has no effect: the SDK writes no form here");
    findings.add(body.media, keys.finish());
    content
}

/// Returns a form with its files marked `format: upload`, if it has any. It becomes a separate type,
/// since a file is a string where the schema is used as JSON. `entry` is the media type object.
fn with_uploads(
    schema: &Value,
    entry: &Value,
    normalizer: &Normalizer,
    depth: usize,
) -> Option<Value> {
    let expand = |schema: &Value| normalizer.composer.expand(schema).unwrap_or_default();
    let upload = |file: &Value| {
        let file = overlaid(&without(file, &["contentMediaType"]), &json!({ "format": "upload" }));
        overlaid(&file, &json!({ "type": "string" }))
    };

    let mut form = expand(schema);
    let mut has_files = false;
    for (name, field) in members(&form["properties"].clone()) {
        let is_file = |part| encoding::is_file(part, &entry["encoding"][name], normalizer.document);
        let field = expand(field);
        let items = expand(&field["items"]);
        form["properties"][name] = if is_file(&field) {
            upload(&field)
        } else if field["type"] == "array" && field.get("items").is_some() && is_file(&items) {
            overlaid(&field, &json!({ "items": upload(&items) }))
        } else {
            continue;
        };
        has_files = true;
    }
    for key in ["oneOf", "anyOf"].into_iter().filter(|_| depth < MAX_UNION_DEPTH) {
        for (index, choice) in list(&form[key].clone()).enumerate() {
            if let Some(choice) = with_uploads(choice, entry, normalizer, depth + 1) {
                (form[key][index], has_files) = (choice, true);
            }
        }
    }
    has_files.then_some(form)
}
