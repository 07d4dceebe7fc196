//! Typify's types, reshaped so that the API can grow without breaking its users.

use anyhow::{Context, Result, ensure};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use serde_json::Value;
use syn::{Attribute, Ident, ItemEnum, ItemStruct, LitStr, Type};

use super::docs::docs;
use super::source::{arguments_of, inside};
use super::{Item, Surface};
use crate::spec::{Api, required, requires, texts};

pub(super) fn generate(
    api: &Api,
    items: &[syn::Item],
    surface: &mut Surface,
) -> Result<TokenStream> {
    let sent = api.sent_types();
    let mut types = Vec::new();
    for item in items {
        let name = match item {
            syn::Item::Struct(item) => item.ident.to_string(),
            syn::Item::Enum(item) => item.ident.to_string(),
            _ => continue,
        };
        let place = format!("components.schemas.{name}");
        let schema = api
            .schemas
            .get(&name)
            .with_context(|| format!("{place}: typify made a type that the spec doesn't name"))?;
        surface.insert(Item::Type(name.clone()), name.clone());
        let docs = described(schema, || format!("The API's `{name}`."));
        let tokens = match item {
            syn::Item::Enum(item) if schema.get("enum").is_some() => {
                open_enum(item, schema, surface)
            }
            syn::Item::Enum(item) => Ok(union(item, surface)),
            syn::Item::Struct(item) => {
                structure(item, schema, sent.contains(name.as_str()), surface)
            }
            _ => continue,
        };
        types.extend([docs, tokens.context(place)?]);
    }
    Ok(quote! {
        #![doc = " The types that the API sends and receives."]
        #![allow(clippy::large_enum_variant, clippy::too_many_arguments)]

        use serde::{Deserialize, Serialize};
        use crate::wire::open_enum;

        #(#types)*
    })
}

fn described(schema: &Value, fallback: impl FnOnce() -> String) -> TokenStream {
    docs(&schema["description"].as_str().map_or_else(fallback, str::to_owned))
}

struct Field<'a> {
    name: &'a Ident,
    wire_name: String,
    ty: &'a Type,
    is_required: bool,
    docs: TokenStream,
}

