//! The store that lasts as long as the process.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use crate::error::Error;
use crate::runtime::crypto::random_id;
use crate::runtime::ledger::{Filter, Key, Row, Store, Swap, millis, now_in_millis};
use crate::runtime::policy::{Holder, State};
use crate::runtime::{later, lock};

#[derive(Default)]
pub(crate) struct Memory(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    rows: BTreeMap<Key, Row>,
    /// When the lease of each row's holder ends.
    leases: BTreeMap<Holder, Instant>,
}

fn holder(row: &Row) -> Option<Holder> {
    row.entry.hold.map(|hold| hold.holder)
}

fn is_doubtful(row: &Row) -> bool {
    row.entry.document.is_none() && row.entry.doubts > 0
}

/// The row as it stands now.
fn aged(row: &Row, leases: &BTreeMap<Holder, Instant>) -> Row {
    let mut row = row.clone();
    if let Some(hold) = &mut row.entry.hold {
        hold.is_live = leases.get(&hold.holder).is_some_and(|end| *end > Instant::now());
    }
    row
}

impl Tables {
    fn swap(&mut self, swap: &Swap) -> bool {
        if self.rows.get(&swap.key).map(|row| row.revision) != swap.revision {
            return false;
        }
        let old_holder = self.rows.remove(&swap.key).as_ref().and_then(holder);
        let old_lease = old_holder.and_then(|holder| self.leases.remove(&holder));
        if let Some(entry) = swap.entry.clone() {
            let row = Row { entry, revision: random_id(), updated_at: now_in_millis() };
            let lease = swap.lease.map(|lease| later(Instant::now(), lease)).or(old_lease);
            self.leases.extend(holder(&row).zip(lease));
            self.rows.insert(swap.key.clone(), row);
        }
        true
    }
}

#[async_trait]
impl Store for Memory {
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        let Tables { rows, leases } = &*lock(&self.0);
        let found = keys.iter().filter_map(|key| rows.get_key_value(*key));
        Ok(found.map(|(key, row)| (key.clone(), aged(row, leases))).collect())
    }

    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error> {
        let mut tables = lock(&self.0);
        Ok(swaps.iter().filter(|swap| tables.swap(swap)).map(|swap| swap.key.clone()).collect())
    }

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error> {
        let mut tables = lock(&self.0);
        for holder in holders {
            tables.leases.entry(*holder).and_modify(|end| *end = later(Instant::now(), lease));
        }
        Ok(())
    }

    async fn list(
        &self,
        filter: &Filter,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Row)>, Error> {
        let Tables { rows, leases } = &*lock(&self.0);
        let found = rows
            .range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded))
            .filter(|(key, _)| filter.scope.as_ref().is_none_or(|scope| key.scope == *scope))
            .filter(|(_, row)| !filter.only_doubts || is_doubtful(row));
        Ok(found.take(limit).map(|(key, row)| (key.clone(), aged(row, leases))).collect())
    }

    async fn prune(&self, scope: &str, age: Duration) -> Result<u64, Error> {
        let Tables { rows, leases } = &mut *lock(&self.0);
        let cutoff = now_in_millis() - millis(age);
        let removed = rows.extract_if(.., |key, row| {
            *key.scope == *scope
                && row.updated_at <= cutoff
                && matches!(aged(row, leases).entry.state(), State::Done | State::Free)
        });
        Ok(removed.count() as u64)
    }
}
