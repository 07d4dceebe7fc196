//! Progenitor's operations, made private and pointed at `src/binding.rs`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Item, parse_quote};

use super::progenitor::Output;

pub(super) fn generate(output: &Output) -> TokenStream {
    let client = output.client.iter().cloned().map(|mut item| {
        if let Item::Struct(client) = &mut item {
            client.attrs.clear();
            client.vis = parse_quote!(pub(super));
        }
        item
    });
    let operations = output.operations.iter().cloned().map(|mut operation| {
        operation.vis = parse_quote!(pub(super));
        operation.attrs.clear();
        OwnJson.visit_block_mut(&mut operation.block);
        // Progenitor sends a header that only its makers' own servers read.
        operation
            .block
            .stmts
            .retain(|statement| !quote!(#statement).to_string().contains("api_version ()"));
        operation
    });
    quote! {
        #![doc = " Progenitor's operations. Each builds a request and decodes its answer."]
        #![allow(clippy::all, unused_mut)]

        #[allow(unused_imports)]
        use progenitor_client::{ClientInfo, OperationInfo, QueryParam};
        use super::types;
        #[allow(unused_imports)]
        use crate::binding::{Binding, ByteStream, ClientHooks, Error, JsonBody, ResponseValue, encode_path};

        #(#client)*

        impl Client {
            pub(super) fn new(inner: Binding) -> Self {
                Self { baseurl: inner.base_url().to_owned(), client: inner.http().clone(), inner }
            }

            #(#operations)*
        }
    }
}

/// Turns `.json(&body)` into `.json_body(&body)?`. `src/wire/body.rs` says why.
struct OwnJson;

impl VisitMut for OwnJson {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::MethodCall(ExprMethodCall { receiver, method, args, .. }) = expression
            && method == "json"
        {
            *expression = parse_quote!(#receiver.json_body(#args)?);
        }
    }
}
