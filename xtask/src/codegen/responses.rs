//! Generates a method's return type, and the code that decodes it from the response.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::docs::described;
use super::rust_type::{nullable, present};
use crate::model::{Body, Format, Operation, Shape};

/// Returns the type that a call resolves to.
pub(super) fn ty(operation: &Operation) -> TokenStream {
    if let Some(name) = &operation.response_enum {
        let name = format_ident!("{name}");
        return quote!(types::#name);
    }
    match operation.response() {
        Some(body) => body_type(body),
        // The spec lists no success, so the body is returned as raw bytes.
        None if operation.successes().next().is_none() => quote!(bytes::Bytes),
        None => quote!(()),
    }
}

/// Returns the code that converts the result of progenitor's function to the call's type.
pub(super) fn decode(operation: &Operation) -> TokenStream {
    if let Some(name) = &operation.response_enum {
        return by_status(operation, &format_ident!("{name}"));
    }
    match operation.response().map(text_reader) {
        Some(Some(read)) => quote!(.decode(#read)?),
        None if operation.successes().next().is_some() => quote!(.0.map(drop)),
        _ => quote!(.0),
    }
}

fn body_type(body: &Body) -> TokenStream {
    match body.format {
        Format::Json => nullable(&body.schema),
        Format::Html => quote!(crate::wire::Html),
        Format::Text if body.schema.shape == Shape::Secret => present(&Shape::Secret),
        Format::Text => present(&Shape::Text),
        Format::Form | Format::Multipart | Format::Binary => quote!(bytes::Bytes),
    }
}

/// Returns the function that decodes a text body, or `None` for other formats.
fn text_reader(body: &Body) -> Option<TokenStream> {
    match body.format {
        Format::Html => Some(quote!(binding::html)),
        Format::Text if body.schema.shape == Shape::Secret => Some(quote!(binding::secret)),
        Format::Text => Some(quote!(binding::text)),
        Format::Json | Format::Form | Format::Multipart | Format::Binary => None,
    }
}

pub(super) fn variant_name(status: &str) -> Ident {
    match status {
        "200" => format_ident!("Ok"),
        "201" => format_ident!("Created"),
        "202" => format_ident!("Accepted"),
        "204" => format_ident!("NoContent"),
        _ => format_ident!("Status{}", status.to_lowercase()),
    }
}

/// Generates the enum for an operation whose success responses have different bodies.
pub(super) fn enumeration(operation: &Operation) -> TokenStream {
    let Some(name) = &operation.response_enum else { return TokenStream::new() };
    let mut variants = Vec::new();
    for response in operation.successes() {
        let fields = response.body.as_ref().map(body_type).map(|ty| quote!((#ty)));
        let variant = variant_name(&response.status);
        let docs = described(&response.docs, || format!("Status {}.", response.status));
        variants.push(quote!(#docs #variant #fields));
    }
    let docs = format!(" The response of `{}`, by status.", operation.name);
    let name = format_ident!("{name}");
    quote! {
        #[doc = #docs]
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum #name {
            #(#variants,)*
            #[doc = " A success outside the spec. The `Response` has its status and its body."]
            #[doc(hidden)]
            #[non_exhaustive]
            Unrecognized,
        }
    }
}

fn by_status(operation: &Operation, name: &Ident) -> TokenStream {
    let mut otherwise = quote!(types::#name::Unrecognized);
    let mut arms = TokenStream::new();
    for response in operation.successes() {
        let variant = variant_name(&response.status);
        let value = response.body.as_ref().map(|body| match text_reader(body) {
            Some(read) => quote!((#read(response)?)),
            None if body.format == Format::Json => quote!((binding::json(response)?)),
            None => quote!((response.body.clone())),
        });
        match response.status.parse().map(proc_macro2::Literal::u16_unsuffixed) {
            Ok(status) => arms.extend(quote!(#status => types::#name::#variant #value,)),
            Err(_) => otherwise = quote!(types::#name::#variant #value),
        }
    }
    quote!(.decode(|response| Ok(match response.status.as_u16() { #arms _ => #otherwise }))?)
}
