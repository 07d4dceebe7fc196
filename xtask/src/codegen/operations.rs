//! Progenitor's operations, made private and pointed at `src/binding`.

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, Item, parse_quote};

use super::progenitor;
use crate::model::Model;

pub(super) fn generate(model: &Model) -> Result<TokenStream> {
    let progenitor::Output { client, mut functions } = progenitor::run(model)?;
    let client = client.into_iter().map(|mut item| {
        if let Item::Struct(client) = &mut item {
            client.attrs.clear();
            client.vis = parse_quote!(pub(super));
        }
        item
    });
    for function in &mut functions {
        function.vis = parse_quote!(pub(super));
        function.attrs.clear();
        RareMethods.visit_block_mut(&mut function.block);
        // Progenitor sends a header that only its makers' own servers read.
        let statements = &mut function.block.stmts;
        statements.retain(|statement| !quote!(#statement).to_string().contains("api_version ()"));
    }
    Ok(quote! {
        #![doc = " Progenitor's operations. Each builds its route's URL and decodes its response."]
        #![allow(clippy::all, deprecated, unused_imports, unused_mut)]

        use super::types;
        use crate::binding::{
            Binding, ByteStream, ClientHooks, Error, OperationInfo, ResponseValue, encode_path,
        };

        #(#client)*

        impl ClientHooks for Client {
            fn binding(&self) -> &Binding {
                &self.inner
            }
        }

        impl Client {
            pub(super) fn new(inner: Binding) -> Self {
                Self { baseurl: inner.base_url().to_owned(), client: inner.http().clone(), inner }
            }

            #(#functions)*
        }
    })
}

/// Progenitor calls `options` and `trace` on reqwest's client, which has neither.
struct RareMethods;

impl VisitMut for RareMethods {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::MethodCall(ExprMethodCall { receiver, method, args, .. }) = expression
            && (method == "options" || method == "trace")
        {
            let method = format_ident!("{}", method.to_string().to_uppercase());
            *expression = parse_quote!(#receiver.request(reqwest::Method::#method, #args));
        }
    }
}
