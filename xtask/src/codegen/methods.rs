//! The public methods on `Client`, from the signatures of progenitor's operations.

use anyhow::{Context, Result, ensure};
use heck::{ToShoutySnakeCase, ToSnakeCase};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{FnArg, Ident, ImplItemFn, Pat, ReturnType, Type, parse_quote};

use super::docs::docs;
use super::lower::JSON;
use super::progenitor::Output;
use super::source::inside;
use super::{Item, Surface};
use crate::spec::{Api, Operation, text_of};

const PASSES_THE_LEDGER_BY: &str =
    "A ledger does not cover this call, since its result cannot be fetched again.";

/// An operation, with its Rust signature.
pub(super) struct Method<'a> {
    pub(super) operation: &'a Operation,
    pub(super) name: &'a Ident,
    pub(super) arguments: Vec<Argument<'a>>,
    pub(super) output: Type,
    /// What makes `output` from the bytes of an answer that is not JSON.
    decode: Option<TokenStream>,
}

pub(super) struct Argument<'a> {
    name: &'a Ident,
    pub(super) ty: &'a Type,
    /// `None` for the body.
    pub(super) parameter: Option<&'a Value>,
}

/// Progenitor keeps the order of the operations, so the two lists line up.
pub(super) fn pair<'a>(api: &'a Api, output: &'a Output) -> Result<Vec<Method<'a>>> {
    let pairs = api.operations.iter().zip(&output.operations);
    pairs
        .map(|(operation, function)| Method::new(operation, function).context(operation.route()))
        .collect()
}

impl<'a> Method<'a> {
    fn new(operation: &'a Operation, function: &'a ImplItemFn) -> Result<Self> {
        let mut arguments: Vec<Argument> = Vec::new();
        for input in &function.sig.inputs {
            let FnArg::Typed(input) = input else { continue };
            let Pat::Ident(pattern) = &*input.pat else { continue };
            let name = &pattern.ident;
            ensure!(
                arguments.iter().all(|other| other.name != name),
                "two arguments would both be called `{name}`"
            );
            ensure!(name != "header_map", "progenitor itself uses the name `{name}`");
            let is_named = |parameter: &&Value| {
                text_of(&parameter["name"]).to_snake_case() == name.to_string().to_snake_case()
            };
            let parameter = operation.arguments().find(is_named);
            ensure!(
                parameter.is_some() || name == "body",
                "the name of a parameter does not make a Rust name: `{name}`"
            );
            arguments.push(Argument { name, ty: &input.ty, parameter });
        }
        let count = operation.arguments().count() + usize::from(operation.body.is_some());
        ensure!(arguments.len() == count, "two parameters have the same name");

        let (output, decode) = match operation.answer().map(|(media, _)| media) {
            None | Some(JSON) => (
                success_type(function).context("progenitor's signature has changed")?.clone(),
                None,
            ),
            Some("text/html") => {
                (parse_quote!(crate::wire::Html), Some(quote!(.map(crate::wire::Html::decode))))
            }
            Some(_) => (parse_quote!(bytes::Bytes), None),
        };
        Ok(Self { operation, name: &function.sig.ident, arguments, output, decode })
    }

    fn docs(&self) -> TokenStream {
        let rest = &self.operation.rest;
        let arguments = self.arguments.iter().filter_map(|argument| {
            let description = argument.parameter?["description"].as_str()?;
            Some(format!("- `{}`: {}\n", argument.name, description.trim().replace('\n', "\n  ")))
        });
        let is_unguarded =
            self.operation.stores().unwrap_or(true) && self.operation.replay_link().is_none();
        let paragraphs = [
            text_of(&rest["summary"]),
            text_of(&rest["description"]),
            &arguments.collect::<String>(),
            if is_unguarded { PASSES_THE_LEDGER_BY } else { "" },
            &format!("Sends `{}`.", self.operation.route()),
        ];
        docs(
            &paragraphs
                .map(str::trim)
                .into_iter()
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join("\n\n"),
        )
    }

