//! The fields of a struct, as the spec has them.

use quote::format_ident;
use serde_json::Value;
use syn::Ident;

use crate::spec::{
    Api, Names, empty_is_absent, formerly, is_any, is_nullable, members, named, requires,
};

/// The field that holds an object's members beyond its properties.
pub(super) const OTHERS: &str = "other_fields";

pub(super) struct Field<'a> {
    pub(super) name: Ident,
    pub(super) wire_name: &'a str,
    pub(super) schema: &'a Value,
    is_required: bool,
}

/// How a field says that it has no value. That goes by its schema alone, and not by whether it is
/// sent: a new operation must not change the type of an old field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    /// It always has one.
    Never,
    /// `None` is null.
    Null,
    /// `None` is left out.
    LeftOut,
    /// It is a `Maybe`.
    LeftOutOrNull,
    /// An empty list or map is left out.
    Empty,
}

impl Field<'_> {
    pub(super) fn is_read_only(&self) -> bool {
        self.schema["readOnly"] == true
    }

    pub(super) fn former_name(&self) -> Option<&str> {
        formerly(self.schema)
    }

    pub(super) fn absence(&self) -> Absence {
        let is_always_there = self.is_in_every_request() && self.schema["writeOnly"] != true;
        let is_collection = named(self.schema).is_none()
            && (self.schema["type"] == "array" || self.schema["type"] == "object");
        match (is_nullable(self.schema), is_any(self.schema)) {
            // Any JSON has null in it already.
            (true, false) if is_always_there => Absence::Null,
            _ if is_always_there => Absence::Never,
            _ if empty_is_absent(self.schema) && is_collection => Absence::Empty,
            _ if empty_is_absent(self.schema) => Absence::LeftOut,
            (false, false) => Absence::LeftOut,
            _ => Absence::LeftOutOrNull,
        }
    }

    pub(super) fn is_in_every_request(&self) -> bool {
        self.is_required && !self.is_read_only()
    }
}

pub(super) fn setter(field: &Ident) -> Ident {
    format_ident!("with_{}", field.to_string().trim_end_matches('_'))
}

/// The method that sends a field as null.
pub(super) fn clearer(field: &Ident) -> Ident {
    format_ident!("clear_{}", field.to_string().trim_end_matches('_'))
}

/// In order of their Rust names. One that is renamed on the wire keeps its name in Rust.
pub(super) fn of<'a>(api: &'a Api, owner: &str) -> Vec<Field<'a>> {
    let object = &api.schemas[owner];
    let mut properties: Vec<_> = members(&object["properties"]).collect();
    properties.sort_by_key(|(name, _)| api.document.order.of(name));
    let mut names = Names::snake(&[OTHERS], "field");
    let mut fields: Vec<_> = properties
        .into_iter()
        .map(|(wire_name, schema)| Field {
            name: format_ident!("{}", names.give(formerly(schema).unwrap_or(wire_name), schema)),
            wire_name,
            schema,
            is_required: requires(object, wire_name),
        })
        .collect();
    fields.sort_by(|one, other| one.name.cmp(&other.name));
    fields
}
