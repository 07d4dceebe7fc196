//! What a method returns, and how that is read from its answer.

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, ReturnType, Type, parse_quote};

use super::docs::described;
use super::progenitor::Output;
use super::rust_type::nullable;
use super::source::inside;
use crate::spec::{Body, Format, Operation};

/// The type that a call gives, and what makes it of what progenitor's function returns.
pub(super) fn of(operation: &Operation, output: &Output) -> Result<(Type, TokenStream)> {
    if let Some(name) = &operation.answer_enum {
        let name = format_ident!("{name}");
        return Ok((parse_quote!(types::#name), by_status(operation, &name)));
    }
    Ok(match operation.answer() {
        Some(body) if body.format == Format::Json => {
            let ReturnType::Type(_, result) = &output.function(operation)?.sig.output else {
                anyhow::bail!("progenitor's function returns nothing");
            };
            let ty = inside(result, "Result").and_then(|it| inside(it, "ResponseValue"));
            (ty.context("progenitor's signature has changed")?.clone(), quote!(.0))
        }
        Some(body) => {
            let (ty, decode) = untyped(body.format);
            (ty, decode.map_or(quote!(.0), |decode| quote!(.decode(#decode)?)))
        }
        // The spec names no success, so any body is given as it comes.
        None if operation.successes().next().is_none() => (untyped(Format::Binary).0, quote!(.0)),
        None => (parse_quote!(()), quote!(.0.map(drop))),
    })
}

/// The type of a body that is not JSON, and the function that makes it of the answer.
fn untyped(format: Format) -> (Type, Option<TokenStream>) {
    match format {
        Format::Html => (parse_quote!(crate::wire::Html), Some(quote!(binding::html))),
        Format::Text => (parse_quote!(String), Some(quote!(binding::text))),
        _ => (parse_quote!(bytes::Bytes), None),
    }
}

pub(super) fn variant_name(status: &str) -> Ident {
    match status {
        "200" => format_ident!("Ok"),
        "201" => format_ident!("Created"),
        "202" => format_ident!("Accepted"),
        "204" => format_ident!("NoContent"),
        _ => format_ident!(
            "Status{}",
            status.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "")
        ),
    }
}

/// The enum of an operation whose successes have different bodies.
pub(super) fn enumeration(operation: &Operation) -> TokenStream {
    let Some(name) = &operation.answer_enum else { return TokenStream::new() };
    let mut variants = Vec::new();
    for (status, answer) in operation.successes() {
        let ty = Body::of_answer(answer)
            .map(|body| body.typed().map_or(untyped(body.format).0, nullable));
        let (variant, fields) = (variant_name(status), ty.map(|ty| quote!((#ty))));
        let docs = described(answer, || format!("Status {status}."));
        variants.push(quote!(#docs #variant #fields));
    }
    let docs = format!(" What `{}` answers, by its status.", operation.name);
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
    for (status, answer) in operation.successes() {
        let variant = variant_name(status);
        let value = Body::of_answer(answer).map(|body| match untyped(body.format).1 {
            _ if body.format == Format::Json => quote!((binding::json(answer)?)),
            Some(decode) => quote!((#decode(answer)?)),
            None => quote!((answer.body.clone())),
        });
        match status.parse().map(proc_macro2::Literal::u16_unsuffixed) {
            Ok(status) => arms.extend(quote!(#status => types::#name::#variant #value,)),
            Err(_) => otherwise = quote!(types::#name::#variant #value),
        }
    }
    quote!(.decode(|answer| Ok(match answer.status.as_u16() { #arms _ => #otherwise }))?)
}
