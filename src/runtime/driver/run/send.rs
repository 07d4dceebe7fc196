//! Makes an attempt, reports its outcome, and asks the policy what to do next.

use std::pin::pin;
use std::time::Duration;

use http::Extensions;
use reqwest_middleware::Next;
use tokio::time::{Instant, sleep_until};

use super::permit::Permit;
use super::{Run, Setup};
use crate::error::Error;
use crate::runtime::attempt::dispatch::{CurrentSendState, SendState};
use crate::runtime::attempt::{Attempt, AttemptResult, Success};
use crate::runtime::call::hooks::{RequestEvent, ResponseEvent, RetryEvent, emit};
use crate::runtime::call::operation::Operation;
use crate::runtime::call::payload::Payload;
use crate::runtime::policy::health::Step;
use crate::runtime::policy::{self, Ending, Outcome, Progress, RetryContext, Wire};
use crate::runtime::{later, lock};

impl Run<'_> {
    /// Makes an attempt and returns its result and the next action, or fails if none could be made.
    pub(in crate::runtime::driver) async fn attempt(
        &mut self,
        permit: Permit,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<(Result<Success, Error>, policy::Next), Error> {
        let started = Instant::now();
        let ended = self.send(extensions, next).await?;

        let status = ended.status.map(|status| status.as_u16());
        let ending = match &ended.result {
            Ok(_) => Ending::Success,
            Err(error) => error.ending(self.setup.codes),
        };
        let outcome = match self.send_state.take() {
            Some(send_state) => send_state.conclude(status, ending),
            None => Outcome {
                wire: Wire::Unwatched,
                synthetic_status: None,
                is_deduplicated: false,
                ending,
            },
        };
        self.progress = self.progress.count(&outcome);
        self.record(&outcome, &ended, permit);

        // Hooks and `retry_if` see the error of this attempt alone.
        let alone = Progress {
            possible_documents: policy::effect(&outcome).may_have_stored().into(),
            is_at_most_once: self.progress.is_at_most_once && !outcome.is_deduplicated,
            ..self.progress
        };
        let error = ended.result.as_ref().err().map(|error| error.clone().after(alone));
        let event = ResponseEvent {
            operation: self.sent_operation().id,
            tenant: self.call.tenant.name.as_deref(),
            attempt: self.progress.attempts,
            status: ended.status,
            request_id: ended.request_id(self.call.tenant.conventions),
            error: error.as_ref(),
            elapsed: started.elapsed(),
        };
        emit(&self.setup.hooks.on_response, &event);
        if let Some(supervisor) = &self.call.options.supervisor {
            let stores = self.sent_operation().may_store();
            let step = if stores { Step::Render } else { Step::Fetch };
            supervisor.attempt_ended(step, error.as_ref());
        }

        let what_next = self.ask_policy(&outcome, error.as_ref());
        Ok((ended.result.map_err(|error| error.after(alone)), what_next))
    }

    /// Returns the operation that was called or, in a replay, the one that fetches its result.
    fn sent_operation(&self) -> &'static Operation {
        let link = self.operation.replay.as_ref().filter(|_| self.progress.is_replayed);
        link.map_or(self.operation, |link| link.operation)
    }

    async fn send(
        &mut self,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<AttemptResult, Error> {
        let request = self.request.try_clone();
        let mut request =
            request.ok_or_else(|| Error::invalid("a request has a body of its own"))?;
        *request.body_mut() = self.payload.as_ref().map(Payload::to_body);
        let (operation, number) = (self.sent_operation(), self.progress.attempts.saturating_add(1));
        let event = RequestEvent {
            operation: operation.id,
            tenant: self.call.tenant.name.as_deref(),
            method: request.method(),
            url: request.url().as_str(),
            attempt: number,
        };
        emit(&self.setup.hooks.on_request, &event);

        self.claim.iter().for_each(|claim| claim.extend_lease(Duration::ZERO));
        self.send_state = operation.may_store().then(|| SendState::of(&request, operation));
        extensions.insert(CurrentSendState(self.send_state.clone()));
        let Setup { max_body, codes, .. } = *self.setup;
        let attempt = Attempt { call: self.call, operation, number, max_body, codes };
        Ok(attempt.make(request, extensions, next).await)
    }

    /// Reports the outcome to the ledger, the call's summary and the pacer, and releases the slot.
    fn record(&mut self, outcome: &Outcome, ended: &AttemptResult, permit: Permit) {
        let request_id = ended.request_id(self.call.tenant.conventions);
        if let (Some(claim), Some(link)) = (&mut self.claim, &self.operation.replay)
            && let Some(effect) = self.progress.effect_to_report(outcome)
        {
            let receipt = ended.result.as_ref().ok().and_then(|it| link.receipt(&it.body));
            let status = ended.status.map(|status| status.as_u16());
            claim.end(effect, status, request_id, receipt, self.slot.take());
        }
        if let Some(id) = request_id.filter(|_| policy::effect(outcome).may_have_stored()) {
            let ids = &mut lock(&self.call.summary).request_ids;
            ids.reserve(id.len() + 1);
            ids.extend([id, " "]);
        }
        if let (Some(pacer), Some(turn)) = (&self.call.tenant.limits.pacer, permit.turn) {
            match (policy::rate_limit_wait(outcome.ending), &ended.result) {
                (Some(wait), Err(error)) => pacer.refused(turn, wait, error),
                _ if policy::has_passed_the_limit(outcome.ending) => pacer.passed(),
                _ => {}
            }
        }
        self.slot = None;
    }

    fn ask_policy(&mut self, outcome: &Outcome, error: Option<&Error>) -> policy::Next {
        let (retry, limits) = (&self.call.options.retry, &self.call.tenant.limits);
        // The user's `retry_if` runs first, because no user code may run under a lock.
        let retry_if = error.and_then(|error| retry.apply_retry_if(error));
        let mut budget = limits.budget.as_ref().map(lock);
        let gives_up_at = limits.pacer.as_ref().map(|pacer| pacer.gives_up_at(self.started));
        let now = RetryContext {
            time_left: self.call.time_left(),
            pacing_time_left: gives_up_at.map(|at| at - Instant::now()),
            has_budget: budget.as_ref().is_none_or(|budget| budget.can_retry()),
            retry_if,
            // Only a failure needs jitter, and each random number costs a system call.
            jitter: error.map_or(0.0, |_| self.setup.random.fraction()),
        };
        let (progress, what_next) = policy::after(&retry.rules, self.progress, outcome, now);
        self.progress = progress;
        match (&mut budget, what_next) {
            (Some(budget), policy::Next::Retry(_)) => budget.spend(),
            (Some(budget), _) if error.is_none() => budget.earn(),
            _ => {}
        }
        what_next
    }

    pub(in crate::runtime::driver) async fn wait_to_retry(
        &mut self,
        delay: Duration,
        reason: &Error,
    ) -> Result<(), Error> {
        let attempt = self.progress.attempts.saturating_add(1);
        let code = reason.code();
        tracing::debug!(attempt = i64::from(attempt), ?delay, "error.type" = code, "retrying");
        let (operation, tenant) = (self.sent_operation().id, self.call.tenant.name.as_deref());
        emit(&self.setup.hooks.on_retry, &RetryEvent { operation, tenant, attempt, delay, reason });

        self.claim.iter().for_each(|claim| claim.extend_lease(delay));
        let since = Instant::now();
        let waited = self.call.waiting(pin!(sleep_until(later(since, delay)))).await;
        if self.is_paced() && policy::rate_limit_wait(reason.ending(self.setup.codes)).is_some() {
            self.pacing_wait += since.elapsed();
        }
        Ok(waited?)
    }
}
