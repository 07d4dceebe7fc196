//! One call's events for its key.
//!
//! A claim never says what the entry should be. It only says what its own attempts did, so nothing
//! that happens to a call can take back another call's doubt.

use std::sync::Arc;
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::{self, BoxFuture};

use super::lease::Pulse;
use super::open::{Keys, OpenLedger};
use super::writer::Sender;
use crate::error::Error;
use crate::runtime::crypto::random_id;
use crate::runtime::policy::{AttemptId, Caller, Effect, Event, Receipt, Report, Verdict};

/// PostgreSQL cannot index much more.
const MAX_KEY_BYTES: usize = 1024;
/// The longest that a call may go unpolled and keep its key, however long its timeout.
const MAX_STILLNESS: Duration = Duration::from_mins(1);

type Written = BoxFuture<'static, Result<Verdict, Error>>;

pub(in crate::runtime) struct Claim<'a> {
    ledger: &'a OpenLedger,
    caller: Caller,
    pulse: Arc<Pulse>,
    sender: Arc<Sender>,
    /// The attempt that the ledger may know of, and that has not been reported yet.
    open_attempt: Option<AttemptId>,
    /// Whether the entry may name this call as its holder. A write that fails may have been made.
    may_hold: bool,
    /// The write of a document's id, which frees the key by itself.
    recorded: Option<Written>,
}

impl<'a> Claim<'a> {
    pub(in crate::runtime) fn new(
        keys: &'a Keys,
        key: &str,
        input_hash: String,
        is_at_most_once: bool,
        timeout: Duration,
    ) -> Result<Self, Error> {
        if key.len() > MAX_KEY_BYTES {
            return Err(Error::invalid(format!(
                "with a ledger, an idempotency key may have at most {MAX_KEY_BYTES} bytes"
            )));
        }
        Ok(Self {
            ledger: &keys.ledger,
            caller: Caller { holder: random_id(), input_hash, is_at_most_once },
            pulse: Arc::new(Pulse::new(keys.key(key), timeout.min(MAX_STILLNESS))),
            sender: Arc::new(Sender {
                lease: keys.ledger.leases.length,
                may_be_stored: false.into(),
            }),
            open_attempt: None,
            may_hold: false,
            recorded: None,
        })
    }

    pub(in crate::runtime) fn pulse(&self) -> Arc<Pulse> {
        Arc::clone(&self.pulse)
    }

    /// Asks what the call should do, and claims nothing.
    pub(in crate::runtime) fn ask(&mut self) -> Written {
        self.submit_if_open(Event::Ask(self.caller.clone()))
    }

    /// Claims the key for one attempt. That may leave only if the verdict is to send.
    pub(in crate::runtime) fn begin(&mut self) -> Written {
        let attempt = *self.open_attempt.insert(random_id());
        self.ledger.leases.add(self.caller.holder, self.pulse());
        self.submit_if_open(Event::Begin(self.caller.clone(), attempt))
    }

    /// The verdict was not to send, so the ledger has no attempt to hear of.
    pub(in crate::runtime) fn was_declined(&mut self) {
        self.open_attempt = None;
        self.ledger.leases.remove(self.caller.holder);
    }

    /// Reports the attempt that has begun, if one has.
    pub(in crate::runtime) fn end(
        &mut self,
        effect: Effect,
        status: Option<u16>,
        request_id: Option<&str>,
        receipt: Option<Receipt>,
    ) {
        let Some(attempt) = self.open_attempt.take() else { return };
        self.may_hold = true;
        let has_document = receipt.is_some();
        let request_id = request_id.map(str::to_owned);
        let report = Report { attempt, effect, status, request_id, receipt };
        let written = self.submit(Event::End(self.caller.clone(), report));
        self.recorded = has_document.then_some(written);
    }

    /// Gives the key up, and gives the call's last write to wait for, if it made any.
    ///
    /// Report an attempt in flight first: one that is still open now is taken to have never left.
    pub(in crate::runtime) fn release(&mut self) -> Option<Written> {
        self.end(Effect::NotSent, None, None, None);
        if !std::mem::take(&mut self.may_hold) {
            return None;
        }
        self.recorded.take().or_else(|| Some(self.submit(Event::Release(self.caller.holder))))
    }

    fn submit_if_open(&self, event: Event) -> Written {
        match self.ledger.check_is_open() {
            Ok(()) => self.submit(event),
            Err(closed) => Box::pin(future::err(closed)),
        }
    }

    fn submit(&self, event: Event) -> Written {
        let (sender, key) = (Arc::clone(&self.sender), self.pulse.key.clone());
        Box::pin(
            self.ledger.writer.submit(key, event, Some(sender)).map_ok(|answer| answer.verdict),
        )
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.ledger.leases.remove(self.caller.holder);
    }
}
