//! Waits before each attempt for the rate limit, a concurrency slot and the key, in that order.
//!
//! The key is claimed last, so that a process that dies while waiting leaves no key in doubt.

use std::pin::pin;
use std::time::Duration;

use http::Method;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use tokio::time::{Instant, sleep};

use super::Run;
use crate::error::{Error, ErrorKind};
use crate::runtime::IDEMPOTENCY_KEY;
use crate::runtime::ledger::{Claim, Reply, STORE_TIMEOUT, erased, failed, forgotten, not_created};
use crate::runtime::policy::{Serial, Verdict};

/// The first delay between polls of a key that another call holds. It doubles up to `MAX_POLL_DELAY`.
const MIN_POLL_DELAY: Duration = Duration::from_millis(5);
const MAX_POLL_DELAY: Duration = Duration::from_millis(500);

/// Permission to make one attempt. The [`Run`] owns the attempt's concurrency slot.
pub(in crate::runtime::driver) struct Permit {
    /// The serial number that the rate limiter gave the attempt, if the call is paced.
    pub(super) turn: Option<Serial>,
}

impl<'a> Run<'a> {
    pub(in crate::runtime::driver) async fn wait_for_permit(&mut self) -> Result<Permit, Error> {
        self.call.can_continue_at(Instant::now())?;
        // Checking first avoids using up the rate limit on a key that is held, in conflict or in doubt.
        if self.is_paced() && self.progress.attempts == 0 && !self.call.options.is_key_new {
            self.wait_for_key().await?;
        }
        loop {
            let permit = self.wait_for_turn_and_slot().await?;
            if self.query_ledger(Claim::begin).await? {
                return Ok(permit);
            }
            self.slot = None;
            self.wait_for_key().await?;
        }
    }

    async fn wait_for_turn_and_slot(&mut self) -> Result<Permit, Error> {
        let (call, gate, ticket) = (self.call, &self.setup.gate, &mut self.pacing_ticket);
        let (started, can_wait_until) = (self.started, |when| Ok(call.can_continue_at(when)?));
        let wait = pin!(async {
            let turn = match &call.tenant.limits.pacer {
                Some(pacer) => Some(pacer.turn(ticket, started, can_wait_until).await?),
                None => None,
            };
            let per_write =
                call.tenant.keys.as_ref().map_or(STORE_TIMEOUT, |it| it.ledger.timeout());
            // The slot has to last through the claim, the attempt and the write of its result.
            let at_most = call.options.timeout.saturating_add(per_write.saturating_mul(2));
            let slot = gate.acquire(call.tenant.limits.lane, at_most).await;
            Ok::<_, Error>((turn, slot))
        });
        let since = Instant::now();
        let waited = call.waiting(wait).await;
        self.pacing_wait += since.elapsed();
        let (turn, slot) = waited??;
        self.slot = Some(slot);
        Ok(Permit { turn })
    }

    /// Waits until no other call holds the key.
    async fn wait_for_key(&mut self) -> Result<(), Error> {
        let mut pause = MIN_POLL_DELAY;
        while !self.query_ledger(Claim::ask).await? {
            let since = Instant::now();
            let paused = self.call.waiting(pin!(sleep(pause))).await;
            self.ledger_wait += since.elapsed();
            paused?;
            if pause < MAX_POLL_DELAY && pause * 2 >= MAX_POLL_DELAY {
                tracing::info!(
                    "waiting for another call that holds the key, or for its lease to end"
                );
            }
            pause = (pause * 2).min(MAX_POLL_DELAY);
        }
        Ok(())
    }

    /// Queries the ledger and applies its verdict. Returns `true` to send, or `false` to wait.
    async fn query_ledger<F>(
        &mut self,
        query: impl FnOnce(&mut Claim<'a>) -> F,
    ) -> Result<bool, Error>
    where
        F: Future<Output = Result<Reply, Error>>,
    {
        let needs_no_claim = self.progress.is_replayed || self.progress.shared_effect.is_some();
        let Some(claim) = self.claim.as_mut().filter(|_| !needs_no_claim) else {
            return Ok(true);
        };
        let since = Instant::now();
        let reply = self.call.waiting(query(claim)).await;
        self.ledger_wait += since.elapsed();
        let Reply { verdict, entry, .. } = reply??;
        match verdict {
            Verdict::Send { .. } => claim.on_granted(entry),
            _ => claim.on_declined(),
        }

        let key = self.call.options.idempotency_key.as_deref().unwrap_or_default();
        match verdict {
            Verdict::Send { possible_documents } => {
                self.progress = self.progress.granted(possible_documents);
                Ok(true)
            }
            Verdict::Replay { document_id, possible_documents } => {
                self.progress = self.progress.learn(possible_documents);
                self.replay(document_id)?;
                Ok(true)
            }
            Verdict::Conflict => {
                let message = format!("the key {key:?} was already used with other input");
                Err(Error::new(ErrorKind::Conflict, message).hint(
                    "send the same input, or reissue the key to pay for a corrected document",
                ))
            }
            Verdict::InDoubt { possible_documents } => {
                self.progress = self.progress.learn(possible_documents);
                let message =
                    format!("an earlier call with the key {key:?} has an unknown outcome");
                let error = Error::new(ErrorKind::InDoubt, message);
                Err(error.hint("resolve that doubt in the ledger, or allow a duplicate"))
            }
            Verdict::Wait => Ok(false),
            Verdict::Erased => Err(erased(key)),
            Verdict::Forgotten => Err(forgotten(key)),
            Verdict::NotCreated => Err(not_created(&self.setup.base_url)),
            Verdict::Recorded { .. } | Verdict::Merged { .. } | Verdict::Decided { .. } => {
                Err(failed("the ledger returned an unexpected verdict"))
            }
        }
    }

    /// Turns the request into the one that the operation's `replay` link names.
    fn replay(&mut self, id: String) -> Result<(), Error> {
        let id = self.replayed_id.insert(id);
        let link = self.operation.replay.as_ref().ok_or_else(|| failed("there is no replay"))?;
        let url = format!("{}{}", self.setup.base_url, link.path(id)?);
        *self.request.url_mut() = url.parse().map_err(|error| {
            failed("the recorded document id does not form a valid URL").caused_by(error)
        })?;
        *self.request.method_mut() = Method::GET;
        self.payload = None;
        for header in [CONTENT_TYPE, CONTENT_LENGTH, IDEMPOTENCY_KEY] {
            self.request.headers_mut().remove(header);
        }
        self.progress.is_replayed = true;
        Ok(())
    }
}
