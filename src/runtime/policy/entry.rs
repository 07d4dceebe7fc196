//! What becomes of a key in the ledger?
//!
//! An attempt is written down as a doubt before it leaves. So whenever a process dies, its entry
//! already tells the truth. Only three things take a doubt back: that attempt's own report, a
//! document's id, or a person's word.
//!
//! A write that fails may have been made all the same, so a call's events are safe to apply twice.

use super::effect::Effect;
use super::history::{self, AttemptId, Known, Receipt, Record};

/// Names one call's claim. Random, so no two processes share one.
pub(crate) type Holder = i64;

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

/// A call that wants a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub(crate) holder: Holder,
    pub(crate) input_hash: String,
    pub(crate) is_at_most_once: bool,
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
    /// A person ends a doubt: this document was stored, or none was.
    Resolve(Option<Receipt>),
    /// A person allows one more render, with new input.
    Reissue,
    /// A person makes the key new again.
    Forget,
}

/// The answer to an event. Each count is as in `Progress::possible_documents`.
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
    /// A call's report was taken.
    Noted { possible_documents: u32 },
    /// The state that a person's word met, and whether it applied to that.
    Decided { was: State, is_applied: bool },
}

/// The entry after `event`, and the answer to it. `now` is in milliseconds since 1970.
pub(crate) fn apply(found: Option<&Entry>, event: &Event, now: i64) -> (Option<Entry>, Verdict) {
    let mut entry = found.cloned().unwrap_or_default().settled();
    let verdict = match event {
        Event::Look => return (found.cloned(), entry.noted()),
        Event::Ask(caller) => return (found.cloned(), entry.verdict_for(caller)),
        Event::Begin(caller, attempt) => entry.begin(caller, *attempt, now),
        Event::End(caller, report) => entry.end(caller, report, now),
        Event::Release(holder) => entry.release(*holder),
        Event::Hashed(receipt) => entry.hashed(receipt),
        Event::Resolve(document) => entry.resolve(document.as_ref(), now),
        Event::Reissue => entry.reissue(now),
        Event::Forget => entry.forget(),
    };
    let entry = entry.settled();
    let is_blank = entry.state() == State::Free && entry.history.is_empty();
    ((!is_blank).then_some(entry), verdict)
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

    fn document_id(&self) -> Option<&str> {
        self.document.as_ref().map(|document| document.document_id.as_str())
    }

    fn possible_documents(&self) -> u32 {
        self.doubts.saturating_add(self.document.is_some().into())
    }

    fn is_held_by(&self, holder: Holder) -> bool {
        self.hold.is_some_and(|hold| hold.holder == holder)
    }

    pub(crate) fn awaits_reissue(&self) -> bool {
        history::last_reissued(&self.history)
            .is_some_and(|(_, reissued, _)| self.document_id() == Some(&reissued.document_id))
    }

    /// What a call does with this key. The first line that fits decides.
    fn verdict_for(&self, caller: &Caller) -> Verdict {
        let possible_documents = self.possible_documents();
        let is_same_input = self.input_hash == caller.input_hash;
        match (self.state(), self.document_id()) {
            (State::Free, _) => Verdict::Send { possible_documents: 0 },
            // A reissue starts afresh. The old document and its doubts stay in the history.
            _ if !is_same_input && self.awaits_reissue() => Verdict::Send { possible_documents: 0 },
            _ if !is_same_input => Verdict::Conflict,
            (_, Some(id)) => Verdict::Replay { document_id: id.to_owned(), possible_documents },
            (State::Held, _) if !self.is_held_by(caller.holder) => Verdict::Wait,
            _ if caller.is_at_most_once && self.doubts > 0 => {
                Verdict::InDoubt { possible_documents }
            }
            _ => Verdict::Send { possible_documents },
        }
    }

    fn begin(&mut self, caller: &Caller, attempt: AttemptId, now: i64) -> Verdict {
        // This event was applied before, by a write that seemed to fail. It is judged afresh.
        self.take_back(attempt);

        let verdict = self.verdict_for(caller);
        if let Verdict::Send { possible_documents } = verdict {
            self.input_hash.clone_from(&caller.input_hash);
            self.document = None;
            self.doubts = possible_documents.saturating_add(1);
            self.hold = Some(Hold { holder: caller.holder, is_live: true });
            self.history.push(Record::Attempt {
                id: attempt,
                at: now,
                known: Known::Sent,
                status: None,
                request_id: None,
                document_id: None,
            });
        }
        verdict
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
    fn end(&mut self, caller: &Caller, report: &Report, now: i64) -> Verdict {
        if !report.effect.may_have_stored() {
            self.take_back(report.attempt);
            return self.noted();
        }

        let index = history::position(&self.history, report.attempt);
        let sent_at = match index.map(|index| &self.history[index]) {
            Some(Record::Attempt { known: Known::Sent, at, .. }) => *at,
            Some(_) => return self.noted(),
            // A person has forgotten the key. Only a document is worth bringing it back for.
            None if report.receipt.is_none() => return self.noted(),
            None => now,
        };
        let is_counted = index.is_some_and(|index| history::is_counted(&self.history, index));
        let record = Record::Attempt {
            id: report.attempt,
            at: sent_at,
            known: if report.effect == Effect::Done { Known::Done } else { Known::Unknown },
            status: report.status,
            request_id: report.request_id.clone(),
            document_id: report.receipt.as_ref().map(|receipt| receipt.document_id.clone()),
        };
        match index {
            Some(index) => self.history[index] = record,
            None => self.history.push(record),
        }
        if let Some(receipt) = &report.receipt {
            self.add_document(caller, receipt, is_counted);
        }
        self.noted()
    }

    /// The first document becomes the key's. A later one is a duplicate, and stays in the history.
    fn add_document(&mut self, caller: &Caller, receipt: &Receipt, is_counted: bool) {
        let is_for_other_input =
            self.state() != State::Free && self.input_hash != caller.input_hash;
        if is_for_other_input || self.document_id() == Some(&receipt.document_id) {
            return;
        }
        let is_first = self.document.is_none();
        match (is_first, is_counted) {
            // The attempt's doubt turns into the document.
            (true, true) => self.doubts = self.doubts.saturating_sub(1),
            // A person had ended its doubt. It has stored a duplicate after all.
            (false, false) => self.doubts = self.doubts.saturating_add(1),
            (true, false) | (false, true) => {}
        }
        if is_first {
            self.input_hash.clone_from(&caller.input_hash);
            self.document = Some(receipt.clone());
            self.hold = None;
        }
    }

    fn release(&mut self, holder: Holder) -> Verdict {
        if self.is_held_by(holder) {
            self.hold = None;
        }
        self.noted()
    }

    fn hashed(&mut self, receipt: &Receipt) -> Verdict {
        if self.document_id() == Some(&receipt.document_id) {
            self.document = Some(receipt.clone());
        }
        self.noted()
    }

    fn noted(&self) -> Verdict {
        Verdict::Noted { possible_documents: self.possible_documents() }
    }

    fn resolve(&mut self, document: Option<&Receipt>, now: i64) -> Verdict {
        let was = self.state();
        if was == State::InDoubt {
            // A document accounts for one attempt. Any others may still have stored duplicates.
            self.doubts = if document.is_some() { self.doubts - 1 } else { 0 };
            self.document = document.cloned();
            self.hold = None;
            let document_id = self.document_id().map(str::to_owned);
            self.history.push(Record::Resolved { at: now, document_id });
        }
        Verdict::Decided { was, is_applied: was == State::InDoubt }
    }

    /// The entry stays done until new input comes, so the old input still gets the old document.
    fn reissue(&mut self, now: i64) -> Verdict {
        if let Some(document) = self.document.clone().filter(|_| !self.awaits_reissue()) {
            let (input_hash, doubts) = (self.input_hash.clone(), self.doubts);
            self.history.push(Record::Reissued { at: now, input_hash, document, doubts });
        }
        Verdict::Decided { was: self.state(), is_applied: self.document.is_some() }
    }

    fn forget(&mut self) -> Verdict {
        let was = self.state();
        if was != State::Held {
            *self = Self::default();
        }
        Verdict::Decided { was, is_applied: was != State::Held }
    }
}
