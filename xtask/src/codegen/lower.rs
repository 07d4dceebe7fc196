//! The document that progenitor gets: shapes and successful answers, and nothing else.
//!
//! Errors belong to the runtime. Limits, patterns and defaults belong to the server: in the types
//! they would reject answers that are already paid for, or requests that have become valid.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use crate::spec::{
    Api, HANDWRITTEN, Operation, content, is_nullable, list, members, named, text_of, texts,
};

/// The enum behind `Error::api_code`. No successful answer leads to it.
pub(crate) const ERROR_CODE: &str = "ErrorCode";
pub(super) const JSON: &str = "application/json";

/// The schemas that become Rust types, lowered.
pub(super) fn schemas(api: &Api) -> Result<Map<String, Value>> {
    let mut names: BTreeSet<&str> = &api.sent_types() | &api.received_types();
    ensure!(api.schemas.contains_key(ERROR_CODE), "components.schemas has no enum `{ERROR_CODE}`");
    names.insert(ERROR_CODE);

    let mut lowered: Map<_, _> =
        HANDWRITTEN.iter().map(|&name| (name.to_owned(), json!({ "type": "string" }))).collect();
    for name in names.into_iter().filter(|name| !HANDWRITTEN.contains(name)) {
        let place = format!("components.schemas.{name}");
        lowered.insert(name.to_owned(), schema(&api.schemas[name]).context(place)?);
    }
    Ok(lowered)
}

/// An OpenAPI document with the given operations and lowered schemas.
pub(super) fn document(operations: &[Operation], schemas: &Map<String, Value>) -> Result<Value> {
    let mut paths = json!({});
    for source in operations {
        paths[&source.path][source.method.to_lowercase()] =
            operation(source).context(source.route())?;
    }
    Ok(json!({
        "openapi": "3.0.3",
        "info": { "title": "Poli Page", "version": "unused" },
        "paths": paths,
        "components": { "schemas": schemas },
    }))
}

fn operation(source: &Operation) -> Result<Value> {
    let in_path = source.parameters.iter().filter(|parameter| parameter["in"] == "path");
    let declared: BTreeSet<_> = in_path.map(|parameter| text_of(&parameter["name"])).collect();
    let placeholders: BTreeSet<_> = source.placeholders().collect();
    ensure!(
        declared == placeholders,
        "the path has {placeholders:?}, but the path parameters are {declared:?}"
    );

    let mut lowered = json!({ "operationId": source.id, "parameters": [] });
    let mut parameters = Vec::new();
    for parameter in source.arguments() {
        parameters.push(
            self::parameter(parameter)
                .with_context(|| format!("parameter {}", parameter["name"]))?,
        );
    }
    lowered["parameters"] = parameters.into();

    if let Some(body) = &source.body {
        let media: Vec<_> = members(&body["content"]).map(|(media, _)| media).collect();
        ensure!(media == [JSON], "requestBody: it must be {JSON} alone, not {media:?}");
        lowered["requestBody"] =
            json!({ "required": true, "content": self::body(body).context("requestBody")? });
    }

    let mut answers = source
        .successes()
        .map(|(_, response)| body(response))
        .collect::<Result<Vec<_>>>()
        .context("responses")?;
    answers.dedup();
    ensure!(
        answers.len() == 1,
        "responses: the 2xx answers must have one body type between them, not {}",
        answers.len()
    );
    lowered["responses"] = json!({ "2XX": { "description": "", "content": answers[0] } });
    Ok(lowered)
}

fn parameter(source: &Value) -> Result<Value> {
    let place = text_of(&source["in"]);
    ensure!(["path", "query", "header"].contains(&place), "`in: {place}` is not supported");
    ensure!(
        place != "path" || source["required"] == true,
        "a path parameter must say `required: true`"
    );
    let style = if place == "query" { "form" } else { "simple" };
    let is_default = source.get("style").is_none_or(|given| given == style)
        && source.get("explode").is_none_or(|given| given == (place == "query"));
    ensure!(is_default, "only the default `style` and `explode` are supported");
    let is_scalar = !["array", "object"].contains(&text_of(&source["schema"]["type"]));
    ensure!(is_scalar || place == "query", "a list or a map is only supported in the query");
    Ok(json!({
        "name": source["name"],
        "in": place,
        "required": source["required"] == true,
        "schema": schema(&source["schema"])?,
    }))
}

fn body(message: &Value) -> Result<Value> {
    ensure!(members(&message["content"]).count() <= 1, "a body must have one media type");
    Ok(match content(message) {
        None => json!({}),
        Some((JSON, source)) => {
            ensure!(source.is_object(), "a JSON body needs a schema");
            json!({ JSON: { "schema": schema(source)? } })
        }
        Some((media, _)) => json!({ media: {} }),
    })
}

fn schema(source: &Value) -> Result<Value> {
    let name = named(source).or((source["format"] == "byte").then_some("Blob"));
    if let Some(name) = name {
        let reference = json!({ "$ref": format!("#/components/schemas/{name}") });
        return Ok(if is_nullable(source) {
            json!({ "nullable": true, "allOf": [reference] })
        } else {
            reference
        });
    }

    let mut lowered = json!({});
    for key in ["type", "nullable", "required"].into_iter().filter(|key| source.get(key).is_some())
    {
        lowered[key] = source[key].clone();
    }
    if let Some(format) = rust_format(source) {
        lowered["format"] = format.into();
    }
    if texts(&source["enum"]).next().is_some() {
        ensure!(list(&source["enum"]).all(Value::is_string), "enum: quote every value, or none");
        lowered["type"] = "string".into();
        lowered["enum"] = source["enum"].clone();
    }
    if source.get("properties").is_some() {
        let is_mixed = members(&source["additionalProperties"]).next().is_some();
        ensure!(!is_mixed, "an object cannot have both properties and typed additionalProperties");
        ensure!(
            members(&source["properties"]).next().is_some(),
            "`properties` is empty: leave it out"
        );
        lowered["type"] = "object".into();
    }
    for (field, property) in members(&source["properties"]) {
        lowered["properties"][field] =
            schema(property).with_context(|| format!("property `{field}`"))?;
    }
    ensure!(source["type"] != "array" || source["items"].is_object(), "an array needs `items`");
    for key in ["items", "additionalProperties"].into_iter().filter(|key| source[key].is_object()) {
        lowered[key] = schema(&source[key])?;
    }
    if let Some(variants) = source["oneOf"].as_array().or(source["anyOf"].as_array()) {
        lowered = json!({ "oneOf": variants.iter().map(schema).collect::<Result<Vec<_>>>()? });
    }
    Ok(lowered)
}

/// The format, where it picks a Rust type.
pub(crate) fn rust_format(source: &Value) -> Option<&str> {
    let is_unsigned = source["minimum"].as_f64().is_some_and(|minimum| minimum >= 0.0);
    match (text_of(&source["type"]), text_of(&source["format"])) {
        ("integer", format @ ("uint32" | "uint64")) => Some(format),
        ("integer", "int32") => Some(if is_unsigned { "uint32" } else { "int32" }),
        ("integer", _) => Some(if is_unsigned { "uint64" } else { "int64" }),
        ("string", format @ ("date" | "date-time")) => Some(format),
        _ => None,
    }
}
