//! The public methods on `Client`, one for each operation.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Type, parse_quote};

use super::docs::{deprecation, docs};
use super::parameters::{self, AllSetters, Parameter};
use super::progenitor::Output;
use super::rust_type::{borrowed, present};
use super::{Item, Surface, answers, descriptions, lower, pages};
use crate::spec::{Api, Body, Format, Operation, members, text_of};

const PASSES_THE_LEDGER_BY: &str =
    "A ledger does not cover this call, since its result cannot be fetched again.";

/// An operation, with its Rust signature.
pub(super) struct Method<'a> {
    pub(super) operation: &'a Operation,
    pub(super) name: Ident,
    pub(super) required: Vec<Parameter<'a>>,
    pub(super) optional: Vec<Parameter<'a>>,
    answer: Type,
    /// What makes `answer` of the result of progenitor's function.
    decode: TokenStream,
}

/// In the order of `api.operations`.
pub(super) fn plan<'a>(api: &'a Api, output: &Output) -> Result<(Vec<Method<'a>>, AllSetters<'a>)> {
    let (mut by_name, mut setters) = (BTreeMap::new(), AllSetters::default());
    for operation in parameters::in_order(api) {
        let (answer, decode) = answers::of(operation, output).context(operation.route())?;
        let method = Method {
            operation,
            name: format_ident!("{}", operation.name),
            required: parameters::required(operation),
            optional: setters.add(operation, &answer),
            answer,
            decode,
        };
        by_name.insert(&operation.name, method);
    }
    Ok((api.operations.iter().filter_map(|it| by_name.remove(&it.name)).collect(), setters))
}

