//! The store that lasts as long as the process.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;

use super::store::{Found, Holder, Row, Store, millis};
use crate::error::Error;
use crate::runtime::lock;

/// Rows by scope, then by key. No lease runs out here: a holder can only die with the store.
#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<String, BTreeMap<String, Found>>>);

impl Memory {
    fn rows<T>(
        &self,
        scope: &str,
        work: impl FnOnce(&mut BTreeMap<String, Found>) -> T,
    ) -> Result<T, Error> {
        Ok(work(lock(&self.0).entry(scope.to_owned()).or_default()))
    }
}

#[async_trait]
impl Store for Arc<Memory> {
    async fn read(&self, scope: &str, key: &str) -> Result<Option<Found>, Error> {
        self.rows(scope, |rows| rows.get(key).cloned())
    }

    async fn swap(
        &self,
        scope: &str,
        key: &str,
        revision: Option<i64>,
        row: Option<&Row>,
        _: Duration,
    ) -> Result<bool, Error> {
        self.rows(scope, |rows| {
            let is_current = rows.get(key).map(|found| found.revision) == revision;
            match row.cloned() {
                _ if !is_current => None,
                Some(row) => rows.insert(
                    key.to_owned(),
                    Found {
                        is_leased: row.holder.is_some(),
                        row,
                        revision: rand::random(),
                        updated_at: now(),
                    },
                ),
                None => rows.remove(key),
            };
            is_current
        })
    }

    async fn renew(&self, _: &[Holder], _: Duration) -> Result<(), Error> {
        Ok(())
    }

    async fn unfinished(&self, scope: &str) -> Result<Vec<(String, Found)>, Error> {
        self.rows(scope, |rows| {
            rows.iter()
                .filter(|(_, found)| found.row.document_id.is_none())
                .map(|(key, found)| (key.clone(), found.clone()))
                .collect()
        })
    }

    async fn prune(&self, scope: &str, age: Duration) -> Result<u64, Error> {
        let cutoff = now() - millis(age);
        self.rows(scope, |rows| {
            rows.extract_if(.., |_, found| {
                found.row.document_id.is_some() && found.updated_at <= cutoff
            })
            .count() as u64
        })
    }
}

fn now() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}
