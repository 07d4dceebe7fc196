//! The module `operations`: a marker for each operation, which keeps its setters to its own calls.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::Ident;

use super::parameters;
use crate::spec::{Api, Names};

/// By the name of the operation.
pub(super) fn names(api: &Api) -> BTreeMap<&str, Ident> {
    let mut names = Names::camel(&[], "operation");
    parameters::in_order(api)
        .into_iter()
        .map(|it| (it.name.as_str(), format_ident!("{}", names.give(&it.name, &Value::Null))))
        .collect()
}

pub(super) fn generate(api: &Api) -> TokenStream {
    let markers = names(api).into_iter().map(|(operation, marker)| {
        let docs =
            format!(" Marks the calls of [`Client::{operation}`](crate::Client::{operation}).");
        quote! {
            #[doc = #docs]
            #[derive(Debug)]
            pub enum #marker {}
        }
    });
    quote! {
        #![doc = " A marker for each operation."]
        #(#markers)*
    }
}
