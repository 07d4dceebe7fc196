//! A real store, in memory or in SQLite, made slow and unreliable.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::sleep;

use super::liveness::Liveness;
use super::rng::SharedRng;
use crate::error::Error;
use crate::runtime::ledger::{Filter, Key, Memory, Row, Store, Swap, failed};
use crate::runtime::policy::Holder;

/// One simulation in this many uses SQLite, which is slower.
#[cfg(feature = "sqlite")]
const SQLITE_RATE: u64 = 8;

/// Returns a randomly chosen real store and its name.
#[cfg_attr(not(feature = "sqlite"), allow(unused_variables))]
pub(super) fn real(rng: &SharedRng, folder: &std::path::Path) -> (Arc<dyn Store>, &'static str) {
    #[cfg(feature = "sqlite")]
    if rng.one_in(SQLITE_RATE) {
        let sqlite =
            crate::runtime::ledger::sql::simulated::Simulated::open(&folder.join("ledger.sqlite"));
        return (Arc::new(sqlite.store()), "worlds on SQLite");
    }
    (Arc::new(Memory::default()), "worlds in memory")
}

/// One process's unreliable connection to the store.
pub(super) struct Flaky {
    pub(super) real: Arc<dyn Store>,
    pub(super) rng: SharedRng,
    pub(super) has_faults: AtomicBool,
    pub(super) liveness: Liveness,
}

impl Flaky {
    /// Simulates the delay and faults of one trip to or from the store.
    async fn travel(&self) -> Result<(), Error> {
        self.liveness.wait_until_it_runs().await;
        let has_faults = self.has_faults.load(Ordering::Relaxed);
        let is_slow = has_faults && self.rng.one_in(30);
        sleep(self.rng.time(if is_slow { 4000 } else { 20 })).await;
        if has_faults && self.rng.one_in(50) { Err(failed("scripted")) } else { Ok(()) }
    }

    async fn round_trip<T>(
        &self,
        step: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.travel().await?;
        self.liveness.wait_until_it_runs().await;
        let result = step.await;
        self.travel().await?;
        result
    }
}

#[async_trait]
impl Store for Flaky {
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        self.round_trip(self.real.read(keys)).await
    }

    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error> {
        self.round_trip(self.real.swap(swaps)).await
    }

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error> {
        self.round_trip(self.real.renew(holders, lease)).await
    }

    async fn list(
        &self,
        filter: &Filter,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Row)>, Error> {
        self.round_trip(self.real.list(filter, after, limit)).await
    }

    async fn similar_keys(&self, scope: &str, texts: &[String]) -> Result<BTreeSet<String>, Error> {
        self.round_trip(self.real.similar_keys(scope, texts)).await
    }
}
