//! The typed model of an API: the output of `spec`, and the only input of `codegen`.
//!
//! Nothing here is looked up by a key of the spec. JSON remains only where it is data: examples,
//! the values that a schema lists, and the limits that are passed on to the fake API's validator.

mod operation;
mod policy;
mod sample;
mod schema;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

pub(crate) use operation::{
    Body, Encoding, Format, Header, Location, Operation, Pagination, Paging, Parameter, Request,
    Response, Spelling, Style, is_success, placeholders, without_placeholder_names,
};
pub(crate) use policy::{CodeFacts, Conventions, Credentials, Effect, Member, Replay};
pub(crate) use schema::{Constant, Docs, Integer, Limits, Others, Schema, Shape};
pub(crate) use types::{Absence, EnumValue, Field, Kind, Struct, Type, Union, Variant};

/// The enum behind `Error::api_code`.
pub(crate) const ERROR_CODE: &str = "ErrorCode";

/// Schemas whose Rust type is the one of the same name in `src/wire`.
pub(crate) const HANDWRITTEN: [&str; 3] = ["Data", "MetadataValue", "PresignedUrl"];

/// The part of a spec that can be generated.
#[derive(Debug)]
pub(crate) struct Model {
    pub(crate) base_url: String,
    /// How the API key is sent to a route that is not in the spec.
    pub(crate) default_credentials: Credentials,
    pub(crate) conventions: Conventions,
    pub(crate) error_codes: BTreeMap<String, CodeFacts>,
    /// The operations, sorted by route.
    pub(crate) operations: Vec<Operation>,
    /// The indices into `operations`, in the order of the spec's file.
    pub(crate) file_order: Vec<usize>,
    /// The types, keyed by Rust name. Every [`Shape::Named`] refers to one of them.
    pub(crate) types: BTreeMap<String, Type>,
    pub(crate) webhooks: Vec<Webhook>,
}

/// A webhook or a callback whose payload is JSON.
#[derive(Debug)]
pub(crate) struct Webhook {
    /// Its name in messages, such as "webhook `paid`".
    pub(crate) label: String,
    pub(crate) payload: Schema,
}

impl Model {
    /// Returns the types for which Rust code is generated, sorted by name.
    pub(crate) fn generated_types(&self) -> impl Iterator<Item = &Type> {
        self.types.values().filter(|it| it.is_generated)
    }

    /// Returns the named type that a schema refers to, if any.
    pub(crate) fn type_of(&self, schema: &Schema) -> Option<&Type> {
        schema.name().map(|name| &self.types[name])
    }

    pub(crate) fn struct_of(&self, schema: &Schema) -> Option<&Struct> {
        match &self.type_of(schema)?.kind {
            Kind::Struct(it) => Some(it),
            _ => None,
        }
    }

    pub(crate) fn union_of(&self, schema: &Schema) -> Option<&Union> {
        match &self.type_of(schema)?.kind {
            Kind::Union(it) => Some(it),
            _ => None,
        }
    }

    /// Returns the shape that a value has on the wire, where an enum is a string. A struct or a
    /// union stays a named shape.
    pub(crate) fn plain_shape<'a>(&'a self, schema: &'a Schema) -> &'a Shape {
        match self.type_of(schema).map(|it| &it.kind) {
            Some(Kind::Enum(_)) => &Shape::Text,
            Some(Kind::Plain(schema)) => &schema.shape,
            _ => &schema.shape,
        }
    }

    /// Returns whether any value that has a Rust type is of this shape.
    pub(crate) fn has(&self, shape: &Shape) -> bool {
        let of_operations = self.operations.iter().flat_map(Operation::schemas);
        let payloads = self.webhooks.iter().map(|webhook| &webhook.payload);
        let mut all =
            self.generated_types().flat_map(Type::children).chain(of_operations).chain(payloads);
        all.any(|schema| successors(Some(schema), |it| it.element()).any(|it| it.shape == *shape))
    }

    /// Returns the only values that a schema allows, or nothing unless it lists constants only.
    pub(crate) fn constants(&self, schema: &Schema) -> Vec<Constant> {
        match self.type_of(schema).map(|it| &it.kind) {
            _ if schema.takes_any_text => Vec::new(),
            Some(Kind::Enum(values)) => {
                values.iter().map(|value| Constant::Text(value.text.clone())).collect()
            }
            _ => schema.listed.iter().map(Constant::of).collect::<Option<_>>().unwrap_or_default(),
        }
    }

    /// Returns the names of the types that are reachable from `roots`.
    pub(crate) fn reachable<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a Schema>,
    ) -> BTreeSet<&'a str> {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut found = BTreeSet::new();
        while let Some(schema) = pending.pop() {
            match schema.name() {
                Some(name) if found.insert(name) => pending.extend(self.types[name].children()),
                _ => pending.extend(schema.element()),
            }
        }
        found
    }
}
