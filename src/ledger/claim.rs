//! One call's hold on a key.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, oneshot};
use tokio::time::sleep;

use super::keeper::{Keeper, Lane};
use super::rules::{self, Verdict, Write};
use super::store::Holder;
use crate::error::Error;
use crate::runtime::{CallState, lock};
use crate::wire::Receipt;

/// How often, a second apart, to try to end a claim while the ledger is down.
const SETTLE_TRIES: u32 = 600;

pub(super) struct Claim {
    keeper: Arc<Keeper>,
    key: String,
    input_hash: String,
    holder: Holder,
    /// Whether the row may be ours, and so needs settling. The lock keeps our writes in order, even
    /// when the caller has stopped waiting for one.
    may_hold: Mutex<bool>,
}

impl Claim {
    pub(super) fn take(
        self: &Arc<Self>,
        is_at_most_once: bool,
    ) -> impl Future<Output = Result<Verdict, Error>> + use<> {
        let this = Arc::clone(self);
        self.keeper.spawn(async move {
            let mut may_hold = this.may_hold.lock().await;
            let verdict = this.keeper.update(Lane::Usual, &this.key, |found| {
                let outcome = rules::claim(found, &this.input_hash, this.holder, is_at_most_once);
                // Before the write: one that reports an error may have been made all the same.
                *may_hold |= matches!(outcome.0, Write::Put(_));
                outcome
            });
            let verdict = verdict.await?;
            if matches!(verdict, Verdict::Render { .. }) {
                lock(&this.keeper.holders).insert(this.holder);
            }
            Ok(verdict)
        })
    }

    /// See [`rules::mark`].
    pub(super) fn mark(
        self: &Arc<Self>,
        doubts: u32,
    ) -> impl Future<Output = Result<bool, Error>> + use<> {
        let this = Arc::clone(self);
        self.keeper.spawn(async move {
            let _in_order = this.may_hold.lock().await;
            this.keeper
                .update(Lane::Express, &this.key, |found| rules::mark(found, this.holder, doubts))
                .await
        })
    }

    /// Records the document or frees the key, and goes on trying if the ledger is down. The future
    /// ends with the first try, and gives the possible duplicates of a document that it recorded.
    fn settle(
        self: Arc<Self>,
        may_have_stored: u32,
        receipt: Option<Receipt>,
    ) -> oneshot::Receiver<Option<u32>> {
        let (first_try, outcome) = oneshot::channel();
        let keeper = Arc::clone(&self.keeper);
        drop(keeper.spawn(async move {
            let (may_hold, mut first_try) = (self.may_hold.lock().await, Some(first_try));
            for _ in (0..SETTLE_TRIES).take_while(|_| *may_hold) {
                let settled = self.try_to_settle(may_have_stored, receipt.as_ref()).await;
                if let Some(caller) = first_try.take() {
                    _ = caller.send(settled.clone().ok().flatten());
                }
                let Err(error) = settled else { break };
                let document_id = receipt.as_ref().map(|receipt| &receipt.document_id);
                tracing::warn!(document_id, %error, "recording an outcome failed; retrying");
                sleep(Duration::from_secs(1)).await;
            }
            lock(&self.keeper.holders).remove(&self.holder);
            Ok(())
        }));
        outcome
    }

    async fn try_to_settle(
        &self,
        may_have_stored: u32,
        receipt: Option<&Receipt>,
    ) -> Result<Option<u32>, Error> {
        let Self { keeper, key, input_hash, holder, .. } = self;
        let Some(receipt) = receipt else {
            let release =
                |found: Option<&_>| (rules::release(found, *holder, may_have_stored), None);
            return keeper.update(Lane::Usual, key, release).await;
        };
        let duplicates = may_have_stored.saturating_sub(1);
        let record =
            |found: Option<&_>| rules::record(found, input_hash, *holder, duplicates, receipt);
        keeper.update(Lane::Usual, key, record).await.map(Some)
    }
}

/// Settles its claim however the call ends, even by being dropped.
pub(super) struct Guard {
    pub(super) claim: Arc<Claim>,
    call: Arc<CallState>,
    is_settled: bool,
}

impl Guard {
    pub(super) fn new(
        keeper: Arc<Keeper>,
        call: Arc<CallState>,
        key: String,
        input_hash: String,
    ) -> Self {
        let claim =
            Claim { keeper, key, input_hash, holder: rand::random(), may_hold: Mutex::new(false) };
        Self { claim: Arc::new(claim), call, is_settled: false }
    }

    /// See [`Claim::settle`].
    pub(super) fn settle(&mut self, receipt: Option<Receipt>) -> oneshot::Receiver<Option<u32>> {
        self.is_settled = true;
        Arc::clone(&self.claim).settle(self.call.tally().may_have_stored, receipt)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if !self.is_settled {
            drop(self.settle(None));
        }
    }
}
