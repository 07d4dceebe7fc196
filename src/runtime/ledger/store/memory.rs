//! The in-memory store, which lasts as long as the process.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::{Filter, IGNORED_IN_KEYS, Key, Only, Row, Store, Swap, millis, now_in_millis};
use crate::error::Error;
use crate::runtime::policy::{Entry, Holder};
use crate::runtime::{later, lock};

#[derive(Default)]
pub(crate) struct Memory(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    rows: BTreeMap<Key, StoredRow>,
    /// When the lease of each row's holder ends.
    leases: BTreeMap<Holder, Instant>,
    last_revision: i64,
}

struct StoredRow {
    entry: Entry,
    revision: i64,
    updated_at: i64,
}

impl StoredRow {
    fn holder(&self) -> Option<Holder> {
        self.entry.hold.map(|hold| hold.holder)
    }

    fn matches(&self, only: &Only) -> bool {
        match only {
            Only::Any => true,
            Only::Doubts => !self.entry.state().doubts().is_empty(),
            Only::OlderThan(age) => self.updated_at <= now_in_millis() - millis(*age),
            Only::Mentioning(id) => self.entry.state().knows(id),
        }
    }

    /// Returns the row, with its lease checked against the current time.
    fn row(&self, leases: &BTreeMap<Holder, Instant>) -> Row {
        let mut entry = self.entry.clone();
        if let Some(hold) = &mut entry.hold {
            hold.is_live = leases.get(&hold.holder).is_some_and(|end| *end > Instant::now());
        }
        let (revision, updated_at) = (self.revision, self.updated_at);
        Row { entry: Ok(entry), revision, updated_at, lease_left: Duration::ZERO }
    }
}

impl Tables {
    fn swap(&mut self, swap: &Swap) -> bool {
        if self.rows.get(&swap.key).map(|kept| kept.revision) != swap.revision {
            return false;
        }
        let old_holder = self.rows.remove(&swap.key).as_ref().and_then(StoredRow::holder);
        let old_lease = old_holder.and_then(|holder| self.leases.remove(&holder));
        if let Some(entry) = swap.entry.clone() {
            self.last_revision += 1;
            let kept =
                StoredRow { entry, revision: self.last_revision, updated_at: now_in_millis() };
            let lease = swap.lease.map(|lease| later(Instant::now(), lease)).or(old_lease);
            self.leases.extend(kept.holder().zip(lease));
            self.rows.insert(swap.key.clone(), kept);
        }
        true
    }
}

#[async_trait]
impl Store for Memory {
    fn needs_creating(&self) -> bool {
        false
    }

    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        let Tables { rows, leases, .. } = &*lock(&self.0);
        let found = keys.iter().filter_map(|key| rows.get_key_value(*key));
        Ok(found.map(|(key, kept)| (key.clone(), kept.row(leases))).collect())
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
        let Tables { rows, leases, .. } = &*lock(&self.0);
        let found = rows
            .range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded))
            .filter(|(key, _)| filter.scope.as_ref().is_none_or(|scope| key.scope == *scope))
            .filter(|(_, kept)| kept.matches(&filter.only));
        Ok(found.take(limit).map(|(key, kept)| (key.clone(), kept.row(leases))).collect())
    }

    async fn similar_keys(&self, scope: &str, texts: &[String]) -> Result<BTreeSet<String>, Error> {
        let reduced = |text: &String| {
            let lower = text.to_ascii_lowercase();
            IGNORED_IN_KEYS.iter().fold(lower, |text, ignored| text.replace(ignored, ""))
        };
        let wanted: BTreeSet<_> = texts.iter().map(reduced).collect();
        let Tables { rows, .. } = &*lock(&self.0);
        let own = rows.keys().filter(|key| *key.scope == *scope).map(|key| &key.text);
        Ok(own.filter(|text| wanted.contains(&reduced(text))).cloned().collect())
    }
}
