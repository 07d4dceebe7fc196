//! Structs, with typify's field types, and `new` and `with_*` for those that users send.

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Ident, Type, parse_quote};

use super::docs::{deprecation, described, docs};
use super::fields::{self, Absence, Field, OTHERS};
use super::progenitor::Output;
use super::renamed;
use super::rust_type::{lenient, nullable};
use super::source::arguments_of;
use crate::spec::{Api, required};

pub(super) struct Typed<'a> {
    pub(super) field: Field<'a>,
    /// Of a value that is there.
    pub(super) present: &'a Type,
}

pub(super) fn generate(
    api: &Api,
    name: &Ident,
    output: &Output,
    is_sent: bool,
) -> Result<TokenStream> {
    let (owner, schema) = (name.to_string(), &api.schemas[&name.to_string()]);
    let mut fields = Vec::new();
    for (index, field) in fields::of(api, &owner).into_iter().enumerate() {
        fields.push(Typed { field, present: output.field(&owner, index)? });
    }
    let others = other_fields(schema);
    let of_others = others.as_ref().map(|(ident, ty)| {
        quote!(#[serde(flatten, deserialize_with = "crate::wire::decode_buffered")] pub #ident: #ty)
    });
    let mut declarations = Vec::new();
    for field in &fields {
        let (docs, declaration) = (field.docs(), field.declaration());
        declarations.push(quote!(#docs #declaration));
    }
    if let Some(declaration) = &of_others {
        let docs = quote!(#[doc = " The members that have no field of their own."]);
        declarations.push(quote!(#docs #declaration));
    }

    let (derived, by_hand) = if fields.iter().any(|it| it.field.former_name().is_some()) {
        (None, Some(renamed::deserialize(name, &fields, of_others.as_ref())))
    } else {
        (Some(quote!(Deserialize)), None)
    };

    let needs_nothing = fields.iter().all(|it| !it.field.is_in_every_request());
    let default = (is_sent && needs_nothing).then(|| quote!(Default,));
    let methods = is_sent.then(|| {
        let new = constructor(schema, &fields, others.as_ref());
        let setters = setters(&fields, others.as_ref());
        let clearers = clearers(&fields);
        quote!(impl #name { #new #setters #clearers })
    });
    Ok(quote! {
        #[derive(Clone, Debug, #default PartialEq, Serialize, #derived)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub struct #name { #(#declarations),* }
        #by_hand
        #methods
    })
}

/// The map for an object's further members, if the spec says that it has any.
fn other_fields(schema: &Value) -> Option<(Ident, Type)> {
    let values = &schema["additionalProperties"];
    if !values.is_object() && *values != true {
        return None;
    }
    let value = nullable(values);
    Some((format_ident!("{OTHERS}"), parse_quote!(std::collections::BTreeMap<String, #value>)))
}

impl Typed<'_> {
    fn docs(&self) -> TokenStream {
        let Field { schema, wire_name, .. } = self.field;
        let (docs, deprecation) =
            (described(schema, || format!("`{wire_name}` on the wire.")), deprecation(schema));
        quote!(#docs #deprecation)
    }

    fn ty(&self) -> TokenStream {
        let present = self.present;
        match self.field.absence() {
            Absence::Never | Absence::Empty => quote!(#present),
            Absence::Null | Absence::LeftOut => quote!(Option<#present>),
            Absence::LeftOutOrNull => quote!(Maybe<#present>),
        }
    }

    /// A paid answer is not thrown away for a null, or for a map left out.
    pub(super) fn reads_null_as_empty(&self) -> bool {
        let is_a_map =
            ["Map", "BTreeMap"].iter().any(|it| arguments_of(self.present, it).is_some());
        let absence = self.field.absence();
        absence == Absence::Empty || (absence == Absence::Never && is_a_map)
    }

    pub(super) fn declaration(&self) -> TokenStream {
        let (Field { name, wire_name, .. }, absence) = (&self.field, self.field.absence());
        let is = |container| arguments_of(self.present, container).is_some();
        let mut serde = Vec::new();
        if name != wire_name {
            serde.push(quote!(rename = #wire_name));
        }
        if self.reads_null_as_empty() {
            serde.push(quote!(default, deserialize_with = "crate::wire::null_as_default"));
        } else if absence == Absence::LeftOutOrNull {
            serde.push(quote!(default));
        }
        let is_left_out = match absence {
            Absence::Never | Absence::Null => None,
            _ if self.field.is_read_only() => Some("crate::wire::is_in_request_or_absent"),
            Absence::LeftOut => Some("Option::is_none"),
            Absence::LeftOutOrNull => Some("Maybe::is_absent"),
            Absence::Empty if is("Vec") => Some("Vec::is_empty"),
            Absence::Empty if is("Map") => Some("serde_json::Map::is_empty"),
            Absence::Empty => Some("std::collections::BTreeMap::is_empty"),
        };
        serde.extend(is_left_out.map(|test| quote!(skip_serializing_if = #test)));
        let serde = (!serde.is_empty()).then(|| quote!(#[serde(#(#serde),*)]));
        let ty = self.ty();
        quote!(#serde pub #name: #ty)
    }

    /// The type of an argument that sets this field, and the expression that converts it.
    fn argument(&self) -> (TokenStream, TokenStream) {
        let name = &self.field.name;
        let (ty, value) = lenient(self.present, name);
        match self.field.absence() {
            Absence::Never | Absence::Empty => (ty, value),
            Absence::Null => (self.ty(), quote!(#name)),
            Absence::LeftOut => (ty, quote!(Some(#value))),
            Absence::LeftOutOrNull => (ty, quote!(Maybe::Value(#value))),
        }
    }
}

fn constructor(schema: &Value, fields: &[Typed], others: Option<&(Ident, Type)>) -> TokenStream {
    // The order of `required` is the one that someone chose.
    let mut arguments: Vec<_> = fields.iter().filter(|it| it.field.is_in_every_request()).collect();
    arguments.sort_by_key(|it| required(schema).position(|name| name == it.field.wire_name));
    let names: Vec<_> = arguments.iter().map(|it| &it.field.name).collect();
    let types: Vec<_> = arguments.iter().map(|it| it.argument().0).collect();

    let values = fields.iter().map(|it| match (&it.field.name, it.argument().1) {
        (name, _) if !it.field.is_in_every_request() => quote!(#name: Default::default()),
        (name, value) if *name == value.to_string() => quote!(#name),
        (name, value) => quote!(#name: #value),
    });
    let values = values.chain(others.map(|(name, _)| quote!(#name: Default::default())));
    quote! {
        #[doc = " Sets the required fields, and leaves the rest to the API's defaults."]
        #[must_use]
        pub fn new(#(#names: #types),*) -> Self {
            Self { #(#values),* }
        }
    }
}

fn setters(fields: &[Typed], others: Option<&(Ident, Type)>) -> TokenStream {
    let optional =
        fields.iter().filter(|it| !it.field.is_in_every_request() && !it.field.is_read_only());
    let optional = optional.map(|it| (&it.field.name, it.docs(), it.argument()));
    let others = others.map(|(name, ty)| {
        let docs = quote!(#[doc = " Sets the members that have no field of their own."]);
        (name, docs, lenient(ty, name))
    });
    let setters = optional.chain(others).map(|(name, docs, (ty, value))| {
        let setter = fields::setter(name);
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

/// `clear_*`, for each field that can be sent as null.
fn clearers(fields: &[Typed]) -> TokenStream {
    let fields = fields.iter().map(|it| &it.field);
    let nullable = fields.filter(|it| it.absence() == Absence::LeftOutOrNull && !it.is_read_only());
    let clearers = nullable.map(|Field { name, wire_name, schema, .. }| {
        let clearer = fields::clearer(name);
        let (docs, deprecation) =
            (docs(&format!("Sends `{wire_name}` as `null`.")), deprecation(schema));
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
