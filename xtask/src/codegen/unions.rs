//! A `oneOf` or `anyOf` as an enum, which keeps a variant that it doesn't know.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::docs::described;
use super::rust_type::held;
use super::tags;
use crate::model::{Field, Model, Union, Variant};

pub(super) fn generate(model: &Model, name: &Ident, union: &Union) -> TokenStream {
    let declarations = union.variants.iter().map(|variant| {
        let docs = described(&variant.docs, || format!("The alternative `{}`.", variant.name));
        let (name, ty) = (ident(variant), held(&variant.schema.shape, variant.is_boxed));
        quote!(#docs #name(#ty))
    });
    let property = tags::property(model, union);
    let write = union.variants.iter().map(|variant| write(model, union, variant, property));
    let read = match property {
        Some(property) => by_tag(model, union, property),
        None => by_shape(model, &Vec::from_iter(&union.variants)),
    };
    quote! {
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(untagged))]
        #[non_exhaustive]
        pub enum #name {
            #(#declarations,)*
            #[doc = " An alternative outside the spec. Read it by `unrecognized`."]
            #[doc(hidden)]
            #[non_exhaustive]
            Unrecognized(serde_json::Value),
        }

        impl #name {
            #[doc = " The JSON of an alternative that this version does not know."]
            #[must_use]
            pub fn unrecognized(&self) -> Option<&serde_json::Value> {
                if let Self::Unrecognized(json) = self { Some(json) } else { None }
            }
        }

        impl Serialize for #name {
            fn serialize<Ser: serde::Serializer>(&self, serializer: Ser) -> Result<Ser::Ok, Ser::Error> {
                match self {
                    #(#write,)*
                    Self::Unrecognized(json) => json.serialize(serializer),
                }
            }
        }

        impl<'de> Deserialize<'de> for #name {
            fn deserialize<De: serde::Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
                let json = serde_json::Value::deserialize(deserializer)?;
                #read
            }
        }
    }
}

fn ident(variant: &Variant) -> Ident {
    format_ident!("{}", variant.name)
}

/// The arm that writes a variant. A union within has written its own tag.
fn write(model: &Model, union: &Union, variant: &Variant, property: Option<&str>) -> TokenStream {
    let name = ident(variant);
    let inner = model.union_of(&variant.schema).and_then(|inner| tags::property(model, inner));
    let tagged = property.filter(|property| inner != Some(property));
    let tagged = tagged.map(|property| (property, tags::own(model, union, variant, property)));
    match tagged.filter(|(_, tags)| !tags.is_empty()) {
        Some((property, tags)) => quote! {
            Self::#name(value) => crate::wire::union::write_tagged(value, #property, &[#(#tags),*], serializer)
        },
        None => quote!(Self::#name(value) => value.serialize(serializer)),
    }
}

/// The expression that reads a variant from `json`. Those that share a tag, or have none, go by their shape.
fn by_tag(model: &Model, union: &Union, property: &str) -> TokenStream {
    let variants = &union.variants;
    let tags: Vec<_> = variants.iter().map(|it| tags::all(model, union, it, property)).collect();
    let those = |has: &dyn Fn(&[&str]) -> bool| -> Vec<_> {
        variants
            .iter()
            .zip(&tags)
            .filter(|(_, tags)| has(tags))
            .map(|(variant, _)| variant)
            .collect()
    };
    let arms = BTreeSet::from_iter(tags.concat()).into_iter().map(|tag| {
        match those(&|tags| tags.contains(&tag))[..] {
            [variant] => {
                let name = ident(variant);
                quote!(Some(#tag) => crate::wire::union::read(&json).map(Self::#name),)
            }
            ref several => {
                let read = by_shape(model, several);
                quote!(Some(#tag) => { #read })
            }
        }
    });
    let otherwise = by_shape(model, &those(&|tags| tags.is_empty()));
    quote!(match json[#property].as_str() { #(#arms)* _ => { #otherwise } })
}

fn by_shape(model: &Model, variants: &[&Variant]) -> TokenStream {
    if variants.is_empty() {
        return quote!(Ok(Self::Unrecognized(json)));
    }
    let fields_of = |it: &&Variant| {
        model.struct_of(&it.schema).map(|it| it.fields_by_wire_name()).unwrap_or_default()
    };
    let all_fields: Vec<_> = variants.iter().map(fields_of).collect();
    let listed = |field: &'_ Field| {
        Vec::from_iter(tags::listed(model, &field.schema).into_iter().map(str::to_owned))
    };
    let fits = variants.iter().zip(&all_fields).map(|(variant, fields)| {
        let name = ident(variant);
        let fields = fields.iter().map(|own| {
            // A list that no other differs from tells nothing, and the API may add to it.
            let (field, mut values) = (&own.wire_name, listed(own));
            let mut rivals = all_fields.iter().flatten().filter(|other| other.wire_name == *field);
            if rivals.all(|rival| listed(rival) == values) {
                values.clear();
            }
            quote!((#field, &[#(#values),*]))
        });
        quote!(crate::wire::union::fit(&json, Self::#name, &[#(#fields),*]))
    });
    quote! {
        let fits = [#(#fits),*];
        Ok(crate::wire::union::best(&json, fits).unwrap_or(Self::Unrecognized(json)))
    }
}
