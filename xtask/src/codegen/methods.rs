//! The public methods on `Client`, one for each operation.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Type};

use super::docs::{deprecation, docs};
use super::headers::Headers;
use super::parameters::{self, Parameter};
use super::progenitor::Output;
use super::rust_type::borrowed;
use super::{answers, bodies, descriptions, lower, markers, pages};
use crate::spec::{Api, Body, Format, Operation, essence, members, named, text_of};

const PASSES_THE_LEDGER_BY: &str =
    "A ledger does not cover this call, since its result cannot be fetched again.";

/// An operation, with its Rust signature.
pub(super) struct Method<'a> {
    pub(super) operation: &'a Operation,
    pub(super) name: Ident,
    pub(super) required: Vec<Parameter<'a>>,
    pub(super) optional: Vec<Parameter<'a>>,
    pub(super) answer: Type,
    /// The arguments of its `Call`, after the lifetime.
    pub(super) call: TokenStream,
    /// What makes `answer` of the result of progenitor's function.
    decode: TokenStream,
}

/// In the order of `api.operations`.
pub(super) fn plan<'a>(api: &'a Api, output: &Output) -> Result<Vec<Method<'a>>> {
    let (mut methods, markers) = (Vec::new(), markers::names(api));
    for operation in &api.operations {
        let (answer, decode) = answers::of(operation, output).context(operation.route())?;
        let marker = &markers[operation.name.as_str()];
        methods.push(Method {
            operation,
            name: format_ident!("{}", operation.name),
            required: parameters::required(operation),
            optional: parameters::optional(operation),
            call: quote!(#answer, markers::#marker),
            answer,
            decode,
        });
    }
    Ok(methods)
}

pub(super) fn generate(
    api: &Api,
    output: &Output,
    methods: &[Method],
    headers: &Headers,
) -> Result<TokenStream> {
    let (mut functions, mut of_calls) = (Vec::new(), TokenStream::new());
    for method in methods {
        functions.push(method.function(api, headers)?);
        of_calls.extend(parameters::setters(method.operation, &method.optional, &method.call));
        of_calls.extend(bodies::setter(method.operation, &method.call));
        of_calls.extend(pages::items(api, output, method)?);
    }
    let descriptions = descriptions::generate(api)?;
    Ok(quote! {
        #![doc = " One public method for each operation."]
        #![allow(clippy::all, deprecated, unused_imports)]

        use super::{markers, operations, types};
        use crate::binding::{self, Binding};
        use crate::client::{Call, Client, Page, Paging};
        use crate::runtime::policy::{CodeFacts, Codes};
        use crate::runtime::{Credentials, Operation, Stores};

        #descriptions

        #[doc = " The operations of the API. Each returns a [`Call`]: await it, or set its options first."]
        impl Client {
            #(#functions)*
        }

        #of_calls
    })
}

