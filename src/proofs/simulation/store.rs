//! The real store in memory, made slow and unreliable.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::sleep;

use super::Dice;
use crate::error::Error;
use crate::runtime::ledger::{Filter, Key, Memory, Row, Store, Swap, failed};
use crate::runtime::policy::Holder;

pub(super) struct Flaky {
    pub(super) memory: Memory,
    pub(super) dice: Dice,
    pub(super) has_faults: AtomicBool,
}

impl Flaky {
    /// The way to the store, or back from it.
    async fn trip(&self) -> Result<(), Error> {
        let has_faults = self.has_faults.load(Ordering::Relaxed);
        let is_slow = has_faults && self.dice.one_in(30);
        sleep(self.dice.time(if is_slow { 4000 } else { 20 })).await;
        if has_faults && self.dice.one_in(50) { Err(failed("scripted")) } else { Ok(()) }
    }

    async fn there_and_back<T>(
        &self,
        step: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.trip().await?;
        let result = step.await;
        self.trip().await?;
        result
    }
}

#[async_trait]
impl Store for Flaky {
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        self.there_and_back(self.memory.read(keys)).await
    }

    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error> {
        self.there_and_back(self.memory.swap(swaps)).await
    }

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error> {
        self.there_and_back(self.memory.renew(holders, lease)).await
    }

    async fn list(
        &self,
        filter: &Filter,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Row)>, Error> {
        self.there_and_back(self.memory.list(filter, after, limit)).await
    }

    async fn prune(&self, scope: &str, age: Duration) -> Result<u64, Error> {
        self.there_and_back(self.memory.prune(scope, age)).await
    }
}
