//! Runs progenitor, takes its output apart, and gives the types their names back.

use std::collections::BTreeMap;
use std::panic;

use anyhow::{Context, Result, anyhow};
use progenitor::{GenerationSettings, Generator, HooksMode, InterfaceStyle};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ImplItemFn, Item, Type};

use super::lower::{self, Lowered};
use super::rust_type::path_of;
use crate::spec::{Api, Operation};

#[derive(Default)]
pub(super) struct Output {
    /// The type of each field, by the names of its struct and of its stand-in.
    fields: BTreeMap<(String, String), Type>,
    /// Its `Client` struct.
    pub(super) client: Vec<Item>,
    functions: BTreeMap<String, ImplItemFn>,
}

impl Output {
    pub(super) fn function(&self, operation: &Operation) -> Result<&ImplItemFn> {
        let function = self.functions.get(&lower::function_name(operation));
        function
            .with_context(|| format!("{}: progenitor made no function for it", operation.route()))
    }

    /// The type of the field that is at `index` in `fields::of`.
    pub(super) fn field(&self, owner: &str, index: usize) -> Result<&Type> {
        let field = self.fields.get(&(owner.to_owned(), lower::field_name(index)));
        field.with_context(|| format!("components.schemas.{owner}: typify left out a field"))
    }
}

pub(super) fn run(api: &Api) -> Result<Output> {
    let Lowered { document, types } = lower::lower(api);
    let document: openapiv3::OpenAPI = serde_json::from_value(document)?;
    // It is given only what it handles, so either failure is a fault of `lower`.
    let outcome = panic::catch_unwind(|| {
        let mut settings = GenerationSettings::new();
        settings
            .with_interface(InterfaceStyle::Positional)
            .with_inner_type(quote!(Binding))
            .with_hooks(HooksMode::Expected)
            .with_map_type("::std::collections::BTreeMap");
        Generator::new(&settings).generate_tokens(&document).map_err(|error| error.to_string())
    });
    let tokens = outcome.unwrap_or_else(|_| Err("see above".to_owned()));
    let mut file = syn::parse2(tokens.map_err(|reason| anyhow!("progenitor failed: {reason}"))?)?;
    RealNames(&types).visit_file_mut(&mut file);
    Ok(split(file, &types))
}

struct RealNames<'a>(&'a BTreeMap<String, String>);

impl VisitMut for RealNames<'_> {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        match path.segments.last().and_then(|last| self.0.get(&last.ident.to_string())) {
            Some(name) => *path = path_of(name),
            None => visit_mut::visit_path_mut(self, path),
        }
    }
}

/// Leaves out progenitor's constructors, which set their own timeout, its traits and its imports.
fn split(file: syn::File, names: &BTreeMap<String, String>) -> Output {
    let mut output = Output::default();
    for item in file.items {
        match item {
            Item::Mod(module) if module.ident == "types" => {
                for item in module.content.unwrap_or_default().1 {
                    let Item::Struct(item) = item else { continue };
                    let Some(owner) = names.get(&item.ident.to_string()) else { continue };
                    output.fields.extend(item.fields.into_iter().filter_map(|field| {
                        Some(((owner.clone(), field.ident?.to_string()), field.ty))
                    }));
                }
            }
            Item::Impl(block) if block.trait_.is_none() => {
                for item in block.items {
                    if let ImplItem::Fn(function) = item {
                        output.functions.insert(function.sig.ident.to_string(), function);
                    }
                }
            }
            Item::Struct(_) => output.client.push(item),
            _ => {}
        }
    }
    output
}
