//! Runs progenitor on the routes. For each operation it generates a function that builds the URL,
//! sends the request through `src/binding`, and passes the response on to be decoded.
//!
//! Progenitor gets no types, no errors and only path parameters. Its types would have limits that
//! reject responses which are already paid for, and its optional parameters are positional.

use std::collections::BTreeMap;
use std::panic;

use anyhow::{Context, Result, anyhow};
use heck::ToSnakeCase;
use progenitor::{GenerationSettings, Generator, HooksMode, InterfaceStyle};
use quote::quote;
use serde_json::{Map, Value, json};
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ImplItemFn, Item, Type};

use super::responses;
use crate::model::{Format, Model, Operation, placeholders, without_placeholder_names};

/// The only type that progenitor sees: a placeholder for each operation's JSON response.
const PLACEHOLDER: &str = "Answer";

pub(super) struct Output {
    /// Progenitor's `Client` struct.
    pub(super) client: Vec<Item>,
    /// The generated functions, in the order of the model's operations.
    pub(super) functions: Vec<ImplItemFn>,
}

/// Returns the name of an operation's function.
pub(super) fn function_name(operation: &Operation) -> String {
    format!("send_{}", operation.name).to_snake_case()
}

pub(super) fn run(model: &Model) -> Result<Output> {
    let document: openapiv3::OpenAPI = serde_json::from_value(document(model))?;
    // Progenitor gets only input that it supports, so an error or a panic is a bug in `document`.
    let outcome = panic::catch_unwind(|| {
        let mut settings = GenerationSettings::new();
        settings
            .with_interface(InterfaceStyle::Positional)
            .with_inner_type(quote!(Binding))
            .with_hooks(HooksMode::Expected);
        Generator::new(&settings).generate_tokens(&document).map_err(|error| error.to_string())
    });
    let tokens = outcome.unwrap_or_else(|_| Err("see above".to_owned()));
    let file = syn::parse2(tokens.map_err(|reason| anyhow!("progenitor failed: {reason}"))?)?;

    let (client, mut by_name) = split(file);
    let mut functions = Vec::new();
    for operation in &model.operations {
        let function = by_name.remove(&function_name(operation));
        let mut function = function.with_context(|| {
            format!("{}: progenitor made no function for it", operation.route())
        })?;
        ReplacePlaceholder(syn::parse2(responses::ty(operation))?)
            .visit_signature_mut(&mut function.sig);
        functions.push(function);
    }
    Ok(Output { client, functions })
}

fn document(model: &Model) -> Value {
    let mut paths: BTreeMap<String, Map<String, Value>> = BTreeMap::new();
    for operation in &model.operations {
        let (path, route) = route(operation);
        paths.entry(path).or_default().insert(operation.method.to_lowercase(), route);
    }
    let stand_in = json!({ "type": "object", "properties": { "opaque": { "type": "string" } } });
    json!({
        "openapi": "3.0.3",
        "info": { "title": "Poli Page", "version": "unused" },
        "paths": paths,
        "components": { "schemas": { PLACEHOLDER: stand_in } },
    })
}

/// Returns a route with only path parameters, as strings. The binding adds the others and the body.
fn route(operation: &Operation) -> (String, Value) {
    let mut path = without_placeholder_names(&operation.path);
    if let Some((before, query)) = path.split_once('?') {
        let query = query.replace('|', "%7C").replace('[', "%5B").replace(']', "%5D");
        path = format!("{before}?{query}");
    }
    let mut parameters = Vec::new();
    for number in 1..=placeholders(&operation.path).count() {
        let name = format!("segment_{number}");
        path = path.replacen("{}", &format!("{{{name}}}"), 1);
        let schema = json!({ "type": "string" });
        parameters.push(json!({ "name": name, "in": "path", "required": true, "schema": schema }));
    }
    let content = if operation.response().is_some_and(|body| body.format == Format::Json) {
        let schema = json!({ "$ref": format!("#/components/schemas/{PLACEHOLDER}") });
        json!({ "application/json": { "schema": schema } })
    } else {
        json!({ "application/octet-stream": {} })
    };
    let responses = json!({ "2XX": { "description": "", "content": content } });
    let id = function_name(operation);
    (path, json!({ "operationId": id, "parameters": parameters, "responses": responses }))
}

/// A visitor that replaces the placeholder with an operation's real response type.
struct ReplacePlaceholder(Type);

impl VisitMut for ReplacePlaceholder {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(it) if it.path.segments.last().is_some_and(|it| it.ident == PLACEHOLDER) => {
                *ty = self.0.clone();
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// Extracts progenitor's client and functions, and drops its types, traits and imports. Its
/// constructors stay unused, since they set their own timeout.
fn split(file: syn::File) -> (Vec<Item>, BTreeMap<String, ImplItemFn>) {
    let (mut client, mut functions) = (Vec::new(), BTreeMap::new());
    for item in file.items {
        match item {
            Item::Impl(block) if block.trait_.is_none() => {
                for item in block.items {
                    if let ImplItem::Fn(function) = item {
                        functions.insert(function.sig.ident.to_string(), function);
                    }
                }
            }
            Item::Struct(_) => client.push(item),
            _ => {}
        }
    }
    (client, functions)
}
