//! `items()`, on the calls of the lists that are marked `x-pagination`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::quote;

use super::progenitor::Output;
use super::rust_type::path_of;
use super::source::inside;
use super::{Item, Surface, fields};
use crate::spec::Api;

pub(super) fn generate(api: &Api, output: &Output, surface: &mut Surface) -> Result<TokenStream> {
    let mut by_page = BTreeMap::new();
    for operation in &api.operations {
        let Some(pages) = api.pagination(operation)? else { continue };
        let fields = fields::of(api, &api.schemas[pages.page]);
        let find = |wire_name| fields.iter().position(|field| field.wire_name == wire_name);
        let (items, next) = find(pages.items).zip(find(pages.next)).context("x-pagination")?;

        let (list, field) = (output.field(pages.page, items)?, &fields[items].name);
        let (list, take) = match inside(list, "Option") {
            Some(list) => (list, quote!(page.#field.unwrap_or_default())),
            None => (list, quote!(page.#field)),
        };
        let item = inside(list, "Vec").context("x-pagination: `items` must name a list")?;
        surface.insert(
            Item::Parameter(operation.name.clone(), "items".into()),
            quote!(#item).to_string(),
        );

        let (page, next) = (path_of(pages.page), &fields[next].name);
        let block = quote! {
            impl<'a> Call<'a, #page> {
                #[doc = " The items of this page and of all that follow. Each page is fetched when it is needed."]
                #[doc = ""]
                #[doc = " The call's options apply to each page. The stream ends after an error, as when a cursor repeats."]
                pub fn items(
                    self,
                ) -> impl futures_util::Stream<Item = Result<#item, crate::error::Error>> + Send + Unpin + 'a {
                    self.walk(|page| (#take, serde_json::json!(page.#next)))
                }
            }
        };
        by_page.insert(pages.page, block);
    }
    Ok(by_page.into_values().collect())
}
