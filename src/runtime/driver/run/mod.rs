//! The state of one call in the driver's loop.
//!
//! [`Run`] is the only owner of the call's progress. `permit` does the waiting before an attempt,
//! and `send` makes the attempt and handles its outcome.

mod permit;
mod send;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use reqwest::{Request, Response};
use tokio::time::{Instant, timeout};

use super::Finish;
use crate::error::Error;
use crate::runtime::admission::fair_queue::Ticket;
use crate::runtime::admission::gate::{Gate, Slot};
use crate::runtime::attempt::Success;
use crate::runtime::attempt::dispatch::SendState;
use crate::runtime::call::charge::Charge;
use crate::runtime::call::hooks::Hooks;
use crate::runtime::call::operation::{Operation, Replay, Stores};
use crate::runtime::call::payload::Payload;
use crate::runtime::call::state::CallState;
use crate::runtime::ledger::{Claim, Reply, Written, fingerprint};
use crate::runtime::policy::{Caller, Codes, Ending, Progress, Verdict};
use crate::runtime::{IDEMPOTENCY_KEY, Random, lock};

/// How long a cancelled call waits for its last ledger write, so the caller finds the key up to date.
const LAST_WRITE_WAIT: Duration = Duration::from_millis(250);

/// The configuration and state shared by all calls of a client and its tenants.
pub(crate) struct Setup {
    pub(crate) base_url: String,
    pub(crate) headers: HeaderMap,
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) max_body: usize,
    pub(crate) codes: Codes,
    pub(crate) gate: Arc<Gate>,
    pub(crate) random: Random,
    /// Whether the user has installed middleware, which may need to read or clone a body.
    pub(crate) needs_contiguous_bodies: bool,
    pub(crate) has_warned_about_key: AtomicBool,
}

impl Setup {
    /// Warns once that an idempotency key will not prevent a duplicate, as its user would expect.
    /// The key is not logged, since it may name a customer.
    fn warn_about_uncovered_key(&self, operation: &Operation) {
        if self.has_warned_about_key.swap(true, Ordering::Relaxed) {
            return;
        }
        let cause = match operation.replay {
            Some(_) => "give the client a ledger",
            None => "no ledger covers this operation",
        };
        tracing::warn!(
            polipage.operation = operation.id,
            "the API does not deduplicate on the idempotency key, so each call with it is executed again: {cause}"
        );
    }
}

/// A call in progress. It reports its outcome to the ledger and the hooks even if it is dropped.
pub(super) struct Run<'a> {
    setup: &'a Setup,
    call: &'a Arc<CallState>,
    /// The operation that was called.
    operation: &'static Operation,
    /// The request that each attempt clones. A replay turns it into a GET of the stored document.
    request: Request,
    payload: Option<Payload>,
    progress: Progress,
    /// The claim on the idempotency key, if the call has a key and the ledger covers it.
    claim: Option<Box<Claim<'a>>>,
    /// The id of the stored document that a replay fetches instead of rendering a new one.
    replayed_id: Option<String>,
    /// The send state of the attempt in flight, if its operation may store a document.
    send_state: Option<Arc<SendState>>,
    pacing_ticket: Option<Ticket>,
    /// The concurrency slot, taken before the claim and passed to the ledger with the attempt's result.
    slot: Option<Slot>,
    started: Instant,
    pacing_wait: Duration,
    ledger_wait: Duration,
    is_finished: bool,
}

impl<'a> Run<'a> {
    pub(super) fn start(
        setup: &'a Setup,
        call: &'a Arc<CallState>,
        operation: &'static Operation,
        mut request: Request,
        mut payload: Option<Payload>,
    ) -> Result<Self, Error> {
        if setup.needs_contiguous_bodies {
            payload = payload.map(|payload| Payload::Contiguous(payload.joined()));
        }
        if !request.method().is_idempotent() || operation.stores == Stores::OnceForEachKey {
            let key = call.own_key.clone().unwrap_or_else(|| random_key(&setup.random));
            request.headers_mut().insert(IDEMPOTENCY_KEY, key);
        }
        for (name, value) in &setup.headers {
            request.headers_mut().append(name, value.clone());
        }
        call.options.extras.add_to(&mut request)?;
        let coverage = call.coverage(operation);
        let progress = Progress::start(call.options.duplicates, coverage.is_some());
        let claim = match coverage {
            Some((keys, key, replay)) => {
                let supervisor = call.options.supervisor.as_deref();
                let caller = Caller {
                    input_hash: input_hash(&request, payload.as_ref(), replay, &setup.base_url),
                    is_at_most_once: progress.is_at_most_once,
                    operation: operation.id.to_owned(),
                    accepted_doubts: supervisor.map(|it| it.accepted_doubts()).unwrap_or_default(),
                    known: supervisor.map(|it| it.known()).unwrap_or_default(),
                    ..Caller::default()
                };
                let listener = supervisor.and_then(|it| it.listener());
                let claim =
                    Claim::new(keys, key, caller, call.options.timeout, listener, &setup.random)?;
                Some(Box::new(claim))
            }
            None if call.own_key.is_some() && operation.stores == Stores::EachTime => {
                setup.warn_about_uncovered_key(operation);
                None
            }
            None => None,
        };
        Ok(Self {
            setup,
            call,
            operation,
            request,
            payload,
            progress,
            claim,
            replayed_id: None,
            send_state: None,
            pacing_ticket: None,
            slot: None,
            started: Instant::now(),
            pacing_wait: Duration::ZERO,
            ledger_wait: Duration::ZERO,
            is_finished: false,
        })
    }

