//! Finds the types that contain, at any depth, a value that needs special generated code.

use std::collections::BTreeSet;

use crate::model::{Model, Schema, Shape};

pub(super) struct Contents<'a> {
    /// The types that contain a decimal. Unions and additional properties are buffered before
    /// decoding. Serde's buffer turns a number into a float, so these types are buffered as text.
    pub(super) digits: ContainingTypes<'a>,
    /// The types that contain a secret, which the `Debug` of a union's unrecognized JSON would show.
    pub(super) secrets: ContainingTypes<'a>,
}

/// A shape, and the names of the types that contain it.
pub(super) struct ContainingTypes<'a>(Shape, BTreeSet<&'a str>);

impl<'a> Contents<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        Self {
            digits: ContainingTypes::of(model, Shape::Decimal, "Data"),
            secrets: ContainingTypes::of(model, Shape::Secret, "PresignedUrl"),
        }
    }
}

impl<'a> ContainingTypes<'a> {
    /// Finds the types that contain `shape`, or `handwritten`, its counterpart in `src/wire`.
    fn of(model: &'a Model, shape: Shape, handwritten: &'a str) -> Self {
        let mut this = Self(shape, BTreeSet::from([handwritten]));
        loop {
            let others = model.types.values().filter(|ty| !this.1.contains(ty.name.as_str()));
            let dependents =
                others.filter(|ty| ty.children().into_iter().any(|it| this.are_in(it)));
            let dependents: Vec<_> = dependents.map(|ty| ty.name.as_str()).collect();
            if dependents.is_empty() {
                return this;
            }
            this.1.extend(dependents);
        }
    }

    pub(super) fn are_in(&self, schema: &Schema) -> bool {
        schema.shape == self.0
            || schema.name().is_some_and(|name| self.1.contains(name))
            || schema.element().is_some_and(|element| self.are_in(element))
    }
}
