//! A request's body: an argument if it is required or marked `x-rust-argument`, and otherwise the
//! setter `body` on the call.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Type, parse_quote};

use super::docs::described;
use super::parameters;
use super::rust_type::{borrowed, present};
use crate::spec::{Body, Format, Operation, is_json, members};

pub(super) fn is_argument(operation: &Operation) -> bool {
    let is_marked = operation.body.as_ref().is_some_and(|body| body["x-rust-argument"] == true);
    operation.request().is_some() && (operation.requires_body() || is_marked)
}

/// The type of the argument, or of the setter's.
pub(super) fn ty(body: Body) -> Type {
    match body.format {
        Format::Html | Format::Text => parse_quote!(&'a str),
        Format::Binary => parse_quote!(impl Into<bytes::Bytes>),
        _ => borrowed(&present(body.schema())),
    }
}

/// The method of `Binding` that adds the body.
pub(super) fn write(operation: &Operation) -> Option<TokenStream> {
    let body = operation.request()?;
    let (media, encodings) = (body.concrete_media(), body.is_form().then(|| encodings(body)));
    if is_argument(operation) {
        return Some(match body.format {
            Format::Json => quote!(.json(#media, &body)?),
            Format::Form => quote!(.form(#media, &body, #encodings)?),
            Format::Multipart => quote!(.multipart(#media, &body, #encodings)?),
            Format::Html | Format::Text => quote!(.text(#media, body)),
            Format::Binary => quote!(.bytes(#media, body)),
        });
    }
    // The setter has made bytes of it. Those of a form are its JSON.
    let write = match body.format {
        Format::Form => quote!(request.form(#media, &binding::parse(&body)?, #encodings)),
        Format::Multipart => quote!(request.multipart(#media, &binding::parse(&body)?, #encodings)),
        _ => quote!(Ok(request.bytes(#media, body))),
    };
    Some(quote!(.optional_body(|request, body| #write)?))
}

fn encodings(body: Body) -> TokenStream {
    let encodings = members(&body.entry["$encoding"]).map(|(name, encoding)| {
        if let Some(media) = encoding["contentType"].as_str() {
            let is_json = is_json(media);
            return quote!(binding::Encoding::Typed { name: #name, media: #media, is_json: #is_json });
        }
        let parameter = parameters::description(name, "query", encoding);
        quote!(binding::Encoding::Styled(#parameter))
    });
    quote!(&[#(#encodings),*])
}

/// `call` has the arguments of the operation's `Call`, after its lifetime.
pub(super) fn setter(operation: &Operation, call: &TokenStream) -> Option<TokenStream> {
    let body = operation.request().filter(|_| !is_argument(operation))?;
    let ty = ty(body);
    let set = match body.format {
        Format::Html | Format::Text => quote!(self.give(binding::BODY, Ok(body.to_owned()))),
        Format::Binary => quote!(self.give(binding::BODY, Ok(body))),
        _ => quote!(self.set(binding::BODY, body)),
    };
    let docs =
        described(operation.body.as_ref()?, || format!("Sets the body of `{}`.", operation.name));
    Some(quote! {
        impl Call<'_, #call> {
            #docs
            pub fn body<'a>(self, body: #ty) -> Self {
                #set
            }
        }
    })
}
