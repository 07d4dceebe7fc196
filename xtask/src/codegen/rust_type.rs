//! The one mapping from a shape to a Rust type, and the forms in which functions take that type.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use crate::model::{HANDWRITTEN, Integer, Others, Schema, Shape};

/// Returns the type of a value that is present and not null.
pub(super) fn present(shape: &Shape) -> TokenStream {
    match shape {
        Shape::Any => quote!(serde_json::Value),
        Shape::Boolean => quote!(bool),
        Shape::Integer(Integer::I32) => quote!(i32),
        Shape::Integer(Integer::I64) => quote!(i64),
        Shape::Integer(Integer::U32) => quote!(u32),
        Shape::Integer(Integer::U64) => quote!(u64),
        Shape::Number => quote!(f64),
        Shape::Decimal => quote!(crate::wire::Decimal),
        Shape::Text => quote!(String),
        Shape::Secret => quote!(crate::wire::Secret),
        Shape::Date => quote!(chrono::naive::NaiveDate),
        Shape::DateTime => quote!(chrono::DateTime<chrono::offset::Utc>),
        Shape::Base64 => quote!(crate::wire::Blob),
        Shape::File => quote!(crate::wire::Upload),
        Shape::List(items) => {
            let item = nullable(items);
            quote!(Vec<#item>)
        }
        Shape::Map(values) if is_free_form(values) => {
            quote!(serde_json::Map<String, serde_json::Value>)
        }
        Shape::Map(values) => map_of(values),
        Shape::Named(name) => {
            let ident = format_ident!("{name}");
            if HANDWRITTEN.contains(&name.as_str()) {
                quote!(crate::wire::#ident)
            } else {
                quote!(types::#ident)
            }
        }
    }
}

/// Returns the type in an `Option` if the schema is nullable. Any JSON already includes null.
pub(super) fn nullable(schema: &Schema) -> TokenStream {
    let ty = present(&schema.shape);
    if schema.is_nullable && schema.shape != Shape::Any { quote!(Option<#ty>) } else { ty }
}

/// Returns the type of a field or a variant, which may need a `Box`.
pub(super) fn held(shape: &Shape, is_boxed: bool) -> TokenStream {
    let ty = present(shape);
    if is_boxed { quote!(Box<#ty>) } else { ty }
}

/// Returns whether an object's members may be any JSON.
pub(super) fn is_free_form(values: &Others) -> bool {
    values.schema().is_none_or(|schema| schema.shape == Shape::Any)
}

/// Returns the type of an object's members.
fn member(values: &Others) -> TokenStream {
    values.schema().map_or_else(|| present(&Shape::Any), nullable)
}

/// Returns the type of a map with typed values, or of a struct's additional properties.
pub(super) fn map_of(values: &Others) -> TokenStream {
    let value = member(values);
    quote!(std::collections::BTreeMap<String, #value>)
}

/// Returns whether a method takes this shape by value.
pub(super) fn is_copied(shape: &Shape) -> bool {
    matches!(shape, Shape::Boolean | Shape::Integer(_) | Shape::Number)
}

/// Returns the type of a method's argument.
pub(super) fn borrowed(shape: &Shape) -> TokenStream {
    match shape {
        Shape::Text | Shape::Secret => quote!(&'a str),
        Shape::List(items) => {
            let item = nullable(items);
            quote!(&'a [#item])
        }
        _ if is_copied(shape) => present(shape),
        _ => {
            let ty = present(shape);
            quote!(&'a #ty)
        }
    }
}

/// An argument of a setter or of `new`.
pub(super) struct Lenient {
    pub(super) ty: TokenStream,
    /// The expression that converts the argument to the [`present`] type.
    pub(super) value: TokenStream,
}

pub(super) fn lenient(shape: &Shape, name: &Ident) -> Lenient {
    let (ty, value) = match shape {
        Shape::Text => (quote!(impl Into<String>), quote!(#name.into())),
        Shape::Secret => (quote!(impl Into<crate::wire::Secret>), quote!(#name.into())),
        Shape::List(items) if items.shape == Shape::Text && !items.is_nullable => (
            quote!(impl IntoIterator<Item = impl Into<String>>),
            quote!(#name.into_iter().map(Into::into).collect()),
        ),
        Shape::List(items) => {
            let item = nullable(items);
            (quote!(impl IntoIterator<Item = #item>), quote!(#name.into_iter().collect()))
        }
        Shape::Map(values) if !is_free_form(values) => return lenient_map(values, name),
        _ => (present(shape), quote!(#name)),
    };
    Lenient { ty, value }
}

/// Returns an argument like [`lenient`] does, for the type that [`map_of`] returns.
pub(super) fn lenient_map(values: &Others, name: &Ident) -> Lenient {
    let value = member(values);
    // `Into<Value>` would accept a NaN and turn it into null.
    if is_free_form(values) {
        return Lenient {
            ty: quote!(impl IntoIterator<Item = (impl Into<String>, #value)>),
            value: quote!(#name.into_iter().map(|(key, value)| (key.into(), value)).collect()),
        };
    }
    Lenient {
        ty: quote!(impl IntoIterator<Item = (impl Into<String>, impl Into<#value>)>),
        value: quote!(#name.into_iter().map(|(key, value)| (key.into(), value.into())).collect()),
    }
}
