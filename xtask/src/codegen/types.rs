//! The module `types`. Its items are shaped so that the API can grow without breaking its users.

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};

use super::docs::{deprecation, described, docs};
use super::fields::{self, Absence};
use super::progenitor::Output;
use super::{answers, enums, structs, unions};
use crate::spec::{Api, is_enum, named, union_key};

pub(super) fn generate(api: &Api, output: &Output) -> Result<TokenStream> {
    let sent = api.sent_types();
    let mut items = TokenStream::new();
    for name in api.generated_types() {
        let (schema, ident) = (&api.schemas[name], format_ident!("{name}"));
        items.extend(described(schema, || format!("The API's `{name}`.")));
        for webhook in api.webhooks.iter().filter(|it| it.payload().and_then(named) == Some(name)) {
            items.extend([
                quote!(#[doc = ""]),
                docs(&format!("It is the payload of the {}.", webhook.label())),
            ]);
        }
        items.extend(deprecation(schema));
        items.extend(if schema.get("properties").is_some() {
            structs::generate(api, &ident, output, sent.contains(name))?
        } else if union_key(schema).is_some() && !is_enum(schema) {
            unions::generate(api, &ident)
        } else {
            enums::generate(&ident, schema)
        });
    }
    for operation in &api.operations {
        items.extend(answers::enumeration(operation));
    }

    // These are public only once the spec needs them.
    let mut all_fields = api.generated_types().into_iter().flat_map(|name| fields::of(api, name));
    let has_maybe = all_fields.any(|field| field.absence() == Absence::LeftOutOrNull);
    let has_upload = items.to_string().contains("wire :: Upload");
    let needed = [("Maybe", has_maybe), ("Upload", has_upload)].into_iter();
    let needed =
        needed.filter(|(_, is_needed)| *is_needed).map(|(name, _)| format_ident!("{name}"));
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