    /// Waits for the ledger to record the call's result, and returns the result even if that fails.
    pub(super) async fn finish(
        &mut self,
        result: Result<Success, Error>,
    ) -> Result<(Response, Finish), Error> {
        self.report_shared_attempt(result.as_ref().err());
        if let Some(mut written) = self.release_key() {
            let since = Instant::now();
            let reply = match self.call.finishing(&mut written).await {
                Ok(reply) => Some(reply),
                Err(_) => timeout(LAST_WRITE_WAIT, written).await.ok(),
            };
            if let Some(Ok(Reply { verdict: Verdict::Recorded { possible_documents }, .. })) = reply
            {
                self.progress = self.progress.learn(possible_documents);
            }
            self.ledger_wait += since.elapsed();
        }
        let result = result.map_err(|error| self.explain(error));
        let finish = self.end(result.as_ref());
        result.map(|success| (success.head, finish))
    }

    /// Reports attempts that the API deduplicates to the ledger as one, unless a success already has.
    fn report_shared_attempt(&mut self, error: Option<&Error>) {
        if let (Some(claim), Some(effect)) = (&mut self.claim, self.progress.shared_effect) {
            let status = error.and_then(Error::status).map(|status| status.as_u16());
            claim.end(effect, status, error.and_then(Error::request_id), None, self.slot.take());
        }
    }

    fn release_key(&mut self) -> Option<Written> {
        let slot = self.slot.take();
        self.claim.as_mut()?.release(slot)
    }

    fn is_paced(&self) -> bool {
        self.call.tenant.limits.pacer.is_some()
    }

    fn explain(&self, error: Error) -> Error {
        match &self.replayed_id {
            Some(id) => error.after(self.progress).with_document_id(id),
            None => error.after(self.progress),
        }
    }

    fn end(&mut self, result: Result<&Success, &Error>) -> Finish {
        self.is_finished = true;
        let Progress { attempts, possible_documents, .. } = self.progress;
        self.call.span.record("polipage.attempts", i64::from(attempts));
        self.call.span.record("polipage.may_have_stored", i64::from(possible_documents));
        let charge = Charge {
            progress: self.progress,
            replay: self.operation.replay.as_ref(),
            replayed_id: self.replayed_id.take(),
            body: result.map(|success| success.body.clone()).unwrap_or_default(),
        };
        if self.operation.may_store() {
            lock(&self.call.summary).charge = charge.clone();
        }
        Finish {
            hooks: Arc::clone(&self.setup.hooks),
            call: Arc::clone(self.call),
            operation: self.operation,
            charge,
            elapsed: self.started.elapsed(),
            pacing_wait: self.pacing_wait,
            ledger_wait: self.ledger_wait,
            error: result.err().cloned().map_or_else(OnceLock::new, OnceLock::from),
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if let Some(send_state) = self.send_state.take() {
            let outcome = send_state.conclude(None, Ending::Cancelled);
            self.progress = self.progress.count(&outcome);
            if let Some(claim) = &mut self.claim
                && let Some(effect) = self.progress.effect_to_report(&outcome)
            {
                claim.end(effect, None, None, None, self.slot.take());
            }
        }
        self.report_shared_attempt(None);
        drop(self.release_key());
        if !self.is_finished {
            let error = self.explain(Error::aborted());
            drop(self.end(Err(&error)));
        }
    }
}

fn input_hash(
    request: &Request,
    payload: Option<&Payload>,
    replay: &Replay,
    base_url: &str,
) -> String {
    let body_hash = fingerprint::of_body(&payload.map(Payload::joined).unwrap_or_default());
    if replay.is_known_by_body && request.url().query().is_none() {
        return body_hash;
    }
    let url = request.url().as_str();
    fingerprint::of_request(url.strip_prefix(base_url).unwrap_or(url), &body_hash)
}

fn random_key(random: &Random) -> HeaderValue {
    HeaderValue::from_str(random.uuid().hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()))
        .expect("a UUID is plain ASCII")
}
