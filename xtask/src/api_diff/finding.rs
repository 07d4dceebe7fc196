//! The effect of a change on deployed programs, as determined by a rule.

use super::{Proof, Verdict};

pub(super) enum Finding {
    Safe,
    /// The rules cannot decide, for the given reason.
    Undecided(&'static str),
    Fails(Proof),
    /// A finding that applies only to a program that chooses to use what the server lacks.
    IfUsed(Box<Self>),
}

impl Finding {
    pub(super) const NO_RULE: Self = Self::Undecided("No rule covers it.");

    /// Returns a failure with no example.
    pub(super) fn fails(reason: &str) -> Self {
        Self::Fails(Proof { example: None, reason: reason.to_owned() })
    }

    /// Returns a failure that no single request or response can demonstrate.
    pub(super) fn multi_request(reason: &str) -> Self {
        Self::fails(&format!("{reason} No example can be made: it takes more than one request."))
    }

    pub(super) fn if_used(self) -> Self {
        Self::IfUsed(Box::new(self))
    }

    pub(super) fn proof(self) -> Option<Proof> {
        match self {
            Self::Safe => None,
            Self::Undecided(reason) => Some(Proof { example: None, reason: reason.into() }),
            Self::Fails(proof) => Some(proof),
            Self::IfUsed(finding) => finding.proof(),
        }
    }

    pub(super) fn verdict(&self) -> Verdict {
        match self {
            Self::Safe => Verdict::Safe,
            Self::Undecided(_) => Verdict::Undecided,
            Self::Fails(_) => Verdict::Breaks,
            Self::IfUsed(finding) => finding.verdict(),
        }
    }
}
