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
use super::store::Key;
use super::writer::{Answer, WasOffered};
use crate::error::Error;
use crate::runtime::policy::{
    self, AttemptId, Caller, Effect, Entry, Event, Note, Receipt, Report,
};
use crate::runtime::{Random, later};

type Written = BoxFuture<'static, Result<Answer, Error>>;

/// How far an attempt has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// It is about to leave. The note counts it as a doubt, and names it last.
    Sending,
    /// It has ended, and may have stored. The note has its document, if an id came.
    MayHaveStored,
    /// It has stored nothing, so all is as it was before `Sending`.
    StoredNothing,
}

/// Keeps a second record of a call's key. It hears of each attempt's end before the ledger does.
pub(crate) trait Listener: Send + Sync {
    fn hear(&self, stage: Stage, note: Note, request_id: Option<&str>);
}

pub(in crate::runtime) struct Claim<'a> {
    ledger: &'a OpenLedger,
    caller: Caller,
    key: Key,
    /// Of one attempt.
    timeout: Duration,
    was_offered: WasOffered,
    listener: Option<&'a dyn Listener>,
    random: &'a Random,
    /// For the listener: the entry as the open attempt's claim left it.
    claimed: Option<Entry>,
    /// The attempt that the ledger may know of, and that has not been reported yet.
    open_attempt: Option<AttemptId>,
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
        random: &'a Random,
    ) -> Result<Self, Error> {
        check_key(key)?;
        Ok(Self {
            ledger: &keys.ledger,
            caller: Caller { holder: random.id(), lease: keys.ledger.leases.length, ..caller },
            key: keys.key(key),
            timeout,
            was_offered: WasOffered::default(),
            listener,
            random,
            claimed: None,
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
        let attempt = *self.open_attempt.insert(self.random.id());
        let until = later(Instant::now(), self.timeout);
        self.ledger.leases.add(self.caller.holder, self.key.clone(), until);
        self.submit_if_open(Event::Begin(self.caller.clone(), attempt))
    }

    /// The verdict was to send, and left this entry.
    pub(in crate::runtime) fn was_granted(&mut self, entry: Option<Entry>) {
        if let (Some(listener), Some(entry), Some(_)) = (self.listener, entry, self.open_attempt) {
            // The entry has all of the note now, and the call's own attempts will outdate it.
            self.caller.note = None;
            listener.hear(Stage::Sending, entry.note(), None);
            self.claimed = Some(entry);
        }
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
        let report =
            Report { attempt, effect, status, request_id: request_id.map(str::to_owned), receipt };
        let event = Event::End(self.caller.clone(), report);
        if let (Some(listener), Some(claimed)) = (self.listener, self.claimed.take()) {
            let stage =
                if effect.may_have_stored() { Stage::MayHaveStored } else { Stage::StoredNothing };
            let (entry, _) = policy::apply(Some(&claimed), &event, 0);
            listener.hear(stage, entry.unwrap_or_default().note(), request_id);
        }
        let written = self.submit(event);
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
        let was_offered = Some(Arc::clone(&self.was_offered));
        Box::pin(self.ledger.writer.submit(self.key.clone(), event, was_offered))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.ledger.leases.remove(self.caller.holder);
    }
}
