//! Generates the constants that describe the API and each operation to the runtime.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Ident;

use crate::model::{CodeFacts, Conventions, Credentials, Effect, Member, Model, Operation};

/// Returns the name of the static that describes an operation.
pub(super) fn constant(operation: &str) -> Ident {
    format_ident!("{}", operation.to_uppercase())
}

pub(super) fn generate(model: &Model, operations: &[&Operation]) -> TokenStream {
    let descriptions = operations.iter().map(|operation| description(operation));
    let covered = operations.iter().filter(|it| it.replay.is_some()).map(|it| constant(&it.name));
    let codes = model.error_codes.iter().filter(|(_, facts)| **facts != CodeFacts::default());
    let codes = codes.map(|(code, facts)| error_code(code, facts));
    let (base_url, usual) = (&model.base_url, credentials(&model.default_credentials));
    let conventions = conventions(&model.conventions);
    quote! {
        pub(crate) const DEFAULT_BASE_URL: &str = #base_url;

        #[doc = " How the key is sent to a route that is not in the spec."]
        pub(crate) const USUAL_CREDENTIALS: Credentials = #usual;

        pub(crate) static CONVENTIONS: Conventions = #conventions;

        pub(crate) const ERROR_CODES: Codes = Codes(&[#(#codes),*]);

        #(#descriptions)*

        #[doc = " The operations that have a `replay` link."]
        pub(crate) fn covered_by_the_ledger() -> Vec<&'static Operation> {
            vec![#(&#covered),*]
        }
    }
}

fn conventions(conventions: &Conventions) -> TokenStream {
    let Conventions { error_code, error_message, error_issues, error_request_id, .. } = conventions;
    let code_if_not_json = option(conventions.code_if_not_json.as_ref());
    let request_id_header = option(conventions.request_id_header.as_ref());
    let key_formats =
        conventions.key_formats.iter().map(|(before, after)| quote!((#before, #after)));
    let key_hex_digits = option(conventions.key_hex_digits.map(Literal::u64_unsuffixed));
    let unbilled_environment = option(conventions.unbilled_environment.as_ref());
    quote! {
        Conventions {
            error_code: &[#(#error_code),*],
            error_message: &[#(#error_message),*],
            error_issues: &[#(#error_issues),*],
            error_request_id: &[#(#error_request_id),*],
            code_if_not_json: #code_if_not_json,
            request_id_header: #request_id_header,
            key_formats: &[#(#key_formats),*],
            key_hex_digits: #key_hex_digits,
            unbilled_environment: #unbilled_environment,
        }
    }
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn error_code(code: &str, facts: &CodeFacts) -> TokenStream {
    let CodeFacts { is_never_retried, before_any_work, stops_batch, is_per_document } = facts;
    let statuses = before_any_work.iter().copied().map(Literal::u16_unsuffixed);
    quote! {
        (#code, CodeFacts {
            is_never_retried: #is_never_retried,
            before_any_work: &[#(#statuses),*],
            stops_batch: #stops_batch,
            is_per_document: #is_per_document,
        })
    }
}

fn description(operation: &Operation) -> TokenStream {
    let (name, id, path) = (constant(&operation.name), &operation.name, &operation.path);
    let stores = match operation.effect {
        Effect::None => quote!(Stores::Never),
        Effect::Deduplicates => quote!(Stores::OnceForEachKey),
        Effect::Stores => quote!(Stores::EachTime),
    };
    let credentials = credentials(&operation.credentials);
    let replay = operation.replay.as_ref().map_or(quote!(None), |link| {
        let (target, placeholder) = (constant(&link.operation), format!("{{{}}}", link.parameter));
        let sha256 = option(link.sha256.as_deref().map(members));
        let (id, is_known_by_body) = (members(&link.id), link.is_known_by_body);
        quote!(Some(crate::runtime::Replay {
            operation: &#target,
            placeholder: #placeholder,
            id: #id,
            sha256: #sha256,
            is_known_by_body: #is_known_by_body,
        }))
    });
    quote! {
        static #name: Operation = Operation { id: #id, path: #path, stores: #stores, credentials: #credentials, replay: #replay };
    }
}

fn members(members: &[Member]) -> TokenStream {
    let members = members.iter().map(|names| quote!(&[#(#names),*]));
    quote!(&[#(#members),*])
}

fn credentials(credentials: &Credentials) -> TokenStream {
    match credentials {
        Credentials::None => quote!(Credentials::None),
        Credentials::Bearer => quote!(Credentials::Bearer),
        Credentials::Basic => quote!(Credentials::Basic),
        Credentials::Header(name) => quote!(Credentials::Header(#name)),
    }
}
