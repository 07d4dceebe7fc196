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
        let is_heir = |it: &&Operation| it.name == before.name || it.route() == before.route();
        new.operations.iter().filter(is_heir).any(|heir| link(new, heir).is_some())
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
    pub(super) fn other_bytes(&mut self, place: &Subject, what: &str) {
        let is_hashed = place.owner.is_some_and(|owner| self.hashed_types.contains(owner));
        if is_hashed && place.direction() == Direction::Sent {
            self.other_hash(&format!("{} {what}", place.label));
        }
    }

    /// Reports a hash change for a changed path, if the operation's hash includes the URL.
    pub(super) fn other_path(&mut self, [old, new]: [&Operation; 2], text: &str) {
        let links = link(self.old, old).zip(link(self.new, new));
        if links.is_some_and(|(before, _)| !before.is_known_by_body) {
            self.other_hash(text);
        }
    }

    /// Reports a hash change for a changed query parameter. The hash covers no header or cookie.
    pub(super) fn other_parameter(
        &mut self,
        [old, new]: [&Operation; 2],
        parameter: &Value,
        text: &str,
    ) {
        if parameter["in"] == "query" && link(self.old, old).and(link(self.new, new)).is_some() {
            self.other_hash(text);
        }
    }

    /// Copies each cause's origins to its row about the hash, so both get the same source verdict.
    pub(super) fn give_echoes_their_origins(&mut self) {
        for (echo, cause) in &self.echoes {
            let origins = self.rows.get(cause).map(|row| row.origins.clone());
            if let Some(row) = self.rows.get_mut(echo) {
                row.origins = origins.unwrap_or_default();
            }
        }
    }

    fn other_hash(&mut self, cause: &str) {
        let text = format!(
            "{cause}, so the input's hash changes, and a ledger takes a key that was paid before for a conflict"
        );
        self.about_billing(text.clone(), Finding::Safe, Billing::Riskier);
        self.echoes.push((text, cause.to_owned()));
    }
}
