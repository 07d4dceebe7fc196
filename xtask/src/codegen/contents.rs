//! Which values hold, at any depth, something that their own code has to take care of.

use std::collections::BTreeSet;

use crate::model::{Model, Schema, Shape};

pub(super) struct Contents<'a> {
    /// A union, and a struct's further members, are buffered before they are decoded. Serde's own buffer
    /// makes a float of a number, so one that holds a decimal is buffered as text.
    pub(super) digits: Holders<'a>,
    /// A union keeps what it does not recognize as JSON, whose `Debug` would show a secret.
    pub(super) secrets: Holders<'a>,
}

/// A shape, and the names of the types that hold it.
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
    /// `handwritten` is the type in `src/wire` that needs the same care as `shape`.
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
