//! The Rust type of a schema where typify has no say: a parameter, a body, or a union's variant.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Type, parse_quote};

use super::source::{arguments_of, inside};
use crate::spec::{HANDWRITTEN, is_nullable, named, rust_format, text_of};

/// The type in `src/wire` that a format stands for.
pub(super) fn handwritten(schema: &Value) -> Option<&'static str> {
    match (text_of(&schema["type"]), text_of(&schema["format"])) {
        ("string", "byte") => Some("Blob"),
        ("string", "upload") => Some("Upload"),
        _ => None,
    }
}

pub(super) fn path_of(name: &str) -> syn::Path {
    let ident = format_ident!("{name}");
    if HANDWRITTEN.contains(&name) || ["Blob", "Upload"].contains(&name) {
        parse_quote!(crate::wire::#ident)
    } else {
        parse_quote!(types::#ident)
    }
}

pub(super) fn leaf_type(schema: &Value) -> Option<TokenStream> {
    Some(match rust_format(schema).unwrap_or(text_of(&schema["type"])) {
        "boolean" => quote!(bool),
        "date" => quote!(chrono::naive::NaiveDate),
        "date-time" => quote!(chrono::DateTime<chrono::offset::Utc>),
        "int32" => quote!(i32),
        "int64" => quote!(i64),
        "number" => quote!(f64),
        "string" => quote!(String),
        "uint32" => quote!(u32),
        "uint64" => quote!(u64),
        _ => return None,
    })
}

/// The type of a value that is there: `nullable` counts only further inside.
pub(super) fn present(schema: &Value) -> Type {
    if let Some(name) = named(schema).or(handwritten(schema)) {
        let path = path_of(name);
        return parse_quote!(#path);
    }
    let tokens = match text_of(&schema["type"]) {
        "array" => {
            let item = nullable(&schema["items"]);
            quote!(Vec<#item>)
        }
        "object" => {
            let value = nullable(&schema["additionalProperties"]);
            quote!(std::collections::BTreeMap<String, #value>)
        }
        _ => leaf_type(schema).unwrap_or(quote!(serde_json::Value)),
    };
    parse_quote!(#tokens)
}

pub(super) fn nullable(schema: &Value) -> Type {
    let ty = present(schema);
    if is_nullable(schema) { parse_quote!(Option<#ty>) } else { ty }
}

/// The type of a method's argument for a value of `ty`.
pub(super) fn borrowed(ty: &Type) -> Type {
    let is = |name| matches!(ty, Type::Path(it) if it.path.is_ident(name));
    if is("String") {
        parse_quote!(&'a str)
    } else if let Some(item) = inside(ty, "Vec") {
        parse_quote!(&'a [#item])
    } else if ["bool", "f64", "i32", "i64", "u32", "u64"].into_iter().any(is) {
        ty.clone()
    } else {
        parse_quote!(&'a #ty)
    }
}

/// The type of a setter's argument for a value of `ty`, and the expression that converts it.
pub(super) fn lenient(ty: &Type, name: &syn::Ident) -> (TokenStream, TokenStream) {
    if arguments_of(ty, "String").is_some() {
        (quote!(impl Into<String>), quote!(#name.into()))
    } else if let Some(item) = inside(ty, "Vec") {
        if arguments_of(item, "String").is_some() {
            let texts = quote!(impl IntoIterator<Item = impl Into<String>>);
            return (texts, quote!(#name.into_iter().map(Into::into).collect()));
        }
        (quote!(impl IntoIterator<Item = #item>), quote!(#name.into_iter().collect()))
    } else if let Some([_, value]) = arguments_of(ty, "BTreeMap").as_deref() {
        let pairs = quote!(impl IntoIterator<Item = (impl Into<String>, impl Into<#value>)>);
        (pairs, quote!(#name.into_iter().map(|(key, value)| (key.into(), value.into())).collect()))
    } else if let Some(inner) = inside(ty, "Box") {
        (quote!(#inner), quote!(Box::new(#name)))
    } else {
        (quote!(#ty), quote!(#name))
    }
}