impl Field<'_> {
    fn declaration(&self) -> TokenStream {
        let Self { name, wire_name, ty, docs, .. } = self;
        let is = |container| arguments_of(ty, container).is_some();
        let mut serde = Vec::new();
        if *name != wire_name {
            serde.push(quote!(rename = #wire_name));
        }
        // A paid answer is not thrown away for a null, or for a map left out.
        if is("Map") || is("BTreeMap") || (!self.is_required && !is("Option")) {
            serde.push(quote!(default, deserialize_with = "crate::wire::null_as_default"));
        }
        if !self.is_required {
            let tests = [
                ("Option", "Option::is_none"),
                ("Vec", "Vec::is_empty"),
                ("Map", "serde_json::Map::is_empty"),
                ("BTreeMap", "std::collections::BTreeMap::is_empty"),
            ];
            serde.extend(
                tests
                    .into_iter()
                    .find(|(container, _)| is(container))
                    .map(|(_, test)| quote!(skip_serializing_if = #test)),
            );
        }
        let serde = (!serde.is_empty()).then(|| quote!(#[serde(#(#serde),*)]));
        quote!(#docs #serde pub #name: #ty)
    }

    /// The type of an argument that sets this field, and the expression that converts it.
    fn argument(&self) -> (TokenStream, TokenStream) {
        let name = self.name;
        let optional = inside(self.ty, "Option").filter(|_| !self.is_required);
        let ty = optional.unwrap_or(self.ty);
        let (ty, value) = if arguments_of(ty, "String").is_some() {
            (quote!(impl Into<String>), quote!(#name.into()))
        } else if let Some(item) = inside(ty, "Vec") {
            (quote!(impl IntoIterator<Item = #item>), quote!(#name.into_iter().collect()))
        } else if let Some([_, value]) = arguments_of(ty, "BTreeMap").as_deref() {
            let pairs = quote!(impl IntoIterator<Item = (impl Into<String>, impl Into<#value>)>);
            (
                pairs,
                quote!(#name.into_iter().map(|(key, value)| (key.into(), value.into())).collect()),
            )
        } else {
            (quote!(#ty), quote!(#name))
        };
        (ty, if optional.is_some() { quote!(Some(#value)) } else { value })
    }
}

fn structure(
    item: &ItemStruct,
    schema: &Value,
    is_sent: bool,
    surface: &mut Surface,
) -> Result<TokenStream> {
    let name = &item.ident;
    let mut fields = Vec::new();
    for field in &item.fields {
        let ident = field.ident.as_ref().context("this kind of schema is not supported")?;
        let wire_name = renamed(&field.attrs).unwrap_or_else(|| ident.to_string());
        ensure!(
            fields.iter().all(|other: &Field| other.name != ident),
            "two properties would both be the field `{ident}`"
        );
        let ty = &field.ty;
        surface.insert(
            Item::Field(name.to_string(), wire_name.clone()),
            quote!(#ident: #ty).to_string(),
        );
        let docs =
            described(&schema["properties"][&wire_name], || format!("`{wire_name}` on the wire."));
        let is_required = requires(schema, &wire_name);
        fields.push(Field { name: ident, wire_name, ty, is_required, docs });
    }
    let declarations = fields.iter().map(Field::declaration);
    let default =
        (is_sent && fields.iter().all(|field| !field.is_required)).then(|| quote!(Default,));
    let constructors = is_sent.then(|| constructors(name, schema, &fields, surface));
    Ok(quote! {
        #[derive(Clone, Debug, #default PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub struct #name { #(#declarations),* }
        #constructors
    })
}

fn constructors(
    name: &Ident,
    schema: &Value,
    fields: &[Field],
    surface: &mut Surface,
) -> TokenStream {
    // Typify sorts the fields. The order of `required` is the one that someone chose.
    let arguments: Vec<_> = required(schema)
        .filter_map(|wire_name| fields.iter().find(|field| field.wire_name == wire_name))
        .collect();
    let names: Vec<_> = arguments.iter().map(|field| field.name).collect();
    let types: Vec<_> = arguments.iter().map(|field| field.argument().0).collect();
    // With the names: two strings that trade places still compile, and then do the wrong thing.
    surface.insert(Item::Constructor(name.to_string()), quote!(#(#names: #types),*).to_string());
    let values = fields.iter().map(|field| match (field.name, field.argument().1) {
        (name, _) if !field.is_required => quote!(#name: Default::default()),
        (name, value) if *name == value.to_string() => quote!(#name),
        (name, value) => quote!(#name: #value),
    });

    let setters = fields.iter().filter(|field| !field.is_required).map(|field| {
        let (field_name, docs, (ty, value)) = (field.name, &field.docs, field.argument());
        let setter = format_ident!("with_{}", field_name.to_string().trim_end_matches('_'));
        surface.insert(
            Item::Setter(name.to_string(), field.wire_name.clone()),
            quote!(#setter(#ty)).to_string(),
        );
        quote! {
            #docs
            #[must_use]
            pub fn #setter(mut self, #field_name: #ty) -> Self {
                self.#field_name = #value;
                self
            }
        }
    });
    quote! {
        impl #name {
            #[doc = " Sets the required fields, and leaves the rest to the API's defaults."]
            #[must_use]
            pub fn new(#(#names: #types),*) -> Self {
                Self { #(#values),* }
            }
            #(#setters)*
        }
    }
}

fn open_enum(item: &ItemEnum, schema: &Value, surface: &mut Surface) -> Result<TokenStream> {
    let name = &item.ident;
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let values: Vec<_> = texts(&schema["enum"]).collect();
    ensure!(
        variants.iter().all(|variant| *variant != "Unrecognized"),
        "the variant `Unrecognized` is reserved for values outside the spec"
    );
    for (variant, value) in variants.iter().zip(&values) {
        surface.insert(Item::Variant(name.to_string(), (*value).to_owned()), variant.to_string());
    }
    let details = |value: &str| &schema["x-values"][value];
    let docs =
        values.iter().map(|value| described(details(value), || format!("`{value}` on the wire.")));

    let statuses = variants.iter().zip(&values).filter_map(|(variant, value)| {
        let status = proc_macro2::Literal::u64_unsuffixed(details(value)["statuses"][0].as_u64()?);
        Some(quote!(Self::#variant => Some(#status),))
    });
    let statuses: TokenStream = statuses.collect();
    let usual_status = (!statuses.is_empty()).then(|| {
        quote! {
            #[cfg(feature = "testing")]
            pub(crate) fn usual_status(&self) -> Option<u16> {
                match self { #statuses _ => None }
            }
        }
    });
    Ok(quote! {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name {
            #(#docs #variants,)*
            #[doc = " A value outside the spec. Tell it by `as_str`, which still works once it has a variant."]
            #[doc(hidden)]
            #[non_exhaustive]
            Unrecognized(String),
        }

        impl #name {
            #[doc = " The values that this version knows, as they are on the wire."]
            pub const KNOWN: &[&str] = &[#(#values),*];

            #[doc = " The value as it is on the wire, also for one that this version does not know."]
            #[must_use]
            pub fn as_str(&self) -> &str {
                match self {
                    #(Self::#variants => #values,)*
                    Self::Unrecognized(text) => text,
                }
            }

            #usual_status
        }

        impl From<&str> for #name {
            fn from(text: &str) -> Self {
                match text {
                    #(#values => Self::#variants,)*
                    _ => Self::Unrecognized(text.to_owned()),
                }
            }
        }

        open_enum!(#name);
    })
}

/// A `oneOf`, with typify's variants and tagging.
fn union(item: &ItemEnum, surface: &mut Surface) -> TokenStream {
    let (name, variants) = (&item.ident, &item.variants);
    for variant in variants {
        let (ident, fields) = (&variant.ident, &variant.fields);
        surface.insert(
            Item::Variant(name.to_string(), ident.to_string()),
            fields.to_token_stream().to_string(),
        );
    }
    let tagging = item.attrs.iter().filter(|attribute| attribute.path().is_ident("serde"));
    quote! {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #(#tagging)*
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub enum #name { #variants }
    }
}

/// The name in `#[serde(rename = "…")]`.
fn renamed(attributes: &[Attribute]) -> Option<String> {
    let mut name = None;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("serde")) {
        let parsed = attribute.parse_nested_meta(|meta| {
            let value: Option<LitStr> = meta.value().ok().map(|value| value.parse()).transpose()?;
            if meta.path.is_ident("rename") {
                name = value.as_ref().map(LitStr::value);
            }
            Ok(())
        });
        parsed.ok()?;
    }
    name
}
