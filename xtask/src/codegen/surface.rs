//! What a user's source can name in the generated Rust, read back from the generated code.

use std::collections::BTreeMap;

use anyhow::Result;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, FnArg, ImplItem, Item, ItemImpl, Token, Visibility};

use super::headers::Headers;
use super::origins::{self, Origin};
use super::{markers, methods, source, types};
use crate::model::{Kind, Model};

/// The public Rust API of a spec, limited to the parts that may differ from another spec's.
pub(crate) struct Surface {
    /// The items by path, such as `types::User.name` or `Client::get_me`.
    pub(crate) items: BTreeMap<String, Signature>,
    /// The paths that each part of the spec may generate, the main one first.
    pub(crate) origins: BTreeMap<Origin, Vec<String>>,
    /// For each type, the types and operations that use it directly.
    pub(crate) dependents: BTreeMap<Origin, Vec<Origin>>,
}

pub(crate) struct Signature {
    /// The part of the signature that the compiler checks users' code against.
    pub(crate) types: String,
    /// The names of a function's arguments.
    pub(crate) arguments: Vec<String>,
}

impl Surface {
    /// Collects the items of `model`, except the types and operations that are identical in `other`.
    pub(crate) fn of(model: &Model, other: &Model) -> Result<Self> {
        let types = model.generated_types().filter(|it| other.types.get(&it.name) != Some(it));
        let others = BTreeMap::from_iter(other.operations.iter().map(|it| (&it.name, it)));
        let operations = model.operations.iter().filter(|it| others.get(&it.name) != Some(it));
        let (types, operations) = (Vec::from_iter(types), Vec::from_iter(operations));

        let headers = Headers::of(model);
        let (origins, dependents) = (origins::of(model, &headers), origins::dependents(model));
        let mut this = Self { items: BTreeMap::new(), origins, dependents };
        for (module, code) in [
            ("headers::", headers.generate()),
            ("operations::", markers::generate(&operations)),
            ("", methods::generate(model, &operations, &headers)?),
            ("types::", types::generate(model, &types, &operations)?),
        ] {
            let file: syn::File = syn::parse2(code)?;
            file.items.iter().try_for_each(|item| this.item(module, item))?;
        }
        // A string enum and a union are both Rust enums, but changing one to the other is a break.
        for ty in types.iter().filter(|it| matches!(it.kind, Kind::Union(_))) {
            this.add(format!("types::{}", ty.name), quote!(union));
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
            // The lifetime is removed so that the name matches a derived impl.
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
