//! The state machine of a key's ledger entry.
//!
//! An attempt is recorded before it is sent, and is in doubt until a later fact gives its result.
//! The entry is therefore accurate whenever a process dies.
//!
//! A write that reports failure may still have been committed, so every event is idempotent.

use super::claim::Caller;
use super::decision::Decision;
use super::entry::{Entry, Holder, Phase, Verdict};
use super::fact::{FactKind, Facts, Id, Receipt};
use super::state::has_forgotten;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    /// Reads the entry without changing it.
    Read,
    /// A call asks what it should do. Nothing changes.
    Check(Caller),
    /// A call claims the key, for an attempt that is about to be sent.
    Begin(Caller, Id),
    /// An attempt has ended. These are its [facts](super::Report::facts).
    End(Facts),
    /// A call has ended without a document.
    Release(Holder),
    /// A document's PDF was downloaded, and has this hash.
    Hashed(Id, Receipt),
    /// Merges in another record's facts, unless they show that the ledger has forgotten the key.
    Merge(Facts),
    /// Merges in another record's facts unconditionally, at an operator's request.
    Restore(Facts),
    /// Applies a manual decision. The id is for the fact that records it.
    Decide(Id, Decision),
}

/// Applies `event`, and returns the new entry and the verdict. `now` is in milliseconds since 1970.
pub(crate) fn apply(found: Option<&Entry>, event: &Event, now: i64) -> (Option<Entry>, Verdict) {
    let mut entry = found.cloned().unwrap_or_default();
    if let Event::Check(Caller { known, .. })
    | Event::Begin(Caller { known, .. }, _)
    | Event::Merge(known) = event
        && !known.is_empty()
    {
        if has_forgotten(&entry.facts, known) {
            return (found.cloned(), Verdict::Forgotten);
        }
        entry.facts.merge(known);
    }

    let verdict = match event {
        Event::Read => return (found.cloned(), entry.recorded()),
        Event::Check(caller) => return (found.cloned(), entry.verdict_for(caller)),
        Event::Begin(caller, attempt) => entry.begin(caller, *attempt, now),
        Event::End(facts) => {
            entry.facts.merge(facts);
            entry.recorded()
        }
        Event::Release(holder) => {
            entry.hold.take_if(|hold| hold.holder == *holder);
            entry.recorded()
        }
        Event::Hashed(id, receipt) => entry.hashed(*id, receipt, now),
        Event::Merge(facts) | Event::Restore(facts) => {
            entry.facts.merge(facts);
            let before = found.map(|it| &it.facts);
            Verdict::Merged { has_changed: *before.unwrap_or(&Facts::default()) != entry.facts }
        }
        Event::Decide(id, decision) => entry.decide(*id, decision, now),
    };
    if entry.hold.is_some() && entry.state().document().is_some() {
        entry.hold = None;
    }
    (Some(entry).filter(|entry| !entry.facts.is_empty()), verdict)
}

/// Returns a verdict only for `Forget`, which removes an unreadable entry. No other event applies.
pub(crate) fn apply_to_damaged(event: &Event) -> Option<Verdict> {
    matches!(event, Event::Decide(_, Decision::Forget))
        .then_some(Verdict::Decided { was: Phase::InDoubt, rejection: None })
}

impl Entry {
    fn recorded(&self) -> Verdict {
        let state = self.state();
        // A correction that has stored nothing must not count the document that it was to replace.
        let count = if state.reissues.is_empty() { state.possible_documents() } else { 0 };
        Verdict::Recorded { possible_documents: count }
    }

    fn hashed(&mut self, id: Id, receipt: &Receipt, now: i64) -> Verdict {
        let is_changed = self.state().payments.iter().any(|it| {
            it.document_id.as_ref() == Some(&receipt.document_id)
                && it.pdf_sha256 != receipt.pdf_sha256
        });
        if is_changed {
            self.facts.push(id, FactKind::Hashed(receipt.clone()), now);
        }
        self.recorded()
    }
}

#[cfg(test)]
mod tests;
