//! One call's events for its key.
//!
//! A claim never says what the entry should be. It only says what its own attempts did, so nothing
//! that happens to a call can take back another call's doubt.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{self, BoxFuture};
use tokio::time::Instant;

use super::check_key;
use super::open::{Keys, OpenLedger};
use super::store::{Key, now_in_millis};
use super::writer::{Answer, WasOffered};
use crate::error::Error;
use crate::runtime::admission::gate::Slot;
use crate::runtime::policy::{Caller, Effect, Entry, Event, Facts, Id, Receipt, Report};
use crate::runtime::{Random, later};

pub(in crate::runtime) type Written = BoxFuture<'static, Result<Answer, Error>>;

/// Keeps a second record of a call's key. It hears of each attempt's end before the ledger does.
pub(crate) trait Listener: Send + Sync {
    fn hear(&self, facts: &Facts);
}

pub(in crate::runtime) struct Claim<'a> {
    ledger: &'a OpenLedger,
    caller: Caller,
    key: Key,
    /// Of one attempt.
    timeout: Duration,
    was_offered: WasOffered,
    listener: Option<&'a dyn Listener>,
    /// They count up, so that the end of one can stand for those before it.
    next_attempt: Id,
    empty_in_a_row: u32,
    /// The key's facts as the open attempt's claim left them.
    claimed: Facts,
    /// The attempt that the ledger may know of, and that has not been reported yet.
    open_attempt: Option<Id>,
    /// Whether the entry may name this call as its holder. A write that fails may have been made.
    may_hold: bool,
    /// The write of a document's id, which frees the key by itself.
    recorded: Option<Written>,
}

impl<'a> Claim<'a> {
    /// `caller` gets its holder and its lease here.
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

    /// Renews the lease through `wait`, and through one attempt after that.
    pub(in crate::runtime) fn keep_through(&self, wait: Duration) {
        let until = later(Instant::now(), wait.saturating_add(self.timeout));
        self.ledger.leases.extend(self.caller.holder, until);
    }

    /// Asks what the call should do, and claims nothing.
    pub(in crate::runtime) fn ask(&mut self) -> Written {
        self.submit_if_open(Event::Ask(self.caller.clone()))
    }

    /// Claims the key for one attempt. That may leave only if the verdict is to send.
    pub(in crate::runtime) fn begin(&mut self) -> Written {
        let attempt = *self.open_attempt.insert(self.next_attempt);
        let until = later(Instant::now(), self.timeout);
        self.ledger.leases.add(self.caller.holder, self.key.clone(), until);
        self.submit_if_open(Event::Begin(self.caller.clone(), attempt))
    }

    /// The verdict was to send, and left this entry.
    pub(in crate::runtime) fn was_granted(&mut self, entry: Option<Entry>) {
        if let (Some(entry), Some(_)) = (entry, self.open_attempt) {
            // The entry has all that the caller knew, and the call's own attempts will outdate that.
            self.caller.known = Facts::default();
            self.listener.inspect(|listener| listener.hear(&entry.facts));
            self.claimed = entry.facts;
        }
    }

    /// The verdict was not to send, so the ledger has no attempt to hear of.
    pub(in crate::runtime) fn was_declined(&mut self) {
        self.open_attempt = None;
        self.ledger.leases.remove(self.caller.holder);
    }

    /// Reports the attempt that has begun, if one has.
    ///
    /// The writer keeps `slot` until the result is committed. A round may commit without a result whose
    /// row is locked, so a slot that came free any sooner would let one claim too many into the store.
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
            listener.hear(&claimed);
        }
        let written = self.submit(Event::End(facts), slot);
        self.recorded = has_document.then_some(written);
    }

    /// Gives the key up, and gives the call's last write to wait for, if it made any.
    ///
    /// Report an attempt in flight first: one that is still open now is taken to have never left.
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
