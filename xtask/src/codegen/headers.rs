//! The module `headers`: a typed constant for each header that a response declares.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::docs::{deprecation, described};
use super::rust_type::present;
use crate::model::{Header, Model, Operation, Shape};
use crate::names::NameAllocator;

/// A header's lowercase name, its Rust type and serialization, and its `x-rust-name`.
type Identity = (String, String, Option<String>);

/// The constants. Equal headers share one, and a later conflicting one adds its operation's name.
pub(super) struct Headers<'a> {
    model: &'a Model,
    all: BTreeMap<Identity, (Ident, &'a Header)>,
}

fn identity(model: &Model, header: &Header) -> Identity {
    let (ty, spelling) = (present(&header.schema.shape), spelling(model, header));
    (header.wire_name.to_lowercase(), format!("{ty} {spelling}"), header.chosen_name.clone())
}

fn spelling(model: &Model, header: &Header) -> TokenStream {
    match header.schema.shape {
        _ if header.is_json => quote!(Json),
        Shape::List(_) => quote!(List),
        Shape::Named(_) if model.union_of(&header.schema).is_some() => {
            let ty = present(&header.schema.shape);
            quote!(Union(#ty::unrecognized))
        }
        _ => quote!(Plain),
    }
}

impl<'a> Headers<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        let (mut all, mut names) = (BTreeMap::new(), NameAllocator::snake(&[], "header"));
        let mut wire_names = BTreeSet::new();
        for operation in model.file_order.iter().map(|index| &model.operations[*index]) {
            for header in operation.headers() {
                all.entry(identity(model, header)).or_insert_with(|| {
                    let is_the_first = wire_names.insert(header.wire_name.to_lowercase());
                    let qualified = format!("{} {}", operation.name, header.wire_name);
                    let words = if is_the_first { &header.wire_name } else { &qualified };
                    let name = names.allocate(words, header.chosen_name.as_deref());
                    (format_ident!("{}", name.to_uppercase()), header)
                });
            }
        }
        Self { model, all }
    }

    /// Returns the constant for a response's header.
    pub(super) fn constant(&self, header: &Header) -> Option<&Ident> {
        self.all.get(&identity(self.model, header)).map(|(constant, _)| constant)
    }

    /// Returns the names of the constants for an operation's response headers.
    pub(super) fn constants(&self, operation: &Operation) -> BTreeSet<String> {
        operation.headers().filter_map(|it| self.constant(it)).map(Ident::to_string).collect()
    }

    pub(super) fn generate(&self) -> TokenStream {
        let mut all = Vec::from_iter(self.all.values());
        all.sort_by_key(|(constant, _)| constant);
        let constants = all.into_iter().map(|(constant, header)| {
            let (wire_name, ty) = (&header.wire_name, present(&header.schema.shape));
            let docs = described(&header.docs, || format!("`{wire_name}` on the wire."));
            let (deprecation, spelling) = (deprecation(&header.docs), spelling(self.model, header));
            quote! {
                #docs
                #deprecation
                pub const #constant: Header<#ty> = Header::new(#wire_name, Spelling::#spelling);
            }
        });
        quote! {
            #![doc = " The headers that responses declare."]
            #![allow(deprecated, unused_imports)]

            use super::types;
            use crate::wire::{Header, Spelling};

            #(#constants)*
        }
    }
}
