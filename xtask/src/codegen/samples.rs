//! A call of every operation with every field set, so that the wire snapshots list none by hand.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::{Value, json};
use syn::Type;

use super::lower::JSON;
use super::methods::Method;
use super::source::{arguments_of, inside};
use crate::spec::{Api, children, content, members, named, requires, text_of};

pub(super) fn generate(api: &Api, methods: &[Method]) -> TokenStream {
    let calls = methods.iter().map(|method| {
        let (name, label) = (method.name, method.name.to_string());
        let body = method
            .operation
            .body
            .as_ref()
            .and_then(content)
            .map_or(&Value::Null, |(_, schema)| schema);
        let arguments = method.arguments.iter().map(|argument| match argument.parameter {
            Some(parameter) => expression(
                argument.ty,
                &sample(api, &parameter["schema"], text_of(&parameter["name"]), &[]),
            ),
            None => expression(argument.ty, &sample(api, body, "body", &[])),
        });
        let answer =
            method.operation.answer().filter(|(media, _)| *media == JSON).map(|(_, schema)| schema);
        let schemas = [("request", Some(body)), ("answer", answer)].into_iter().filter_map(
            |(role, schema)| {
                let ty = format_ident!("{}", named(schema?)?);
                let module = if ty == "Data" { quote!(polipage) } else { quote!(types) };
                Some(quote!(wire.schema::<#module::#ty>(#label, #role);))
            },
        );
        quote! {
            wire.send(#label, client.#name(#(#arguments),*)).await;
            #(#schemas)*

        }
    });
    quote! {
        #![doc = " Calls every operation, with every field set."]

        use polipage::{Client, types};
        use crate::wire::{Wire, sample};

        pub(crate) async fn each_operation(client: &Client, wire: &mut Wire) {
            #(#calls)*
        }
    }
}

fn expression(ty: &Type, value: &Value) -> TokenStream {
    if let Some(inner) = inside(ty, "Option") {
        let inner = expression(inner, value);
        return quote!(Some(#inner));
    }
    let json = value.to_string();
    match (ty, value.as_str()) {
        (Type::Reference(to), Some(text)) if arguments_of(&to.elem, "str").is_some() => {
            quote!(#text)
        }
        (Type::Reference(_), _) => quote!(&sample(#json)),
        _ => quote!(sample(#json)),
    }
}

/// A value made from the shape alone, so that rewording an example changes no snapshot.
/// `within` holds the types around it, where a recursive type has to stop.
fn sample(api: &Api, usage: &Value, label: &str, within: &[&str]) -> Value {
    let recurs = |usage: &Value| named(usage).is_some_and(|name| within.contains(&name));
    let is_repeat = recurs(usage);
    if is_repeat && usage["nullable"] == true {
        return Value::Null;
    }
    let schema = api.target(usage);
    let within = [within, named(usage).as_slice()].concat();
    let first_child = children(schema).next().filter(|child| !recurs(child));
    if let Some(first) = schema["enum"].get(0) {
        return first.clone();
    }
    if schema.get("properties").is_some() {
        let fields =
            members(&schema["properties"]).filter(|(name, _)| !is_repeat || requires(schema, name));
        // Typify can't make a type that requires itself without end, but a spec can describe one.
        let fields = fields.filter(|_| within.len() < 16);
        return fields.map(|(name, field)| (name, sample(api, field, name, &within))).collect();
    }
    let child = first_child.map(|child| sample(api, child, label, &within));
    match (text_of(&schema["type"]), text_of(&schema["format"])) {
        ("array", _) => child.into_iter().collect(),
        ("object", _) => json!({ "key": child.unwrap_or_else(|| "value".into()) }),
        ("integer" | "number", _) => json!(1),
        ("boolean", _) => json!(true),
        (_, "date-time") => json!("2026-01-01T00:00:00.001Z"),
        (_, "date") => json!("2026-01-01"),
        (_, "byte") => json!("AAEC"),
        _ => child.unwrap_or_else(|| label.into()),
    }
}
