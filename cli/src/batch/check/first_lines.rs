//! Tracks the line on which each string first appeared.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::hash::{BuildHasher, RandomState};

/// A map from strings to their first lines. It stores only 64-bit hashes, to save memory.
#[derive(Default)]
pub(in crate::batch) struct FirstLines {
    hasher: RandomState,
    lines: BTreeMap<u64, u64>,
}

impl FirstLines {
    /// Records `text`, and returns the line where it appeared earlier, if any.
    pub(super) fn add(&mut self, text: &str, line: u64) -> Option<u64> {
        match self.lines.entry(self.hasher.hash_one(text)) {
            Entry::Occupied(first) => Some(*first.get()),
            Entry::Vacant(slot) => {
                slot.insert(line);
                None
            }
        }
    }

    pub(in crate::batch) fn get(&self, text: &str) -> Option<u64> {
        self.lines.get(&self.hasher.hash_one(text)).copied()
    }
}
