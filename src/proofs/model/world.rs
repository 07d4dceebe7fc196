//! The model's state, and what can happen to it. `calls` and `person` have their steps.

use super::calls::Call;
use super::cast::{Cast, Input};
use super::fate::{DISTINCT_FATES, FATES};
use super::person::{Seen, Word};
use crate::runtime::policy::{
    self, Entry, Event, Facts, Id, Phase, Receipt, Stored, Verdict, What,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// Asks for the key. Anything can happen before it sends.
    Claim {
        caller: usize,
    },
    Send {
        caller: usize,
        fate: usize,
    },
    /// Its future is dropped while the attempt is in flight.
    SendAndDrop {
        caller: usize,
        fate: usize,
    },
    /// Is cancelled or dropped before it sends, or finds the ledger down.
    GiveUp {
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
    BackUp,
    /// To the backup or, without one, to an empty ledger.
    RollBack,
    /// The person reads the entry, and asks the vendor about its attempts.
    Look,
    Say(Word),
}

/// An attempt that may have stored, for all that a client can know.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Risk {
    pub(super) attempt: i64,
    pub(super) input: Input,
    /// What the server did.
    pub(super) stores: bool,
    /// Whether its report has reached the store, by itself or from the folder.
    pub(super) is_heard: bool,
    /// Whether a person freed the key between its claim and its report. Nothing can know of it
    /// then until that report comes, and so never if its process dies first.
    pub(super) is_overruled: bool,
    /// Whether a person has allowed its input once more.
    pub(super) is_reissued: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub(super) entry: Option<Entry>,
    pub(super) calls: [Call; 3],
    /// In order of the attempts' ids.
    pub(super) risks: Vec<Risk>,
    /// The documents whose ids have reached the store, in order.
    pub(super) written: Vec<i64>,
    /// The folder's, if there is one.
    pub(super) folder: Option<Facts>,
    backup: Option<Entry>,
    may_roll_back: bool,
    /// An empty ledger that takes the real one's place was not created.
    pub(super) is_created: bool,
    /// How many of the fates an attempt can meet.
    fates: usize,
    pub(super) deduplicates: bool,
    pub(super) words_left: u8,
    pub(super) seen: Option<Seen>,
    pub(super) is_erased: bool,
    /// If a reissue stands: the attempts that were on record when it was given, as a set of bits.
    pub(super) reissued_at: Option<u32>,
    /// Whether a key with a document was rendered with no reissue, or twice for one.
    pub(super) has_overspent: bool,
    pub(super) has_retried_a_doubt: bool,
    pub(super) has_risked: bool,
    pub(super) has_unreported_document: bool,
    pub(super) has_forbidden_send: bool,
    /// Whether a retry that the server deduplicates was counted as a duplicate, or was not made.
    pub(super) has_needless_caution: bool,
    /// Whether a dropped call has lost a document that was on its way, or has gone on to retry.
    pub(super) has_mishandled_a_drop: bool,
    /// By a crash or a rollback. Each may leave a claim's doubt behind.
    pub(super) is_disturbed: bool,
}

pub(super) fn receipt(attempt: i64) -> Receipt {
    Receipt { document_id: attempt.to_string(), pdf_sha256: None }
}

impl World {
    pub(super) fn new(cast: &Cast) -> Self {
        Self {
            entry: None,
            calls: [0, 1, 2].map(|index| Call::new(index, cast.callers[index])),
            risks: Vec::new(),
            written: Vec::new(),
            folder: cast.has_folder.then(Facts::default),
            backup: None,
            is_created: true,
            may_roll_back: cast.has_folder,
            fates: if cast.words > 0 || cast.has_folder { DISTINCT_FATES } else { FATES.len() },
            deduplicates: cast.deduplicates,
            words_left: cast.words,
            seen: None,
            is_erased: false,
            reissued_at: None,
            has_overspent: false,
            has_retried_a_doubt: false,
            has_risked: false,
            has_unreported_document: false,
            has_forbidden_send: false,
            has_needless_caution: false,
            has_mishandled_a_drop: false,
            is_disturbed: false,
        }
    }

    /// What a user is told: the entry, merged with the folder's record.
    pub(super) fn truth(&self) -> Entry {
        let mut entry = self.entry.clone().unwrap_or_default();
        self.folder.iter().for_each(|folder| entry.facts.merge(folder));
        entry
    }

    pub(super) fn phase(&self) -> Phase {
        let entry = self.truth();
        entry.phase(&entry.state())
    }

    pub(super) fn has_forgotten(&self) -> bool {
        let ledger = self.entry.clone().unwrap_or_default().facts;
        self.folder.as_ref().is_some_and(|folder| policy::has_forgotten(&ledger, folder))
    }

    /// The attempts that are on record, as a set of bits.
    pub(super) fn attempts(&self) -> u32 {
        self.truth()
            .facts
            .iter()
            .filter(|it| matches!(it.what, What::Sent { .. }))
            .map(|it| 1 << it.id.0)
            .sum()
    }

    pub(super) fn has_risk_beyond(&self, known: u32) -> bool {
        self.knowable_risks().any(|risk| risk.stores && known & (1 << risk.attempt) == 0)
    }

