//! Stands in for the `history` column, in a ledger of format 1 that we may not migrate.
//!
//! A call needs its key's history to take back an attempt that stored nothing. Each history is kept
//! with the revision that it was written under, and is given for no other. So it is right whether or
//! not a commit that seemed to fail was made, and never speaks for another process's write.

use std::collections::BTreeMap;

use crate::runtime::ledger::store::{Key, Swap};
use crate::runtime::policy::Record;

#[derive(Default)]
pub(super) struct Histories(BTreeMap<Key, BTreeMap<i64, Vec<Record>>>);

impl Histories {
    pub(super) fn get(&self, key: &Key, revision: i64) -> Vec<Record> {
        self.0
            .get(key)
            .and_then(|by_revision| by_revision.get(&revision))
            .cloned()
            .unwrap_or_default()
    }

    /// Before the swap is sent. From then on the row may have its old revision, or the new one.
    pub(super) fn offer(&mut self, swap: &Swap, revision: i64) {
        let by_revision = self.0.entry(swap.key.clone()).or_default();
        by_revision.retain(|kept, _| Some(*kept) == swap.revision);
        by_revision.extend(swap.entry.as_ref().map(|entry| (revision, entry.history.clone())));
    }

    /// The swap was made. Only a key that is held needs its history any longer.
    pub(super) fn confirm(&mut self, swap: &Swap) {
        if swap.entry.as_ref().is_none_or(|entry| entry.hold.is_none()) {
            self.0.remove(&swap.key);
        }
    }
}
