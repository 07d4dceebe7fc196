//! Structs with a field that is read by two names: `x-formerly`.

use anyhow::{Result, ensure};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::fields::{Absence, OTHERS};
use super::structs::Typed;
use crate::spec::{Api, alternatives, formerly, is_any, members, named};

pub(super) fn check(api: &Api, name: &str) -> Result<()> {
    let fields = &api.schemas[name]["properties"];
    for (field, former) in members(fields).filter_map(|(field, it)| Some((field, formerly(it)?))) {
        let place = format!("property `{field}`: x-formerly");
        let claims =
            members(fields).filter(|(own, it)| *own == former || formerly(it) == Some(former));
        ensure!(
            claims.count() == 1 && field != former,
            "{place}: `{former}` would stand for two fields: take the old one out"
        );
        let mut unions =
            api.schemas.iter().filter(|(_, it)| alternatives(it).any(|it| named(it) == Some(name)));
        if let Some((union, _)) = unions.next() {
            anyhow::bail!(
                "{place}: `{union}` tells its alternatives by the names of their fields: keep both fields, as optional ones"
            );
        }
    }
    Ok(())
}

/// Serde's `alias` refuses an answer that has both names. So this reads a struct that has a field
/// for each. `others` is the declaration of the field for further members.
pub(super) fn deserialize(
    name: &Ident,
    fields: &[Typed],
    others: Option<&TokenStream>,
) -> TokenStream {
    let (mut declarations, mut values) = (Vec::new(), Vec::new());
    for typed in fields {
        let Typed { field, present } = typed;
        let (own, wire_name) = (&field.name, field.wire_name);
        let Some(former_name) = field.former_name() else {
            declarations.push(typed.declaration());
            values.push(quote!(#own: read.#own));
            continue;
        };
        // No other field's name starts so.
        let former = format_ident!("_{own}");
        for (ident, name) in [(own, wire_name), (&former, former_name)] {
            let ty = quote!(crate::wire::Maybe<#present>);
            declarations.push(quote!(#[serde(default, rename = #name)] #ident: #ty));
        }
        let convert = match field.absence() {
            Absence::LeftOutOrNull => quote!(),
            Absence::Null | Absence::LeftOut => quote!(.into_value()),
            _ if typed.reads_null_as_empty() || is_any(field.schema) => {
                quote!(.into_value().unwrap_or_default())
            }
            _ => quote!(.into_value().ok_or_else(|| serde::de::Error::missing_field(#wire_name))?),
        };
        values.push(quote!(#own: read.#own.or_former(read.#former) #convert));
    }
    if let Some(declaration) = others {
        let own = format_ident!("{OTHERS}");
        declarations.push(declaration.clone());
        values.push(quote!(#own: read.#own));
    }
    let expecting = format!("struct {name}");
    quote! {
        impl<'de> Deserialize<'de> for #name {
            fn deserialize<De: serde::Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
                #[derive(Deserialize)]
                #[serde(expecting = #expecting)]
                struct _Read { #(#declarations),* }

                let read = _Read::deserialize(deserializer)?;
                Ok(Self { #(#values),* })
            }
        }
    }
}
