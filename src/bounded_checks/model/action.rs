//! The model's actions. `calls` and `operator` implement the steps of calls and of the operator.

use super::call::Call;
use super::case::CASES;
use super::operator::DecisionKind;
use super::world::{Risk, World};
use crate::runtime::policy::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// The call claims the key. Any other action can happen before it sends.
    Claim {
        caller: usize,
    },
    Send {
        caller: usize,
        case: usize,
    },
    /// The call's future is dropped while the attempt is in flight.
    SendAndDrop {
        caller: usize,
        case: usize,
    },
    /// The call is cancelled or dropped before it sends, or finds the ledger down.
    GiveUp {
        caller: usize,
    },
    /// The call's next report reaches the store. Until then the ledger is down, or slow.
    Write {
        caller: usize,
    },
    /// The report reaches the store, but the write returns an error, so it will be repeated.
    WriteThatSeemsToFail {
        caller: usize,
    },
    Crash {
        caller: usize,
    },
    LeaseRunsOut,
    LeaseIsRenewed,
    BackUp,
    /// The ledger is rolled back to the backup or, if there is none, to an empty ledger.
    RollBack,
    /// The operator reads the entry, and asks the vendor about its attempts.
    Read,
    Decide(DecisionKind),
}

impl World {
    /// Returns the state after `action`, or `None` if the action cannot happen now.
    pub(super) fn after(&self, action: Action) -> Option<Self> {
        if !self.allows(action) {
            return None;
        }
        let mut next = self.clone();
        match action {
            Action::Claim { caller } => next.claim(caller),
            Action::Send { caller, case } => next.send(caller, &CASES[case]),
            Action::SendAndDrop { caller, case } => next.send_and_drop(caller, &CASES[case]),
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
            Action::Read => next.read_entry()?,
            Action::Decide(kind) => next.decide(kind)?,
        }
        Some(next)
    }

    fn roll_back(&mut self) {
        self.entry = self.backup.take();
        self.is_created = self.entry.is_some();
        (self.may_roll_back, self.is_disturbed) = (false, true);
        // If an operator has forgotten the key, only the ledger had received the late report.
        let folder = self.folder.clone().unwrap_or_default();
        let is_lost =
            |risk: &&mut Risk| risk.is_overruled && folder.get(Id(risk.attempt)).is_none();
        for risk in self.risks.iter_mut().filter(is_lost) {
            risk.is_reported = false;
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
            Action::Send { caller, case } | Action::SendAndDrop { caller, case } => {
                call(caller).claimed.is_some() && case < self.cases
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
            Action::Read | Action::Decide(_) => self.decisions_left > 0,
        }
    }
}
