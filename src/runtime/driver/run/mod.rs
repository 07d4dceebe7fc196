//! One call on its way through the driver's loop.
//!
//! [`Run`] alone holds the call's progress. `permit` has what comes before an attempt, and `send`
//! the attempt with what follows from it.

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
use crate::runtime::admission::gate::{Gate, Slot};
use crate::runtime::admission::line::Ticket;
use crate::runtime::attempt::Success;
use crate::runtime::attempt::dispatch::Departure;
use crate::runtime::call::charge::Charge;
use crate::runtime::call::hooks::Hooks;
use crate::runtime::call::operation::{Operation, Replay, Stores};
use crate::runtime::call::payload::Payload;
use crate::runtime::call::state::CallState;
use crate::runtime::ledger::{Answer, Claim, Written, fingerprint};
use crate::runtime::policy::{Caller, Codes, Ending, Progress, Verdict};
use crate::runtime::{IDEMPOTENCY_KEY, Random, lock};

/// How long a cancelled call waits for its last write, so that its caller finds the key settled.
const LAST_WRITE_WAIT: Duration = Duration::from_millis(250);

/// What the calls of a client and of its tenants share.
pub(crate) struct Setup {
    pub(crate) base_url: String,
    pub(crate) headers: HeaderMap,
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) max_body: usize,
    pub(crate) codes: Codes,
    pub(crate) gate: Arc<Gate>,
    pub(crate) random: Random,
    /// Whether the user has middleware, which may want to read a body or to clone it.
    pub(crate) needs_whole_bodies: bool,
    pub(crate) has_warned_of_key: AtomicBool,
}

impl Setup {
    /// Whoever sets a key expects it to prevent a duplicate. The key stays out of the log, since it
    /// may name a customer.
    fn warn_of_uncovered_key(&self, operation: &Operation) {
        if self.has_warned_of_key.swap(true, Ordering::Relaxed) {
            return;
        }
        let cause = match operation.replay {
            Some(_) => "give the client a ledger",
            None => "no ledger covers this operation",
        };
        tracing::warn!(
            polipage.operation = operation.id,
            "the API does not deduplicate on the idempotency key, so each call with it is carried out anew: {cause}"
        );
    }
}

/// However it ends, even by being dropped, the ledger and the hooks are told.
pub(super) struct Run<'a> {
    setup: &'a Setup,
    call: &'a Arc<CallState>,
    /// The operation that was called.
    operation: &'static Operation,
    /// What each attempt sends a copy of. A replay makes it the request that fetches.
    request: Request,
    payload: Option<Payload>,
    progress: Progress,
    /// Of a keyed call that the ledger covers.
    claim: Option<Box<Claim<'a>>>,
    /// The document that is being fetched in place of a new one.
    replayed_id: Option<String>,
    /// Of the attempt in flight, if its operation stores.
    departure: Option<Arc<Departure>>,
    pacing_ticket: Option<Ticket>,
    /// Taken before an attempt is claimed, and given to the ledger with that attempt's result.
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
        if setup.needs_whole_bodies {
            payload = payload.map(|payload| Payload::Whole(payload.joined()));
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
                setup.warn_of_uncovered_key(operation);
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
            departure: None,
            pacing_ticket: None,
            slot: None,
            started: Instant::now(),
            pacing_wait: Duration::ZERO,
            ledger_wait: Duration::ZERO,
            is_finished: false,
        })
    }

    /// Waits for the ledger to have the call's result. Whatever becomes of that, the caller gets it.
    pub(super) async fn finish(
        &mut self,
        result: Result<Success, Error>,
    ) -> Result<(Response, Finish), Error> {
        self.report_shared_attempt(result.as_ref().err());
        if let Some(mut written) = self.release_key() {
            let since = Instant::now();
            let answer = match self.call.finishing(&mut written).await {
                Ok(answer) => Some(answer),
                Err(_) => timeout(LAST_WRITE_WAIT, written).await.ok(),
            };
            if let Some(Ok(Answer { verdict: Verdict::Noted { possible_documents }, .. })) = answer
            {
                self.progress = self.progress.learn(possible_documents);
            }
            self.ledger_wait += since.elapsed();
        }
        let result = result.map_err(|error| self.explain(error));
        let finish = self.end(result.as_ref());
        result.map(|success| (success.head, finish))
    }

    /// Tells the ledger of the attempts that the API took for one, if no success has done so.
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
            Some(id) => error.after(self.progress).about_document(id),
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
        if let Some(departure) = self.departure.take() {
            let outcome = departure.conclude(None, Ending::Cancelled);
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
