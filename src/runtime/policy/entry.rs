//! What becomes of a key in the ledger?
//!
//! An attempt is written down as a doubt before it leaves. So whenever a process dies, its entry
//! already tells the truth. Only three things take a doubt back: that attempt's own report, a
//! document's id, or a person's word.
//!
//! A write that fails may have been made all the same, so a call's events are safe to apply twice.

use super::claim::{Caller, Report};
use super::history::{self, AttemptId, Receipt, Record};
use super::note::{Gap, Note, reconcile};

/// Names one call's claim. Random, so no two processes share one.
pub(crate) type Holder = i64;

/// In place of the input's hash, once a key is erased. Released clients take that for other input,
/// so they neither render the key nor fetch it. Ledgers store this and the next.
pub(super) const ERASED: &str = "erased";
/// In place of the input's hash, for a key that was restored from a note that had none.
pub(super) const UNKNOWN_INPUT: &str = "unknown";

/// What a ledger knows of a key. The default is a key that it has never seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub(crate) input_hash: String,
    pub(crate) document: Option<Receipt>,
    /// How many attempts may have stored a document besides that one.
    pub(crate) doubts: u32,
    pub(crate) hold: Option<Hold>,
    pub(crate) history: Vec<Record>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Hold {
    pub(crate) holder: Holder,
    /// Whether the holder's lease still runs.
    pub(crate) is_live: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Free,
    Held,
    Done,
    InDoubt,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    /// Someone reads the entry. Nothing changes.
    Look,
    /// A call asks what it should do. Nothing changes.
    Ask(Caller),
    /// A call claims the key, for an attempt that is about to leave.
    Begin(Caller, AttemptId),
    /// An attempt has ended.
    End(Caller, Report),
    /// A call has ended without a document.
    Release(Holder),
    /// A recorded document's PDF was downloaded, and has this hash.
    Hashed(Receipt),
    /// The entry learns what a note adds to it, unless it has forgotten the key.
    CatchUp(Note),
    /// A person has the entry learn all of a note.
    Restore(Note),
    /// A person ends the doubts of the entry that they saw: this document was stored, or none was.
    Resolve { seen: Entry, document: Option<Receipt> },
    /// A person allows one more render, with new input.
    Reissue,
    /// A person takes that back.
    CancelReissue,
    /// A person bars the key from being rendered or fetched.
    Erase,
    /// A person makes the key new again.
    Forget,
}

