//! Lowers the named types: structs, enums and unions.

use std::collections::BTreeMap;

use serde_json::Value;

use super::cycles::Cycles;
use super::schemas::{self, docs};
use crate::model::{Constant, ERROR_CODE, EnumValue, Field, Kind, Struct, Type, Union, Variant};
use crate::names::NameAllocator;
use crate::spec::{
    Api, Body, Findings, alternatives, chosen_name, empty_is_absent, formerly, is_enum, members,
    named, required, requires, rust_format, tags, text_of, texts, union_key,
};

pub(super) fn lower_all(api: &Api, findings: &mut Findings) -> BTreeMap<String, Type> {
    let (generated, sent, cycles) = (api.generated_types(), api.sent_types(), Cycles::of(api));
    // Text and binary bodies count too, since the fake API derives their examples from their schemas.
    let bodies = api.operations.iter().flat_map(|operation| {
        let responses = operation.responses.values().filter_map(Body::of_response);
        responses.chain(operation.request()).map(|body| body.schema())
    });
    let mut names = api.reachable(bodies);
    names.extend(api.types_on_the_wire());
    names.extend(&generated);

    let types = names.into_iter().map(|name| {
        let (source, mut own) = (&api.schemas[name], Findings::default());
        let (kind, taken): (_, &[_]) = if source.get("properties").is_some() {
            (
                Kind::Struct(object(api, name, &cycles, &mut own)),
                &["required", "additionalProperties"],
            )
        } else if is_enum(source) {
            (Kind::Enum(enum_values(name, source, &mut own)), &[])
        } else if union_key(source).is_some() {
            (Kind::Union(union(api, name, &cycles)), &[])
        } else {
            (Kind::Plain(schemas::lower(source)), &["additionalProperties"])
        };
        if generated.contains(name) {
            findings.add(format!("components.schemas.{name}"), own);
        }
        let ty = Type {
            name: name.to_owned(),
            kind,
            docs: docs(source),
            limits: schemas::limits(source, taken),
            is_generated: generated.contains(name),
            is_sent: sent.contains(name),
        };
        (name.to_owned(), ty)
    });
    types.collect()
}

fn object(api: &Api, owner: &str, cycles: &Cycles, findings: &mut Findings) -> Struct {
    let source = &api.schemas[owner];
    let mut properties: Vec<_> = members(&source["properties"]).collect();
    properties.sort_by_cached_key(|(name, _)| api.document.order.of(name));
    let mut names = NameAllocator::snake(&[Struct::OTHERS], "field");
    let mut fields = Vec::new();
    for (wire_name, property) in properties {
        fields.push(Field {
            // A field that is renamed on the wire keeps its old name in Rust.
            name: names.allocate(formerly(property).unwrap_or(wire_name), chosen_name(property)),
            wire_name: wire_name.clone(),
            former_name: formerly(property).map(str::to_owned),
            schema: schemas::lower(property),
            docs: docs(property),
            is_required: requires(source, wire_name),
            is_read_only: property["readOnly"] == true,
            is_write_only: property["writeOnly"] == true,
            empty_is_absent: empty_is_absent(property),
            is_boxed: named(property).is_some_and(|name| cycles.in_struct_cycle(owner, name)),
        });
    }
    findings.note_all(names.rename_notes);
    fields.sort_by(|one, other| one.name.cmp(&other.name));
    let required = required(source).map(str::to_owned).collect();
    Struct { fields, required, others: schemas::others(source) }
}

fn enum_values(owner: &str, source: &Value, findings: &mut Findings) -> Vec<EnumValue> {
    let mut names = NameAllocator::of_values(texts(&source["enum"]));
    let values = texts(&source["enum"]).map(|text| {
        let details = &source["x-values"][text];
        let status = details["statuses"][0].as_u64().filter(|it| *it < 1000 && owner == ERROR_CODE);
        EnumValue {
            name: names.allocate(text, chosen_name(details)),
            text: text.to_owned(),
            docs: docs(details),
            usual_status: status.and_then(|status| status.try_into().ok()),
        }
    });
    let values = values.collect();
    findings.note_all(names.rename_notes);
    values
}

fn union(api: &Api, owner: &str, cycles: &Cycles) -> Union {
    let source = &api.schemas[owner];
    let mut names = NameAllocator::camel(&["Unrecognized"], "variant");
    let mut variants: Vec<Variant> = Vec::new();
    for alternative in alternatives(source) {
        let schema = schemas::lower(alternative);
        let tags: Vec<_> = tags(alternative).filter_map(Constant::of).collect();
        let peer =
            variants.iter().find(|it| it.tags == tags && it.schema.shape.is_like(&schema.shape));
        let name = match peer {
            Some(peer) => peer.name.clone(),
            None => names.allocate(variant_words(owner, alternative), chosen_name(alternative)),
        };
        variants.push(Variant {
            name,
            is_duplicate: peer.is_some(),
            schema,
            docs: docs(api.target(alternative)),
            tags,
            is_boxed: named(alternative).is_some_and(|name| cycles.in_any_cycle(owner, name)),
        });
    }
    let discriminator = source["discriminator"]["propertyName"].as_str().map(str::to_owned);
    Union { discriminator, variants }
}

/// Returns the basis of a variant's name: its type's name, without the union's name as a prefix.
fn variant_words<'a>(union: &str, alternative: &'a Value) -> &'a str {
    match (named(alternative), text_of(&alternative["type"])) {
        (Some(name), _) => {
            let own_part = name.strip_prefix(union);
            own_part.filter(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(name)
        }
        (None, "array") => "list",
        (None, "object") => "map",
        (None, "") => "json",
        (None, "string") => rust_format(alternative).unwrap_or("string"),
        (None, kind) => kind,
    }
}
