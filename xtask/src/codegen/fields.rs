//! One field of a struct: its declaration, and the argument that sets it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::docs::{deprecation, described};
use super::rust_type::{Lenient, held, is_free_form, lenient};
use crate::model::{Absence, Field, Shape};

pub(super) fn ident(field: &Field) -> Ident {
    format_ident!("{}", field.name)
}

pub(super) fn docs(field: &Field) -> TokenStream {
    let docs = described(&field.docs, || format!("`{}` on the wire.", field.wire_name));
    let deprecation = deprecation(&field.docs);
    quote!(#docs #deprecation)
}

fn ty(field: &Field) -> TokenStream {
    let present = held(&field.schema.shape, field.is_boxed);
    match field.absence() {
        Absence::Never | Absence::Empty => present,
        Absence::Null | Absence::LeftOut => quote!(Option<#present>),
        Absence::LeftOutOrNull => quote!(Maybe<#present>),
    }
}

/// Returns whether a null or absent field reads as empty, so that a paid response is not discarded.
pub(super) fn reads_null_as_empty(field: &Field) -> bool {
    let is_a_map = matches!(field.schema.shape, Shape::Map(_));
    field.absence() == Absence::Empty || (field.absence() == Absence::Never && is_a_map)
}

pub(super) fn declaration(field: &Field) -> TokenStream {
    let (wire_name, absence) = (&field.wire_name, field.absence());
    let mut serde = Vec::new();
    if field.name != *wire_name {
        serde.push(quote!(rename = #wire_name));
    }
    if reads_null_as_empty(field) {
        serde.push(quote!(default, deserialize_with = "crate::wire::null_as_default"));
    } else if absence == Absence::LeftOutOrNull {
        serde.push(quote!(default));
    }
    let is_left_out = match (absence, &field.schema.shape) {
        (Absence::Never | Absence::Null, _) => None,
        _ if field.is_read_only => Some("crate::wire::is_in_request_or_absent"),
        (Absence::LeftOut, _) => Some("Option::is_none"),
        (Absence::LeftOutOrNull, _) => Some("Maybe::is_absent"),
        (Absence::Empty, Shape::Map(it)) if is_free_form(it) => Some("serde_json::Map::is_empty"),
        (Absence::Empty, Shape::Map(_)) => Some("std::collections::BTreeMap::is_empty"),
        (Absence::Empty, _) => Some("Vec::is_empty"),
    };
    serde.extend(is_left_out.map(|test| quote!(skip_serializing_if = #test)));
    let serde = (!serde.is_empty()).then(|| quote!(#[serde(#(#serde),*)]));
    let (name, ty) = (ident(field), ty(field));
    quote!(#serde pub #name: #ty)
}

/// Returns the argument that sets a field, and the expression that converts it to the field's type.
pub(super) fn argument(field: &Field) -> Lenient {
    let name = ident(field);
    let Lenient { ty: argument, value } = lenient(&field.schema.shape, &name);
    let value = if field.is_boxed { quote!(Box::new(#value)) } else { value };
    match field.absence() {
        Absence::Never | Absence::Empty => Lenient { ty: argument, value },
        Absence::Null => Lenient { ty: ty(field), value: quote!(#name) },
        Absence::LeftOut => Lenient { ty: argument, value: quote!(Some(#value)) },
        Absence::LeftOutOrNull => Lenient { ty: argument, value: quote!(Maybe::Value(#value)) },
    }
}
