//! The fields of a struct, as the spec has them.

use quote::format_ident;
use serde_json::Value;
use syn::Ident;

use crate::spec::{Api, Names, members, requires};

/// The field that holds an object's members beyond its properties.
pub(super) const OTHERS: &str = "other_fields";

pub(super) struct Field<'a> {
    pub(super) name: Ident,
    pub(super) wire_name: &'a str,
    pub(super) schema: &'a Value,
    is_required: bool,
}

impl Field<'_> {
    pub(super) fn is_read_only(&self) -> bool {
        self.schema["readOnly"] == true
    }

    /// Whether it is in every request and in every answer.
    pub(super) fn is_always_there(&self) -> bool {
        self.is_in_every_request() && self.schema["writeOnly"] != true
    }

    pub(super) fn is_in_every_request(&self) -> bool {
        self.is_required && !self.is_read_only()
    }
}

/// In order of their Rust names.
pub(super) fn of<'a>(api: &Api, object: &'a Value) -> Vec<Field<'a>> {
    let mut properties: Vec<_> = members(&object["properties"]).collect();
    properties.sort_by_key(|(name, _)| api.order.of(name));
    let mut names = Names::snake(&[OTHERS], "field");
    let mut fields: Vec<_> = properties
        .into_iter()
        .map(|(wire_name, schema)| Field {
            name: format_ident!("{}", names.give(wire_name, schema)),
            wire_name,
            schema,
            is_required: requires(object, wire_name),
        })
        .collect();
    fields.sort_by(|one, other| one.name.cmp(&other.name));
    fields
}
