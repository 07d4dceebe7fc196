//! A call of every operation with every field set, so that the wire snapshots list none by hand.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;

use super::rust_type::{is_copied, present};
use crate::model::{Format, Model, Operation, Parameter, Shape};

pub(super) fn generate(model: &Model) -> TokenStream {
    let calls = model.operations.iter().map(|operation| call(model, operation));
    quote! {
        #![doc = " A call of every operation with every field set, and the policy's inputs from the spec."]
        #![allow(deprecated)]

        use polipage::{Client, types};
        use crate::wire::{Wire, sample};

        pub(crate) async fn each_operation(client: &Client, wire: &mut Wire) {
            #(#calls)*
        }
    }
}

fn call(model: &Model, operation: &Operation) -> TokenStream {
    let (label, name) = (&operation.name, format_ident!("{}", operation.name));
    let value_of = |it: &Parameter| model.sample(&it.schema, &it.wire_name);
    let required = operation.required().into_iter();
    let mut arguments: Vec<_> =
        required.map(|it| argument(&it.schema.shape, &value_of(it))).collect();
    let setters = operation.optional().map(|it| {
        let (setter, value) =
            (format_ident!("{}", it.name), owned(&it.schema.shape, &value_of(it)));
        quote!(.#setter(#value))
    });
    let mut setters: Vec<_> = setters.collect();
    if let Some(request) = &operation.request {
        let body = match request.body.typed() {
            Some(schema) => argument(&schema.shape, &model.sample(schema, "body")),
            None => quote!("body"),
        };
        if request.is_argument {
            arguments.push(body);
        } else {
            setters.push(quote!(.body(#body)));
        }
    }

    let bodies = [("request", operation.body()), ("response", operation.response())];
    let schemas = bodies.into_iter().filter_map(|(role, body)| {
        let ty = format_ident!("{}", body.filter(|it| it.format == Format::Json)?.schema.name()?);
        let module = if ty == "Data" { quote!(polipage) } else { quote!(types) };
        Some(quote!(wire.schema::<#module::#ty>(#label, #role);))
    });
    quote! {
        wire.send(#label, client.#name(#(#arguments),*) #(#setters)*).await;
        #(#schemas)*
    }
}

fn argument(shape: &Shape, value: &Value) -> TokenStream {
    let json = value.to_string();
    match (shape, value) {
        (Shape::Text | Shape::Secret, Value::String(text)) => quote!(#text),
        (Shape::List(_), _) => quote!(&sample::<Vec<_>>(#json)),
        _ if is_copied(shape) => quote!(sample(#json)),
        _ => quote!(&sample(#json)),
    }
}

/// Returns a sample for a setter. Setters are generic, so it names its type by the public path.
fn owned(shape: &Shape, value: &Value) -> TokenStream {
    let public = present(shape).to_string().replace("crate :: wire :: Data", "polipage :: Data");
    let ty: TokenStream = public.replace("crate :: wire", "types").parse().unwrap_or_default();
    let json = value.to_string();
    quote!(sample::<#ty>(#json))
}
