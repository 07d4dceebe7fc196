//! Whether a value goes to the server or comes from it.

use std::collections::BTreeSet;

use super::values::{Stance, Translator};
use crate::spec::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    Sent,
    Received,
}

impl Direction {
    /// The sender's and the receiver's, of the old and the new. It also turns them back.
    pub(super) fn order<T>(self, old: T, new: T) -> [T; 2] {
        if self == Self::Sent { [old, new] } else { [new, old] }
    }

    /// The mark of a field that only goes the other way.
    pub(super) fn other_way(self) -> &'static str {
        if self == Self::Sent { "readOnly" } else { "writeOnly" }
    }

    /// The mark of a field that only goes this way.
    pub(super) fn this_way(self) -> &'static str {
        if self == Self::Sent { "writeOnly" } else { "readOnly" }
    }

    /// What the receiver takes: a server goes by its spec, and generated types read more.
    pub(super) fn stance(self) -> Stance {
        if self == Self::Sent { Stance::Allowed } else { Stance::Readable }
    }

    pub(super) fn translator(self, api: &Api) -> Translator<'_> {
        const NONE: &BTreeSet<(String, usize)> = &BTreeSet::new();
        Translator { api, other_way: self.other_way(), is_text: false, without: NONE }
    }
}
