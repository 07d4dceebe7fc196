//! The document that progenitor gets: shapes, routes and successful answers, and nothing else.
//!
//! Errors belong to the runtime. Limits, patterns and defaults belong to the server: in the types
//! they would reject answers that are already paid for, or requests that have become valid.
//!
//! Types and fields go by numbers here. Progenitor then has no name to respell, and each part of
//! its output can be matched to the spec by its name.

use std::collections::BTreeMap;

use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::fields;
use super::rust_type::{handwritten, leaf_type};
use crate::spec::{
    Api, Format, HANDWRITTEN, Operation, is_nullable, named, rust_format, text_of, without,
};

pub(super) struct Lowered {
    pub(super) document: Value,
    /// The name of each type, by its stand-in.
    pub(super) types: BTreeMap<String, String>,
}

/// The name of an operation's function in progenitor's output.
pub(super) fn function_name(operation: &Operation) -> String {
    format!("send_{}", operation.name).to_snake_case()
}

pub(super) fn field_name(index: usize) -> String {
    format!("f{index}")
}

pub(super) fn lower(api: &Api) -> Lowered {
    let names = api.generated_types().into_iter().chain(HANDWRITTEN).chain(["Blob", "Upload"]);
    let stand_ins: BTreeMap<_, _> =
        names.zip(0..).map(|(name, n)| (name, format!("T{n:06}"))).collect();
    let lowerer = Lowerer { api, stand_ins: &stand_ins };

    let schemas: Value =
        stand_ins.iter().map(|(name, it)| (it, lowerer.definition(name))).collect();
    let mut paths = json!({});
    for operation in &api.operations {
        let (path, lowered) = lowerer.operation(operation);
        paths[path][operation.method.to_lowercase()] = lowered;
    }
    let document = json!({
        "openapi": "3.0.3",
        "info": { "title": "Poli Page", "version": "unused" },
        "paths": paths,
        "components": { "schemas": schemas },
    });
    let types = stand_ins.into_iter().map(|(name, stand_in)| (stand_in, name.to_owned())).collect();
    Lowered { document, types }
}

struct Lowerer<'a> {
    api: &'a Api,
    stand_ins: &'a BTreeMap<&'a str, String>,
}

impl Lowerer<'_> {
    /// Only structs are typify's. To it, an enum, a union or a handwritten type is a struct of nothing.
    fn definition(&self, name: &str) -> Value {
        let mut lowered =
            json!({ "type": "object", "properties": { "opaque": { "type": "string" } } });
        if self.api.schemas.get(name).is_none_or(|it| it.get("properties").is_none()) {
            return lowered;
        }
        // Typify gives the type of a value that is there. `structs` adds how it may be absent.
        let fields = fields::of(self.api, name);
        let present = fields.iter().map(|field| self.schema(&without(field.schema, &["nullable"])));
        lowered["properties"] = (0..).map(field_name).zip(present).collect();
        lowered["required"] = (0..fields.len()).map(field_name).collect();
        lowered
    }

    fn schema(&self, source: &Value) -> Value {
        if let Some(name) = named(source).or(handwritten(source)) {
            let reference =
                json!({ "$ref": format!("#/components/schemas/{}", self.stand_ins[name]) });
            return if is_nullable(source) {
                json!({ "nullable": true, "allOf": [reference] })
            } else {
                reference
            };
        }
        let mut lowered = match text_of(&source["type"]) {
            "array" => json!({ "type": "array", "items": self.schema(&source["items"]) }),
            "object" => match self.schema(&source["additionalProperties"]) {
                any if any == json!({}) => json!({ "type": "object" }),
                values => json!({ "type": "object", "additionalProperties": values }),
            },
            // Any JSON has null in it already.
            _ if leaf_type(source).is_none() => return json!({}),
            kind => json!({ "type": kind }),
        };
        if let Some(format) = rust_format(source) {
            lowered["format"] = format.into();
        }
        if is_nullable(source) {
            lowered["nullable"] = true.into();
        }
        lowered
    }

    /// Its path's parameters are text by now. The binding adds its other parameters and its body.
    fn operation(&self, source: &Operation) -> (String, Value) {
        let mut path = source.wire_route().split_once(' ').unwrap_or_default().1.to_owned();
        if let Some((before, query)) = path.split_once('?') {
            path = format!(
                "{before}?{}",
                query.replace('|', "%7C").replace('[', "%5B").replace(']', "%5D")
            );
        }
        let mut parameters = Vec::new();
        for number in 1..=source.placeholders().count() {
            let name = format!("segment_{number}");
            path = path.replacen("{}", &format!("{{{name}}}"), 1);
            let schema = json!({ "type": "string" });
            parameters
                .push(json!({ "name": name, "in": "path", "required": true, "schema": schema }));
        }
        let content = match source.answer().filter(|body| body.format == Format::Json) {
            Some(body) => json!({ "application/json": { "schema": self.schema(body.schema()) } }),
            None => json!({ "application/octet-stream": {} }),
        };
        let responses = json!({ "2XX": { "description": "", "content": content } });
        let id = function_name(source);
        (path, json!({ "operationId": id, "parameters": parameters, "responses": responses }))
    }
}
