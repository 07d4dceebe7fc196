//! Generates `Deserialize` for the structs that serde cannot derive it for: those with a field that
//! is read under two names, and those whose additional properties contain a decimal.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::fields;
use super::rust_type::held;
use crate::model::{Absence, Field, Shape, Struct};

/// How a struct's additional properties are deserialized.
pub(super) enum Others {
    None,
    /// Serde flattens them into the field with this declaration.
    Flattened(TokenStream),
    /// They are read from the object's JSON text, since `flatten` loses a number's digits.
    FromText,
}

/// Generates the impl. It reads a field per name, as serde's `alias` rejects a response with both.
pub(super) fn deserialize(name: &Ident, fields: &[Field], others: Others) -> TokenStream {
    let (mut declarations, mut values) = (Vec::new(), Vec::new());
    for field in fields {
        let (own, wire_name) = (&fields::ident(field), &field.wire_name);
        let present = held(&field.schema.shape, field.is_boxed);
        let Some(former_name) = &field.former_name else {
            declarations.push(fields::declaration(field));
            values.push(quote!(#own: read.#own));
            continue;
        };
        // No other field's name starts with an underscore.
        let former = format_ident!("_{own}");
        for (ident, name) in [(own, wire_name), (&former, former_name)] {
            let ty = quote!(crate::wire::Maybe<#present>);
            declarations.push(quote!(#[serde(default, rename = #name)] #ident: #ty));
        }
        let convert = match field.absence() {
            Absence::LeftOutOrNull => quote!(),
            Absence::Null | Absence::LeftOut => quote!(.into_value()),
            _ if fields::reads_null_as_empty(field) || field.schema.shape == Shape::Any => {
                quote!(.into_value().unwrap_or_default())
            }
            _ => quote!(.into_value().ok_or_else(|| serde::de::Error::missing_field(#wire_name))?),
        };
        values.push(quote!(#own: read.#own.or_former(read.#former) #convert));
    }
    let own = format_ident!("{}", Struct::OTHERS);
    let mut read = quote!(let read = _Read::deserialize(deserializer)?;);
    match others {
        Others::None => {}
        Others::Flattened(declaration) => {
            declarations.push(declaration);
            values.push(quote!(#own: read.#own));
        }
        Others::FromText => {
            read = quote! {
                let json = crate::wire::Json::read_with_digits(deserializer)?;
                let read: _Read = json.decode().map_err(serde::de::Error::custom)?;
            };
            let known =
                fields.iter().flat_map(|it| [&it.wire_name].into_iter().chain(&it.former_name));
            values.push(
                quote!(#own: json.decode_others(&[#(#known),*]).map_err(serde::de::Error::custom)?),
            );
        }
    }
    let expecting = format!("struct {name}");
    quote! {
        impl<'de> Deserialize<'de> for #name {
            fn deserialize<__D: serde::Deserializer<'de>>(deserializer: __D) -> Result<Self, __D::Error> {
                #[derive(Deserialize)]
                #[serde(expecting = #expecting)]
                struct _Read { #(#declarations),* }

                #read
                Ok(Self { #(#values),* })
            }
        }
    }
}
