//! The property that distinguishes a union's alternatives, and its values for each.

use std::collections::BTreeSet;

use crate::model::{Constant, Model, Union, Variant};

/// Returns the discriminator, or else a property that all variants require with disjoint values.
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
                .is_some_and(|it| it.is_required && !it.schema.is_nullable)
        };
        are_distinct
            && tags.iter().all(|values| !values.is_empty())
            && union.variants.iter().all(is_required)
    })
}

/// Returns an alternative's discriminator values, or else the values that its schema lists.
pub(super) fn own(
    model: &Model,
    union: &Union,
    variant: &Variant,
    property: &str,
) -> Vec<Constant> {
    if union.discriminator.is_some() {
        return variant.tags.clone();
    }
    let field = model.struct_of(&variant.schema).and_then(|it| it.field(property));
    field.map(|field| model.constants(&field.schema)).unwrap_or_default()
}

/// Returns the tags from [`own`]. A nested union that has none uses those of its alternatives.
pub(super) fn all(
    model: &Model,
    union: &Union,
    variant: &Variant,
    property: &str,
) -> Vec<Constant> {
    let own = own(model, union, variant, property);
    let Some(inner) = model.union_of(&variant.schema) else { return own };
    if !own.is_empty() || self::property(model, inner).is_some_and(|other| other != property) {
        return own;
    }
    let within: Vec<_> = inner.variants.iter().map(|it| all(model, inner, it, property)).collect();
    // If a nested alternative has no tag, only its shape can identify it.
    if within.iter().any(Vec::is_empty) { Vec::new() } else { within.concat() }
}
