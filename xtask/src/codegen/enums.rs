//! Enums of strings, which keep a value that they don't know.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::docs::described;
use crate::model::EnumValue;

pub(super) fn generate(name: &Ident, all: &[EnumValue]) -> TokenStream {
    let values: Vec<_> = all.iter().map(|value| &value.text).collect();
    let variants: Vec<_> = all.iter().map(|value| format_ident!("{}", value.name)).collect();
    let docs = all.iter().map(|it| described(&it.docs, || format!("`{}` on the wire.", it.text)));

    let statuses = variants.iter().zip(all).filter_map(|(variant, value)| {
        let status = proc_macro2::Literal::u16_unsuffixed(value.usual_status?);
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
    quote! {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name {
            #(#docs #variants,)*
            #[doc = " A value outside the spec. Identify it with `as_str`, which still works once it has a variant."]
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
