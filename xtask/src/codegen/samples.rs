//! A call of every operation with every field set, so that the wire snapshots list none by hand.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::{Value, json};
use syn::Type;

use super::bodies;
use super::methods::Method;
use super::rust_type::{borrowed, present};
use super::source::inside;
use crate::spec::{Api, Format, children, members, named, requires, text_of};

/// A spec can describe a type that requires itself without end.
const MAX_DEPTH: usize = 16;
/// Below this, only what is required. Types that all refer to each other would make too much.
const FULL_DEPTH: usize = 4;

pub(super) fn generate(api: &Api, methods: &[Method]) -> TokenStream {
    let calls = methods.iter().map(|method| {
        let (name, label) = (&method.name, method.name.to_string());
        let value_of = |source: &Value| sample(api, &source["schema"], text_of(&source["name"]));
        let request = method.operation.request();
        let body = request.map(|body| match body.typed() {
            Some(schema) => argument(&present(schema), &sample(api, schema, "body")),
            None => quote!("body"),
        });
        let arguments = method.required.iter().map(|it| argument(&it.ty, &value_of(it.source)));
        let (body, body_setter) = match body {
            Some(body) if !bodies::is_argument(method.operation) => {
                (None, Some(quote!(.body(#body))))
            }
            body => (body, None),
        };
        let arguments = arguments.chain(body);
        let setters = method.optional.iter().map(|it| {
            let (setter, value) = (&it.name, owned(&it.ty, &value_of(it.source)));
            quote!(.#setter(#value))
        });

        let bodies = [("request", request), ("answer", method.operation.answer())];
        let schemas = bodies.into_iter().filter_map(|(role, body)| {
            let ty =
                format_ident!("{}", named(body.filter(|it| it.format == Format::Json)?.schema())?);
            let module = if ty == "Data" { quote!(polipage) } else { quote!(types) };
            Some(quote!(wire.schema::<#module::#ty>(#label, #role);))
        });
        quote! {
            wire.send(#label, client.#name(#(#arguments),*) #(#setters)* #body_setter).await;
            #(#schemas)*
        }
    });
    quote! {
        #![doc = " A call of every operation with every field set, and what the spec tells the policy."]
        #![allow(deprecated)]

        use polipage::{Client, types};
        use crate::wire::{Wire, sample};

        pub(crate) async fn each_operation(client: &Client, wire: &mut Wire) {
            #(#calls)*
        }
    }
}

fn argument(ty: &Type, value: &Value) -> TokenStream {
    let json = value.to_string();
    match (borrowed(ty), value.as_str()) {
        (_, Some(text)) if quote!(#ty).to_string() == "String" => quote!(#text),
        (Type::Reference(_), _) if inside(ty, "Vec").is_some() => quote!(&sample::<Vec<_>>(#json)),
        (Type::Reference(_), _) => quote!(&sample(#json)),
        _ => quote!(sample(#json)),
    }
}

/// A setter takes more than one type, so the sample has to name its own, by its public path.
fn owned(ty: &Type, value: &Value) -> TokenStream {
    let public = quote!(#ty).to_string().replace("crate :: wire :: Data", "polipage :: Data");
    let ty: TokenStream = public.replace("crate :: wire", "types").parse().unwrap_or_default();
    let json = value.to_string();
    quote!(sample::<#ty>(#json))
}

/// A value made from the shape alone, so that rewording an example changes no snapshot.
pub(super) fn sample(api: &Api, schema: &Value, label: &str) -> Value {
    Sampler { api, budget: 10_000 }.value(schema, label, &[])
}

struct Sampler<'a> {
    api: &'a Api,
    /// How many more values to make at most.
    budget: usize,
}

impl Sampler<'_> {
    /// `within` holds the types around it, where a recursive type has to stop.
    fn value(&mut self, usage: &Value, label: &str, within: &[&str]) -> Value {
        let recurs = |usage: &Value| named(usage).is_some_and(|name| within.contains(&name));
        let is_brief = recurs(usage) || within.len() > FULL_DEPTH;
        self.budget = self.budget.saturating_sub(1);
        if (is_brief && usage["nullable"] == true) || within.len() > MAX_DEPTH || self.budget == 0 {
            return Value::Null;
        }
        let schema = self.api.target(usage);
        let inner = [within, named(usage).as_slice()].concat();
        if let Some(first) = schema["enum"].get(0) {
            return first.clone();
        }
        if schema.get("properties").is_some() {
            let fields = members(&schema["properties"])
                .filter(|(name, _)| !is_brief || requires(schema, name));
            return fields.map(|(name, field)| (name, self.value(field, name, &inner))).collect();
        }

        let first_child = children(schema).find(|child| !recurs(child));
        let mut child = first_child.map(|child| self.value(child, label, &inner));
        if let (Some(Value::Object(members)), Some(variant)) = (&mut child, first_child)
            && let Some(property) = schema["discriminator"]["propertyName"].as_str()
            && let Some(tag) = variant["$tags"].get(0)
        {
            members.insert(property.to_owned(), tag.clone());
        }
        match (text_of(&schema["type"]), text_of(&schema["format"])) {
            ("array", _) => child.into_iter().collect(),
            ("object", _) if child.is_none() && children(schema).next().is_some() => json!({}),
            ("object", _) => json!({ "key": child.unwrap_or_else(|| "value".into()) }),
            ("integer" | "number", _) => json!(1),
            ("boolean", _) => json!(true),
            (_, "date-time") => json!("2026-01-01T00:00:00.001Z"),
            (_, "date") => json!("2026-01-01"),
            (_, "byte") => json!("AAEC"),
            (_, "upload") => {
                json!({ "$fileName": label, "$contentType": "text/plain", "$base64": "AAEC" })
            }
            _ => child.unwrap_or_else(|| label.into()),
        }
    }
}
