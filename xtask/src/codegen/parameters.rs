//! Parameters: the required ones are a method's arguments, and the optional ones setters on its call.
//!
//! A setter is a method on the call's type. That type includes the operation's marker, so no other
//! call has the setter.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::docs::{deprecation, docs};
use super::rust_type::{Lenient, lenient, present};
use crate::model::{Location, Operation, Parameter, Spelling};

/// Returns the `binding::Parameter` for a parameter or form field. Its enums mirror the model's.
pub(super) fn description(wire_name: &str, place: Location, spelling: Spelling) -> TokenStream {
    let Spelling { style, explode, allow_reserved } = spelling;
    let [place, style] =
        [format!("{place:?}"), format!("{style:?}")].map(|it| format_ident!("{it}"));
    quote! {
        binding::Parameter {
            name: #wire_name,
            place: binding::Location::#place,
            style: binding::Style::#style,
            explode: #explode,
            allow_reserved: #allow_reserved,
        }
    }
}

/// Generates the optional parameters' setters. `call` has the type arguments of their `Call`.
pub(super) fn setters(operation: &Operation, call: &TokenStream) -> Option<TokenStream> {
    let functions: Vec<_> = operation.optional().map(|it| setter(it, &operation.name)).collect();
    (!functions.is_empty()).then(|| quote!(impl Call<'_, #call> { #(#functions)* }))
}

fn setter(parameter: &Parameter, operation: &str) -> TokenStream {
    let Parameter { name: label, wire_name, place, schema, .. } = parameter;
    let (name, ty) = (format_ident!("{label}"), present(&schema.shape));
    let Lenient { ty: argument, value } = lenient(&schema.shape, &format_ident!("value"));
    let sets = format!("Sets the {} parameter `{wire_name}` of `{operation}`.", place.as_str());
    let docs = docs(&format!("{}\n\n{sets}", parameter.docs.description));
    let deprecation = deprecation(&parameter.docs);
    quote! {
        #docs
        #deprecation
        pub fn #name(self, value: #argument) -> Self {
            self.set::<#ty>(#label, #value)
        }
    }
}