impl Method<'_> {
    fn arguments(&self) -> (Vec<Ident>, Vec<Type>) {
        let body = self
            .operation
            .request()
            .filter(|_| bodies::is_argument(self.operation))
            .map(bodies::ty);
        let parameters = self.required.iter().map(|it| (it.name.clone(), borrowed(&it.ty)));
        parameters.chain(body.map(|ty| (format_ident!("body"), ty))).unzip()
    }

    fn docs(&self, headers: &Headers) -> Result<TokenStream> {
        let operation = self.operation;
        let arguments = self.required.iter().filter_map(|argument| {
            let description = argument.source["description"].as_str()?;
            Some(format!("- `{}`: {}\n", argument.name, description.trim().replace('\n', "\n  ")))
        });
        let body = operation
            .request()
            .filter(|_| !bodies::is_argument(operation))
            .map(|_| "body".to_owned());
        let setters = self.optional.iter().map(|it| it.name.to_string()).chain(body);
        let errors = operation.errors().filter_map(named).map(str::to_owned);
        let is_unguarded = operation.stores()? && operation.replay_link().is_none();
        let paragraphs = [
            text_of(&operation.rest["summary"]),
            text_of(&operation.rest["description"]),
            &arguments.collect::<String>(),
            &listing("The call also takes", setters),
            &listing("Its answers may have the headers", headers.constants(operation)),
            &listing("`Error::body` reads its errors as", BTreeSet::from_iter(errors)),
            if is_unguarded { PASSES_THE_LEDGER_BY } else { "" },
            &format!("Sends `{}`.", operation.route()),
        ];
        let paragraphs: Vec<_> =
            paragraphs.into_iter().map(str::trim).filter(|it| !it.is_empty()).collect();
        Ok(docs(&paragraphs.join("\n\n")))
    }

    fn function(&self, api: &Api, headers: &Headers) -> Result<TokenStream> {
        let Self { operation, name, call: call_type, decode, .. } = self;
        let (names, types) = self.arguments();
        let (docs, deprecation) = (self.docs(headers)?, deprecation(&operation.rest));
        let (constant, send) = (
            descriptions::constant(operation),
            format_ident!("{}", lower::function_name(operation)),
        );

        let in_path = |wire_name| {
            let is_it =
                |it: &&Parameter| it.source["in"] == "path" && it.source["name"] == wire_name;
            let Parameter { name, source, .. } = self.required.iter().find(is_it)?;
            let write =
                if source["style"] == "json" { quote!(json_segment) } else { quote!(segment) };
            let label = name.to_string();
            Some(quote!(&binding::#write(#label, &#name)?))
        };
        let segments = operation.placeholders().map(in_path).collect::<Option<Vec<_>>>();
        let segments = segments.context("a placeholder of the path has no parameter")?;
        let binding = self.binding(&constant);
        let work = quote! {
            let request = #binding;
            Ok(operations::Client::new(request).#send(#(#segments),*).await? #decode)
        };

        let is_binary = bodies::is_argument(operation)
            && operation.request().is_some_and(|body| body.format == Format::Binary);
        let convert = is_binary.then(|| quote!(let body: bytes::Bytes = body.into();));
        let call = match api.pagination(operation)? {
            None => quote!(Call::new(self, #constant.id, move |scope| async move { #work })),
            Some(pages) => {
                let setter = self.optional.iter().find(|it| it.source == pages.parameter);
                let setter = setter.context("the page's parameter has no setter")?.name.to_string();
                let paging = pages::paging(pages.by);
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

    /// The expression that gathers all of the request but its path.
    fn binding(&self, constant: &Ident) -> TokenStream {
        let optional = self.optional.iter().map(|it| {
            let (setter, description) = (it.name.to_string(), it.description());
            quote!((#setter, #description))
        });
        let required = self.required.iter().filter(|it| it.source["in"] != "path").map(|it| {
            let (name, description) = (&it.name, it.description());
            quote!(.argument(#description, &#name)?)
        });
        let (body, accept) = (bodies::write(self.operation), accept(self.operation));
        quote!(Binding::new(scope, &#constant, &[#(#optional),*])? #(#required)* #body #accept)
    }
}

/// A sentence that ends with the names, or nothing if there are none.
fn listing(start: &str, names: impl IntoIterator<Item = String>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.is_empty() { String::new() } else { format!("{start} {}.", names.join(", ")) }
}

/// Progenitor asks for `application/json` by itself. This asks for any other JSON, or makes a choice.
fn accept(operation: &Operation) -> Option<TokenStream> {
    let mut wanted: Vec<_> = Vec::new();
    let mut must_say = operation.answer_enum.is_some();
    for (_, answer) in operation.successes() {
        let Some(body) = Body::of_answer(answer) else { continue };
        let is_json = body.format == Format::Json;
        let media = if is_json { body.concrete_media() } else { body.media };
        must_say |= if is_json {
            media != "application/json"
        } else {
            members(&answer["content"]).count() > 1 || media != essence(media)
        };
        if !wanted.contains(&media) {
            wanted.push(media);
        }
    }
    let wanted = wanted.join(", ");
    must_say.then(|| quote!(.accept(#wanted)))
}
