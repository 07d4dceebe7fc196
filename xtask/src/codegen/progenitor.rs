//! Runs progenitor, and turns its panics into errors that name a place.

use std::cell::Cell;
use std::panic::{self, UnwindSafe};
use std::sync::Once;
use std::{iter, slice, thread};

use anyhow::{Context, Result, anyhow};
use progenitor::{GenerationSettings, Generator, HooksMode, InterfaceStyle};
use quote::quote;
use serde_json::{Value, json};
use syn::{ImplItem, ImplItemFn, Item};

use super::lower;
use crate::spec::{Api, HANDWRITTEN};

/// Progenitor's output, taken apart.
#[derive(Default)]
pub(super) struct Output {
    /// The contents of its `types` module.
    pub(super) types: Vec<Item>,
    /// Its `Client` struct, with the trait impls.
    pub(super) client: Vec<Item>,
    pub(super) operations: Vec<ImplItemFn>,
}

pub(super) fn run(api: &Api) -> Result<Output> {
    let schemas = lower::schemas(api)?;
    let error = match generate(lower::document(&api.operations, &schemas)?) {
        Ok(file) => return Ok(split(file)),
        Err(error) => error,
    };
    // Progenitor doesn't say where it failed, so give it one part at a time.
    for name in schemas.keys() {
        let mut alone = schemas.clone();
        for (_, other) in alone.iter_mut().filter(|(other, _)| *other != name) {
            *other = json!({ "type": "string" });
        }
        generate(lower::document(&[], &alone)?)
            .with_context(|| format!("components.schemas.{name}"))?;
    }
    for operation in &api.operations {
        generate(lower::document(slice::from_ref(operation), &schemas)?)
            .context(operation.route())?;
    }
    Err(error)
}

fn generate(document: Value) -> Result<syn::File> {
    let document: openapiv3::OpenAPI = serde_json::from_value(document)?;
    let outcome = catch_quietly(|| {
        let mut settings = GenerationSettings::new();
        settings
            .with_interface(InterfaceStyle::Positional)
            .with_inner_type(quote!(Binding))
            .with_hooks(HooksMode::Expected)
            .with_map_type("::std::collections::BTreeMap");
        for name in HANDWRITTEN {
            settings.with_replacement(name, format!("crate::wire::{name}"), iter::empty());
        }
        Generator::new(&settings).generate_tokens(&document).map_err(|error| error.to_string())
    });
    let tokens = outcome.unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(message.unwrap_or("no reason given").to_owned())
    });
    Ok(syn::parse2(tokens.map_err(|reason| anyhow!("progenitor cannot handle this: {reason}"))?)?)
}

/// Catches a panic without printing it. Any other panic is printed as ever.
fn catch_quietly<T>(work: impl FnOnce() -> T + UnwindSafe) -> thread::Result<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_QUIET.get() {
                print(panic);
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(work);
    IS_QUIET.set(false);
    outcome
}

/// Leaves out progenitor's constructors, which set their own timeout, its imports and its prelude.
fn split(file: syn::File) -> Output {
    let mut output = Output::default();
    for item in file.items {
        match item {
            Item::Mod(module) if module.ident == "types" => {
                output.types = module.content.unwrap_or_default().1
            }
            Item::Impl(block) if block.trait_.is_none() => {
                output.operations.extend(block.items.into_iter().filter_map(|item| match item {
                    ImplItem::Fn(function) if function.sig.asyncness.is_some() => Some(function),
                    _ => None,
                }));
            }
            Item::Mod(_) | Item::Use(_) => {}
            other => output.client.push(other),
        }
    }
    output
}
