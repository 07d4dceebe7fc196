//! Parameters: the required ones are a method's arguments, and the optional ones setters on its call.
//!
//! A setter is a method of its call's type. That has the operation's marker, so no other call has the
//! setter.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Ident, Type};

use super::docs::{deprecation, docs};
use super::rust_type::{lenient, present};
use crate::spec::{Api, Names, Operation, is_required, text_of};

/// The handwritten methods of `Call`, and those that traits give it.
const CALL_METHODS: &[&str] = &[
    "allow_duplicates",
    "at_most_once",
    "body",
    "borrow",
    "cancel_on",
    "deadline",
    "detach",
    "fetch_page",
    "fmt",
    "give",
    "header",
    "idempotency_key",
    "instrument",
    "into",
    "into_future",
    "items",
    "json",
    "new",
    "paged",
    "query",
    "retry",
    "set",
    "stop_on",
    "timeout",
    "try_into",
    "wait",
    "walk",
    "within",
];

pub(super) struct Parameter<'a> {
    /// Of the argument, or of the setter.
    pub(super) name: Ident,
    pub(super) ty: Type,
    pub(super) source: &'a Value,
}

/// How the binding writes a parameter, or a form's field.
pub(super) fn description(wire_name: &str, place: &str, source: &Value) -> TokenStream {
    let style = format_ident!("{}", heck::AsUpperCamelCase(text_of(&source["style"])).to_string());
    let place = format_ident!("{}", heck::AsUpperCamelCase(place).to_string());
    let (explode, allow_reserved) = (source["explode"] == true, source["allowReserved"] == true);
    quote! {
        binding::Parameter {
            name: #wire_name,
            place: binding::Location::#place,
            style: binding::Style::#style,
            explode: #explode,
            allow_reserved: #allow_reserved,
        }
    }
}

impl<'a> Parameter<'a> {
    fn of(source: &'a Value, names: &mut Names) -> Self {
        let name = format_ident!("{}", names.give(text_of(&source["name"]), source));
        Self { name, ty: present(&source["schema"]), source }
    }

    pub(super) fn description(&self) -> TokenStream {
        description(text_of(&self.source["name"]), text_of(&self.source["in"]), self.source)
    }
}

/// Those of the path in the path's order, then the query's, the headers' and the cookies', by name.
pub(super) fn required(operation: &Operation) -> Vec<Parameter<'_>> {
    let mut sources: Vec<_> = operation.arguments().filter(|it| is_required(it)).collect();
    sources.sort_by_key(|source| {
        let name = text_of(&source["name"]);
        let place = ["path", "query", "header"].iter().position(|place| source["in"] == *place);
        let in_path =
            operation.placeholders().position(|it| it == name).filter(|_| place == Some(0));
        (place.unwrap_or(3), in_path, name.to_lowercase())
    });
    let mut names = Names::snake(&["body", "scope", "request"], "parameter");
    sources.into_iter().map(|source| Parameter::of(source, &mut names)).collect()
}

/// The optional ones, each with the name of its setter.
pub(super) fn optional(operation: &Operation) -> Vec<Parameter<'_>> {
    let mut names = Names::snake(CALL_METHODS, "parameter");
    let sources = operation.arguments().filter(|it| !is_required(it));
    sources.map(|source| Parameter::of(source, &mut names)).collect()
}

/// `call` has the arguments of the operation's `Call`, after its lifetime.
pub(super) fn setters(
    operation: &Operation,
    optional: &[Parameter],
    call: &TokenStream,
) -> Option<TokenStream> {
    let functions = optional.iter().map(|it| setter(it, &operation.name));
    (!optional.is_empty()).then(|| quote!(impl Call<'_, #call> { #(#functions)* }))
}

fn setter(parameter: &Parameter, operation: &str) -> TokenStream {
    let Parameter { name, ty, source } = parameter;
    let (place, wire_name) = (text_of(&source["in"]), text_of(&source["name"]));
    let (argument, value) = lenient(ty, &format_ident!("value"));
    let sets = format!("Sets the {place} parameter `{wire_name}` of `{operation}`.");
    let docs = docs(&format!("{}\n\n{sets}", text_of(&source["description"])));
    let (deprecation, label) = (deprecation(source), name.to_string());
    quote! {
        #docs
        #deprecation
        pub fn #name(self, value: #argument) -> Self {
            self.set::<#ty>(#label, #value)
        }
    }
}

/// The operations in the order of the file. Of two names that collide, the earlier keeps the plain name.
pub(super) fn in_order(api: &Api) -> Vec<&Operation> {
    let mut operations: Vec<_> = api.operations.iter().collect();
    operations
        .sort_by_key(|it| api.document.order.of(if it.id.is_empty() { &it.path } else { &it.id }));
    operations
}