/// The answer to an event. Each count is [`Entry::possible_documents`].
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
    /// The call's note says that the key is paid for, and the ledger would pay again.
    Forgotten,
    /// A call's report was taken.
    Noted { possible_documents: u32 },
    /// What the entry lacked of a note.
    Compared(Gap),
    /// The state that a person's word met, and why it did not apply to that, if it did not.
    Decided { was: State, objection: Option<Objection> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Objection {
    NotInDoubt,
    NotDone,
    NotReissued,
    Held,
    /// The entry is no longer the one that the person saw.
    Changed,
}

/// The entry after `event`, and the answer to it. `now` is in milliseconds since 1970.
pub(crate) fn apply(found: Option<&Entry>, event: &Event, now: i64) -> (Option<Entry>, Verdict) {
    let unchanged = |verdict| (found.cloned(), verdict);
    let mut entry = found.cloned().unwrap_or_default().settled();
    if let Event::Ask(caller) | Event::Begin(caller, _) = event
        && let Some(note) = &caller.note
    {
        match reconcile(note, &entry, now) {
            (_, Gap::Forgotten) => return unchanged(Verdict::Forgotten),
            (reconciled, _) => entry = reconciled,
        }
    }
    let verdict = match event {
        Event::Look => return unchanged(entry.noted()),
        Event::Ask(caller) => return unchanged(entry.verdict_for(caller)),
        Event::Begin(caller, attempt) => entry.begin(caller, *attempt, now),
        Event::End(caller, report) => entry.end(caller, report, now),
        Event::Release(holder) => entry.release(*holder),
        Event::Hashed(receipt) => entry.hashed(receipt),
        Event::CatchUp(note) | Event::Restore(note) => {
            let gap;
            (entry, gap) = reconcile(note, &entry, now);
            if gap == Gap::None || (gap == Gap::Forgotten && matches!(event, Event::CatchUp(_))) {
                return unchanged(Verdict::Compared(gap));
            }
            Verdict::Compared(gap)
        }
        Event::Resolve { seen, document } => entry.resolve(seen, document.as_ref(), now),
        Event::Reissue => entry.reissue(now),
        Event::CancelReissue => entry.cancel_reissue(),
        Event::Erase => entry.erase(),
        Event::Forget => entry.forget(),
    };
    let entry = entry.settled();
    let is_blank = entry.state() == State::Free && entry.history.is_empty() && !entry.is_erased();
    ((!is_blank).then_some(entry), verdict)
}

/// The answer to the one event that applies to an entry that cannot be read. It removes the entry.
pub(crate) fn apply_to_damaged(event: &Event) -> Option<Verdict> {
    (*event == Event::Forget).then_some(Verdict::Decided { was: State::InDoubt, objection: None })
}

impl Entry {
    pub(crate) fn state(&self) -> State {
        if self.document.is_some() {
            State::Done
        } else if self.hold.is_some_and(|hold| hold.is_live) {
            State::Held
        } else if self.doubts > 0 {
            State::InDoubt
        } else {
            State::Free
        }
    }

    /// A reissue that has stored nothing leaves the key as it found it: done, and still to reissue.
    #[must_use]
    pub(crate) fn settled(mut self) -> Self {
        if self.state() == State::Free
            && let Some((input_hash, document, doubts)) = history::last_reissued(&self.history)
        {
            self.input_hash = input_hash.to_owned();
            self.document = Some(document.clone());
            self.doubts = doubts;
            self.hold = None;
        }
        self
    }

    pub(crate) fn document_id(&self) -> Option<&str> {
        self.document.as_ref().map(|document| document.document_id.as_str())
    }

    /// Every document that the key has had. One may come more than once.
    pub(crate) fn document_ids(&self) -> impl Iterator<Item = &str> {
        self.history.iter().filter_map(Record::document_id).chain(self.document_id())
    }

    pub(crate) fn knows(&self, document_id: &str) -> bool {
        self.document_ids().any(|known| known == document_id)
    }

    /// The doubts, and the document if there is one.
    pub(crate) fn possible_documents(&self) -> u32 {
        self.doubts.saturating_add(self.document.is_some().into())
    }

    pub(crate) fn awaits_reissue(&self) -> bool {
        history::last_reissued(&self.history)
            .is_some_and(|(_, reissued, _)| self.document_id() == Some(&reissued.document_id))
    }

    /// A reissue lifts an erasure.
    pub(crate) fn is_erased(&self) -> bool {
        self.input_hash == ERASED && !self.awaits_reissue()
    }

    /// Where the input is unknown, any counts as the same: that fetches, and pays nothing.
    pub(crate) fn is_for(&self, input_hash: &str) -> bool {
        self.input_hash == input_hash
            || (self.input_hash == UNKNOWN_INPUT && !self.awaits_reissue())
    }

    /// Whether age alone may remove it. A doubt or an erasure has to outlast any age.
    pub(crate) fn may_be_pruned(&self) -> bool {
        matches!(self.state(), State::Done | State::Free) && !self.is_erased()
    }

    /// Whether a render of this input would be the key's first, or its reissue's.
    pub(super) fn is_new_for(&self, input_hash: &str) -> bool {
        let is_reissue = self.awaits_reissue() && !self.is_for(input_hash);
        !self.is_erased() && (self.state() == State::Free || is_reissue)
    }

    /// Makes way for a new document. An old one and its doubts stay in the history.
    pub(super) fn start_afresh(&mut self, input_hash: &str, now: i64) {
        if let Some(document) = self.document.clone() {
            let (input_hash, doubts) = (self.input_hash.clone(), self.doubts);
            let reissued = |at| Record::Reissued { at, input_hash, document, doubts };
            match self.unused_reissue() {
                // It may have gained a doubt since it was reissued.
                Some((index, at)) => self.history[index] = reissued(at),
                None => self.history.push(reissued(now)),
            }
        }
        (self.input_hash, self.document, self.doubts) = (input_hash.to_owned(), None, 0);
    }

    /// Where it is in the history, and its time.
    pub(super) fn unused_reissue(&self) -> Option<(usize, i64)> {
        let last = self.history.iter().enumerate().rev().find_map(|(index, record)| match record {
            Record::Reissued { at, .. } => Some((index, *at)),
            _ => None,
        });
        last.filter(|_| self.awaits_reissue())
    }

    pub(super) fn noted(&self) -> Verdict {
        Verdict::Noted { possible_documents: self.possible_documents() }
    }
}

#[cfg(test)]
mod tests;
