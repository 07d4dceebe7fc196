//! Enums of strings, which keep a value that they don't know.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::Ident;

use super::docs::described;
use crate::spec::{ERROR_CODE, Names, texts};

/// The variant for each value, in their order.
pub(super) fn variants(schema: &Value) -> Vec<Ident> {
    let mut names = Names::camel(&["Unrecognized"], "value");
    let names = texts(&schema["enum"]).map(|value| names.give(value, &schema["x-values"][value]));
    names.map(|name| format_ident!("{name}")).collect()
}

pub(super) fn generate(name: &Ident, schema: &Value) -> TokenStream {
    let details = |value: &str| &schema["x-values"][value];
    let values: Vec<_> = texts(&schema["enum"]).collect();
    let variants = variants(schema);
    let docs =
        values.iter().map(|value| described(details(value), || format!("`{value}` on the wire.")));

    let statuses = variants.iter().zip(&values).filter_map(|(variant, value)| {
        let status = proc_macro2::Literal::u64_unsuffixed(
            details(value)["statuses"][0].as_u64().filter(|it| *it < 1000)?,
        );
        Some(quote!(Self::#variant => Some(#status),))
    });
    let statuses: TokenStream = statuses.collect();
    let usual_status = (*name == ERROR_CODE && !statuses.is_empty()).then(|| {
        quote! {
            #[cfg(feature = "testing")]
            pub(crate) fn usual_status(&self) -> Option<u16> {
                match self { #statuses _ => None }
            }
        }
    });
    quote! {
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
    }
}
