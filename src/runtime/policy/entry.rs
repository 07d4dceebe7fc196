//! A key's ledger entry, and the possible results of applying an event to it.

use std::time::Duration;

use super::fact::Facts;
use super::state::{State, state};

/// The id of one call's claim on a key. It is random, so that no two processes share one.
pub(crate) type Holder = i64;

/// The ledger's record of one key. The default value represents a key that it has never seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub(crate) facts: Facts,
    /// The claim of the call that may send now. Unlike the facts, it exists only in the ledger.
    pub(crate) hold: Option<Lease>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lease {
    pub(crate) holder: Holder,
    /// How long the holder's lease is after each renewal.
    pub(crate) lease: Duration,
    /// Whether the lease is still unexpired.
    pub(crate) is_live: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Free,
    Held,
    Done,
    InDoubt,
}

/// The result of applying an event. Each count is [`State::possible_documents`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Verdict {
    /// The call may send. The count is of earlier attempts that may have stored a document.
    Send { possible_documents: u32 },
    /// The call fetches this document instead of rendering.
    Replay { document_id: String, possible_documents: u32 },
    /// A live call holds the key.
    Wait,
    /// The key was already used with different input.
    Conflict,
    /// Sending could make a duplicate, which the call has ruled out.
    InDoubt { possible_documents: u32 },
    /// An operator has erased the key.
    Erased,
    /// The caller's own record shows that the ledger has forgotten the key.
    Forgotten,
    /// The call would send, but nobody has created the ledger for its base URL.
    NotCreated,
    /// The entry was read, or a call's report was recorded.
    Recorded { possible_documents: u32 },
    /// Another record was merged into the entry.
    Merged { has_changed: bool },
    /// The phase that the key was in, and the reason if the decision was rejected.
    Decided { was: Phase, rejection: Option<Rejection> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rejection {
    NotInDoubt,
    NotDone,
    NotReissued,
    /// An unused reissue would render the input that is to be kept.
    Reissued,
    Held,
    /// The attempts in doubt have changed since the operator saw them.
    Changed,
    /// The document belongs, or may belong, to an attempt before those now in doubt.
    KnownDocument,
}

impl Entry {
    pub(crate) fn state(&self) -> State {
        state(&self.facts)
    }

    /// Returns the entry's phase. `state` must have been computed from this entry.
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

    /// Returns whether the entry may be pruned by age. One that is in doubt or erased never may.
    pub(crate) fn may_be_pruned(&self) -> bool {
        let state = self.state();
        matches!(self.phase(&state), Phase::Done | Phase::Free) && !state.is_erased
    }
}
