//! What a ledger knows of one key, and the verdicts that an event on it can have.

use std::time::Duration;

use super::fact::Facts;
use super::state::{State, state};

/// Names one call's claim. Random, so no two processes share one.
pub(crate) type Holder = i64;

/// What a ledger knows of a key. The default is a key that it has never seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub(crate) facts: Facts,
    /// This is no fact: it says who may send now, and only the ledger has it.
    pub(crate) hold: Option<Hold>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Hold {
    pub(crate) holder: Holder,
    /// How long the holder's lease is after each renewal.
    pub(crate) lease: Duration,
    /// Whether it still runs.
    pub(crate) is_live: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Free,
    Held,
    Done,
    InDoubt,
}

/// The answer to an event. Each count is [`State::possible_documents`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Verdict {
    /// The call may send. So many attempts before this one may have stored.
    Send { possible_documents: u32 },
    /// The call fetches this document instead.
    Replay { document_id: String, possible_documents: u32 },
    /// A live call holds the key.
    Wait,
    /// The key is known with other input.
    Conflict,
    /// Sending could make a duplicate, which the call has ruled out.
    InDoubt { possible_documents: u32 },
    /// A person has erased the key.
    Erased,
    /// The caller's own record shows that the ledger has forgotten the key.
    Forgotten,
    /// The call would send, but the ledger was not created for it.
    NotCreated,
    /// The entry was read, or a call's report was taken.
    Noted { possible_documents: u32 },
    /// Another record was merged into the entry.
    Merged { has_changed: bool },
    /// The phase that a decision met, and why it did not apply to that, if it did not.
    Decided { was: Phase, objection: Option<Objection> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Objection {
    NotInDoubt,
    NotDone,
    NotReissued,
    /// An unused reissue would render the input that is to be kept.
    Reissued,
    Held,
    /// The doubts are no longer those that the person saw.
    Changed,
    /// The document is one that the key has had, or may have had, before these doubts.
    KnownDocument,
}

impl Entry {
    pub(crate) fn state(&self) -> State {
        state(&self.facts)
    }

    /// `state` is this entry's.
    pub(crate) fn phase(&self, state: &State) -> Phase {
        if state.document().is_some() {
            Phase::Done
        } else if self.hold.is_some_and(|hold| hold.is_live) {
            Phase::Held
        } else if state.possible_documents() > 0 {
            Phase::InDoubt
        } else {
            Phase::Free
        }
    }

    /// Whether age alone may remove it. A doubt or an erasure has to outlast any age.
    pub(crate) fn may_be_pruned(&self) -> bool {
        let state = self.state();
        matches!(self.phase(&state), Phase::Done | Phase::Free) && !state.is_erased
    }
}
