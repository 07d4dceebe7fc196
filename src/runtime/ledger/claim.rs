//! Sends the ledger the events of one call for its key.
//!
//! A claim never overwrites the entry. It only reports the outcomes of its own attempts, so no call
//! can clear a doubt that another call left.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{self, BoxFuture};
use tokio::time::Instant;

use super::check_key;
use super::open::{Keys, OpenLedger};
use super::store::{Key, now_in_millis};
use super::writer::{Reply, WasOffered};
use crate::error::Error;
use crate::runtime::admission::gate::Slot;
use crate::runtime::policy::{Caller, Effect, Entry, Event, Facts, Id, Receipt, Report};
use crate::runtime::{Random, later};

pub(in crate::runtime) type Written = BoxFuture<'static, Result<Reply, Error>>;

/// An observer that keeps a second record of a key. It learns each outcome before the ledger does.
pub(crate) trait Listener: Send + Sync {
    fn on_update(&self, facts: &Facts);
}

pub(in crate::runtime) struct Claim<'a> {
    ledger: &'a OpenLedger,
    caller: Caller,
    key: Key,
    /// The timeout of one attempt.
    timeout: Duration,
    was_offered: WasOffered,
    listener: Option<&'a dyn Listener>,
    /// The next attempt's id. Ids are consecutive, so one report can also cover earlier attempts.
    next_attempt: Id,
    empty_in_a_row: u32,
    /// The key's facts just after the current attempt claimed it.
    claimed: Facts,
    /// The attempt that the ledger may have recorded, and whose outcome is not reported yet.
    open_attempt: Option<Id>,
    /// Whether the entry may name this call as its holder. Even a failed write may have committed.
    may_hold: bool,
    /// The write that records the document's id. It also releases the key.
    recorded: Option<Written>,
}

impl<'a> Claim<'a> {
    /// Validates `key` and creates its claim, filling in the holder id and lease of `caller`.
    pub(in crate::runtime) fn new(
        keys: &'a Keys,
        key: &str,
        caller: Caller,
        timeout: Duration,
        listener: Option<&'a dyn Listener>,
        random: &Random,
    ) -> Result<Self, Error> {
        check_key(key)?;
        Ok(Self {
            ledger: &keys.ledger,
            caller: Caller { holder: random.id(), lease: keys.ledger.leases.length, ..caller },
            key: keys.key(key),
            timeout,
            was_offered: WasOffered::default(),
            listener,
            next_attempt: Id(random.id()),
            empty_in_a_row: 0,
            claimed: Facts::default(),
            open_attempt: None,
            may_hold: false,
            recorded: None,
        })
    }

    /// Keeps the lease renewed for `wait`, and for one attempt after that.
    pub(in crate::runtime) fn extend_lease(&self, wait: Duration) {
        let until = later(Instant::now(), wait.saturating_add(self.timeout));
        self.ledger.leases.extend(self.caller.holder, until);
    }

    /// Asks the ledger what the call should do, without claiming the key.
    pub(in crate::runtime) fn ask(&mut self) -> Written {
        self.submit_if_open(Event::Check(self.caller.clone()))
    }

    /// Claims the key for one attempt, which may be sent only if the verdict is `Send`.
    pub(in crate::runtime) fn begin(&mut self) -> Written {
        let attempt = *self.open_attempt.insert(self.next_attempt);
        let until = later(Instant::now(), self.timeout);
        self.ledger.leases.add(self.caller.holder, self.key.clone(), until);
        self.submit_if_open(Event::Begin(self.caller.clone(), attempt))
    }

    /// Handles a `Send` verdict. `entry` is the key's entry after the claim.
    pub(in crate::runtime) fn on_granted(&mut self, entry: Option<Entry>) {
        if let (Some(entry), Some(_)) = (entry, self.open_attempt) {
            // The entry now includes the caller's facts, which this call's attempts will make stale.
            self.caller.known = Facts::default();
            self.listener.inspect(|listener| listener.on_update(&entry.facts));
            self.claimed = entry.facts;
        }
    }

    /// Handles any verdict other than `Send`, after which there is no attempt to report.
    pub(in crate::runtime) fn on_declined(&mut self) {
        self.open_attempt = None;
        self.ledger.leases.remove(self.caller.holder);
    }

    /// Reports the outcome of the current attempt, if there is one.
    ///
    /// The writer keeps `slot` until the result is committed. A round may skip a result whose row is
    /// locked, so releasing the slot sooner would let the store have more claims than the limit allows.
    pub(in crate::runtime) fn end(
        &mut self,
        effect: Effect,
        status: Option<u16>,
        request_id: Option<&str>,
        receipt: Option<Receipt>,
        slot: Option<Slot>,
    ) {
        let Some(attempt) = self.open_attempt.take() else { return };
        self.may_hold = true;
        let has_document = receipt.is_some();
        let empty_before = self.empty_in_a_row;
        self.empty_in_a_row =
            if effect.may_have_stored() { 0 } else { empty_before.saturating_add(1) };
        self.next_attempt = Id(attempt.0.wrapping_add(1));
        let report = Report {
            attempt,
            empty_before,
            effect,
            status,
            request_id: request_id.map(str::to_owned),
            receipt,
        };
        let mut claimed = std::mem::take(&mut self.claimed);
        let facts = report.facts(claimed.get(attempt).cloned(), now_in_millis());
        if let Some(listener) = self.listener.filter(|_| !claimed.is_empty()) {
            claimed.merge(&facts);
            listener.on_update(&claimed);
        }
        let written = self.submit(Event::End(facts), slot);
        self.recorded = has_document.then_some(written);
    }

    /// Releases the key, and returns the call's last write to wait for, if it made any.
    ///
    /// Report any attempt in flight first: one that is still open is recorded as not sent.
    pub(in crate::runtime) fn release(&mut self, slot: Option<Slot>) -> Option<Written> {
        self.end(Effect::NotSent, None, None, None, slot);
        if !std::mem::take(&mut self.may_hold) {
            return None;
        }
        self.recorded.take().or_else(|| Some(self.submit(Event::Release(self.caller.holder), None)))
    }

    fn submit_if_open(&self, event: Event) -> Written {
        match self.ledger.check_is_open() {
            Ok(()) => self.submit(event, None),
            Err(closed) => Box::pin(future::err(closed)),
        }
    }

    fn submit(&self, event: Event, slot: Option<Slot>) -> Written {
        let was_offered = Some(Arc::clone(&self.was_offered));
        Box::pin(self.ledger.writer.submit(self.key.clone(), event, was_offered, slot))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.ledger.leases.remove(self.caller.holder);
    }
}
