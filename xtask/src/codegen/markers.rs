//! The module `operations`: a marker type per operation, which restricts its setters to its calls.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::model::Operation;

pub(super) fn generate(operations: &[&Operation]) -> TokenStream {
    let mut operations = operations.to_vec();
    operations.sort_by_key(|operation| &operation.name);
    let markers = operations.into_iter().map(|Operation { name, marker, .. }| {
        let docs = format!(" Marks the calls of [`Client::{name}`](crate::Client::{name}).");
        let marker = format_ident!("{marker}");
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
