//! Structs, with `new` and `with_*` for those that users send.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::contents::Contents;
use super::docs::{deprecation, docs};
use super::rust_type::{Lenient, lenient_map, map_of};
use super::{deserializer, fields};
use crate::model::{Absence, Field, Struct};

pub(super) fn generate(
    name: &Ident,
    object: &Struct,
    is_sent: bool,
    contents: &Contents,
) -> TokenStream {
    let mut declarations = Vec::new();
    for field in &object.fields {
        let (docs, declaration) = (fields::docs(field), fields::declaration(field));
        declarations.push(quote!(#docs #declaration));
    }
    let of_others = object.others.are_expected().then(|| {
        let (ident, ty) = (format_ident!("{}", Struct::OTHERS), map_of(&object.others));
        quote!(#[serde(flatten, deserialize_with = "crate::wire::decode_buffered")] pub #ident: #ty)
    });
    if let Some(declaration) = &of_others {
        let docs = quote!(#[doc = " The members that have no field of their own."]);
        declarations.push(quote!(#docs #declaration));
    }

    let others_have_digits =
        object.others.schema().is_some_and(|values| contents.digits.are_in(values));
    let (derived, deserializer) = if others_have_digits {
        (
            None,
            Some(deserializer::deserialize(name, &object.fields, deserializer::Others::FromText)),
        )
    } else if object.fields.iter().any(|it| it.former_name.is_some()) {
        let others = of_others.map_or(deserializer::Others::None, deserializer::Others::Flattened);
        (None, Some(deserializer::deserialize(name, &object.fields, others)))
    } else {
        (Some(quote!(Deserialize)), None)
    };

    let needs_nothing = !object.fields.iter().any(Field::is_in_every_request);
    let default = (is_sent && needs_nothing).then(|| quote!(Default,));
    let methods = is_sent.then(|| {
        let (new, setters, clearers) = (constructor(object), setters(object), clearers(object));
        quote!(impl #name { #new #setters #clearers })
    });
    quote! {
        #[derive(Clone, Debug, #default PartialEq, Serialize, #derived)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub struct #name { #(#declarations),* }
        #deserializer
        #methods
    }
}

pub(super) fn setter_name(field: &str) -> String {
    format!("with_{}", field.trim_end_matches('_'))
}

/// Returns the name of the method that sends a field as null.
pub(super) fn clearer_name(field: &str) -> String {
    format!("clear_{}", field.trim_end_matches('_'))
}

fn constructor(object: &Struct) -> TokenStream {
    let mut arguments = Vec::from_iter(object.fields.iter().filter(|it| it.is_in_every_request()));
    arguments.sort_by_key(|it| object.required.iter().position(|name| *name == it.wire_name));
    let names = arguments.iter().map(|it| fields::ident(it));
    let types = arguments.iter().map(|it| fields::argument(it).ty);

    let values =
        object.fields.iter().map(|it| match (fields::ident(it), fields::argument(it).value) {
            (name, _) if !it.is_in_every_request() => quote!(#name: Default::default()),
            (name, value) if name == value.to_string() => quote!(#name),
            (name, value) => quote!(#name: #value),
        });
    let others = object.others.are_expected().then(|| format_ident!("{}", Struct::OTHERS));
    let values = values.chain(others.map(|name| quote!(#name: Default::default())));
    quote! {
        #[doc = " Sets the required fields, and leaves the rest to the API's defaults."]
        #[must_use]
        pub fn new(#(#names: #types),*) -> Self {
            Self { #(#values),* }
        }
    }
}

fn setters(object: &Struct) -> TokenStream {
    let optional = object.fields.iter().filter(|it| !it.is_required && !it.is_read_only);
    let optional = optional.map(|it| (fields::ident(it), fields::docs(it), fields::argument(it)));
    let others = object.others.are_expected().then(|| {
        let name = format_ident!("{}", Struct::OTHERS);
        let argument = lenient_map(&object.others, &name);
        (name, quote!(#[doc = " Sets the members that have no field of their own."]), argument)
    });
    let setters = optional.chain(others).map(|(name, docs, Lenient { ty, value })| {
        let setter = format_ident!("{}", setter_name(&name.to_string()));
        quote! {
            #docs
            #[must_use]
            pub fn #setter(mut self, #name: #ty) -> Self {
                self.#name = #value;
                self
            }
        }
    });
    setters.collect()
}

/// Generates `clear_*` for each field that can be sent as null.
fn clearers(object: &Struct) -> TokenStream {
    let fields = object.fields.iter();
    let nullable = fields.filter(|it| it.absence() == Absence::LeftOutOrNull && !it.is_read_only);
    let clearers = nullable.map(|field| {
        let (name, clearer) =
            (fields::ident(field), format_ident!("{}", clearer_name(&field.name)));
        let docs = docs(&format!("Sends `{}` as `null`.", field.wire_name));
        let deprecation = deprecation(&field.docs);
        quote! {
            #docs
            #deprecation
            #[must_use]
            pub fn #clearer(mut self) -> Self {
                self.#name = Maybe::Null;
                self
            }
        }
    });
    clearers.collect()
}
