//! `items()`, on the calls of the lists that are marked `x-pagination`.

use anyhow::{Context, Result};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::rust_type::nullable;
use crate::model::{Absence, Model, Operation, Paging};

/// Returns the expression for the runtime's `Paging` value.
pub(super) fn paging(by: &Paging) -> TokenStream {
    let (variant, first) = match by {
        Paging::Cursor(_) => return quote!(Paging::Cursor),
        Paging::Number(first) => (quote!(Number), first),
        Paging::Offset(first) => (quote!(Offset), first),
    };
    let first = Literal::i64_unsuffixed(*first);
    quote!(Paging::#variant { first: #first })
}

/// Generates `items()`. `call` has the type arguments of the operation's `Call`.
pub(super) fn items(
    model: &Model,
    operation: &Operation,
    call: &TokenStream,
) -> Result<TokenStream> {
    let Some((pages, page)) = operation.pagination.as_ref().zip(operation.response()) else {
        return Ok(TokenStream::new());
    };
    let field = |wire_name: Option<&String>| model.struct_of(&page.schema)?.field(wire_name?);
    let as_json = |wire_name| match field(wire_name).map(|it| format_ident!("{}", it.name)) {
        Some(name) => quote!(serde_json::json!(page.#name)),
        None => quote!(serde_json::Value::Null),
    };
    let next = as_json(if let Paging::Cursor(next) = &pages.by { Some(next) } else { None });
    let total = as_json(pages.total.as_ref());

    let (list, items) = match field(pages.items.as_ref()) {
        None => (&page.schema, quote!(page)),
        Some(field) => {
            let name = format_ident!("{}", field.name);
            let items = match field.absence() {
                Absence::Never | Absence::Empty => quote!(page.#name),
                Absence::Null | Absence::LeftOut => quote!(page.#name.unwrap_or_default()),
                Absence::LeftOutOrNull => quote!(page.#name.into_value().unwrap_or_default()),
            };
            (&field.schema, items)
        }
    };
    let item = nullable(list.element().context("x-pagination: `items` must name a list")?);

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
