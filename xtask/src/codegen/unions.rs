//! A `oneOf` or `anyOf` as an enum, which keeps a variant that it doesn't know.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Ident, Type, parse_quote};

use super::docs::described;
use super::rust_type::present;
use super::tags;
use crate::spec::{Api, Names, alternatives, members, named, text_of, texts};

pub(super) struct Variant<'a> {
    pub(super) name: Ident,
    ty: Type,
    schema: &'a Value,
}

pub(super) fn check(api: &Api, name: &str) -> Result<()> {
    // Reading it would try itself for ever.
    let (mut pending, mut seen) = (vec![name], BTreeSet::new());
    while let Some(next) = pending.pop() {
        pending.extend(
            alternatives(&api.schemas[next]).filter_map(named).filter(|it| seen.insert(*it)),
        );
    }
    ensure!(!seen.contains(name), "it is one of its own alternatives: leave that one out");
    Ok(())
}

pub(super) fn generate(api: &Api, name: &Ident) -> TokenStream {
    let union = &api.schemas[&name.to_string()];
    let variants = variants(api, &name.to_string(), union);
    let declarations = variants.iter().map(|Variant { name: variant, ty, schema }| {
        let docs = described(api.target(schema), || format!("The alternative `{variant}`."));
        quote!(#docs #variant(#ty))
    });
    let declarations: Vec<_> = declarations.collect();
    let property = tags::property(api, union);
    let write = variants.iter().map(|variant| write(api, variant, property));
    let read = match property {
        Some(property) => by_tag(api, &variants, property),
        None => by_shape(api, &Vec::from_iter(&variants)),
    };
    quote! {
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(untagged))]
        #[non_exhaustive]
        pub enum #name {
            #(#declarations,)*
            #[doc = " An alternative outside the spec. Read it by `unrecognized`."]
            #[doc(hidden)]
            #[non_exhaustive]
            Unrecognized(serde_json::Value),
        }

        impl #name {
            #[doc = " The JSON of an alternative that this version does not know."]
            #[must_use]
            pub fn unrecognized(&self) -> Option<&serde_json::Value> {
                if let Self::Unrecognized(json) = self { Some(json) } else { None }
            }
        }

        impl Serialize for #name {
            fn serialize<Ser: serde::Serializer>(&self, serializer: Ser) -> Result<Ser::Ok, Ser::Error> {
                match self {
                    #(#write,)*
                    Self::Unrecognized(json) => json.serialize(serializer),
                }
            }
        }

        impl<'de> Deserialize<'de> for #name {
            fn deserialize<De: serde::Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
                let json = serde_json::Value::deserialize(deserializer)?;
                #read
            }
        }
    }
}

pub(super) fn variants<'a>(api: &Api, union_name: &str, union: &'a Value) -> Vec<Variant<'a>> {
    let mut names = Names::camel(&["Unrecognized"], "variant");
    let variants = alternatives(union).map(|schema| {
        let wanted = match (named(schema), text_of(&schema["type"])) {
            (Some(name), _) => {
                let own_part = name.strip_prefix(union_name);
                own_part.filter(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(name)
            }
            (None, "array") => "list",
            (None, "object") => "map",
            (None, "") => "json",
            (None, kind) => kind,
        };
        let (name, ty) = (format_ident!("{}", names.give(wanted, schema)), present(schema));
        let ty = if holds(api, schema, union_name) { parse_quote!(Box<#ty>) } else { ty };
        Variant { name, ty, schema }
    });
    variants.collect()
}

/// Whether a value of `schema` has one of the type `name` in it, with no list or map between.
fn holds(api: &Api, schema: &Value, name: &str) -> bool {
    let (mut pending, mut seen) = (Vec::from_iter(named(schema)), BTreeSet::new());
    while let Some(next) = pending.pop() {
        if seen.insert(next) {
            let schema = &api.schemas[next];
            let fields = members(&schema["properties"]).map(|(_, field)| field);
            pending.extend(fields.chain(alternatives(schema)).filter_map(named));
        }
    }
    seen.contains(name)
}

/// The arm that writes a variant. A union within has written its own tag.
fn write(api: &Api, Variant { name, schema, .. }: &Variant, property: Option<&str>) -> TokenStream {
    let tagged =
        property.filter(|property| tags::property(api, api.target(schema)) != Some(property));
    let tagged = tagged.map(|property| (property, tags::own(api, schema, property)));
    match tagged.filter(|(_, tags)| !tags.is_empty()) {
        Some((property, tags)) => quote! {
            Self::#name(value) => crate::wire::union::write_tagged(value, #property, &[#(#tags),*], serializer)
        },
        None => quote!(Self::#name(value) => value.serialize(serializer)),
    }
}

/// The expression that reads a variant from `json`. Those that share a tag, or have none, go by their shape.
fn by_tag(api: &Api, variants: &[Variant], property: &str) -> TokenStream {
    let tags: Vec<_> = variants.iter().map(|it| tags::all(api, it.schema, property)).collect();
    let those = |has: &dyn Fn(&[&str]) -> bool| -> Vec<_> {
        variants
            .iter()
            .zip(&tags)
            .filter(|(_, tags)| has(tags))
            .map(|(variant, _)| variant)
            .collect()
    };
    let arms = BTreeSet::from_iter(tags.concat()).into_iter().map(|tag| {
        match those(&|tags| tags.contains(&tag))[..] {
            [Variant { name, .. }] => {
                quote!(Some(#tag) => crate::wire::union::read(&json).map(Self::#name),)
            }
            ref several => {
                let read = by_shape(api, several);
                quote!(Some(#tag) => { #read })
            }
        }
    });
    let otherwise = by_shape(api, &those(&|tags| tags.is_empty()));
    quote!(match json[#property].as_str() { #(#arms)* _ => { #otherwise } })
}

fn by_shape(api: &Api, variants: &[&Variant]) -> TokenStream {
    if variants.is_empty() {
        return quote!(Ok(Self::Unrecognized(json)));
    }
    let fields_of = |variant: &Variant<'_>| api.target(variant.schema)["properties"].clone();
    let all_fields: Vec<_> = variants.iter().map(|variant| fields_of(variant)).collect();
    let listed =
        |field: &Value| Vec::from_iter(texts(&api.target(field)["enum"]).map(str::to_owned));
    let fits = variants.iter().zip(&all_fields).map(|(Variant { name, .. }, fields)| {
        let fields = members(fields).map(|(field, schema)| {
            // A list that no other differs from tells nothing, and the API may add to it.
            let mut values = listed(schema);
            let mut rivals = all_fields.iter().filter_map(|other| other.get(field));
            if rivals.all(|rival| listed(rival) == values) {
                values.clear();
            }
            quote!((#field, &[#(#values),*]))
        });
        quote!(crate::wire::union::fit(&json, Self::#name, &[#(#fields),*]))
    });
    quote! {
        let fits = [#(#fits),*];
        Ok(crate::wire::union::best(&json, fits).unwrap_or(Self::Unrecognized(json)))
    }
}
