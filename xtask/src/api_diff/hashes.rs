//! Ledgers store a hash of each input. These rules find changes that alter an input's hash.

use std::collections::BTreeSet;

use serde_json::Value;

use super::billing::link;
use super::direction::Direction;
use super::subject::Subject;
use super::{Billing, Diff, Finding};
use crate::spec::{Api, Operation};

/// Returns the old types used in the inputs of operations that a ledger covers in both specs.
pub(super) fn hashed_types<'a>(old: &'a Api, new: &Api) -> BTreeSet<&'a str> {
    let is_still_covered = |before: &Operation| {
        let is_successor = |it: &&Operation| it.name == before.name || it.route() == before.route();
        new.operations.iter().filter(is_successor).any(|successor| link(new, successor).is_some())
    };
    let covered =
        old.operations.iter().filter(|it| link(old, it).is_some() && is_still_covered(it));
    let inputs = covered.flat_map(|operation| {
        let in_the_url =
            operation.arguments().filter(|it| it["in"] == "query" || it["in"] == "path");
        in_the_url.map(|it| &it["schema"]).chain(operation.request().map(|body| body.schema()))
    });
    old.reachable(inputs).into_iter().collect()
}

impl Diff<'_> {
    /// Reports a hash change if a value that is now serialized differently is in a hashed input.
    pub(super) fn encoding_changed(&mut self, place: &Subject, what: &str) {
        let is_hashed = place.owner.is_some_and(|owner| self.hashed_types.contains(owner));
        if is_hashed && place.direction() == Direction::Sent {
            self.hash_changed(&format!("{} {what}", place.label));
        }
    }

    /// Reports a hash change for a changed path, if the operation's hash includes the URL.
    pub(super) fn path_changed(&mut self, [old, new]: [&Operation; 2], text: &str) {
        let links = link(self.old, old).zip(link(self.new, new));
        if links.is_some_and(|(before, _)| !before.is_known_by_body) {
            self.hash_changed(text);
        }
    }

    /// Reports a hash change for a changed query parameter. The hash covers no header or cookie.
    pub(super) fn parameter_changed(
        &mut self,
        [old, new]: [&Operation; 2],
        parameter: &Value,
        text: &str,
    ) {
        if parameter["in"] == "query" && link(self.old, old).and(link(self.new, new)).is_some() {
            self.hash_changed(text);
        }
    }

    /// Copies each cause's origins to its row about the hash, so both get the same source verdict.
    pub(super) fn copy_origins_to_hash_rows(&mut self) {
        for (hash_row, cause) in &self.hash_rows {
            let origins = self.rows.get(cause).map(|row| row.origins.clone());
            if let Some(row) = self.rows.get_mut(hash_row) {
                row.origins = origins.unwrap_or_default();
            }
        }
    }

    fn hash_changed(&mut self, cause: &str) {
        let text = format!(
            "{cause}, so the input's hash changes, and a ledger treats an already paid key as a conflict"
        );
        self.record_billing(text.clone(), Finding::Safe, Billing::Riskier);
        self.hash_rows.push((text, cause.to_owned()));
    }
}
