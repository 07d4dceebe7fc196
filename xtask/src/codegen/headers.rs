//! The module `headers`: a constant for each header that an answer declares, with its type.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{Ident, Type};

use super::docs::{deprecation, described};
use super::parameters;
use super::rust_type::present;
use crate::spec::{Api, Names, Operation};

pub(super) struct Header<'a> {
    pub(super) constant: Ident,
    pub(super) wire_name: &'a str,
    ty: Type,
    spelling: TokenStream,
    source: &'a Value,
}

/// Answers that agree on a header share its constant. Otherwise the later has its operation's name in it.
pub(super) struct Headers<'a>(Vec<Header<'a>>);

impl<'a> Header<'a> {
    fn new(wire_name: &'a str, source: &'a Value) -> Self {
        let spelling = match &source["schema"]["type"] {
            _ if source["style"] == "json" => quote!(Json),
            kind if kind == "array" => quote!(List),
            _ => quote!(Plain),
        };
        Self {
            constant: format_ident!("_unnamed"),
            wire_name,
            ty: present(&source["schema"]),
            spelling,
            source,
        }
    }

    fn identity(&self) -> (String, String, &Value) {
        let Self { wire_name, ty, spelling, source, .. } = self;
        (wire_name.to_lowercase(), quote!(#ty #spelling).to_string(), &source["x-rust-name"])
    }
}

impl<'a> Headers<'a> {
    pub(super) fn of(api: &'a Api) -> Self {
        let (mut all, mut names) = (Vec::<Header>::new(), Names::snake(&[], "header"));
        for operation in parameters::in_order(api) {
            for (wire_name, source) in operation.headers() {
                let mut header = Header::new(wire_name, source);
                let namesakes =
                    all.iter().filter(|it| it.wire_name.eq_ignore_ascii_case(wire_name));
                let identities: Vec<_> = namesakes.map(Header::identity).collect();
                if identities.contains(&header.identity()) {
                    continue;
                }
                let qualified = format!("{} {wire_name}", operation.name);
                let name =
                    names.give(if identities.is_empty() { wire_name } else { &qualified }, source);
                header.constant = format_ident!("{}", name.to_uppercase());
                all.push(header);
            }
        }
        all.sort_by(|one, other| one.constant.cmp(&other.constant));
        Self(all)
    }

    /// The constant of one answer's header.
    pub(super) fn find(&self, wire_name: &str, source: &Value) -> Option<&Header<'a>> {
        let wanted = Header::new(wire_name, source);
        let mut namesakes = self.0.iter().filter(|it| it.wire_name.eq_ignore_ascii_case(wire_name));
        namesakes.find(|it| it.identity() == wanted.identity())
    }

    /// The names of the constants that an operation's answers have.
    pub(super) fn constants(&self, operation: &Operation) -> BTreeSet<String> {
        let found = operation.headers().filter_map(|(name, source)| self.find(name, source));
        found.map(|header| header.constant.to_string()).collect()
    }

    pub(super) fn generate(&self) -> TokenStream {
        let constants =
            self.0.iter().map(|Header { constant, wire_name, ty, spelling, source }| {
                let (docs, deprecation) = (
                    described(source, || format!("`{wire_name}` on the wire.")),
                    deprecation(source),
                );
                quote! {
                    #docs
                    #deprecation
                    pub const #constant: Header<#ty> = Header::new(#wire_name, Spelling::#spelling);
                }
            });
        quote! {
            #![doc = " The headers that answers declare."]
            #![allow(deprecated, unused_imports)]

            use super::types;
            use crate::wire::{Header, Spelling};

            #(#constants)*
        }
    }
}
