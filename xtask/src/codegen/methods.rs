//! The public methods on `Client`, one for each operation.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::docs::{deprecation, docs};
use super::headers::Headers;
use super::rust_type::borrowed;
use super::{bodies, descriptions, pages, parameters, progenitor, responses};
use crate::model::{Effect, Format, Location, Model, Operation, Parameter, Style, placeholders};

const NO_LEDGER_NOTE: &str =
    "A ledger does not cover this call, since its result cannot be fetched again.";

pub(super) fn generate(
    model: &Model,
    operations: &[&Operation],
    headers: &Headers,
) -> Result<TokenStream> {
    let (mut functions, mut of_calls) = (Vec::new(), TokenStream::new());
    for operation in operations {
        let call = call_type(operation);
        functions.push(function(operation, headers)?);
        of_calls.extend(parameters::setters(operation, &call));
        of_calls.extend(bodies::setter(operation, &call));
        of_calls.extend(pages::items(model, operation, &call)?);
    }
    let descriptions = descriptions::generate(model, operations);
    Ok(quote! {
        #![doc = " One public method for each operation."]
        #![allow(clippy::all, deprecated, unused_imports)]

        use super::{markers, operations, types};
        use crate::binding::{self, Binding};
        use crate::client::{Call, Client, Page, Paging};
        use crate::runtime::policy::{CodeFacts, Codes};
        use crate::runtime::{Conventions, Credentials, Operation, Stores};

        #descriptions

        #[doc = " The operations of the API. Each returns a [`Call`]: await it, or set its options first."]
        impl Client {
            #(#functions)*
        }

        #of_calls
    })
}

/// Returns the type arguments of an operation's `Call`.
pub(super) fn call_type(operation: &Operation) -> TokenStream {
    let (response, marker) = (responses::ty(operation), format_ident!("{}", operation.marker));
    quote!(#response, markers::#marker)
}

fn arguments(operation: &Operation) -> (Vec<Ident>, Vec<TokenStream>) {
    let parameters = operation.required().into_iter();
    let parameters =
        parameters.map(|it| (format_ident!("{}", it.name), borrowed(&it.schema.shape)));
    let body = bodies::argument(operation).map(|body| (format_ident!("body"), bodies::ty(body)));
    parameters.chain(body).unzip()
}

fn method_docs(operation: &Operation, headers: &Headers) -> TokenStream {
    let arguments = operation.required().into_iter().filter(|it| !it.docs.description.is_empty());
    let arguments = arguments.map(|it| {
        format!("- `{}`: {}\n", it.name, it.docs.description.trim().replace('\n', "\n  "))
    });
    let body = operation.request.as_ref().filter(|it| !it.is_argument).map(|_| "body");
    let setters = operation.optional().map(|it| it.name.as_str()).chain(body);
    let errors = operation.failures().filter_map(|response| response.typed()?.name());
    let is_unguarded = operation.effect != Effect::None && operation.replay.is_none();
    let paragraphs = [
        operation.summary.as_str(),
        &operation.docs.description,
        &arguments.collect::<String>(),
        &listing("The call also takes", setters),
        &listing("Its responses may have the headers", headers.constants(operation)),
        &listing("`Error::body` reads its errors as", BTreeSet::from_iter(errors)),
        if is_unguarded { NO_LEDGER_NOTE } else { "" },
        &format!("Sends `{}`.", operation.route()),
    ];
    let paragraphs: Vec<_> =
        paragraphs.into_iter().map(str::trim).filter(|it| !it.is_empty()).collect();
    docs(&paragraphs.join("\n\n"))
}

fn function(operation: &Operation, headers: &Headers) -> Result<TokenStream> {
    let (name, call_type) = (format_ident!("{}", operation.name), call_type(operation));
    let (names, types) = arguments(operation);
    let (docs, deprecation) = (method_docs(operation, headers), deprecation(&operation.docs));
    let constant = descriptions::constant(&operation.name);
    let send = format_ident!("{}", progenitor::function_name(operation));

    let segments = placeholders(&operation.path).map(|name| segment(operation, name));
    let segments = segments.collect::<Option<Vec<_>>>();
    let segments = segments.context("a placeholder of the path has no parameter")?;
    let (binding, decode) = (binding(operation, &constant), responses::decode(operation));
    let work = quote! {
        let request = #binding;
        Ok(operations::Client::new(request).#send(#(#segments),*).await? #decode)
    };

    let is_binary = bodies::argument(operation).is_some_and(|body| body.format == Format::Binary);
    let convert = is_binary.then(|| quote!(let body: bytes::Bytes = body.into();));
    let call = match &operation.pagination {
        None => quote!(Call::new(self, #constant.id, move |scope| async move { #work })),
        Some(pages) => {
            let setter = operation.optional().find(|it| it.wire_name == pages.parameter);
            let setter = &setter.context("the page's parameter has no setter")?.name;
            let paging = pages::paging(&pages.by);
            let copy = is_binary.then(|| quote!(let body = body.clone();));
            quote!(Call::paged(self, #constant.id, (#setter, #paging), move |scope| { #copy async move { #work } }))
        }
    };
    Ok(quote! {
        #docs
        #deprecation
        pub fn #name<'a>(&'a self, #(#names: #types),*) -> Call<'a, #call_type> {
            #convert
            #call
        }
    })
}

/// Returns the expression that serializes the path parameter with this name.
fn segment(operation: &Operation, wire_name: &str) -> Option<TokenStream> {
    let is_it = |it: &&Parameter| it.place == Location::Path && it.wire_name == wire_name;
    let Parameter { name: label, spelling, .. } = operation.parameters.iter().find(is_it)?;
    let write = if spelling.style == Style::Json { quote!(json_segment) } else { quote!(segment) };
    let name = format_ident!("{label}");
    Some(quote!(&binding::#write(#label, &#name)?))
}

/// Returns the expression that builds everything in the request except its path.
fn binding(operation: &Operation, constant: &Ident) -> TokenStream {
    let description =
        |it: &Parameter| parameters::description(&it.wire_name, it.place, it.spelling);
    let optional = operation.optional().map(|it| {
        let (setter, description) = (&it.name, description(it));
        quote!((#setter, #description))
    });
    let required = operation.required().into_iter().filter(|it| it.place != Location::Path);
    let required = required.map(|it| {
        let (name, description) = (format_ident!("{}", it.name), description(it));
        quote!(.argument(#description, &#name)?)
    });
    let (body, accept) = (operation.request.as_ref().map(bodies::write), accept(operation));
    quote!(Binding::new(scope, &#constant, &[#(#optional),*])? #(#required)* #body #accept)
}

/// Returns a sentence that ends with the names, or an empty string if there are none.
fn listing(start: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    if names.is_empty() { String::new() } else { format!("{start} {}.", names.join(", ")) }
}

/// Sets `Accept` if progenitor's `application/json` is wrong or a media type must be chosen.
fn accept(operation: &Operation) -> Option<TokenStream> {
    let mut wanted = Vec::new();
    let mut needs_accept = operation.response_enum.is_some();
    for body in operation.successes().filter_map(|response| response.body.as_ref()) {
        let is_json = body.format == Format::Json;
        let media = if is_json { body.concrete_media.as_str() } else { &body.media };
        let has_parameters = media.contains(';');
        needs_accept |= if is_json {
            media != "application/json"
        } else {
            body.has_other_media || has_parameters
        };
        if !wanted.contains(&media) {
            wanted.push(media);
        }
    }
    let wanted = wanted.join(", ");
    needs_accept.then(|| quote!(.accept(#wanted)))
}