    fn tokens(&self) -> TokenStream {
        let Self { name, output, decode, .. } = self;
        let (docs, constant) = (self.docs(), constant(self.operation));
        let names: Vec<_> = self.arguments.iter().map(|argument| argument.name).collect();
        let types = self.arguments.iter().map(|argument| argument.ty);
        let checks = self.arguments.iter().filter_map(|argument| {
            argument.parameter.filter(|parameter| parameter["in"] == "path")?;
            let (name, label) = (argument.name, argument.name.to_string());
            Some(quote!(binding::check_segment(#label, #name)?;))
        });
        let scope = format_ident!(
            "{}",
            if names.iter().any(|name| *name == "scope") { "scope__" } else { "scope" }
        );
        quote! {
            #docs
            pub fn #name<'a>(&'a self, #(#names: #types),*) -> Call<'a, #output> {
                Call::new(self, #constant.id, move |#scope| async move {
                    #(#checks)*
                    let #scope = operations::Client::new(binding::Binding::new(#scope, &#constant));
                    Ok(#scope.#name(#(#names),*).await?.0 #decode)
                })
            }
        }
    }
}

/// The `T` of `Result<ResponseValue<T>, _>`.
fn success_type(function: &ImplItemFn) -> Option<&Type> {
    let ReturnType::Type(_, result) = &function.sig.output else { return None };
    inside(inside(result, "Result")?, "ResponseValue")
}

fn constant(operation: &Operation) -> Ident {
    format_ident!("{}", operation.name().to_shouty_snake_case())
}

/// What the runtime knows of an operation.
fn description(api: &Api, operation: &Operation) -> Result<TokenStream> {
    let (name, id, path) = (constant(operation), operation.name(), &operation.path);
    let stores = operation.stores()?;
    let replay = api.replay(operation)?.map_or(quote!(None), |link| {
        let (target, placeholder) = (constant(link.target), format!("{{{}}}", link.parameter));
        let sha256 = link.sha256.map_or(quote!(None), |members| quote!(Some(&[#(#members),*])));
        let (id, is_known_by_body) = (link.id, link.is_known_by_body);
        quote!(Some(crate::runtime::Replay {
            operation: &#target,
            placeholder: #placeholder,
            id: &[#(#id),*],
            sha256: #sha256,
            is_known_by_body: #is_known_by_body,
        }))
    });
    Ok(quote! {
        pub(crate) static #name: Operation = Operation { id: #id, path: #path, stores: #stores, replay: #replay };
    })
}

pub(super) fn generate(
    api: &Api,
    methods: &[Method],
    surface: &mut Surface,
) -> Result<TokenStream> {
    for Method { operation, name, arguments, output, .. } in methods {
        let types = arguments.iter().map(|argument| argument.ty);
        surface.insert(
            Item::Method(operation.name()),
            quote!(#name(#(#types),*) -> #output).to_string(),
        );
        let names: Vec<_> = arguments.iter().map(|argument| argument.name.to_string()).collect();
        surface.insert(Item::Arguments(operation.name()), names.join(", "));
    }
    let constants = api.operations.iter().map(|it| description(api, it).context(it.route()));
    let constants = constants.collect::<Result<Vec<_>>>()?;
    let functions = methods.iter().map(Method::tokens);
    let server = text_of(&api.rest["servers"][0]["url"]);
    Ok(quote! {
        #![doc = " One public method for each operation."]
        #![allow(clippy::ptr_arg, clippy::too_many_arguments)]

        use super::{operations, types};
        use crate::binding;
        use crate::client::{Call, Client};
        use crate::runtime::Operation;

        pub(crate) const DEFAULT_BASE_URL: &str = #server;

        #(#constants)*

        #[doc = " The operations of the API. Each returns a [`Call`]: await it, or set its options first."]
        impl Client {
            #(#functions)*
        }
    })
}
