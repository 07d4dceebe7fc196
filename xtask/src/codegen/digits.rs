//! Which values hold a number whose digits must be kept.
//!
//! A union, and a struct's further members, are buffered before they are decoded. Serde's own buffer
//! makes a float of a number, so one that holds a decimal is buffered as text.

use std::collections::BTreeSet;

use crate::model::{Model, Schema, Shape};

/// The names of the types that hold such a number, at any depth.
pub(super) struct Digits<'a>(BTreeSet<&'a str>);

impl<'a> Digits<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        let mut this = Self(BTreeSet::from(["Data"]));
        loop {
            let others = model.types.values().filter(|ty| !this.0.contains(ty.name.as_str()));
            let holders = others.filter(|ty| ty.children().into_iter().any(|it| this.are_in(it)));
            let holders: Vec<_> = holders.map(|ty| ty.name.as_str()).collect();
            if holders.is_empty() {
                return this;
            }
            this.0.extend(holders);
        }
    }

    pub(super) fn are_in(&self, schema: &Schema) -> bool {
        match &schema.shape {
            Shape::Decimal => true,
            Shape::Named(name) => self.0.contains(name.as_str()),
            _ => schema.element().is_some_and(|element| self.are_in(element)),
        }
    }
}
