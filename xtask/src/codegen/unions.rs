//! A `oneOf` or `anyOf` as an enum, which keeps a variant that it doesn't know.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use super::contents::Contents;
use super::discriminants::{self, Discriminant};
use super::docs::described;
use super::rust_type::held;
use super::tags;
use crate::model::{Constant, Model, Shape, Union, Variant};

pub(super) fn generate(
    model: &Model,
    name: &Ident,
    union: &Union,
    contents: &Contents,
) -> TokenStream {
    let declarations = union.distinct_variants().map(|variant| {
        let docs = described(&variant.docs, || format!("The alternative `{}`.", variant.name));
        let (name, ty) = (ident(variant), held(&variant.schema.shape, variant.is_boxed));
        quote!(#docs #name(#ty))
    });
    let property = tags::property(model, union);
    let write = union.distinct_variants().map(|variant| write(model, union, variant, property));
    let read = match property {
        Some(property) => by_tag(model, union, property),
        None => by_shape(model, union, union.distinct_variants().collect()),
    };
    let has_digits = union.variants.iter().any(|variant| contents.digits.are_in(&variant.schema));
    let buffer = if has_digits { quote!(read_with_digits) } else { quote!(read) };
    let has_secrets = union.variants.iter().any(|variant| contents.secrets.are_in(&variant.schema));
    let (derived, debug) =
        if has_secrets { (None, Some(debug(name, union))) } else { (Some(quote!(Debug,)), None) };
    quote! {
        #[derive(Clone, #derived PartialEq)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(untagged))]
        #[non_exhaustive]
        pub enum #name {
            #(#declarations,)*
            #[doc = " An alternative outside the spec. Read it with `unrecognized`."]
            #[doc(hidden)]
            #[non_exhaustive]
            Unrecognized(crate::wire::union::Unrecognized),
        }

        impl #name {
            #[doc = " The JSON of an alternative that this version does not know."]
            #[must_use]
            pub fn unrecognized(&self) -> Option<&serde_json::Value> {
                if let Self::Unrecognized(json) = self { Some(&json.0.value) } else { None }
            }
        }

        #debug

        impl Serialize for #name {
            fn serialize<__S: serde::Serializer>(&self, serializer: __S) -> Result<__S::Ok, __S::Error> {
                match self {
                    #(#write,)*
                    Self::Unrecognized(json) => json.serialize(serializer),
                }
            }
        }

        impl<'de> Deserialize<'de> for #name {
            fn deserialize<__D: serde::Deserializer<'de>>(deserializer: __D) -> Result<Self, __D::Error> {
                let json = crate::wire::Json::#buffer(deserializer)?;
                #read
            }
        }
    }
}

/// Generates a `Debug` impl that matches the derived one, but hides an unrecognized value.
fn debug(name: &Ident, union: &Union) -> TokenStream {
    let arms = union.distinct_variants().map(|variant| {
        let (label, name) = (&variant.name, ident(variant));
        quote!(Self::#name(value) => f.debug_tuple(#label).field(value).finish())
    });
    quote! {
        impl std::fmt::Debug for #name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    #(#arms,)*
                    Self::Unrecognized(_) => f.write_str("Unrecognized(<hidden>)"),
                }
            }
        }
    }
}

fn ident(variant: &Variant) -> Ident {
    format_ident!("{}", variant.name)
}

/// Returns the match arm that serializes a variant. A nested union writes its own tag.
fn write(model: &Model, union: &Union, variant: &Variant, property: Option<&str>) -> TokenStream {
    let name = ident(variant);
    let inner = model.union_of(&variant.schema).and_then(|inner| tags::property(model, inner));
    let tagged = property.filter(|property| inner != Some(property));
    let tagged = tagged.map(|property| (property, tags::own(model, union, variant, property)));
    match tagged.filter(|(_, tags)| !tags.is_empty()) {
        Some((property, tags)) => {
            let tags = tags.iter().map(constant);
            quote!(Self::#name(value) => crate::wire::union::write_tagged(value, #property, &[#(#tags),*], serializer))
        }
        None => quote!(Self::#name(value) => value.serialize(serializer)),
    }
}

/// Returns tokens for a constant, which work both as an expression and as a pattern.
fn constant(value: &Constant) -> TokenStream {
    let variant = match value {
        Constant::Text(text) => quote!(Text(#text)),
        Constant::Integer(number) => quote!(Integer(#number)),
        Constant::Fraction(bits) => {
            let number = f64::from_bits(*bits);
            quote!(Fraction(#number))
        }
        Constant::Boolean(flag) => quote!(Boolean(#flag)),
    };
    quote!(crate::wire::union::Constant::#variant)
}

/// Returns the code that decodes `json` by its tag, or by shape if a tag is shared or missing.
fn by_tag(model: &Model, union: &Union, property: &str) -> TokenStream {
    let tagged = union.distinct_variants().map(|it| (it, tags::all(model, union, it, property)));
    let tagged: Vec<_> = tagged.collect();
    let those = |has: &dyn Fn(&[Constant]) -> bool| {
        Vec::from_iter(tagged.iter().filter(|(_, tags)| has(tags)).map(|(variant, _)| *variant))
    };
    let all_tags = BTreeSet::from_iter(tagged.iter().flat_map(|(_, tags)| tags));
    let arms = all_tags.into_iter().map(|tag| {
        let (pattern, variants) = (constant(tag), those(&|tags| tags.contains(tag)));
        if let [variant] = variants[..] {
            let name = ident(variant);
            return quote!(Some(#pattern) => crate::wire::union::read(&json).map(Self::#name),);
        }
        let read = by_shape(model, union, variants);
        quote!(Some(#pattern) => { #read })
    });
    let otherwise = by_shape(model, union, those(&<[Constant]>::is_empty));
    quote! {
        match crate::wire::union::Constant::of(&json.value[#property]) { #(#arms)* _ => { #otherwise } }
    }
}

fn by_shape(model: &Model, union: &Union, mut variants: Vec<&Variant>) -> TokenStream {
    let unrecognized = quote!(Self::Unrecognized(crate::wire::union::Unrecognized(json)));
    if variants.is_empty() {
        return quote!(Ok(#unrecognized));
    }
    // The first of equally good matches wins, so narrower or more careful types go first.
    variants.sort_by_key(|variant| match variant.schema.shape {
        Shape::Date | Shape::DateTime | Shape::Integer(_) | Shape::Secret => 0,
        Shape::Decimal => 1,
        Shape::Any => 3,
        _ => 2,
    });
    let fits = variants.iter().zip(discriminants::of(model, union, &variants)).map(
        |(variant, discriminants)| {
            let (name, ty) = (ident(variant), held(&variant.schema.shape, variant.is_boxed));
            let make = match model.union_of(&variant.schema) {
                Some(_) => quote!(|it: #ty| it.unrecognized().is_none().then_some(Self::#name(it))),
                None => quote!(|it| Some(Self::#name(it))),
            };
            let fields = model.struct_of(&variant.schema).into_iter().flat_map(|it| &it.fields);
            let fields = fields.map(|field| &field.wire_name);
            let discriminants = discriminants.iter().map(|Discriminant { path, values }| {
                let values = values.iter().map(constant);
                quote!((&[#(#path),*], &[#(#values),*]))
            });
            quote!(crate::wire::union::fit(&json, #make, &[#(#fields),*], &[#(#discriminants),*]))
        },
    );
    quote! {
        let fits = [#(#fits),*];
        Ok(crate::wire::union::best(&json, fits).unwrap_or(#unrecognized))
    }
}
