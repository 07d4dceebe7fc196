//! What the fake API is told of the spec: each route, its rules as JSON Schema, and an answer.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::samples::sample;
use crate::spec::{
    Api, Body, Credentials, Effect, Format, Operation, Paging, is_nullable, list, members, named,
    overlaid, required, text_of, union_key, without, without_prose,
};

pub(super) fn generate(api: &Api) -> String {
    let routes: Value = api.operations.iter().map(|operation| route(api, operation)).collect();
    let types = |names: BTreeSet<&str>, side| -> Value {
        names.into_iter().map(|name| (name, rules(&api.schemas[name], side))).collect()
    };
    let received = api.reachable(api.operations.iter().flat_map(Operation::outputs));
    let spec = json!({
        "routes": routes,
        "request_types": types(api.sent_types(), Side::Request),
        "answer_types": types(received, Side::Answer),
    });
    format!("{spec:#}\n")
}

fn route(api: &Api, operation: &Operation) -> Value {
    let parameters = operation.arguments().filter_map(|parameter| {
        let kind = text_of(&api.target(&parameter["schema"])["type"]);
        // The others are spread over several names, or written in a style of their own.
        let is_one_value = !["array", "object", ""].contains(&kind) && parameter["style"] != "json";
        let is_checked = is_one_value && parameter["in"] != "cookie";
        is_checked.then(|| {
            json!({
                "name": parameter["name"], "place": parameter["in"], "is_required": parameter["required"],
                "is_text": kind == "string", "rules": rules(&parameter["schema"], Side::Request),
            })
        })
    });
    let json_body = operation.request().filter(|body| body.format == Format::Json);
    let (path, query) = operation.path.split_once('?').unwrap_or((&operation.path, ""));
    // The header that has the key, and what stands before it there.
    let key = match &operation.credentials {
        Credentials::None => None,
        Credentials::Bearer => Some(["authorization", "Bearer "]),
        Credentials::Basic => Some(["authorization", "Basic "]),
        Credentials::Header(name) => Some([name, ""]),
    };
    json!({
        "id": operation.name,
        "method": operation.method,
        "path": path,
        "query": query,
        "key": key,
        "deduplicates": operation.effect().is_ok_and(|it| it == Effect::Deduplicates),
        "parameters": parameters.collect::<Value>(),
        "body": json_body.map(|body| rules(body.schema(), Side::Request)),
        "is_body_required": operation.requires_body(),
        "answer": answer(api, operation),
    })
}

/// The first success, with the spec's example. Without one, a value is made from its shape.
fn answer(api: &Api, operation: &Operation) -> Value {
    let success = operation.successes().next();
    let status: u16 = success.and_then(|(status, _)| status.parse().ok()).unwrap_or(200);
    let Some(body) = success.and_then(|(_, answer)| Body::of_answer(answer)) else {
        return json!({ "status": status, "media": null, "body": "" });
    };
    let schema = api.target(body.schema());
    let example = (body.entry.get("example"))
        .or_else(|| members(&body.entry["examples"]).find_map(|(_, example)| example.get("value")))
        .or(schema.get("example"))
        .or(list(&schema["examples"]).next());
    let mut example = example.cloned().unwrap_or_else(|| sample(api, body.schema(), "example"));
    // The fake has one page. With a next cursor, `items()` would get it again and again.
    if let (Ok(Some(pages)), Some(page)) = (api.pagination(operation), example.as_object_mut())
        && let Paging::Cursor(next) = pages.by
    {
        let cursor = &schema["properties"][next];
        if !required(schema).any(|name| name == next) {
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

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Request,
    Answer,
}

/// A schema as JSON Schema, with references into `#/$defs`.
fn rules(schema: &Value, side: Side) -> Value {
    let inner = |schema| self::rules(schema, side);
    let mut rules =
        without(&without_prose(schema), &["nullable", "default", "discriminator", "$ref"]);
    if let Some(members) = rules.as_object_mut() {
        // A key such as `not` is not in normal form, so a reference within it leads nowhere here.
        let is_normal = |key: &str| {
            ["properties", "items", "additionalProperties", "oneOf", "anyOf"].contains(&key)
        };
        members.retain(|key, value| {
            !key.starts_with("x-")
                && !key.starts_with('$')
                && (is_normal(key) || !value.to_string().contains("\"$ref\""))
        });
    }
    if schema["$anyText"] == true {
        rules = json!({ "type": "string" });
    } else if let Some(name) = named(schema) {
        rules["$ref"] = format!("#/$defs/{name}").into();
    }
    for (name, property) in members(&schema["properties"]) {
        rules["properties"][name] = inner(property);
    }
    if schema.get("required").is_some() {
        let elsewhere = if side == Side::Request { "readOnly" } else { "writeOnly" };
        let is_here = |name: &&str| schema["properties"][name][elsewhere] != true;
        rules["required"] = required(schema).filter(is_here).collect();
    }
    for key in ["items", "additionalProperties"].into_iter().filter(|key| schema[key].is_object()) {
        rules[key] = inner(&schema[key]);
    }
    // An answer may have more fields, but whoever compares it with the spec wants to hear of them.
    if side == Side::Answer
        && schema.get("properties").is_some()
        && rules.get("additionalProperties").is_none()
    {
        rules["additionalProperties"] = false.into();
    }
    if let Some(key) = union_key(schema) {
        // With a discriminator, the alternatives themselves may well overlap.
        rules = without(&rules, &[key]);
        rules["anyOf"] = list(&schema[key]).map(inner).collect();
    }
    if is_nullable(schema) { json!({ "if": { "type": "null" }, "else": rules }) } else { rules }
}
