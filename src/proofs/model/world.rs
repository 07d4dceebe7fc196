//! The model's state, and its steps.
//!
//! An attempt is one step, from its claim to its end. That hides no order of events: its report
//! then waits in the caller's line, where others can overtake it and a crash can lose it.

use std::collections::VecDeque;
use std::time::Duration;

use super::fate::{FATES, Fate};
use crate::runtime::policy::{
    self, AttemptId, Caller, Effect, Ending, Entry, Event, Next, Now, Progress, Receipt, Record,
    Report, Rules, State, Verdict,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Old,
    New,
}

impl Input {
    pub(super) const BOTH: [Self; 2] = [Self::Old, Self::New];

    fn hash(self) -> &'static str {
        if self == Self::Old { "o" } else { "n" }
    }
}

/// Who the three callers are, and whether a person may decide something.
pub(super) struct Cast {
    /// For each: its input, whether it is at most once, and how many attempts its deadline allows.
    callers: [(Input, bool, u32); 3],
    has_person: bool,
}

impl Cast {
    pub(super) fn all() -> Vec<Self> {
        use Input::{New, Old};
        let cast = |callers, has_person| Self { callers, has_person };
        vec![
            cast([(Old, true, 2), (Old, true, 2), (Old, true, 1)], false),
            cast([(Old, false, 2), (Old, false, 1), (Old, true, 1)], false),
            cast([(Old, false, 1), (Old, false, 1), (New, true, 1)], true),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// Claims the key and, if it may, sends.
    Attempt {
        caller: usize,
        fate: usize,
    },
    /// Is cancelled or dropped between attempts, or finds the ledger down.
    GiveUp {
        caller: usize,
    },
    /// The same, but its claim is written all the same.
    GiveUpWhileClaiming {
        caller: usize,
    },
    /// Its next report reaches the store. Until then the ledger is down, or slow.
    Write {
        caller: usize,
    },
    /// The same, but the store says that it failed, so it will be written again.
    WriteThatSeemsToFail {
        caller: usize,
    },
    Crash {
        caller: usize,
    },
    LeaseRunsOut,
    LeaseIsRenewed,
    ResolveAsNothing,
    ResolveAsDocument,
    Reissue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Call {
    caller: Caller,
    input: Input,
    /// Zero once it has ended.
    attempts_left: u32,
    progress: Progress,
    /// Its reports, on their way to the store.
    line: VecDeque<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct World {
    entry: Option<Entry>,
    calls: [Call; 3],
    /// The server's own list, in order of the attempts' ids.
    pub(super) stored: Vec<(AttemptId, Input)>,
    /// The documents whose ids have reached the store, in order.
    written: Vec<AttemptId>,
    /// Attempts that may have stored for all that a client can know, and that no person has cleared.
    pub(super) doubts_raised: u8,
    pub(super) has_unreported_document: bool,
    pub(super) has_forbidden_document: bool,
    may_decide: bool,
    has_crashed: bool,
}

fn receipt(attempt: AttemptId) -> Receipt {
    Receipt { document_id: attempt.to_string(), pdf_sha256: None }
}

impl Call {
    fn next_attempt(&self) -> AttemptId {
        self.caller.holder * 10 + i64::from(self.progress.attempts)
    }

    fn report(&mut self, attempt: AttemptId, effect: Effect, receipt: Option<Receipt>) {
        let report = Report { attempt, effect, status: None, request_id: None, receipt };
        self.line.push_back(Event::End(self.caller.clone(), report));
    }

    /// What it has counted is of no more use, and would only tell equal states apart.
    fn end(&mut self, must_release: bool) {
        (self.attempts_left, self.progress) = (0, Progress::default());
        self.line.extend(must_release.then_some(Event::Release(self.caller.holder)));
    }
}

impl World {
    pub(super) fn new(cast: &Cast) -> Self {
        let calls = [0, 1, 2].map(|index| {
            let (input, is_at_most_once, attempts_left) = cast.callers[index];
            let input_hash = input.hash().to_owned();
            let caller = Caller { holder: index as i64, input_hash, is_at_most_once };
            Call { caller, input, attempts_left, progress: Progress::default(), line: [].into() }
        });
        Self {
            entry: None,
            calls,
            stored: Vec::new(),
            written: Vec::new(),
            doubts_raised: 0,
            has_unreported_document: false,
            has_forbidden_document: false,
            may_decide: cast.has_person,
            has_crashed: false,
        }
    }

    pub(super) fn state(&self) -> State {
        self.settled().state()
    }

    fn settled(&self) -> Entry {
        self.entry.clone().unwrap_or_default().settled()
    }

    pub(super) fn stored_for(&self, input: Input) -> u32 {
        self.stored.iter().filter(|(_, stored)| *stored == input).count() as u32
    }

    /// How many documents the server has for the entry's input. With a free key, that is for any.
    pub(super) fn stored_for_entry(&self) -> u32 {
        let entry = self.settled();
        let counts =
            |input: &Input| entry.state() == State::Free || input.hash() == entry.input_hash;
        Input::BOTH.into_iter().filter(counts).map(|input| self.stored_for(input)).sum()
    }

    pub(super) fn counted_by_entry(&self) -> u32 {
        let entry = self.settled();
        entry.doubts + u32::from(entry.document.is_some())
    }

    pub(super) fn has_every_written_id(&self) -> bool {
        let history = self.entry.as_ref().map_or(&[][..], |entry| &entry.history);
        self.written.iter().all(|id| {
            history.iter().any(|record| {
                matches!(record, Record::Attempt { document_id: Some(kept), .. } if *kept == id.to_string())
            })
        })
    }

    /// Whether every call has ended and has been heard.
    pub(super) fn is_at_rest(&self) -> bool {
        let is_over = |call: &Call| call.attempts_left == 0 && call.line.is_empty();
        !self.has_crashed && self.calls.iter().all(is_over)
    }

    /// The world after `action`, or `None` if that cannot happen now.
    pub(super) fn after(&self, action: Action) -> Option<Self> {
        if !self.allows(action) {
            return None;
        }
        let mut next = self.clone();
        match action {
            Action::Attempt { caller, fate } => next.attempt(caller, &FATES[fate]),
            Action::GiveUp { caller } => next.calls[caller].end(true),
            Action::GiveUpWhileClaiming { caller } => {
                let attempt = next.begin(caller).0;
                next.calls[caller].report(attempt, Effect::NotSent, None);
                next.calls[caller].end(true);
            }
            Action::Write { caller } => {
                let event = next.calls[caller].line.pop_front()?;
                next.apply(&event);
            }
            Action::WriteThatSeemsToFail { caller } => {
                _ = next.apply(self.calls[caller].line.front()?)
            }
            Action::Crash { caller } => {
                next.calls[caller].end(false);
                next.calls[caller].line.clear();
                next.has_crashed = true;
            }
            Action::LeaseRunsOut => next.entry.as_mut()?.hold.as_mut()?.is_live = false,
            Action::LeaseIsRenewed => next.entry.as_mut()?.hold.as_mut()?.is_live = true,
            Action::ResolveAsNothing => {
                next.decide(&Event::Resolve(None))?;
                next.doubts_raised = 0;
            }
            Action::ResolveAsDocument => {
                let hash = self.settled().input_hash;
                let (attempt, _) = self.stored.iter().find(|(_, input)| input.hash() == hash)?;
                next.decide(&Event::Resolve(Some(receipt(*attempt))))?;
            }
            Action::Reissue => next.decide(&Event::Reissue)?,
        }
        Some(next)
    }

    fn allows(&self, action: Action) -> bool {
        let is_alive = |caller: usize| self.calls[caller].attempts_left > 0;
        let has_reports = |caller: usize| !self.calls[caller].line.is_empty();
        match action {
            // A call's events stand in one line, so a claim comes after its earlier reports.
            Action::Attempt { caller, .. } | Action::GiveUpWhileClaiming { caller } => {
                is_alive(caller) && !has_reports(caller)
            }
            Action::GiveUp { caller } => is_alive(caller),
            Action::Write { caller } | Action::WriteThatSeemsToFail { caller } => {
                has_reports(caller)
            }
            Action::Crash { caller } => is_alive(caller) || has_reports(caller),
            Action::LeaseRunsOut | Action::LeaseIsRenewed => self.entry.is_some(),
            // The person tells the truth.
            Action::ResolveAsNothing => self.may_decide && self.stored_for_entry() == 0,
            Action::ResolveAsDocument | Action::Reissue => self.may_decide,
        }
    }

    fn apply(&mut self, event: &Event) -> Verdict {
        if let Event::End(_, Report { attempt, receipt: Some(_), .. }) = event
            && let Err(place) = self.written.binary_search(attempt)
        {
            self.written.insert(place, *attempt);
        }
        let verdict;
        (self.entry, verdict) = policy::apply(self.entry.as_ref(), event, 0);
        verdict
    }

    fn decide(&mut self, event: &Event) -> Option<()> {
        self.may_decide = false;
        matches!(self.apply(event), Verdict::Decided { is_applied: true, .. }).then_some(())
    }

    fn begin(&mut self, index: usize) -> (AttemptId, Verdict) {
        let (caller, attempt) =
            (self.calls[index].caller.clone(), self.calls[index].next_attempt());
        (attempt, self.apply(&Event::Begin(caller, attempt)))
    }

    fn attempt(&mut self, index: usize, fate: &Fate) {
        let input = self.calls[index].input;
        match self.begin(index) {
            (attempt, Verdict::Send { possible_documents }) => {
                self.calls[index].progress = self.calls[index].progress.learn(possible_documents);
                self.send(index, attempt, fate);
            }
            (_, Verdict::Wait) => {}
            (
                _,
                Verdict::Replay { possible_documents, .. }
                | Verdict::InDoubt { possible_documents },
            ) => {
                self.has_unreported_document |= possible_documents < self.stored_for(input);
                self.calls[index].end(true);
            }
            _ => self.calls[index].end(true),
        }
    }

    fn send(&mut self, index: usize, attempt: AttemptId, fate: &Fate) {
        let Call { input, progress, caller: Caller { is_at_most_once, .. }, .. } =
            self.calls[index];
        if fate.stores {
            self.has_forbidden_document |= is_at_most_once && self.stored_for(input) > 0;
            let place = self.stored.partition_point(|(other, _)| *other < attempt);
            self.stored.insert(place, (attempt, input));
        }
        self.doubts_raised += u8::from(fate.is_doubtful);
        let progress = progress.count(&fate.outcome);
        self.has_unreported_document |= progress.possible_documents < self.stored_for(input);

        let call = &mut self.calls[index];
        let is_success = fate.outcome.ending == Ending::Success;
        call.report(attempt, policy::effect(&fate.outcome), is_success.then(|| receipt(attempt)));
        call.attempts_left -= 1;
        // All that could say yes to a retry does.
        let now = Now {
            time_left: if call.attempts_left > 0 { Duration::MAX } else { Duration::ZERO },
            is_paced: true,
            has_budget: true,
            own_rule: Some(true),
            chance: 0.5,
        };
        let rules = Rules { is_at_most_once, ..Rules::default() };
        match policy::after(&rules, progress, &fate.outcome, now) {
            (_, Next::Finish) => call.end(!is_success),
            (progress, Next::Retry(_) | Next::Requeue(_)) => {
                // With no ledger to stop it, this retry would be sent.
                self.has_forbidden_document |= is_at_most_once && fate.stores;
                call.progress = progress;
            }
        }
    }
}