    fn knowable_risks(&self) -> impl Iterator<Item = &Risk> {
        self.risks.iter().filter(|risk| risk.is_heard || !risk.is_overruled)
    }

    pub(super) fn stored_for(&self, input: Input) -> u32 {
        self.stored_for_but(input, &[])
    }

    pub(super) fn stored_for_but(&self, input: Input, accepted: &[Id]) -> u32 {
        let stored = self.knowable_risks().filter(|risk| risk.stores && risk.input == input);
        stored.filter(|risk| !risk.is_reissued && !accepted.contains(&Id(risk.attempt))).count()
            as u32
    }

    pub(super) fn risks_to_count(&self) -> u32 {
        self.knowable_risks().count() as u32
    }

    pub(super) fn counted_by_entry(&self) -> u32 {
        self.truth().state().payments.len() as u32
    }

    pub(super) fn has_every_written_id(&self) -> bool {
        let state = self.truth().state();
        self.written.iter().all(|id| state.knows(&id.to_string()))
    }

    /// Whether every call has ended and has been heard.
    pub(super) fn is_at_rest(&self) -> bool {
        !self.is_disturbed && self.calls.iter().all(Call::is_over)
    }

    /// The world after `action`, or `None` if that cannot happen now.
    pub(super) fn after(&self, action: Action) -> Option<Self> {
        if !self.allows(action) {
            return None;
        }
        let mut next = self.clone();
        match action {
            Action::Claim { caller } => next.claim(caller),
            Action::Send { caller, fate } => next.send(caller, &FATES[fate]),
            Action::SendAndDrop { caller, fate } => next.send_and_drop(caller, &FATES[fate]),
            Action::GiveUp { caller } => next.give_up(caller),
            Action::Write { caller } => {
                let event = next.calls[caller].line.pop_front()?;
                next.apply(&event);
            }
            Action::WriteThatSeemsToFail { caller } => {
                _ = next.apply(self.calls[caller].line.front()?)
            }
            Action::Crash { caller } => {
                next.calls[caller].crash();
                next.is_disturbed = true;
            }
            Action::LeaseRunsOut => next.entry.as_mut()?.hold.as_mut()?.is_live = false,
            Action::LeaseIsRenewed => next.entry.as_mut()?.hold.as_mut()?.is_live = true,
            Action::BackUp => next.backup.clone_from(&self.entry),
            Action::RollBack => next.roll_back(),
            Action::Look => next.look()?,
            Action::Say(word) => next.say(word)?,
        }
        Some(next)
    }

    fn roll_back(&mut self) {
        self.entry = self.backup.take();
        self.is_created = self.entry.is_some();
        (self.may_roll_back, self.is_disturbed) = (false, true);
        // Where a person has forgotten the key, only the ledger had heard the late report.
        let folder = self.folder.clone().unwrap_or_default();
        let is_lost =
            |risk: &&mut Risk| risk.is_overruled && folder.get(Id(risk.attempt)).is_none();
        for risk in self.risks.iter_mut().filter(is_lost) {
            risk.is_heard = false;
            self.written.retain(|id| *id != risk.attempt);
        }
    }

    fn allows(&self, action: Action) -> bool {
        let call = |caller: usize| &self.calls[caller];
        match action {
            Action::Claim { caller } => {
                let has_turn =
                    self.folder.is_none() || self.calls[..caller].iter().all(Call::is_over);
                has_turn && call(caller).may_claim()
            }
            Action::Send { caller, fate } | Action::SendAndDrop { caller, fate } => {
                call(caller).claimed.is_some() && fate < self.fates
            }
            Action::GiveUp { caller } => call(caller).attempts_left > 0,
            Action::Write { caller } | Action::WriteThatSeemsToFail { caller } => {
                !call(caller).line.is_empty()
            }
            Action::Crash { caller } => {
                call(caller).claimed.is_some() || call(caller).has_sent_or_reports()
            }
            Action::LeaseRunsOut | Action::LeaseIsRenewed => {
                let hold = self.entry.as_ref().and_then(|entry| entry.hold);
                hold.is_some_and(|hold| hold.is_live == (action == Action::LeaseRunsOut))
            }
            Action::BackUp => self.may_roll_back && self.backup.is_none(),
            Action::RollBack => self.may_roll_back,
            Action::Look | Action::Say(_) => self.words_left > 0,
        }
    }

    pub(super) fn apply(&mut self, event: &Event) -> Verdict {
        if let Event::End(facts) | Event::Restore(facts) = event {
            for fact in facts.iter() {
                let What::Ended { attempt: Id(attempt), stored, .. } = &fact.what else { continue };
                // A person who has forgotten the key has let go of the documents that they knew.
                let Some(risk) = self.risks.iter_mut().find(|risk| risk.attempt == *attempt) else {
                    continue;
                };
                risk.is_heard = true;
                if let (Stored::OneDocument(_), Err(place)) =
                    (stored, self.written.binary_search(attempt))
                {
                    self.written.insert(place, *attempt);
                }
            }
        }
        let verdict;
        (self.entry, verdict) = policy::apply(self.entry.as_ref(), event, 0);
        verdict
    }
}
