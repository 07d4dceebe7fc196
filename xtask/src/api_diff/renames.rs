//! Distinguishes a rename from a removal plus an addition, so that it gets a single row.

use heck::ToUpperCamelCase;
use serde_json::Value;

use super::schemas::{kind, pair};
use super::subject::Subject;
use super::{Diff, Finding};
use crate::codegen::Origin;
use crate::names::NameAllocator;
use crate::spec::{chosen_name, named};

/// The items of two specs, split into matched pairs and those that only one spec has.
pub(super) struct Matching<T> {
    pub(super) pairs: Vec<(T, T)>,
    pub(super) lost: Vec<T>,
    pub(super) gained: Vec<T>,
}

impl<T: Copy> Matching<T> {
    pub(super) fn of<I: IntoIterator<Item = T>>([old, new]: [I; 2]) -> Self {
        Self { pairs: Vec::new(), lost: Vec::from_iter(old), gained: Vec::from_iter(new) }
    }

    /// Pairs the items that match each other and no other item.
    pub(super) fn by(mut self, are_alike: impl Fn(T, T) -> bool) -> Self {
        let all_lost = self.lost.clone();
        self.lost.retain(|old| {
            let peers = (0..self.gained.len()).filter(|at| are_alike(*old, self.gained[*at]));
            let [peer] = Vec::from_iter(peers)[..] else { return true };
            if all_lost.iter().filter(|other| are_alike(**other, self.gained[peer])).count() > 1 {
                return true;
            }
            self.pairs.push((*old, self.gained.remove(peer)));
            false
        });
        self
    }

    /// Pairs the items that want the same Rust name. `part` returns an item's wire name and JSON.
    pub(super) fn by_rust_name<'v>(self, part: impl Fn(T) -> (&'v str, &'v Value)) -> Self {
        let names = NameAllocator::snake(&[], "");
        let name = |(wire_name, part): (&str, &Value)| names.wanted(wire_name, chosen_name(part));
        self.by(|old, new| name(part(old)) == name(part(new)))
    }

    /// Pairs the last two unmatched items if they differ only in their names.
    pub(super) fn by_shape<S: PartialEq>(self, shape: impl Fn(T) -> S) -> Self {
        let are_the_last = self.lost.len() == 1 && self.gained.len() == 1;
        self.by(|old, new| are_the_last && shape(old) == shape(new))
    }
}

impl Diff<'_> {
    /// Reports a type that has the same kind as before, but a different name.
    pub(super) fn type_renamed(&mut self, place: &Subject, [old, new]: [&Value; 2]) {
        let is_a_rename = |(old, new): &(&str, &str)| {
            !self.new.schemas.contains_key(*old) && !self.old.schemas.contains_key(*new)
        };
        let Some((from, to)) = named(old).zip(named(new)).filter(is_a_rename) else {
            let [from, to] = [old, new]
                .map(|it| named(it).map_or(kind(it).to_owned(), |name| format!("`{name}`")));
            return self.record_change(
                place,
                &format!("changes its type from {from} to {to}"),
                &[],
            );
        };
        let text = self.renamed(from, to, format!("Type `{from}` is renamed to `{to}`"));
        self.record(
            text,
            Finding::Safe,
            &[&place.origins[..], &[pair([from, to], Origin::Type)]].concat(),
        );
    }

    /// Returns a rename's row text. An inline type is named after its owner, so it shares that row.
    pub(super) fn renamed(&mut self, from: &str, to: &str, own_text: String) -> String {
        let (from, to) = (from.to_upper_camel_case(), to.to_upper_camel_case());
        let follows = |(old, new, _): &&(String, String, String)| {
            from.strip_prefix(old).is_some_and(|rest| to.strip_prefix(new) == Some(rest))
        };
        if let Some((.., text)) = self.renames.iter().find(follows) {
            return text.clone();
        }
        self.renames.push((from, to, own_text.clone()));
        own_text
    }
}
