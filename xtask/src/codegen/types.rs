//! The module `types`. Its items are shaped so that the API can grow without breaking its users.

use anyhow::{Result, bail};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};

use super::contents::Contents;
use super::docs::{deprecation, described, docs};
use super::{enums, responses, structs, unions};
use crate::model::{Absence, Kind, Model, Operation, Shape, Type};

/// Generates the module. `operations` supplies the response enums.
pub(super) fn generate(
    model: &Model,
    types: &[&Type],
    operations: &[&Operation],
) -> Result<TokenStream> {
    let (mut items, contents) = (TokenStream::new(), Contents::of(model));
    for ty in types {
        let (name, ident) = (ty.name.as_str(), format_ident!("{}", ty.name));
        items.extend(described(&ty.docs, || format!("The API's `{name}`.")));
        for webhook in model.webhooks.iter().filter(|it| it.payload.name() == Some(name)) {
            items.extend([
                quote!(#[doc = ""]),
                docs(&format!("It is the payload of the {}.", webhook.label)),
            ]);
        }
        items.extend(deprecation(&ty.docs));
        items.extend(match &ty.kind {
            Kind::Struct(object) => structs::generate(&ident, object, ty.is_sent, &contents),
            Kind::Enum(values) => enums::generate(&ident, values),
            Kind::Union(union) => unions::generate(model, &ident, union, &contents),
            Kind::Plain(_) => bail!("`{name}` has no Rust of its own"),
        });
    }
    for operation in operations {
        items.extend(responses::enumeration(operation));
    }

    // These types from `src/wire` are public only if the spec needs them.
    let has_maybe = model.generated_types().any(|ty| {
        matches!(&ty.kind, Kind::Struct(it) if it.fields.iter().any(|it| it.absence() == Absence::LeftOutOrNull))
    });
    let needed = [
        ("Decimal", model.has(&Shape::Decimal)),
        ("Maybe", has_maybe),
        ("Secret", model.has(&Shape::Secret)),
        ("Upload", model.has(&Shape::File)),
    ];
    let needed = needed
        .into_iter()
        .filter(|(_, is_needed)| *is_needed)
        .map(|(name, _)| format_ident!("{name}"));
    let mut file: syn::File = syn::parse2(quote! {
        #![doc = " The types that the API sends and receives."]
        #![allow(clippy::enum_variant_names, clippy::large_enum_variant, clippy::too_many_arguments)]
        #![allow(deprecated, unused_imports)]

        use serde::{Deserialize, Serialize};
        use crate::wire::open_enum;
        #(pub use crate::wire::#needed;)*

        #items
    })?;
    OwnModule.visit_file_mut(&mut file);
    Ok(quote!(#file))
}

/// Writes `Name` for `types::Name`.
struct OwnModule;

impl VisitMut for OwnModule {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if let [module, name] = path.segments.iter().collect::<Vec<_>>()[..]
            && module.ident == "types"
        {
            *path = name.clone().into();
        }
        visit_mut::visit_path_mut(self, path);
    }
}
