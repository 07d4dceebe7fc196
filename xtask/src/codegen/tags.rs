//! The property that tells a union's alternatives apart, and its values for each.

use std::collections::BTreeSet;

use crate::model::{Kind, Model, Schema, Union, Variant};

/// The discriminator. Without one, a property that all require as an enum, with no value in common.
pub(super) fn property<'a>(model: &'a Model, union: &'a Union) -> Option<&'a str> {
    if let Some(property) = &union.discriminator {
        return Some(property);
    }
    let first = model.struct_of(&union.variants.first()?.schema)?;
    first.fields_by_wire_name().into_iter().map(|it| it.wire_name.as_str()).find(|property| {
        let tags: Vec<_> =
            union.variants.iter().map(|it| own(model, union, it, property)).collect();
        let are_distinct = BTreeSet::from_iter(tags.concat()).len() == tags.concat().len();
        let is_required = |it: &Variant| {
            model
                .struct_of(&it.schema)
                .and_then(|it| it.field(property))
                .is_some_and(|it| it.is_required)
        };
        are_distinct
            && tags.iter().all(|values| !values.is_empty())
            && union.variants.iter().all(is_required)
    })
}

/// The values that the discriminator gives an alternative, or else those that its schema lists.
pub(super) fn own<'a>(
    model: &'a Model,
    union: &Union,
    variant: &'a Variant,
    property: &str,
) -> Vec<&'a str> {
    if union.discriminator.is_some() {
        return variant.tags.iter().map(String::as_str).collect();
    }
    let field = model.struct_of(&variant.schema).and_then(|it| it.field(property));
    field.map(|field| listed(model, &field.schema)).unwrap_or_default()
}

/// As [`own`]. A union that has none has those of its alternatives.
pub(super) fn all<'a>(
    model: &'a Model,
    union: &Union,
    variant: &'a Variant,
    property: &str,
) -> Vec<&'a str> {
    let own = own(model, union, variant, property);
    let Some(inner) = model.union_of(&variant.schema) else { return own };
    if !own.is_empty() || self::property(model, inner).is_some_and(|other| other != property) {
        return own;
    }
    let within: Vec<_> = inner.variants.iter().map(|it| all(model, inner, it, property)).collect();
    // If one of them has no tag, only its shape can tell.
    if within.iter().any(Vec::is_empty) { Vec::new() } else { within.concat() }
}

/// The values of a schema's enum.
pub(super) fn listed<'a>(model: &'a Model, schema: &'a Schema) -> Vec<&'a str> {
    match model.type_of(schema).map(|it| &it.kind) {
        Some(Kind::Enum(values)) => values.iter().map(|value| value.text.as_str()).collect(),
        _ => schema.listed.iter().filter_map(|value| value.as_str()).collect(),
    }
}
