//! A burst of calls on a store whose rows are often locked.
//!
//! A crash leaves in doubt each attempt whose claim is committed and whose result is not. The test
//! counts such attempts after every commit, so it covers every moment at which a crash could happen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use tokio::time::sleep;

use super::calls::{self, CallLog};
use super::rng::SharedRng;
use super::server::{CALL, Server};
use crate::bounded_checks::setup;
use crate::client::Client;
use crate::error::Error;
use crate::ledger::Ledger;
use crate::runtime::ledger::{Filter, Key, Memory, Row, Store, Swap, failed};
use crate::runtime::lock;
use crate::runtime::policy::{Entry, FactKind, Holder};
use crate::types::RenderRequest;
use crate::wire::Data;

/// A store that skips some updates of each commit, as PostgreSQL does for locked rows.
struct SkipsLockedRows {
    rows: Memory,
    rng: SharedRng,
    /// Whether every update of an existing row fails, as if the store went down after a claim.
    fails_updates: bool,
    open_keys: Mutex<BTreeSet<Key>>,
    most_open_keys: Mutex<usize>,
}

impl SkipsLockedRows {
    fn new(rng: &SharedRng, fails_updates: bool) -> Arc<Self> {
        Arc::new(Self {
            rows: Memory::default(),
            rng: rng.clone(),
            fails_updates,
            open_keys: Mutex::default(),
            most_open_keys: Mutex::default(),
        })
    }
}

fn has_open_attempt(entry: &Entry) -> bool {
    entry.facts.iter().any(|fact| {
        matches!(fact.what, FactKind::Sent { .. }) && entry.facts.get(fact.id.end_id()).is_none()
    })
}

#[async_trait]
impl Store for SkipsLockedRows {
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        sleep(self.rng.time(200)).await;
        self.rows.read(keys).await
    }

    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error> {
        if self.fails_updates && swaps.iter().any(|swap| swap.revision.is_some()) {
            return Err(failed("scripted"));
        }
        let is_unlocked = |swap: &&Swap| swap.revision.is_none() || !self.rng.one_in(3);
        let swaps = Vec::from_iter(swaps.iter().filter(is_unlocked).cloned());
        let made = self.rows.swap(&swaps).await?;

        let (mut open_keys, mut most) = (lock(&self.open_keys), lock(&self.most_open_keys));
        for swap in swaps.into_iter().filter(|swap| made.contains(&swap.key)) {
            if swap.entry.as_ref().is_some_and(has_open_attempt) {
                open_keys.insert(swap.key);
            } else {
                open_keys.remove(&swap.key);
            }
        }
        *most = open_keys.len().max(*most);
        Ok(made)
    }

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error> {
        self.rows.renew(holders, lease).await
    }

    async fn list(&self, _: &Filter, _: Option<&Key>, _: usize) -> Result<Vec<(Key, Row)>, Error> {
        unreachable!("a render lists no entries")
    }

    async fn similar_keys(&self, _: &str, _: &[String]) -> Result<BTreeSet<String>, Error> {
        unreachable!("a render looks for no similar keys")
    }
}

/// Builds a client whose server fails one render in `fault_rate`.
fn client(store: &Arc<SkipsLockedRows>, max_in_flight: usize, fault_rate: u64) -> Client {
    let writer = setup::writer(Arc::clone(store) as _);
    let server =
        Server { rng: store.rng.clone(), fault_rate, arrivals: Arc::default(), liveness: None };
    setup::builder("pp_sandbox_0")
        .ledger(Ledger::written_by(&writer))
        .max_in_flight(max_in_flight)
        .build_over(Some(Arc::new(server)), store.rng.for_a_client())
        .unwrap()
}

/// Returns the most keys that a crash could put in doubt, as calls are retried, cancelled or dropped.
async fn most_open_keys(rng: SharedRng, max_in_flight: usize) -> usize {
    let store = SkipsLockedRows::new(&rng, false);
    let client = client(&store, max_in_flight, 3);
    join_all((0..100).map(async |number| {
        sleep(rng.time(10_000)).await;
        let is_at_most_once = rng.one_in(2);
        let mut record =
            CallLog { number, key: number.to_string(), is_at_most_once, ..CallLog::default() };
        calls::make(&client, true, &rng, &mut record).await;
    }))
    .await;
    assert!(client.shutdown(Duration::from_hours(1)).await.unwrap().is_empty());
    *lock(&store.most_open_keys)
}

#[tokio::test(start_paused = true)]
async fn crash_at_any_moment_puts_at_most_max_in_flight_keys_in_doubt() {
    for seed in 0..40 {
        let rng = SharedRng::new(seed);
        let max_in_flight = 1 + rng.below(8) as usize;
        // Equality also shows that the burst was large enough to take every slot.
        assert_eq!(most_open_keys(rng, max_in_flight).await, max_in_flight, "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn result_that_the_ledger_failed_to_take_keeps_no_slot() {
    let client = client(&SkipsLockedRows::new(&SharedRng::new(0), true), 1, 1_000_000);
    let request = RenderRequest::new("p", "t", Data::from_json("{}").unwrap());
    let document = client.render(&request).idempotency_key("k").header(CALL, "0").await.unwrap();

    client.get_document(&document.document_id).deadline(Duration::from_secs(1)).await.unwrap();
    let unrecorded = client.shutdown(Duration::from_secs(1)).await.unwrap().keys;
    assert_eq!(Vec::from_iter(unrecorded.iter().map(|it| &it.key)), ["k"]);
}
