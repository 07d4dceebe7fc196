//! Whether a value goes to the server or comes from it.

use std::collections::BTreeSet;

use super::values::{Mode, Translator};
use crate::spec::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    Sent,
    Received,
}

impl Direction {
    /// Reorders old and new as `[sender, receiver]`. Applying it again restores the order.
    pub(super) fn order<T>(self, old: T, new: T) -> [T; 2] {
        if self == Self::Sent { [old, new] } else { [new, old] }
    }

    /// Returns the keyword that marks a field as used only in the opposite direction.
    pub(super) fn opposite(self) -> &'static str {
        if self == Self::Sent { "readOnly" } else { "writeOnly" }
    }

    /// Returns the keyword that marks a field as used only in this direction.
    pub(super) fn own_keyword(self) -> &'static str {
        if self == Self::Sent { "writeOnly" } else { "readOnly" }
    }

    /// Returns what the receiver accepts: a server follows its spec, but generated types read more.
    pub(super) fn mode(self) -> Mode {
        if self == Self::Sent { Mode::Allowed } else { Mode::Readable }
    }

    pub(super) fn translator(self, api: &Api) -> Translator<'_> {
        const NONE: &BTreeSet<(String, usize)> = &BTreeSet::new();
        Translator { api, opposite: self.opposite(), is_text: false, without: NONE }
    }
}
