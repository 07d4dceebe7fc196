//! The model's scenarios. Each covers only some features, as all at once would be too many states.

/// The user's setting for duplicates on a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Said {
    Unstated,
    Forbidden,
    Allowed,
    /// One more render is allowed, despite the attempts in doubt that the operator has seen.
    RetryInDoubt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Old,
    New,
}

impl Input {
    pub(super) fn hash(self) -> &'static str {
        if self == Self::Old { "o" } else { "n" }
    }
}

pub(super) struct Cast {
    /// Each caller's input, its setting for duplicates, and how many attempts its deadline allows.
    pub(super) callers: [(Input, Said, u32); 3],
    /// How many decisions the operator may make.
    pub(super) words: u8,
    /// Whether the callers are runs in one folder, one after the other. Then they keep a record, and
    /// the ledger may be rolled back.
    pub(super) has_folder: bool,
    /// Whether the server stores at most one document for all the attempts of a call.
    pub(super) deduplicates: bool,
}

impl Cast {
    pub(super) fn all() -> Vec<Self> {
        use Input::{New, Old};
        use Said::{Allowed, Forbidden, RetryInDoubt, Unstated};
        let cast =
            |callers, words, has_folder| Self { callers, words, has_folder, deduplicates: false };
        let deduplicating = |cast| Self { deduplicates: true, ..cast };
        let nobody = (Old, Unstated, 0);
        vec![
            cast([(Old, Unstated, 2), (Old, Forbidden, 2), (Old, Unstated, 1)], 0, false),
            cast([(Old, Allowed, 2), (Old, Allowed, 1), (Old, Unstated, 1)], 0, false),
            cast([(Old, Allowed, 1), (Old, Allowed, 1), (New, Unstated, 1)], 1, false),
            cast([(Old, Allowed, 1), (Old, Unstated, 1), nobody], 2, false),
            cast([(Old, Unstated, 1), (New, Unstated, 1), nobody], 2, false),
            cast([(Old, Unstated, 1), (Old, Allowed, 1), (Old, Unstated, 1)], 0, true),
            cast([(Old, Unstated, 1), (New, Unstated, 1), (New, Unstated, 1)], 1, true),
            cast([(Old, Unstated, 1), (Old, RetryInDoubt, 2), (Old, RetryInDoubt, 1)], 1, false),
            deduplicating(cast(
                [(Old, Unstated, 3), (Old, Allowed, 2), (Old, Unstated, 1)],
                0,
                false,
            )),
            deduplicating(cast([(Old, Unstated, 2), (Old, Allowed, 2), nobody], 1, false)),
            deduplicating(cast([(Old, Unstated, 2), (Old, Allowed, 2), nobody], 0, true)),
        ]
    }
}
