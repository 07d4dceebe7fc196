//! Generates the code that reports to the judge which alternative each union was decoded as.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::model::{Kind, Model, Struct, Union};

/// Implements the trait `Choices` of `xtask/judge/driver.rs` for each generated type.
pub(super) fn generate(model: &Model) -> TokenStream {
    let blocks = model.generated_types().map(|ty| {
        let body = match &ty.kind {
            Kind::Struct(object) => of_struct(object),
            Kind::Union(union) => of_union(&ty.name, union),
            Kind::Enum(_) | Kind::Plain(_) => TokenStream::new(),
        };
        let name = format_ident!("{}", ty.name);
        quote! {
            impl driver::Choices for types::#name {
                fn choices(&self, found: &mut Vec<driver::Choice>) { #body }
            }
        }
    });
    blocks.collect()
}

fn of_struct(object: &Struct) -> TokenStream {
    let others = object.others.are_expected().then_some(Struct::OTHERS);
    let names = object.fields.iter().map(|field| field.name.as_str()).chain(others);
    let names = names.map(|name| format_ident!("{name}"));
    quote!(#(driver::Choices::choices(&self.#names, found);)*)
}

fn of_union(name: &str, union: &Union) -> TokenStream {
    let arms = union.distinct_variants().map(|variant| {
        let all = union.variants.iter().enumerate();
        let positions = all.filter(|(_, it)| it.name == variant.name).map(|(position, _)| position);
        let variant = format_ident!("{}", variant.name);
        quote! {
            Self::#variant(value) => {
                driver::Choices::choices(value, found);
                vec![#(#positions),*]
            }
        }
    });
    quote! {
        let chosen = match self { #(#arms)* _ => vec![] };
        found.push(driver::Choice::new(#name, chosen, self));
    }
}
