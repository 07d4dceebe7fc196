//! The line on which each text first stood.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::hash::{BuildHasher, RandomState};

/// It holds 64 bits of each text, so that memory stays small.
#[derive(Default)]
pub(in crate::batch) struct FirstLines {
    hasher: RandomState,
    lines: BTreeMap<u64, u64>,
}

impl FirstLines {
    /// Gives the earlier line, if there is one.
    pub(super) fn add(&mut self, text: &str, line: u64) -> Option<u64> {
        match self.lines.entry(self.hasher.hash_one(text)) {
            Entry::Occupied(first) => Some(*first.get()),
            Entry::Vacant(place) => {
                place.insert(line);
                None
            }
        }
    }

    pub(in crate::batch) fn get(&self, text: &str) -> Option<u64> {
        self.lines.get(&self.hasher.hash_one(text)).copied()
    }
}
