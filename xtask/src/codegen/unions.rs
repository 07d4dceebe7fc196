//! A `oneOf` or `anyOf` as an enum, which keeps a variant that it doesn't know.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Ident, Type, parse_quote};

use super::docs::described;
use super::rust_type::present;
use super::{Item, Surface};
use crate::spec::{Api, Names, alternatives, members, named, text_of, texts};

struct Variant<'a> {
    name: Ident,
    ty: Type,
    schema: &'a Value,
}

pub(super) fn check(api: &Api, name: &str) -> Result<()> {
    check_tags(&api.schemas[name])?;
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

/// A discriminator must tell each alternative from the others.
fn check_tags(union: &Value) -> Result<()> {
    let mut seen = BTreeSet::new();
    for alternative in alternatives(union).filter(|it| it.get("x-tags").is_some()) {
        let tags: Vec<_> = texts(&alternative["x-tags"]).collect();
        ensure!(
            !tags.is_empty() && tags.iter().all(|tag| !tag.is_empty() && seen.insert(*tag)),
            "discriminator: give each alternative a string of its own, by `mapping` or by `const`"
        );
    }
    Ok(())
}

pub(super) fn generate(api: &Api, name: &Ident, surface: &mut Surface) -> TokenStream {
    let union = &api.schemas[&name.to_string()];
    let variants = variants(api, &name.to_string(), union);
    let declarations = variants.iter().map(|Variant { name: variant, ty, schema }| {
        surface
            .insert(Item::Variant(name.to_string(), variant.to_string()), quote!(#ty).to_string());
        let docs = described(api.target(schema), || format!("The alternative `{variant}`."));
        quote!(#docs #variant(#ty))
    });
    let declarations: Vec<_> = declarations.collect();
    let (write, read) = match tags(api, union) {
        Some((property, tags)) => by_tag(&variants, property, &tags),
        None => by_shape(&variants),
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
                    #write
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

fn variants<'a>(api: &Api, union_name: &str, union: &'a Value) -> Vec<Variant<'a>> {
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

/// The property that tells the alternatives apart, and its values for each. Without a
/// discriminator, that is one which all have as an enum, with no value in common.
fn tags<'a>(api: &'a Api, union: &'a Value) -> Option<(&'a str, Vec<Vec<&'a str>>)> {
    if let Some(property) = union["discriminator"]["propertyName"].as_str() {
        let tags = alternatives(union).map(|it| texts(&it["x-tags"]).collect());
        return Some((property, tags.collect()));
    }
    let first = api.target(alternatives(union).next()?);
    members(&first["properties"]).find_map(|(property, _)| {
        let values =
            |it| texts(&api.target(&api.target(it)["properties"][property])["enum"]).collect();
        let tags: Vec<Vec<_>> = alternatives(union).map(values).collect();
        let is_required = |it| crate::spec::requires(api.target(it), property);
        let are_distinct = BTreeSet::from_iter(tags.concat()).len() == tags.concat().len();
        let tell_apart = are_distinct && tags.iter().all(|values| !values.is_empty());
        (tell_apart && alternatives(union).all(is_required)).then_some((property.as_str(), tags))
    })
}

/// The arms that write each variant, and the expression that reads one from `json`.
fn by_tag(variants: &[Variant], property: &str, tags: &[Vec<&str>]) -> (TokenStream, TokenStream) {
    let (mut write, mut read) = (TokenStream::new(), TokenStream::new());
    // `tags` has one list for each alternative, as `variants` has one item.
    for (Variant { name, .. }, tags) in variants.iter().zip(tags) {
        write.extend(quote! {
            Self::#name(value) => crate::wire::union::write_tagged(value, #property, &[#(#tags),*], serializer),
        });
        read.extend(quote!(Some(#(#tags)|*) => crate::wire::union::read(&json).map(Self::#name),));
    }
    (write, quote!(match json[#property].as_str() { #read _ => Ok(Self::Unrecognized(json)) }))
}

fn by_shape(variants: &[Variant]) -> (TokenStream, TokenStream) {
    let names: Vec<_> = variants.iter().map(|variant| &variant.name).collect();
    let write = quote!(#(Self::#names(value) => value.serialize(serializer),)*);
    let read = quote! {
        let fits = [#(crate::wire::union::fit(&json, Self::#names)),*];
        Ok(crate::wire::union::best(fits).unwrap_or(Self::Unrecognized(json)))
    };
    (write, read)
}
