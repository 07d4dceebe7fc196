//! What a person's word does to a key's entry.

use super::entry::{ERASED, Entry, Objection, State, Verdict};
use super::history::{self, Receipt, Record};

impl Entry {
    /// Does `deed`, unless there is an objection.
    fn decide(&mut self, objection: Option<Objection>, deed: impl FnOnce(&mut Self)) -> Verdict {
        let was = self.state();
        if objection.is_none() {
            deed(self);
        }
        Verdict::Decided { was, objection }
    }

    /// The word covers only what the person saw. Any attempt or report since then voids it.
    pub(super) fn resolve(&mut self, seen: &Self, document: Option<&Receipt>, now: i64) -> Verdict {
        let document_id = document.map(|document| document.document_id.clone());
        // This event was applied before, by a write that seemed to fail.
        if let Some((Record::Resolved { document_id: found, .. }, before)) =
            self.history.split_last()
            && (*found == document_id && before == seen.history && seen.state() == State::InDoubt)
        {
            return Verdict::Decided { was: State::InDoubt, objection: None };
        }
        let objection = if self.state() != State::InDoubt {
            Some(Objection::NotInDoubt)
        } else {
            (self.doubts != seen.doubts || self.history != seen.history)
                .then_some(Objection::Changed)
        };
        self.decide(objection, |entry| {
            // A document accounts for one attempt. Any others may still have stored duplicates.
            entry.doubts = if document.is_some() { entry.doubts - 1 } else { 0 };
            (entry.document, entry.hold) = (document.cloned(), None);
            entry.history.push(Record::Resolved { at: now, document_id, is_restored: false });
        })
    }

    /// The entry stays done until new input comes, so the old input still gets the old document.
    pub(super) fn reissue(&mut self, now: i64) -> Verdict {
        self.decide(self.document.is_none().then_some(Objection::NotDone), |entry| {
            if let Some(document) = entry.document.clone().filter(|_| !entry.awaits_reissue()) {
                let (input_hash, doubts) = (entry.input_hash.clone(), entry.doubts);
                entry.history.push(Record::Reissued { at: now, input_hash, document, doubts });
            }
        })
    }

    pub(super) fn cancel_reissue(&mut self) -> Verdict {
        self.decide(
            (!self.awaits_reissue()).then_some(Objection::NotReissued),
            Self::drop_unused_reissue,
        )
    }

    fn drop_unused_reissue(&mut self) {
        if let Some((index, _)) = self.unused_reissue() {
            self.history.remove(index);
        }
    }

    /// Not under a live call: nobody would delete the document that it is about to get.
    pub(super) fn erase(&mut self) -> Verdict {
        self.decide((self.state() == State::Held).then_some(Objection::Held), Self::mark_erased)
    }

    /// The ids and the doubts stay. A reissue that has no document yet goes, or it would lift the mark.
    pub(super) fn mark_erased(&mut self) {
        if self.document.is_none()
            && let Some((_, document, doubts)) = history::last_reissued(&self.history)
        {
            (self.document, self.hold) = (Some(document.clone()), None);
            self.doubts = self.doubts.saturating_add(doubts);
        }
        self.drop_unused_reissue();
        self.input_hash = ERASED.to_owned();
    }

    pub(super) fn forget(&mut self) -> Verdict {
        let objection = (self.state() == State::Held).then_some(Objection::Held);
        self.decide(objection, |entry| *entry = Self::default())
    }
}
