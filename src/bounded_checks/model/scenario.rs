//! The model's scenarios. Each covers only some features, as all at once would be too many states.

/// The user's setting for duplicates on a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Setting {
    Unset,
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

pub(super) struct Scenario {
    /// Each caller's input, its setting for duplicates, and how many attempts its deadline allows.
    pub(super) callers: [(Input, Setting, u32); 3],
    /// How many decisions the operator may make.
    pub(super) decisions: u8,
    /// Whether the callers are runs in one folder, one after the other. Then they keep a record, and
    /// the ledger may be rolled back.
    pub(super) has_folder: bool,
    /// Whether the server stores at most one document for all the attempts of a call.
    pub(super) deduplicates: bool,
}

impl Scenario {
    pub(super) fn all() -> Vec<Self> {
        use Input::{New, Old};
        use Setting::{Allowed, Forbidden, RetryInDoubt, Unset};
        let scenario = |callers, decisions, has_folder| Self {
            callers,
            decisions,
            has_folder,
            deduplicates: false,
        };
        let deduplicating = |scenario| Self { deduplicates: true, ..scenario };
        let nobody = (Old, Unset, 0);
        vec![
            scenario([(Old, Unset, 2), (Old, Forbidden, 2), (Old, Unset, 1)], 0, false),
            scenario([(Old, Allowed, 2), (Old, Allowed, 1), (Old, Unset, 1)], 0, false),
            scenario([(Old, Allowed, 1), (Old, Allowed, 1), (New, Unset, 1)], 1, false),
            scenario([(Old, Allowed, 1), (Old, Unset, 1), nobody], 2, false),
            scenario([(Old, Unset, 1), (New, Unset, 1), nobody], 2, false),
            scenario([(Old, Unset, 1), (Old, Allowed, 1), (Old, Unset, 1)], 0, true),
            scenario([(Old, Unset, 1), (New, Unset, 1), (New, Unset, 1)], 1, true),
            scenario([(Old, Unset, 1), (Old, RetryInDoubt, 2), (Old, RetryInDoubt, 1)], 1, false),
            deduplicating(scenario(
                [(Old, Unset, 3), (Old, Allowed, 2), (Old, Unset, 1)],
                0,
                false,
            )),
            deduplicating(scenario([(Old, Unset, 2), (Old, Allowed, 2), nobody], 1, false)),
            deduplicating(scenario([(Old, Unset, 2), (Old, Allowed, 2), nobody], 0, true)),
        ]
    }
}
