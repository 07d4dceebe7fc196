//! A request's parameters and form fields: where each is, how its text is read, and its rules.

use serde_json::{Value, json};

use super::rules::{Side, rules};
use crate::spec::{
    Api, Body, Format, Operation, is_enum, is_json, is_nullable, members, requires, text_of,
    union_key,
};

/// A type may hold itself.
const MAX_DEPTH: usize = 4;

/// Those whose text has only one reading. The others stay unchecked, so that no valid request is refused.
pub(super) fn of(api: &Api, operation: &Operation) -> Value {
    let parameters = operation.arguments().filter_map(|parameter| {
        let schema = &parameter["schema"];
        let shape = if parameter["style"] == "json" { json!("json") } else { shape(api, schema, 0)? };
        Some(json!({
            "name": parameter["name"], "place": parameter["in"], "is_required": parameter["required"],
            "style": parameter["style"], "explode": parameter["explode"],
            "shape": shape, "rules": rules(schema, Side::Request),
        }))
    });
    let form = operation.request().filter(Body::is_form);
    parameters.chain(form.into_iter().flat_map(|form| of_form(api, form))).collect()
}

fn of_form(api: &Api, form: Body) -> Vec<Value> {
    let whole = api.target(form.schema());
    let fields = members(&whole["properties"]).filter_map(|(name, schema)| {
        let encoding = &form.entry["$encoding"][name];
        let kind = text_of(&api.target(schema)["type"]);
        let is_written_as_json = encoding["contentType"].as_str().is_some_and(is_json)
            || (kind == "object" && encoding.get("style").is_none());
        let shape = match shape(api, schema, 0) {
            Some(file) if file == "file" || file["list"] == "file" => file,
            // A list has a part for each of its items.
            _ if is_written_as_json && kind == "array" && form.format == Format::Multipart => {
                json!({ "list": "json" })
            }
            _ if is_written_as_json && !kind.is_empty() => json!("json"),
            other => other.filter(|_| !is_written_as_json)?,
        };
        // A form has no null, so one is left out.
        let is_required =
            requires(whole, name) && schema["readOnly"] != true && !is_nullable(schema);
        Some(json!({
            "name": name, "place": "form", "is_required": is_required,
            "style": encoding["style"].as_str().unwrap_or("form"),
            "explode": encoding["explode"].as_bool().unwrap_or(true),
            "shape": shape, "rules": rules(schema, Side::Request),
        }))
    });
    fields.collect()
}

/// Which parts of a value are text, and which are JSON. `None` if only the value could tell, as in a union.
fn shape(api: &Api, schema: &Value, depth: usize) -> Option<Value> {
    let schema = api.target(schema);
    if depth > MAX_DEPTH || (union_key(schema).is_some() && !is_enum(schema)) {
        return None;
    }
    let is_closed = schema.get("additionalProperties").is_none_or(|others| others == false);
    Some(match text_of(&schema["type"]) {
        "string" if schema["format"] == "upload" => json!("file"),
        "string" => json!("text"),
        "integer" | "number" | "boolean" => json!("json"),
        "array" => json!({ "list": shape(api, &schema["items"], depth + 1)? }),
        "object" if is_closed && schema.get("properties").is_some() => {
            let member = |(name, member)| Some((name, shape(api, member, depth + 1)?));
            json!({ "object": members(&schema["properties"]).map(member).collect::<Option<Value>>()? })
        }
        _ => return None,
    })
}
