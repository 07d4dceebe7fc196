//! A request's body: an argument if it is required or marked `x-rust-argument`, and otherwise the
//! setter `body` on the call.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::described;
use super::parameters;
use super::rust_type::borrowed;
use crate::model::{Body, Encoding, Format, Location, Operation, Request};

/// Returns the body, if the method takes it as an argument.
pub(super) fn argument(operation: &Operation) -> Option<&Body> {
    operation.request.as_ref().filter(|it| it.is_argument).map(|it| &it.body)
}

/// Returns the type in which the method or the setter takes the body.
pub(super) fn ty(body: &Body) -> TokenStream {
    match body.format {
        Format::Html | Format::Text => quote!(&'a str),
        Format::Binary => quote!(impl Into<bytes::Bytes>),
        Format::Json | Format::Form | Format::Multipart => borrowed(&body.schema.shape),
    }
}

/// Returns the call on `Binding` that adds the body.
pub(super) fn write(Request { body, is_argument, .. }: &Request) -> TokenStream {
    let (media, encodings) = (&body.concrete_media, encodings(body));
    if *is_argument {
        return match body.format {
            Format::Json => quote!(.json(#media, &body)?),
            Format::Form => quote!(.form(#media, &body, #encodings)?),
            Format::Multipart => quote!(.multipart(#media, &body, #encodings)?),
            Format::Html | Format::Text => quote!(.text(#media, body)),
            Format::Binary => quote!(.bytes(#media, body)),
        };
    }
    // The setter has already converted the body to bytes. For a form, those bytes are its JSON.
    let write = match body.format {
        Format::Form => quote!(request.form(#media, &binding::parse(&body)?, #encodings)),
        Format::Multipart => quote!(request.multipart(#media, &binding::parse(&body)?, #encodings)),
        _ => quote!(Ok(request.bytes(#media, body))),
    };
    quote!(.optional_body(|request, body| #write)?)
}

fn encodings(body: &Body) -> TokenStream {
    let encodings = body.encodings.iter().map(|(name, encoding)| match encoding {
        Encoding::Typed { media, is_json } => {
            quote!(binding::Encoding::Typed { name: #name, media: #media, is_json: #is_json })
        }
        Encoding::Styled(spelling) => {
            let parameter = parameters::description(name, Location::Query, *spelling);
            quote!(binding::Encoding::Styled(#parameter))
        }
    });
    quote!(&[#(#encodings),*])
}

/// Generates the `body` setter. `call` has the type arguments of the operation's `Call`.
pub(super) fn setter(operation: &Operation, call: &TokenStream) -> Option<TokenStream> {
    let request = operation.request.as_ref().filter(|it| !it.is_argument)?;
    let ty = ty(&request.body);
    let set = match request.body.format {
        Format::Html | Format::Text => quote!(self.give(binding::BODY, Ok(body.to_owned()))),
        Format::Binary => quote!(self.give(binding::BODY, Ok(body))),
        Format::Json => quote!(self.give(binding::BODY, crate::wire::to_body(&body))),
        Format::Form | Format::Multipart => quote!(self.set(binding::BODY, body)),
    };
    let docs = described(&request.docs, || format!("Sets the body of `{}`.", operation.name));
    Some(quote! {
        impl Call<'_, #call> {
            #docs
            pub fn body<'a>(self, body: #ty) -> Self {
                #set
            }
        }
    })
}
