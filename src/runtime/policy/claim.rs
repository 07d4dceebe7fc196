//! What a call's own events do to its key's entry.

use std::time::Duration;

use super::effect::Effect;
use super::entry::{Entry, Hold, Holder, State, Verdict};
use super::history::{self, AttemptId, Known, Receipt, Record};
use super::note::Note;

/// Longer than a usual pause of a process, and short enough to wait for after a kill.
pub(crate) const DEFAULT_LEASE: Duration = Duration::from_secs(10);
/// A dead process's keys are blocked for this long.
pub(crate) const LONGEST_LEASE: Duration = Duration::from_hours(24);

/// A call that wants a key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub(crate) holder: Holder,
    pub(crate) input_hash: String,
    pub(crate) is_at_most_once: bool,
    pub(crate) operation: String,
    /// What it gets when it claims its key.
    pub(crate) lease: Duration,
    /// What its caller's own record says of the key.
    pub(crate) note: Option<Box<Note>>,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Report {
    pub(crate) attempt: AttemptId,
    pub(crate) effect: Effect,
    pub(crate) status: Option<u16>,
    pub(crate) request_id: Option<String>,
    pub(crate) receipt: Option<Receipt>,
}

impl Entry {
    /// What a call does with this key. The first line that fits decides.
    pub(crate) fn verdict_for(&self, caller: &Caller) -> Verdict {
        let possible_documents = self.possible_documents();
        match (self.state(), self.document_id()) {
            _ if self.is_erased() => Verdict::Erased,
            _ if self.is_new_for(&caller.input_hash) => Verdict::Send { possible_documents: 0 },
            _ if !self.is_for(&caller.input_hash) => Verdict::Conflict,
            (_, Some(id)) => Verdict::Replay { document_id: id.to_owned(), possible_documents },
            (State::Held, _) if !self.is_held_by(caller.holder) => Verdict::Wait,
            _ if caller.is_at_most_once && self.doubts > 0 => {
                Verdict::InDoubt { possible_documents }
            }
            _ => Verdict::Send { possible_documents },
        }
    }

    fn is_held_by(&self, holder: Holder) -> bool {
        self.hold.is_some_and(|hold| hold.holder == holder)
    }

    pub(super) fn begin(&mut self, caller: &Caller, attempt: AttemptId, now: i64) -> Verdict {
        // This event was applied before, by a write that seemed to fail. It is judged afresh.
        self.take_back(attempt);

        let verdict = self.verdict_for(caller);
        if let Verdict::Send { .. } = verdict {
            self.raise_doubt(caller, attempt, now);
            self.input_hash.clone_from(&caller.input_hash);
            self.hold = Some(Hold { holder: caller.holder, is_live: true });
        }
        verdict
    }

    fn raise_doubt(&mut self, caller: &Caller, attempt: AttemptId, at: i64) {
        if self.is_new_for(&caller.input_hash) {
            self.start_afresh(&caller.input_hash, at);
        }
        self.doubts = self.doubts.saturating_add(1);
        self.history.push(Record::sent(
            attempt,
            at,
            Some(caller.operation.clone()),
            Some(caller.lease),
        ));
    }

    /// Removes an attempt that stored nothing, and its own doubt with it. No other doubt is touched.
    fn take_back(&mut self, attempt: AttemptId) {
        let Some(index) = history::position(&self.history, attempt) else { return };
        if history::is_counted(&self.history, index) {
            self.doubts = self.doubts.saturating_sub(1);
        }
        self.history.remove(index);
    }

    /// A call reports even if it has lost its claim: the attempt is its own, and may be paid for.
    pub(super) fn end(&mut self, caller: &Caller, report: &Report, now: i64) -> Verdict {
        if !report.effect.may_have_stored() {
            self.take_back(report.attempt);
            return self.noted();
        }
        let stored = report.receipt.as_ref().map(|receipt| receipt.document_id.clone());
        // If a person ended another attempt's doubt with this document, that doubt stands again.
        let is_counted_already =
            |id: &String| self.knows(id) && !history::was_found(&self.history, id);
        if !stored.as_ref().is_some_and(is_counted_already) {
            self.doubt_again_if_overruled(caller, report.attempt, now);
        }

        let Some(index) = history::position(&self.history, report.attempt) else {
            return self.noted();
        };
        let is_counted = history::is_counted(&self.history, index);
        if let Record::Attempt {
            known,
            status,
            request_id,
            document_id: document_id @ None,
            lease,
            ..
        } = &mut self.history[index]
        {
            *known = if report.effect == Effect::Done { Known::Done } else { Known::Unknown };
            (*status, *request_id) = (report.status, report.request_id.clone());
            (*document_id, *lease) = (stored, None);
            if let Some(receipt) = &report.receipt {
                self.add_document(caller, receipt, is_counted);
            }
        }
        self.noted()
    }

    /// A call can stall between its claim and its send. A person who meanwhile found nothing stored,
    /// or forgot the key, did not speak of what it has sent since.
    fn doubt_again_if_overruled(&mut self, caller: &Caller, attempt: AttemptId, now: i64) {
        let Some(index) = history::position(&self.history, attempt) else {
            return self.raise_doubt(caller, attempt, now);
        };
        if let Record::Attempt { at, .. } = self.history[index]
            && history::is_overruled(&self.history, index)
        {
            self.history.remove(index);
            self.raise_doubt(caller, attempt, at);
        }
    }

    /// The first document becomes the key's. A later one is a duplicate, and stays in the history.
    fn add_document(&mut self, caller: &Caller, receipt: &Receipt, is_counted: bool) {
        let is_for_other_input = !self.is_for(&caller.input_hash) && !self.is_erased();
        if is_for_other_input || self.document_id() == Some(&receipt.document_id) {
            return;
        }
        let is_first = self.document.is_none();
        match (is_first, is_counted) {
            // The attempt's doubt turns into the document.
            (true, true) => self.doubts = self.doubts.saturating_sub(1),
            // Another document had ended its doubt. It has stored a duplicate after all.
            (false, false) => self.doubts = self.doubts.saturating_add(1),
            (true, false) | (false, true) => {}
        }
        if is_first {
            (self.document, self.hold) = (Some(receipt.clone()), None);
        }
    }

    pub(super) fn release(&mut self, holder: Holder) -> Verdict {
        if self.is_held_by(holder) {
            self.hold = None;
        }
        self.noted()
    }

    pub(super) fn hashed(&mut self, receipt: &Receipt) -> Verdict {
        if self.document_id() == Some(&receipt.document_id) {
            self.document = Some(receipt.clone());
        }
        self.noted()
    }

    /// The lease to give the holder anew, if more is `left` of it than it can have been given. Then
    /// the store's clock was set back. A live holder loses nothing by it, and a dead one is noticed.
    pub(crate) fn lease_to_cut(
        &self,
        left: Duration,
        is_from_the_future: bool,
    ) -> Option<(Holder, Duration)> {
        /// A clock that is only being corrected moves less.
        const SLACK: Duration = Duration::from_secs(1);
        let recorded = match self.history.last() {
            Some(Record::Attempt { lease, .. }) => *lease,
            _ => None,
        };
        let guessed = (is_from_the_future || left > LONGEST_LEASE).then_some(DEFAULT_LEASE);
        let lease = recorded.or(guessed).filter(|lease| left > lease.saturating_add(SLACK))?;
        Some((self.hold.filter(|_| self.document.is_none())?.holder, lease))
    }
}
