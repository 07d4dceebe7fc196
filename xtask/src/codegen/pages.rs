//! `items()`, on the calls of the lists that are marked `x-pagination`.

use anyhow::{Context, Result};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::fields::{self, Absence};
use super::methods::Method;
use super::progenitor::Output;
use super::source::inside;
use crate::spec::{Api, Paging};

/// What the runtime is told.
pub(super) fn paging(by: Paging) -> TokenStream {
    let (variant, first) = match by {
        Paging::Cursor(_) => return quote!(Paging::Cursor),
        Paging::Number(first) => (quote!(Number), first),
        Paging::Offset(first) => (quote!(Offset), first),
    };
    let first = Literal::i64_unsuffixed(first);
    quote!(Paging::#variant { first: #first })
}

pub(super) fn items(api: &Api, output: &Output, method: &Method) -> Result<TokenStream> {
    let Some(pages) = api.pagination(method.operation)? else { return Ok(TokenStream::new()) };
    let fields = pages.items.map(|(page, _)| fields::of(api, page)).unwrap_or_default();
    let find = |wire_name: &str| fields.iter().position(|field| field.wire_name == wire_name);
    let as_json =
        |wire_name: Option<&str>| match wire_name.and_then(find).map(|at| &fields[at].name) {
            Some(field) => quote!(serde_json::json!(page.#field)),
            None => quote!(serde_json::Value::Null),
        };
    let next = as_json(if let Paging::Cursor(next) = pages.by { Some(next) } else { None });
    let total = as_json(pages.total);

    let (list, items) = match pages.items {
        None => (&method.answer, quote!(page)),
        Some((page, items)) => {
            let at = find(items).context("x-pagination: `items` names no field")?;
            let field = &fields[at].name;
            let items = match fields[at].absence() {
                Absence::Never | Absence::Empty => quote!(page.#field),
                Absence::Null | Absence::LeftOut => quote!(page.#field.unwrap_or_default()),
                Absence::LeftOutOrNull => quote!(page.#field.into_value().unwrap_or_default()),
            };
            (output.field(page, at)?, items)
        }
    };
    let item = inside(list, "Vec").context("x-pagination: `items` must name a list")?;

    let call = &method.call;
    Ok(quote! {
        impl<'a> Call<'a, #call> {
            #[doc = " The items of this page and of all that follow. Each page is fetched when it is needed."]
            #[doc = ""]
            #[doc = " The call's options apply to each page. The stream ends after an error, as when a page repeats."]
            pub fn items(
                self,
            ) -> impl futures_util::Stream<Item = Result<#item, crate::error::Error>> + Send + Unpin + 'a {
                self.walk(|page| Page { next: #next, total: #total, items: #items })
            }
        }
    })
}
