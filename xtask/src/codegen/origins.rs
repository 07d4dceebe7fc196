//! Maps each part of the spec to its generated Rust, so that `api-diff` can explain a lost item.

use std::collections::BTreeMap;
use std::iter::successors;

use quote::quote;

use super::headers::Headers;
use super::{methods, responses, source, structs};
use crate::model::{Kind, Model, Operation, Response, Schema, Struct, Type};

/// A part of the spec. The first name is that of its operation, or of its type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Operation(String),
    /// A parameter, identified by its location and name.
    Parameter(String, String, String),
    Body(String),
    Pagination(String),
    Status(String, String),
    /// A header, identified by its response's status and its name.
    Header(String, String, String),
    Type(String),
    /// The list of a struct's required fields.
    Required(String),
    Field(String, String),
    OtherFields(String),
    Value(String, String),
    /// A union's alternative, identified by its position.
    Alternative(String, usize),
}

impl Origin {
    /// Returns the operation or type that this part belongs to.
    pub(crate) fn owner(&self) -> Self {
        match self {
            Self::Operation(name)
            | Self::Parameter(name, ..)
            | Self::Body(name)
            | Self::Pagination(name)
            | Self::Status(name, _)
            | Self::Header(name, ..) => Self::Operation(name.clone()),
            Self::Type(name)
            | Self::Required(name)
            | Self::Field(name, _)
            | Self::OtherFields(name)
            | Self::Value(name, _)
            | Self::Alternative(name, _) => Self::Type(name.clone()),
        }
    }
}

type Origins = BTreeMap<Origin, Vec<String>>;

pub(super) fn of(model: &Model, headers: &Headers) -> Origins {
    let mut origins = Origins::new();
    for operation in &model.operations {
        let Operation { name, marker, .. } = operation;
        let paths = vec![format!("Client::{name}"), format!("operations::{marker}")];
        origins.insert(Origin::Operation(name.clone()), paths);
        of_inputs(operation, &mut origins);
        of_responses(operation, headers, &mut origins);
    }
    for ty in model.generated_types() {
        of_type(ty, &mut origins);
    }
    origins
}

/// Returns, for each named type, the types and operations that use it directly.
pub(super) fn dependents(model: &Model) -> BTreeMap<Origin, Vec<Origin>> {
    let of_types = model.generated_types().map(|it| (Origin::Type(it.name.clone()), it.children()));
    let of_operations = model
        .operations
        .iter()
        .map(|it| (Origin::Operation(it.name.clone()), it.schemas().collect()));
    let mut dependents: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (holder, schemas) in of_types.chain(of_operations) {
        let inner = schemas.into_iter().flat_map(|it| successors(Some(it), |it| it.element()));
        for name in inner.filter_map(Schema::name) {
            dependents.entry(Origin::Type(name.to_owned())).or_default().push(holder.clone());
        }
    }
    dependents
}

fn of_inputs(operation: &Operation, origins: &mut Origins) {
    let name = &operation.name;
    let argument = || vec![format!("Client::{name}")];
    let call = methods::call_type(operation);
    let call = source::text(quote!(Call<#call>));
    let setter = |setter: &str| vec![format!("{call}::{setter}")];
    for it in &operation.parameters {
        let origin =
            Origin::Parameter(name.clone(), it.place.as_str().into(), it.wire_name.clone());
        origins.insert(origin, if it.is_required { argument() } else { setter(&it.name) });
    }
    if let Some(request) = &operation.request {
        let paths = if request.is_argument { argument() } else { setter("body") };
        origins.insert(Origin::Body(name.clone()), paths);
    }
    origins.insert(Origin::Pagination(name.clone()), setter("items"));
}

fn of_responses(operation: &Operation, headers: &Headers, origins: &mut Origins) {
    let name = &operation.name;
    for Response { status, .. } in operation.successes() {
        let path = match &operation.response_enum {
            Some(response) => format!("types::{response}::{}", responses::variant_name(status)),
            None => format!("Client::{name}"),
        };
        origins.insert(Origin::Status(name.clone(), status.clone()), vec![path]);
    }
    if let Some(response) = &operation.response_enum {
        origins.insert(Origin::Type(response.clone()), vec![format!("types::{response}")]);
    }
    for response in &operation.responses {
        for header in &response.headers {
            let paths = headers.constant(header).map(|constant| format!("headers::{constant}"));
            let origin =
                Origin::Header(name.clone(), response.status.clone(), header.wire_name.clone());
            origins.insert(origin, Vec::from_iter(paths));
        }
    }
}

fn of_type(ty: &Type, origins: &mut Origins) {
    let (name, path) = (&ty.name, format!("types::{}", ty.name));
    let of_field = |field: &str| {
        let [setter, clearer] = [structs::setter_name(field), structs::clearer_name(field)];
        vec![format!("{path}.{field}"), format!("{path}::{setter}"), format!("{path}::{clearer}")]
    };
    match &ty.kind {
        Kind::Struct(object) => {
            for field in &object.fields {
                origins.insert(
                    Origin::Field(name.clone(), field.wire_name.clone()),
                    of_field(&field.name),
                );
            }
            origins.insert(Origin::OtherFields(name.clone()), of_field(Struct::OTHERS));
            let paths = vec![format!("{path}::new"), format!("{path}: Default")];
            origins.insert(Origin::Required(name.clone()), paths);
        }
        Kind::Enum(values) => {
            for value in values {
                let paths = vec![format!("{path}::{}", value.name)];
                origins.insert(Origin::Value(name.clone(), value.text.clone()), paths);
            }
        }
        Kind::Union(union) => {
            for (index, variant) in union.variants.iter().enumerate() {
                let paths = vec![format!("{path}::{}", variant.name)];
                origins.insert(Origin::Alternative(name.clone(), index), paths);
            }
        }
        Kind::Plain(_) => {}
    }
    origins.insert(Origin::Type(name.clone()), vec![path]);
}
