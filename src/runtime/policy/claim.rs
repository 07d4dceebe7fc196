//! Decides what a call may do with its key, and turns its attempts into facts.

use std::time::Duration;

use super::effect::Effect;
use super::entry::{Entry, Holder, Lease, Verdict};
use super::fact::{Fact, FactKind, Facts, Id, Receipt, Stored};
use super::state::State;

/// The default lease outlasts a typical process pause, but is short enough to wait out after a kill.
pub(crate) const DEFAULT_LEASE: Duration = Duration::from_secs(10);
/// The maximum lease. A dead process's keys stay blocked until its lease expires.
pub(crate) const MAX_LEASE: Duration = Duration::from_hours(24);

/// A call that wants to claim a key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub(crate) holder: Holder,
    pub(crate) input_hash: String,
    pub(crate) is_at_most_once: bool,
    /// The attempts in doubt that an operator has seen and has chosen to render again despite.
    pub(crate) accepted_doubts: Vec<Id>,
    pub(crate) operation: String,
    /// The lease that the call gets when it claims its key.
    pub(crate) lease: Duration,
    /// The facts about the key in the caller's own record.
    pub(crate) known: Facts,
    /// Whether the call is outside the sandbox, and nobody has created the ledger for its base URL.
    pub(crate) is_ledger_missing: bool,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Report {
    pub(crate) attempt: Id,
    /// The number of consecutive attempts of the call, just before this one, that stored nothing.
    pub(crate) empty_before: u32,
    pub(crate) effect: Effect,
    pub(crate) status: Option<u16>,
    pub(crate) request_id: Option<String>,
    pub(crate) receipt: Option<Receipt>,
}

impl Report {
    /// Returns the attempt's `Ended` fact and the claim's `Sent` fact, which the ledger may have lost.
    pub(crate) fn facts(self, sent: Option<Fact>, now: i64) -> Facts {
        let Self { attempt, empty_before, effect, status, request_id, receipt } = self;
        let stored = match receipt {
            Some(receipt) => Stored::OneDocument(receipt),
            None if effect.may_have_stored() => Stored::Unknown,
            None => Stored::NoDocument { earlier: empty_before },
        };
        let mut facts = Facts::from(Vec::from_iter(sent));
        facts.push(attempt.end_id(), FactKind::Ended { attempt, stored, status, request_id }, now);
        facts
    }
}

impl Entry {
    /// Returns what `caller` may do with this key. The first matching rule wins.
    pub(crate) fn verdict_for(&self, caller: &Caller) -> Verdict {
        let (state, input) = (self.state(), &caller.input_hash);
        let possible_documents = state.possible_documents();
        if state.is_erased {
            return Verdict::Erased;
        }
        // In the wrong ledger, or under another spelling of the base URL, every key would be new.
        let send = |possible_documents| {
            if caller.is_ledger_missing {
                Verdict::NotCreated
            } else {
                Verdict::Send { possible_documents }
            }
        };
        if reissue_for(&state, input).is_some() {
            return send(0);
        }

        let own = || state.current().filter(|it| it.is_for(input) && !it.is_erased);
        if let Some(document_id) = own().find_map(|it| it.document_id.clone()) {
            return Verdict::Replay { document_id, possible_documents };
        }
        if state.document().is_some() || (possible_documents > 0 && own().next().is_none()) {
            return Verdict::Conflict;
        }
        if self.hold.is_some_and(|hold| hold.is_live && hold.holder != caller.holder) {
            let holders_input = self.facts.iter().rev().find_map(|fact| match &fact.what {
                FactKind::Sent { input_hash, .. } => input_hash.as_ref(),
                _ => None,
            });
            return if holders_input == Some(input) { Verdict::Wait } else { Verdict::Conflict };
        }
        if caller.is_at_most_once && !state.current().all(|it| it.is_among(&caller.accepted_doubts))
        {
            return Verdict::InDoubt { possible_documents };
        }
        send(possible_documents)
    }

    pub(super) fn begin(&mut self, caller: &Caller, attempt: Id, now: i64) -> Verdict {
        // A write that seemed to fail may have applied this event already, so it is evaluated again.
        self.facts = self.facts.without(attempt);

        let verdict = self.verdict_for(caller);
        if let Verdict::Send { .. } = verdict {
            let state = self.state();
            // A retry of a correction belongs to the same reissue.
            let reissue = reissue_for(&state, &caller.input_hash)
                .or_else(|| state.current().find_map(|it| it.reissue));
            let (input_hash, operation) = (caller.input_hash.clone(), caller.operation.clone());
            let sent = FactKind::Sent {
                input_hash: Some(input_hash),
                operation: Some(operation),
                reissue,
            };
            self.facts.push(attempt, sent, now);
            self.hold = Some(Lease { holder: caller.holder, lease: caller.lease, is_live: true });
        }
        verdict
    }

    /// Returns the lease to reset, if more time is `left` on it than was granted, which means that the
    /// store's clock was set back. A reset is harmless to a live holder, and lets a dead one expire.
    pub(crate) fn lease_to_shorten(&self, left: Duration) -> Option<Lease> {
        /// The tolerance for routine clock corrections, which are smaller than this.
        const SLACK: Duration = Duration::from_secs(1);
        self.hold.filter(|hold| left > hold.lease.saturating_add(SLACK))
    }
}

/// Returns the unused reissue that allows a render of this input.
///
/// A reissue without an input hash excludes input that the key has had before. Otherwise an old
/// export, or a job that a queue redelivers, would use it up and undo an earlier correction.
fn reissue_for(state: &State, input_hash: &str) -> Option<Id> {
    let has_had_it = state.payments.iter().filter(|it| !it.is_erased).any(|payment| {
        payment.input_hash.as_deref() == Some(input_hash)
            || (payment.is_replaced && payment.kept_for.iter().any(|it| it == input_hash))
    });
    let allows = |named: &Option<String>| named.as_ref().map_or(!has_had_it, |it| it == input_hash);
    state.reissues.iter().find(|(_, named)| allows(named)).map(|(id, _)| *id)
}
