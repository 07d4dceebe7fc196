//! Parameters: the required ones are a method's arguments, and the optional ones setters on its call.
//!
//! A setter is a method of its call's type. That has the operation's marker, so no other call has the
//! setter. The frozen operations have no marker, and two of them share a type. There, a setter on
//! the wrong one fails before anything is sent.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Ident, Type};

use super::docs::{deprecation, docs};
use super::rust_type::{lenient, present};
use crate::spec::{Api, Names, Operation, is_required, text_of};

/// The handwritten methods of `Call`, and those that traits give it.
const CALL_METHODS: &[&str] = &[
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

impl Parameter<'_> {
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
    let parameters = sources.into_iter().map(|source| Parameter {
        name: format_ident!("{}", names.give(text_of(&source["name"]), source)),
        ty: present(&source["schema"]),
        source,
    });
    parameters.collect()
}

/// The setters of one type of call.
struct Setters<'a> {
    /// The arguments of `Call`, after its lifetime.
    call: TokenStream,
    names: Names,
    /// Each with the operations that have it.
    list: Vec<(Parameter<'a>, Vec<&'a str>)>,
}

/// The setters of every call.
#[derive(Default)]
pub(super) struct AllSetters<'a>(BTreeMap<String, Setters<'a>>);

impl<'a> AllSetters<'a> {
    /// Gives the optional parameters of an operation their setters.
    pub(super) fn add(
        &mut self,
        operation: &'a Operation,
        call: &TokenStream,
    ) -> Vec<Parameter<'a>> {
        let setters = self.0.entry(call.to_string()).or_insert_with(|| Setters {
            call: call.clone(),
            names: Names::snake(CALL_METHODS, "parameter"),
            list: Vec::new(),
        });
        let optional = operation.arguments().filter(|it| !is_required(it));
        optional.map(|source| setters.add(operation, source)).collect()
    }

    pub(super) fn generate(&self) -> TokenStream {
        let blocks = self.0.values().filter(|setters| !setters.list.is_empty()).map(|setters| {
            let call = &setters.call;
            let functions: Vec<_> =
                setters.list.iter().map(|(it, users)| setter(it, users)).collect();
            quote!(impl Call<'_, #call> { #(#functions)* })
        });
        blocks.collect()
    }
}

impl<'a> Setters<'a> {
    fn add(&mut self, operation: &'a Operation, source: &'a Value) -> Parameter<'a> {
        let (wire_name, ty) = (text_of(&source["name"]), present(&source["schema"]));
        let text = |ty: &Type| quote!(#ty).to_string();
        let identity = |source: &'a Value| (&source["name"], &source["in"], &source["x-rust-name"]);
        let twin = self.list.iter_mut().find(|(other, _)| {
            identity(other.source) == identity(source) && text(&other.ty) == text(&ty)
        });
        if let Some((twin, users)) = twin {
            users.push(&operation.name);
            return Parameter { name: twin.name.clone(), ty, source };
        }

        let plain = self.names.plain(wire_name);
        let is_anothers = |(other, users): &(Parameter, Vec<&str>)| {
            other.name == plain && !users.contains(&operation.name.as_str())
        };
        let qualified = format!("{} {wire_name}", operation.name);
        let wanted = if self.list.iter().any(is_anothers) { &qualified } else { wire_name };
        let name = format_ident!("{}", self.names.give(wanted, source));
        self.list.push((
            Parameter { name: name.clone(), ty: ty.clone(), source },
            vec![&operation.name],
        ));
        Parameter { name, ty, source }
    }
}

fn setter(parameter: &Parameter, operations: &[&str]) -> TokenStream {
    let Parameter { name, ty, source } = parameter;
    let (place, wire_name) = (text_of(&source["in"]), text_of(&source["name"]));
    let (argument, value) = lenient(ty, &format_ident!("value"));
    let sets =
        format!("Sets the {place} parameter `{wire_name}` of `{}`.", operations.join("`, `"));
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

/// The operations in the order of the file. Of two setters that collide, the earlier keeps the plain name.
pub(super) fn in_order(api: &Api) -> Vec<&Operation> {
    let mut operations: Vec<_> = api.operations.iter().collect();
    operations
        .sort_by_key(|it| api.document.order.of(if it.id.is_empty() { &it.path } else { &it.id }));
    operations
}
