//! A call's steps in the model: it claims, it sends, and its report is written.

use std::time::Duration;

use super::call::{Call, Claimed};
use super::case::Case;
use super::scenario::Setting;
use super::world::{Risk, World, receipt};
use crate::runtime::policy::{
    self, Caller, Effect, Ending, Event, Id, Next, OnDrop, Outcome, Receipt, Report, RetryContext,
    Rules, Verdict,
};

impl World {
    pub(super) fn claim(&mut self, index: usize) {
        let Call { input, progress, setting, ref caller, .. } = self.calls[index];
        let attempt = caller.holder * 10 + i64::from(progress.attempts);
        let seen = self.seen.as_ref().filter(|_| setting == Setting::RetryInDoubt);
        let accepted_doubts = seen.map(|seen| seen.attempts.clone()).unwrap_or_default();
        let known = self.folder.clone().unwrap_or_default();
        let caller = Caller {
            known,
            is_ledger_missing: !self.is_created,
            accepted_doubts: accepted_doubts.clone(),
            ..caller.clone()
        };
        let (stored, had_document) =
            (self.stored_for(input), self.merged_entry().state().document().is_some());
        match self.apply(&Event::Begin(caller, Id(attempt))) {
            Verdict::Send { possible_documents } => {
                self.has_unreported_document |= possible_documents < stored;
                let unaccepted = self.stored_for_but(input, &accepted_doubts);
                self.has_forbidden_send |=
                    (setting != Setting::Allowed && unaccepted > 0) || self.is_erased;
                self.has_overspent |= had_document
                    && self.reissued_at.is_none_or(|known| self.has_risk_beyond(known));
                self.has_forbidden_send |= !self.is_created;
                self.has_retried_a_doubt |=
                    setting == Setting::RetryInDoubt && possible_documents > 0;
                let facts = self.entry.clone().unwrap_or_default().facts;
                self.folder.iter_mut().for_each(|folder| folder.merge(&facts));
                let call = &mut self.calls[index];
                call.progress = progress.granted(possible_documents);
                call.claimed = Some(Claimed {
                    attempt,
                    is_overruled: false,
                    is_reissued: false,
                    sent: facts.get(Id(attempt)).cloned(),
                });
            }
            Verdict::Wait => {}
            Verdict::Replay { possible_documents, .. }
            | Verdict::InDoubt { possible_documents } => {
                self.has_unreported_document |= possible_documents < stored;
                self.calls[index].end(progress.attempts > 0);
            }
            // The user follows the error's hint.
            Verdict::NotCreated => self.is_created = true,
            Verdict::Forgotten => _ = self.apply(&Event::Restore(self.folder.clone().unwrap())),
            _ => self.calls[index].end(progress.attempts > 0),
        }
    }

    pub(super) fn give_up(&mut self, index: usize) {
        let may_hold =
            self.calls[index].claimed.is_some() || self.calls[index].progress.attempts > 0;
        let effect = self.calls[index].progress.shared_effect.unwrap_or(Effect::NotSent);
        self.report(index, effect, None);
        self.calls[index].end(may_hold);
    }

    /// Reports an attempt's result to the folder immediately, and queues it for the store.
    fn report(&mut self, index: usize, effect: Effect, receipt: Option<Receipt>) {
        let call = &mut self.calls[index];
        let Some(Claimed { attempt, sent, .. }) = call.claimed.take() else { return };
        let empty_before = call.empty_in_a_row;
        call.empty_in_a_row = if effect.may_have_stored() { 0 } else { empty_before + 1 };
        let report = Report {
            attempt: Id(attempt),
            empty_before,
            effect,
            status: None,
            request_id: None,
            receipt,
        };
        let facts = report.facts(sent, 0);
        self.folder.iter_mut().for_each(|folder| folder.merge(&facts));
        call.line.push_back(Event::End(facts));
    }

    pub(super) fn send_and_drop(&mut self, index: usize, case: &Case) {
        let on_drop = policy::on_drop(false, true);
        if on_drop != OnDrop::Continue {
            self.calls[index].attempts_left = 1;
        }
        let cancelled = Outcome { ending: Ending::Cancelled, ..case.outcome };
        let outcome = if on_drop == OnDrop::Abort { cancelled } else { case.outcome };
        self.send(index, &Case { outcome, ..*case });

        let call = &self.calls[index];
        let has_id = |event: &Event| matches!(event, Event::End(it) if policy::state(it).document().is_some());
        let is_lost = case.outcome.ending == Ending::Success && !call.line.iter().any(has_id);
        self.has_mishandled_a_drop |= is_lost || call.attempts_left > 0;
    }

    pub(super) fn send(&mut self, index: usize, case: &Case) {
        let Call { input, progress, setting, .. } = self.calls[index];
        let allows_duplicates = setting == Setting::Allowed;
        let Some(Claimed { attempt, is_overruled, is_reissued, .. }) = self.calls[index].claimed
        else {
            return;
        };
        let outcome = Outcome { is_deduplicated: self.deduplicates, ..case.outcome };
        let is_own = |risk: &&mut Risk| risk.attempt / 10 == index as i64;
        let earlier = self.risks.iter_mut().find(is_own).filter(|_| outcome.is_deduplicated);
        let is_repeat = earlier.is_some();
        if let Some(earlier) = earlier {
            earlier.stores |= case.stores;
        } else if case.is_doubtful {
            let risk = Risk {
                attempt,
                input,
                stores: case.stores,
                is_reported: false,
                is_overruled,
                is_reissued,
            };
            self.risks.insert(self.risks.partition_point(|other| other.attempt < attempt), risk);
            self.has_risked = true;
        }
        let counted = progress.count(&outcome);
        let is_counted = counted.possible_documents > progress.possible_documents;
        self.has_unreported_document |= case.stores && !is_counted && !is_repeat;
        self.has_needless_caution |= is_counted && is_repeat;

        let is_success = outcome.ending == Ending::Success;
        if let Some(effect) = counted.effect_to_report(&outcome) {
            self.report(index, effect, is_success.then(|| receipt(attempt)));
        }
        let call = &mut self.calls[index];
        call.attempts_left -= 1;
        // Every input that could allow a retry is set to allow it.
        let now = RetryContext {
            time_left: if call.attempts_left > 0 { Duration::MAX } else { Duration::ZERO },
            pacing_time_left: Some(Duration::MAX),
            has_budget: true,
            retry_if: Some(true),
            jitter: 0.5,
        };
        match policy::after(&Rules::default(), counted, &outcome, now) {
            (progress, Next::Finish) => {
                // The caller would send again if the error were retryable.
                self.has_forbidden_send |=
                    !allows_duplicates && case.stores && !progress.forbids_another_call();
                let could_go_on = call.attempts_left > 0 && outcome.ending == Ending::Lost;
                self.has_needless_caution |= outcome.is_deduplicated && could_go_on;
                if let Some(effect) = progress.shared_effect {
                    self.report(index, effect, None);
                }
                self.calls[index].end(!is_success);
            }
            (progress, Next::Retry(_) | Next::Requeue(_)) => {
                // With no ledger to stop it, this retry would be sent.
                self.has_forbidden_send |=
                    !allows_duplicates && case.stores && !outcome.is_deduplicated;
                call.progress = progress;
            }
        }
    }
}
