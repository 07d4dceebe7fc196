//! Finds the types that contain, at any depth, a value that needs special generated code.

use std::collections::BTreeSet;

use crate::model::{Model, Schema, Shape};

pub(super) struct Contents<'a> {
    /// The types that contain a decimal. Unions and additional properties are buffered before
    /// decoding. Serde's buffer turns a number into a float, so these types are buffered as text.
    pub(super) digits: Holders<'a>,
    /// The types that contain a secret, which the `Debug` of a union's unrecognized JSON would show.
    pub(super) secrets: Holders<'a>,
}

/// A shape, and the names of the types that contain it.
pub(super) struct Holders<'a>(Shape, BTreeSet<&'a str>);

impl<'a> Contents<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        Self {
            digits: Holders::of(model, Shape::Decimal, "Data"),
            secrets: Holders::of(model, Shape::Secret, "PresignedUrl"),
        }
    }
}

impl<'a> Holders<'a> {
    /// Finds the types that contain `shape`, or `handwritten`, its counterpart in `src/wire`.
    fn of(model: &'a Model, shape: Shape, handwritten: &'a str) -> Self {
        let mut this = Self(shape, BTreeSet::from([handwritten]));
        loop {
            let others = model.types.values().filter(|ty| !this.1.contains(ty.name.as_str()));
            let holders = others.filter(|ty| ty.children().into_iter().any(|it| this.are_in(it)));
            let holders: Vec<_> = holders.map(|ty| ty.name.as_str()).collect();
            if holders.is_empty() {
                return this;
            }
            this.1.extend(holders);
        }
    }

    pub(super) fn are_in(&self, schema: &Schema) -> bool {
        schema.shape == self.0
            || schema.name().is_some_and(|name| self.1.contains(name))
            || schema.element().is_some_and(|element| self.are_in(element))
    }
}
