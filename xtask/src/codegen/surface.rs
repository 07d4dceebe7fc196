//! What a user's source can name in the generated Rust, read back from the generated files.

use std::collections::BTreeMap;

use anyhow::Result;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, FnArg, ImplItem, Item, ItemImpl, Token, Visibility};

use super::origins::{self, Origin};
use super::{bindings_around, progenitor, source};
use crate::spec::Api;

/// The public modules, each by its file.
const MODULES: [(&str, &str); 4] = [
    ("src/generated/headers.rs", "headers::"),
    ("src/generated/markers.rs", "operations::"),
    ("src/generated/methods.rs", ""),
    ("src/generated/types.rs", "types::"),
];

/// The public Rust of a spec.
pub(crate) struct Surface {
    /// By their paths, such as `types::User.name` or `Client::get_me`.
    pub(crate) items: BTreeMap<String, Signature>,
    /// The paths that may come of each part of the spec, the main one first.
    pub(crate) origins: BTreeMap<Origin, Vec<String>>,
}

pub(crate) struct Signature {
    /// All that the compiler holds a user to.
    pub(crate) types: String,
    /// The names of a function's arguments.
    pub(crate) arguments: Vec<String>,
}

impl Surface {
    /// `api` must have been sifted.
    pub(crate) fn of(api: &Api) -> Result<Self> {
        let output = progenitor::run(api)?;
        let mut this = Self { items: BTreeMap::new(), origins: origins::of(api, &output)? };
        for (path, text) in bindings_around(api, &output)?.iter() {
            let Some((_, module)) = MODULES.iter().find(|(file, _)| *file == path) else {
                continue;
            };
            syn::parse_file(text)?.items.iter().try_for_each(|item| this.item(module, item))?;
        }
        Ok(this)
    }

    fn add(&mut self, path: String, types: impl ToTokens) {
        self.items.insert(path, Signature { types: source::text(types), arguments: Vec::new() });
    }

    fn item(&mut self, module: &str, item: &Item) -> Result<()> {
        match item {
            Item::Struct(item) if is_public(&item.vis) => {
                let path = format!("{module}{}", item.ident);
                for field in item.fields.iter().filter(|field| is_public(&field.vis)) {
                    self.add(format!("{path}.{}", source::text(&field.ident)), &field.ty);
                }
                self.derives(&path, &item.attrs)?;
                self.add(path, item.struct_token);
            }
            Item::Enum(item) if is_public(&item.vis) => {
                let path = format!("{module}{}", item.ident);
                for variant in &item.variants {
                    self.add(format!("{path}::{}", variant.ident), &variant.fields);
                }
                self.derives(&path, &item.attrs)?;
                self.add(path, item.enum_token);
            }
            Item::Const(item) if is_public(&item.vis) => {
                self.add(format!("{module}{}", item.ident), &item.ty);
            }
            Item::Use(item) if is_public(&item.vis) => {
                let target = source::text(&item.tree);
                let name = target.rsplit("::").next().unwrap_or_default();
                self.add(format!("{module}{name}"), &item.tree);
            }
            Item::Impl(block) => self.block(module, block),
            _ => {}
        }
        Ok(())
    }

    fn derives(&mut self, path: &str, attributes: &[Attribute]) -> Result<()> {
        for derive in attributes.iter().filter(|it| it.path().is_ident("derive")) {
            for name in
                derive.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated)?
            {
                self.add(format!("{path}: {}", source::text(name)), quote!());
            }
        }
        Ok(())
    }

    fn block(&mut self, module: &str, block: &ItemImpl) {
        let owner = source::text(&block.self_ty).replace("<'_, ", "<").replace("<'a, ", "<");
        if let Some((name, ..)) = &block.trait_ {
            // As it would be derived.
            let name = source::text(name).replace("<'de>", "");
            return self.add(format!("{module}{owner}: {name}"), quote!());
        }
        for item in &block.items {
            match item {
                ImplItem::Const(item) if is_public(&item.vis) => {
                    self.add(format!("{module}{owner}::{}", item.ident), &item.ty);
                }
                ImplItem::Fn(item) if is_public(&item.vis) => {
                    let path = format!("{module}{owner}::{}", item.sig.ident);
                    self.items.insert(path, signature(&item.sig));
                }
                _ => {}
            }
        }
    }
}

fn signature(function: &syn::Signature) -> Signature {
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
    for input in &function.inputs {
        match input {
            FnArg::Receiver(receiver) => types.push(receiver.to_token_stream()),
            FnArg::Typed(argument) => {
                types.push(argument.ty.to_token_stream());
                arguments.push(source::text(&argument.pat));
            }
        }
    }
    let output = &function.output;
    Signature { types: source::text(quote!((#(#types),*) #output)), arguments }
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}
