//! Which Rust comes of which part of the spec. With that, a review can name a lost item's cause.

use std::collections::BTreeMap;

use anyhow::Result;
use quote::format_ident;
use syn::parse_quote;

use super::fields::{self, OTHERS};
use super::headers::Headers;
use super::methods::{self, Method};
use super::progenitor::Output;
use super::{answers, bodies, enums, markers, source, unions};
use crate::spec::{Api, is_enum, is_required, members, text_of, texts};

/// A part of the spec. The first name is that of its operation, or of its type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Operation(String),
    /// By its place and its name.
    Parameter(String, String, String),
    Body(String),
    Pagination(String),
    Status(String, String),
    /// By its answer's status, and its name.
    Header(String, String, String),
    Type(String),
    /// The list of a struct's required fields.
    Required(String),
    Field(String, String),
    OtherFields(String),
    Value(String, String),
    /// By its position.
    Alternative(String, usize),
}

type Origins = BTreeMap<Origin, Vec<String>>;

pub(super) fn of(api: &Api, output: &Output) -> Result<Origins> {
    let (mut origins, headers, markers) = (Origins::new(), Headers::of(api), markers::names(api));
    for method in methods::plan(api, output)? {
        let name = &method.operation.name;
        let marker = &markers[name.as_str()];
        let paths = vec![format!("Client::{name}"), format!("operations::{marker}")];
        origins.insert(Origin::Operation(name.clone()), paths);
        of_inputs(&method, &mut origins);
        of_answers(&method, &headers, &mut origins);
    }
    for name in api.generated_types() {
        of_type(api, name, &mut origins);
    }
    Ok(origins)
}

fn of_inputs(method: &Method, origins: &mut Origins) {
    let name = &method.operation.name;
    let argument = || vec![format!("Client::{name}")];
    let call = &method.call;
    let call = source::printed(parse_quote!(Call<#call>));
    let setter = |setter: &str| vec![format!("{call}::{setter}")];
    for parameter in method.required.iter().chain(&method.optional) {
        let [place, wire_name] = ["in", "name"].map(|key| text_of(&parameter.source[key]).into());
        let paths = if is_required(parameter.source) {
            argument()
        } else {
            setter(&parameter.name.to_string())
        };
        origins.insert(Origin::Parameter(name.clone(), place, wire_name), paths);
    }
    if method.operation.request().is_some() {
        let paths = if bodies::is_argument(method.operation) { argument() } else { setter("body") };
        origins.insert(Origin::Body(name.clone()), paths);
    }
    origins.insert(Origin::Pagination(name.clone()), setter("items"));
}

fn of_answers(method: &Method, headers: &Headers, origins: &mut Origins) {
    let operation = method.operation;
    let name = &operation.name;
    for (status, _) in operation.successes() {
        let path = match &operation.answer_enum {
            Some(answer) => format!("types::{answer}::{}", answers::variant_name(status)),
            None => format!("Client::{name}"),
        };
        origins.insert(Origin::Status(name.clone(), status.clone()), vec![path]);
    }
    if let Some(answer) = &operation.answer_enum {
        origins.insert(Origin::Type(answer.clone()), vec![format!("types::{answer}")]);
    }
    for (status, answer) in &operation.responses {
        for (wire_name, source) in members(&answer["headers"]) {
            let paths =
                headers.find(wire_name, source).map(|it| format!("headers::{}", it.constant));
            let origin = Origin::Header(name.clone(), status.clone(), wire_name.clone());
            origins.insert(origin, Vec::from_iter(paths));
        }
    }
}

fn of_type(api: &Api, name: &str, origins: &mut Origins) {
    let (schema, path) = (&api.schemas[name], format!("types::{name}"));
    let of_field = |field: &syn::Ident| {
        let [setter, clearer] = [fields::setter(field), fields::clearer(field)];
        vec![format!("{path}.{field}"), format!("{path}::{setter}"), format!("{path}::{clearer}")]
    };
    if schema.get("properties").is_some() {
        for field in fields::of(api, name) {
            origins
                .insert(Origin::Field(name.into(), field.wire_name.into()), of_field(&field.name));
        }
        origins.insert(Origin::OtherFields(name.into()), of_field(&format_ident!("{OTHERS}")));
        let paths = vec![format!("{path}::new"), format!("{path}: Default")];
        origins.insert(Origin::Required(name.into()), paths);
    } else if is_enum(schema) {
        for (value, variant) in texts(&schema["enum"]).zip(enums::variants(schema)) {
            origins.insert(
                Origin::Value(name.into(), value.into()),
                vec![format!("{path}::{variant}")],
            );
        }
    } else {
        for (index, variant) in unions::variants(api, name, schema).iter().enumerate() {
            let paths = vec![format!("{path}::{}", variant.name)];
            origins.insert(Origin::Alternative(name.into(), index), paths);
        }
    }
    origins.insert(Origin::Type(name.into()), vec![path]);
}
