//! The verdicts that the rules have reached so far, for the second check of each message.

use std::collections::{BTreeMap, BTreeSet};

use super::Verdict;
use super::direction::Direction;
use super::subject::Subject;

#[derive(Default)]
pub(super) struct VerdictCache {
    /// The worst verdict among the rows of the current message.
    pub(super) worst: Option<Verdict>,
    /// The worst verdict for each type, by the sender's name for it. A type is visited only once.
    pub(super) of_types: BTreeMap<(String, Direction), Verdict>,
    /// The new union alternatives in responses, which deployed programs keep as unrecognized.
    pub(super) unrecognized: BTreeSet<(String, usize)>,
    /// The pairs of schemas that have had the second check.
    pub(super) checked: BTreeSet<(String, Direction)>,
}

impl VerdictCache {
    pub(super) fn note(&mut self, place: &Subject, verdict: Verdict) {
        self.worst = self.worst.max(Some(verdict));
        if let Some(owner) = place.owner {
            let worst = self.of_types.entry((owner.to_owned(), place.direction()));
            worst.and_modify(|worst| *worst = verdict.max(*worst)).or_insert(verdict);
        }
    }
}
