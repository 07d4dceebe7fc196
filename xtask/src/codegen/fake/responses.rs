//! The responses that the fake API sends for a route with no handler: the spec's examples.

use serde_json::{Value, json};

use super::rules::{self, Side};
use crate::model::{Field, Format, Header, Model, Operation, Pagination, Paging, Response, Shape};

/// Returns a response for each success status, or an empty 200 if the spec lists none.
pub(super) fn successes(model: &Model, operation: &Operation) -> Value {
    if operation.successes().next().is_none() {
        return json!([{ "status": 200, "media": null, "body": "" }]);
    }
    operation.successes().map(|response| success(model, operation, response)).collect()
}

/// Returns each status's required headers with a value, or nothing if no status has any.
pub(super) fn required_headers(model: &Model, operation: &Operation) -> Value {
    let of_response = |response: &Response| -> Value {
        let headers = response.headers.iter().filter(|header| header.is_required);
        headers.map(|header| (&header.wire_name, header_text(model, header))).collect()
    };
    // A response with no required headers is listed too, since it overrides those of `default`.
    let has_any = operation.headers().any(|header| header.is_required);
    operation.responses.iter().filter(|_| has_any).map(|it| (&it.status, of_response(it))).collect()
}

fn header_text(model: &Model, header: &Header) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match header.example.clone().unwrap_or_else(|| model.sample(&header.schema, &header.wire_name))
    {
        json if header.is_json => json.to_string(),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(","),
        value => plain(&value),
    }
}

fn success(model: &Model, operation: &Operation, response: &Response) -> Value {
    let status: u16 = response.status.parse().unwrap_or(200);
    let Some(body) = &response.body else {
        return json!({ "status": status, "media": null, "body": "" });
    };
    let mut example = body.example.clone().unwrap_or_else(|| model.sample(&body.schema, "example"));
    let pages = operation.pagination.as_ref();
    if let Some(Pagination { by: Paging::Cursor(next), .. }) = pages
        && let Some(cursor) = model.struct_of(&body.schema).and_then(|page| page.field(next))
    {
        end_the_list(model, &mut example, cursor);
    }
    let later = pages.and_then(|pages| later_page(pages, &example));
    let text = match example {
        Value::String(text) if body.format != Format::Json => text,
        json => json.to_string(),
    };
    let rules = body.typed().map(|schema| rules::of_schema(schema, Side::Response));
    json!({ "status": status, "media": body.concrete_media, "body": text, "rules": rules, "later": later })
}

/// Clears the next cursor. The fake has one page, which `items()` would otherwise fetch again.
fn end_the_list(model: &Model, page: &mut Value, cursor: &Field) {
    let Some(page) = page.as_object_mut() else { return };
    if !cursor.is_required {
        page.remove(&cursor.wire_name);
    } else if cursor.schema.is_nullable {
        page.insert(cursor.wire_name.clone(), Value::Null);
    } else if !matches!(model.plain_shape(&cursor.schema), Shape::Integer(_)) {
        page.insert(cursor.wire_name.clone(), "".into());
    }
}

/// Returns the empty page that follows the first, for a list paged by number or by offset.
fn later_page(pages: &Pagination, first_page: &Value) -> Option<Value> {
    let (Paging::Number(first) | Paging::Offset(first)) = pages.by else { return None };
    let body = match &pages.items {
        Some(items) => {
            let mut page = first_page.as_object().cloned().unwrap_or_default();
            page.insert(items.clone(), json!([]));
            page.into()
        }
        None => json!([]),
    };
    Some(json!({ "parameter": pages.parameter, "first": first, "body": body.to_string() }))
}
