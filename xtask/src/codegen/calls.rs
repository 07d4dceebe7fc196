//! What the judge needs of a spec's bindings: a function that makes any call from JSON, and a plan
//! that says which media types the SDK has chosen. `xtask/judge/driver.rs` has the rest.

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::{Value, json};

use super::headers::Headers;
use super::methods::{self, Method};
use super::parameters::Parameter;
use super::rust_type::{borrowed, nullable, present};
use super::{Files, answers, bindings_around, bodies, progenitor, source};
use crate::spec::{Api, Body, Format, Operation, is_success, members, text_of};

/// The bindings with `src/calls.rs` among them, and the plan. `api` must have been sifted.
pub(crate) fn for_the_judge(api: &Api) -> Result<(Files, Value)> {
    let output = progenitor::run(api)?;
    let mut files = bindings_around(api, &output)?;
    let methods = methods::plan(api, &output)?;
    let headers = Headers::of(api);
    let calls = methods.iter().map(|method| {
        let (route, call) = (method.operation.route(), call(method, &headers));
        quote!(#route => |client, mut case| Box::pin(async move { #call }),)
    });
    let payloads = api.webhooks.iter().filter_map(|webhook| {
        let (label, ty) = (webhook.label(), nullable(webhook.payload()?));
        Some(quote!(#label => |_, mut case| Box::pin(async move { driver::json(&case.required::<#ty>("body")?) }),))
    });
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
    };
    files.add("src/calls.rs", source::print(calls)?);
    Ok((files, api.operations.iter().map(plan).collect()))
}

fn plan(operation: &Operation) -> Value {
    let choice = |body: Body| json!({ "media": body.media, "format": format!("{:?}", body.format).to_lowercase() });
    let answers = operation
        .responses
        .iter()
        .map(|(status, it)| (status, json!(Body::of_answer(it).map(choice))));
    let own = operation.parameters.iter().filter(|it| operation.sets_itself(it));
    json!({
        "method": operation.method,
        "path": operation.path,
        "request": operation.request().map(choice),
        "answers": answers.collect::<Value>(),
        "own_headers": own.map(|it| it["name"].clone()).collect::<Value>(),
    })
}

fn call(method: &Method, headers: &Headers) -> TokenStream {
    let Method { operation, name, required, optional, .. } = method;
    let key =
        |it: &Parameter| format!("{} {}", text_of(&it.source["in"]), text_of(&it.source["name"]));
    let lend = |ty: &syn::Type, value: TokenStream| match borrowed(ty) {
        syn::Type::Reference(_) => quote!(&#value),
        _ => value,
    };

    let (mut values, mut arguments, mut setters) =
        (TokenStream::new(), Vec::new(), TokenStream::new());
    for (index, parameter) in required.iter().enumerate() {
        let (value, key, ty) = (format_ident!("value_{index}"), key(parameter), &parameter.ty);
        values.extend(quote!(let #value = case.required::<#ty>(#key)?;));
        arguments.push(lend(ty, quote!(#value)));
    }
    for parameter in optional {
        let (key, Parameter { name, ty, .. }) = (key(parameter), parameter);
        setters.extend(
            quote!(if let Some(value) = case.optional::<#ty>(#key)? { call = call.#name(value); }),
        );
    }
    if let Some(body) = operation.request() {
        let ty = body.typed().map(present);
        let (ty, lent) = match (&ty, body.format) {
            (Some(ty), _) => (quote!(#ty), lend(ty, quote!(body))),
            (None, Format::Binary) => (quote!(Vec<u8>), quote!(body)),
            (None, _) => (quote!(String), quote!(&body)),
        };
        if bodies::is_argument(operation) {
            values.extend(quote!(let body = case.required::<#ty>("body")?;));
            arguments.push(lent);
        } else {
            setters.extend(quote!(if let Some(body) = case.optional::<#ty>("body")? { call = call.body(#lent); }));
        }
    }

    let answers = operation.responses.iter().map(|(status, answer)| {
        let source = if is_success(status) { quote!(driver::success(&result)?) } else { quote!(driver::failure(&result)?) };
        let headers = members(&answer["headers"]).filter_map(|(name, source)| {
            let constant = &headers.find(name, source)?.constant;
            Some(quote!((#name, driver::json(&answer.header(headers::#constant).map_err(|it| it.to_string())?)?)))
        });
        let body = body_again(operation, status, Body::of_answer(answer));
        quote!(#status => { let answer = #source; Ok(driver::answer(#body, [#(#headers),*])) })
    });
    quote! {
        #values
        let mut call = client.#name(#(#arguments),*);
        #setters
        case.check_all_is_used()?;
        let result = call.await;
        match case.status.as_str() {
            #(#answers)*
            _ => driver::success(&result).map(|_| driver::answer(Default::default(), [])),
        }
    }
}

/// The expression that encodes the body of `answer` again.
fn body_again(operation: &Operation, status: &str, body: Option<Body>) -> TokenStream {
    let Some(body) = body else { return quote!(Default::default()) };
    if !is_success(status) {
        return match body.typed().map(nullable) {
            Some(ty) => quote!(driver::json(&answer.body::<#ty>().map_err(|it| it.to_string())?)?),
            None => quote!(driver::json(&answer.raw_body())?),
        };
    }
    let again = match body.format {
        Format::Json => quote!(driver::json(value)?),
        Format::Html | Format::Text => quote!(driver::json(value.as_str().as_bytes())?),
        _ => quote!(driver::json(&value[..])?),
    };
    match &operation.answer_enum {
        None => quote!({ let value = &answer.value; #again }),
        Some(name) => {
            let (name, variant) = (format_ident!("{name}"), answers::variant_name(status));
            quote!(match &answer.value {
                types::#name::#variant(value) => #again,
                _ => return Err("it was read as the answer of another status".into()),
            })
        }
    }
}
