//! The listed values that distinguish a union's variants when no single tag does.
//!
//! An enum accepts any string and a boolean either value, so types alone could pick the wrong variant.

use std::collections::BTreeMap;

use crate::model::{Constant, Model, Schema, Shape, Union, Variant};

/// The maximum length of a discriminant's field path.
const MAX_DEPTH: usize = 3;

/// The field path to a string, number or boolean, and which of the three it is.
type Place<'a> = (Vec<&'a str>, Scalar);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scalar {
    Text,
    Number,
    Boolean,
}

/// The values allowed at each place. The list is empty if the spec lists none.
type Places<'a> = BTreeMap<Place<'a>, Vec<Constant>>;

pub(super) struct Discriminant<'a> {
    pub(super) path: Vec<&'a str>,
    pub(super) values: Vec<Constant>,
}

/// Returns the discriminants for each of `candidates`, which are variants of `union`.
pub(super) fn of<'a>(
    model: &'a Model,
    union: &'a Union,
    candidates: &[&Variant],
) -> Vec<Vec<Discriminant<'a>>> {
    let all: Vec<_> = candidates.iter().map(|variant| of_variant(model, union, variant)).collect();
    let distinguishes = |place: &Place, values: &Vec<Constant>| {
        let mut theirs = all.iter().map(|places| places.get(place));
        match values.len() {
            0 => false,
            // A constant identifies its alternative, unless all variants have it in the same field.
            1 => place.0.is_empty() || theirs.any(|other| other != Some(values)),
            // A list counts only if another variant's differs, since the API may add to it.
            _ => theirs.flatten().any(|other| other != values),
        }
    };
    let discriminants = |places: &Places<'a>| {
        let distinguishing = places.iter().filter(|(place, values)| distinguishes(place, values));
        distinguishing
            .map(|((path, _), values)| Discriminant { path: path.clone(), values: values.clone() })
            .collect()
    };
    all.iter().map(discriminants).collect()
}

/// Returns a variant's listed values, merged from all the alternatives that it stands for.
fn of_variant<'a>(model: &'a Model, union: &'a Union, variant: &Variant) -> Places<'a> {
    let mut places = Places::new();
    for alternative in union.variants.iter().filter(|it| it.name == variant.name) {
        add_places(model, &alternative.schema, &[], &mut places);
    }
    places
}

fn add_places<'a>(model: &'a Model, schema: &'a Schema, path: &[&'a str], places: &mut Places<'a>) {
    let scalar = match model.plain_shape(schema) {
        Shape::Text | Shape::Secret | Shape::Date | Shape::DateTime | Shape::Base64 => Scalar::Text,
        Shape::Integer(_) | Shape::Number | Shape::Decimal => Scalar::Number,
        Shape::Boolean => Scalar::Boolean,
        Shape::List(items) => return add_places(model, items, path, places),
        Shape::Named(_) if path.len() < MAX_DEPTH => {
            for field in model.struct_of(schema).into_iter().flat_map(|it| &it.fields) {
                add_places(model, &field.schema, &[path, &[&field.wire_name]].concat(), places);
            }
            return;
        }
        Shape::Named(_) | Shape::Any | Shape::Map(_) | Shape::File => return,
    };
    let mut values = model.constants(schema);
    let place = (path.to_vec(), scalar);
    match places.get(&place) {
        Some(earlier) if earlier.is_empty() || values.is_empty() => values.clear(),
        earlier => values.extend(earlier.into_iter().flatten().cloned()),
    }
    values.sort();
    places.insert(place, values);
}