pub(super) fn generate(
    api: &Api,
    output: &Output,
    methods: &[Method],
    setters: &AllSetters,
    surface: &mut Surface,
) -> Result<TokenStream> {
    let mut functions = Vec::new();
    for method in methods {
        let (Method { operation, name, answer, .. }, (names, types)) = (method, method.arguments());
        let signature = quote!(#name(#(#types),*) -> #answer).to_string();
        surface.insert(Item::Method(operation.name.clone()), signature);
        let names: Vec<_> = names.iter().map(Ident::to_string).collect();
        surface.insert(Item::Arguments(operation.name.clone()), names.join(", "));
        functions.push(method.function(api)?);
    }
    let descriptions = descriptions::generate(api)?;
    let (setters, pages) = (setters.generate(surface), pages::generate(api, output, surface)?);
    let server = text_of(&api.rest["servers"][0]["url"]);
    Ok(quote! {
        #![doc = " One public method for each operation."]
        #![allow(clippy::all, deprecated, unused_imports)]

        use super::{operations, types};
        use crate::binding::{self, Binding};
        use crate::client::{Call, Client};
        use crate::runtime::Operation;

        pub(crate) const DEFAULT_BASE_URL: &str = #server;

        #descriptions

        #[doc = " The operations of the API. Each returns a [`Call`]: await it, or set its options first."]
        impl Client {
            #(#functions)*
        }

        #setters
        #pages
    })
}

impl Method<'_> {
    fn arguments(&self) -> (Vec<Ident>, Vec<Type>) {
        let body = self.operation.request().map(|body| match body.format {
            Format::Html | Format::Text => parse_quote!(&'a str),
            Format::Binary => parse_quote!(impl Into<bytes::Bytes>),
            _ => borrowed(&present(body.schema())),
        });
        let parameters = self.required.iter().map(|it| (it.name.clone(), borrowed(&it.ty)));
        parameters.chain(body.map(|ty| (format_ident!("body"), ty))).unzip()
    }

    fn docs(&self) -> Result<TokenStream> {
        let operation = self.operation;
        let arguments = self.required.iter().filter_map(|argument| {
            let description = argument.source["description"].as_str()?;
            Some(format!("- `{}`: {}\n", argument.name, description.trim().replace('\n', "\n  ")))
        });
        let setters: Vec<_> = self.optional.iter().map(|it| format!("`{}`", it.name)).collect();
        let is_unguarded = operation.stores()? && operation.replay_link().is_none();
        let paragraphs = [
            text_of(&operation.rest["summary"]),
            text_of(&operation.rest["description"]),
            &arguments.collect::<String>(),
            &if setters.is_empty() {
                String::new()
            } else {
                format!("The call also takes {}.", setters.join(", "))
            },
            if is_unguarded { PASSES_THE_LEDGER_BY } else { "" },
            &format!("Sends `{}`.", operation.route()),
        ];
        let paragraphs: Vec<_> =
            paragraphs.into_iter().map(str::trim).filter(|it| !it.is_empty()).collect();
        Ok(docs(&paragraphs.join("\n\n")))
    }

    fn function(&self, api: &Api) -> Result<TokenStream> {
        let Self { operation, name, answer, decode, .. } = self;
        let (names, types) = self.arguments();
        let (docs, deprecation) = (self.docs()?, deprecation(&operation.rest));
        let (constant, send) = (
            descriptions::constant(operation),
            format_ident!("{}", lower::function_name(operation)),
        );

        let in_path = |wire_name| {
            let is_it =
                |it: &&Parameter| it.source["in"] == "path" && it.source["name"] == wire_name;
            let (name, label) =
                self.required.iter().find(is_it).map(|it| (&it.name, it.name.to_string()))?;
            Some(quote!(&binding::segment(#label, &#name)?))
        };
        let segments = operation.placeholders().map(in_path).collect::<Option<Vec<_>>>();
        let segments = segments.context("a placeholder of the path has no parameter")?;
        let binding = self.binding(&constant);
        let work = quote! {
            let request = #binding;
            Ok(operations::Client::new(request).#send(#(#segments),*).await?.0 #decode)
        };

        let is_binary = operation.request().is_some_and(|body| body.format == Format::Binary);
        let convert = is_binary.then(|| quote!(let body: bytes::Bytes = body.into();));
        let call = match api.pagination(operation)? {
            None => quote!(Call::new(self, #constant.id, move |scope| async move { #work })),
            Some(pages) => {
                let cursor = self.optional.iter().find(|it| it.source == pages.parameter);
                let cursor = cursor.context("the cursor has no setter")?.name.to_string();
                let copy = is_binary.then(|| quote!(let body = body.clone();));
                quote!(Call::paged(self, #constant.id, #cursor, move |scope| { #copy async move { #work } }))
            }
        };
        Ok(quote! {
            #docs
            #deprecation
            pub fn #name<'a>(&'a self, #(#names: #types),*) -> Call<'a, #answer> {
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
        let (body, accept) = (self.operation.request().map(body), accept(self.operation));
        quote!(Binding::new(scope, &#constant, &[#(#optional),*])? #(#required)* #body #accept)
    }
}

fn body(body: Body) -> TokenStream {
    let media = body.concrete_media();
    match body.format {
        Format::Json => quote!(.json(#media, &body)?),
        Format::Form => {
            let styled = members(&body.entry["encoding"]).filter_map(|(field, encoding)| {
                let style = ["deepObject", "spaceDelimited", "pipeDelimited", "form"]
                    .into_iter()
                    .find(|style| encoding["style"] == *style)
                    .or(encoding.get("explode").map(|_| "form"))?;
                let explode = encoding["explode"].as_bool().unwrap_or(style == "form");
                let source = serde_json::json!({ "style": style, "explode": explode });
                Some(parameters::description(field, "query", &source))
            });
            quote!(.form(&body, &[#(#styled),*])?)
        }
        Format::Multipart => quote!(.multipart(&body)?),
        Format::Html | Format::Text => quote!(.text(#media, body)),
        Format::Binary => quote!(.bytes(#media, body)),
    }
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
            members(&answer["content"]).count() > 1
        };
        if !wanted.contains(&media) {
            wanted.push(media);
        }
    }
    let wanted = wanted.join(", ");
    must_say.then(|| quote!(.accept(#wanted)))
}
