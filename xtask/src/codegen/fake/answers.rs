//! What the fake answers with, where it has no handler: the spec's examples.

use serde_json::{Value, json};

use super::rules::{Side, rules};
use crate::codegen::samples::sample;
use crate::spec::{
    Api, Body, Format, Operation, Paging, as_text, is_nullable, is_required, list, members,
    overlaid, requires,
};

/// One for each success, and at least one.
pub(super) fn successes(api: &Api, operation: &Operation) -> Value {
    if operation.successes().next().is_none() {
        return json!([{ "status": 200, "media": null, "body": "" }]);
    }
    operation.successes().map(|(status, answer)| success(api, operation, status, answer)).collect()
}

/// The required headers of each status, each with a value. Empty if no status has any.
pub(super) fn required_headers(api: &Api, operation: &Operation) -> Value {
    let of_answer = |answer: &Value| -> Value {
        let headers = members(&answer["headers"]).filter(|(_, header)| is_required(header));
        headers.map(|(name, header)| (name, header_text(api, name, header))).collect()
    };
    let by_status = operation.responses.iter().map(|(status, answer)| (status, of_answer(answer)));
    let by_status: Vec<_> = by_status.collect();
    // An answer with none still hides those of `default`.
    let has_any = by_status.iter().any(|(_, headers)| *headers != json!({}));
    by_status.into_iter().filter(|_| has_any).collect()
}

fn header_text(api: &Api, name: &str, header: &Value) -> String {
    match example(api, header, name) {
        json if header["style"] == "json" => json.to_string(),
        Value::Array(items) => Vec::from_iter(items.iter().map(as_text)).join(","),
        value => as_text(&value),
    }
}

/// A value of the type `name` with only its required fields, for the fake's handlers and for users.
pub(super) fn least_sample(api: &Api, name: &str) -> Value {
    let schema = &api.schemas[name];
    let mut value = sample(api, schema, name);
    if let Some(fields) = value.as_object_mut().filter(|_| schema.get("properties").is_some()) {
        fields.retain(|field, _| requires(schema, field));
    }
    value
}

/// The spec's example for a body or a header. Without one, a value is made from its shape.
fn example(api: &Api, part: &Value, label: &str) -> Value {
    let schema = api.target(&part["schema"]);
    let example = (part.get("example"))
        .or_else(|| members(&part["examples"]).find_map(|(_, example)| example.get("value")))
        .or(schema.get("example"))
        .or(list(&schema["examples"]).next());
    example.cloned().unwrap_or_else(|| sample(api, &part["schema"], label))
}

fn success(api: &Api, operation: &Operation, status: &str, answer: &Value) -> Value {
    let status: u16 = status.parse().unwrap_or(200);
    let Some(body) = Body::of_answer(answer) else {
        return json!({ "status": status, "media": null, "body": "" });
    };
    let schema = api.target(body.schema());
    let mut example = example(api, body.entry, "example");
    // The fake has one page. With a next cursor, `items()` would get it again and again.
    if let (Ok(Some(pages)), Some(page)) = (api.pagination(operation), example.as_object_mut())
        && let Paging::Cursor(next) = pages.by
    {
        let cursor = &schema["properties"][next];
        if !requires(schema, next) {
            page.remove(next);
        } else if is_nullable(cursor) {
            page.insert(next.to_owned(), Value::Null);
        } else if api.target(cursor)["type"] == "string" {
            page.insert(next.to_owned(), "".into());
        }
    }
    let later = later_page(api, operation, &example);
    let text = match example {
        Value::String(text) if body.format != Format::Json => text,
        json => json.to_string(),
    };
    let rules = body.typed().map(|schema| rules(schema, Side::Answer));
    json!({ "status": status, "media": body.concrete_media(), "body": text, "rules": rules, "later": later })
}

/// For a list that is paged by number or by offset: the empty page that follows the first.
fn later_page(api: &Api, operation: &Operation, first_page: &Value) -> Option<Value> {
    let pages = api.pagination(operation).ok()??;
    let (Paging::Number(first) | Paging::Offset(first)) = pages.by else { return None };
    let body = match pages.items {
        Some((_, items)) => overlaid(first_page, &json!({ items: [] })),
        None => json!([]),
    };
    Some(json!({ "parameter": pages.parameter["name"], "first": first, "body": body.to_string() }))
}
