//! What the judge needs of a spec's bindings: a function that makes any call from JSON, and a plan
//! that says which media types the SDK has chosen. `xtask/judge/driver.rs` has the rest.

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::{Value, json};

use super::headers::Headers;
use super::rust_type::{is_copied, nullable, present};
use super::{Files, bindings, choices, responses, source};
use crate::model::{
    Body, Format, Model, Operation, Parameter, Response, Shape, Webhook, is_success,
};

/// Returns the bindings, including `src/calls.rs`, and the plan.
pub(crate) fn judge_bindings(model: &Model) -> Result<(Files, Value)> {
    let mut files = bindings(model)?;
    let headers = Headers::of(model);
    let calls = model.operations.iter().map(|operation| {
        let (route, call) = (operation.route(), call(operation, &headers));
        quote!(#route => |client, mut case| Box::pin(async move { #call }),)
    });
    let payloads = model.webhooks.iter().map(|Webhook { label, payload }| {
        let ty = nullable(payload);
        quote!(#label => |_, mut case| Box::pin(async move { driver::json(&case.required::<#ty>("body")?) }),)
    });
    let choices = choices::generate(model);
    let calls = quote! {
        #![allow(clippy::all, deprecated, unreachable_patterns, unused)]

        use crate::driver::{self, Run};
        use crate::generated::{headers, types};

        pub(crate) fn of(subject: &str) -> Option<Run> {
            Some(match subject {
                #(#calls)*
                #(#payloads)*
                _ => return None,
            })
        }

        #choices
    };
    files.add("src/calls.rs", source::print(calls)?);
    Ok((files, model.operations.iter().map(plan).collect()))
}

fn plan(operation: &Operation) -> Value {
    let choice = |body: &Body| json!({ "media": body.media, "format": format!("{:?}", body.format).to_lowercase() });
    let responses = operation.responses.iter();
    let responses = responses.map(|it| (&it.status, json!(it.body.as_ref().map(choice))));
    json!({
        "method": operation.method,
        "path": operation.path,
        "request": operation.body().map(choice),
        "responses": responses.collect::<Value>(),
        "sdk_headers": operation.sdk_headers,
    })
}

fn call(operation: &Operation, headers: &Headers) -> TokenStream {
    let key = |it: &Parameter| format!("{} {}", it.place.as_str(), it.wire_name);
    let borrow = |shape: &Shape, value: TokenStream| match shape {
        Shape::Secret => quote!(#value.as_str()),
        _ if is_copied(shape) => value,
        _ => quote!(&#value),
    };

    let (mut values, mut arguments, mut setters) =
        (TokenStream::new(), Vec::new(), TokenStream::new());
    for (index, parameter) in operation.required().into_iter().enumerate() {
        let (value, key) = (format_ident!("value_{index}"), key(parameter));
        let ty = present(&parameter.schema.shape);
        values.extend(quote!(let #value = case.required::<#ty>(#key)?;));
        arguments.push(borrow(&parameter.schema.shape, quote!(#value)));
    }
    for parameter in operation.optional() {
        let (key, name) = (key(parameter), format_ident!("{}", parameter.name));
        let ty = present(&parameter.schema.shape);
        setters.extend(
            quote!(if let Some(value) = case.optional::<#ty>(#key)? { call = call.#name(value); }),
        );
    }
    if let Some(request) = &operation.request {
        let (ty, borrowed) = match (request.body.typed(), request.body.format) {
            (Some(schema), _) => (present(&schema.shape), borrow(&schema.shape, quote!(body))),
            (None, Format::Binary) => (quote!(Vec<u8>), quote!(body)),
            (None, _) => (quote!(String), quote!(&body)),
        };
        if request.is_argument {
            values.extend(quote!(let body = case.required::<#ty>("body")?;));
            arguments.push(borrowed);
        } else {
            setters.extend(quote!(if let Some(body) = case.optional::<#ty>("body")? { call = call.body(#borrowed); }));
        }
    }

    let responses = operation.responses.iter().map(|response| {
        let status = &response.status;
        let source = if is_success(status) { quote!(driver::success(&result)?) } else { quote!(driver::failure(&result)?) };
        let headers = response.headers.iter().filter_map(|header| {
            let (name, constant) = (&header.wire_name, headers.constant(header)?);
            Some(quote!((#name, driver::json(&response.header(headers::#constant).map_err(|it| it.to_string())?)?)))
        });
        let body = reencode_body(operation, response);
        quote!(#status => { let response = #source; Ok(driver::response(#body, [#(#headers),*])) })
    });
    let name = format_ident!("{}", operation.name);
    quote! {
        #values
        let mut call = client.#name(#(#arguments),*);
        #setters
        case.check_all_is_used()?;
        let result = call.await;
        match case.status.as_str() {
            #(#responses)*
            _ => driver::success(&result).map(|_| driver::response(Default::default(), [])),
        }
    }
}

/// Returns the expression that encodes the body of `response` again.
fn reencode_body(operation: &Operation, response: &Response) -> TokenStream {
    let Some(body) = &response.body else { return quote!(Default::default()) };
    if !is_success(&response.status) {
        return match body.typed().map(nullable) {
            Some(ty) => {
                quote!(driver::encode_body(&response.body::<#ty>().map_err(|it| it.to_string())?)?)
            }
            None => quote!(driver::json(&response.raw_body())?),
        };
    }
    let again = match body.format {
        Format::Json => quote!(driver::encode_body(value)?),
        Format::Html | Format::Text => quote!(driver::json(value.as_str().as_bytes())?),
        _ => quote!(driver::json(&value[..])?),
    };
    match &operation.response_enum {
        None => quote!({ let value = &response.value; #again }),
        Some(name) => {
            let (name, variant) =
                (format_ident!("{name}"), responses::variant_name(&response.status));
            quote!(match &response.value {
                types::#name::#variant(value) => #again,
                _ => return Err("it was decoded as the response of another status".into()),
            })
        }
    }
}
