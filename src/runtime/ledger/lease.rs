//! Renews the leases of running calls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::store::Key;
use super::without_panic;
use super::writer::Writer;
use crate::runtime::lock;
use crate::runtime::policy::Holder;

/// Renewals per lease period. With four, two in a row can fail without a call losing its claim.
const RENEWALS_PER_LEASE: u32 = 4;

/// The leases of one client's calls.
pub(super) struct Leases {
    pub(super) length: Duration,
    /// Each holder's key and the deadline of its current step. A call past that deadline is stuck,
    /// for example in a runtime that is no longer driven, so its lease is not renewed.
    claims: Mutex<BTreeMap<Holder, (Key, Instant)>>,
}

impl Leases {
    /// Starts renewing leases on the writer's thread, until the returned value is dropped.
    pub(super) fn start(writer: &Arc<Writer>, length: Duration) -> Arc<Self> {
        let leases = Arc::new(Self { length, claims: Mutex::default() });
        writer.runtime.spawn(keep_renewing(
            Arc::downgrade(&leases),
            Arc::downgrade(writer),
            length,
        ));
        leases
    }

    pub(super) fn add(&self, holder: Holder, key: Key, until: Instant) {
        lock(&self.claims).insert(holder, (key, until));
    }

    pub(super) fn extend(&self, holder: Holder, until: Instant) {
        lock(&self.claims).entry(holder).and_modify(|(_, end)| *end = until);
    }

    pub(super) fn remove(&self, holder: Holder) {
        lock(&self.claims).remove(&holder);
    }

    /// Returns the keys that running calls have claimed.
    pub(super) fn keys(&self) -> Vec<Key> {
        lock(&self.claims).values().map(|(key, _)| key.clone()).collect()
    }

    fn live_holders(&self) -> Vec<Holder> {
        let (claims, now) = (lock(&self.claims), Instant::now());
        claims.iter().filter(|(_, (_, until))| *until > now).map(|(holder, _)| *holder).collect()
    }
}

async fn keep_renewing(leases: Weak<Leases>, writer: Weak<Writer>, length: Duration) {
    loop {
        sleep(length / RENEWALS_PER_LEASE).await;
        let Some((leases, writer)) = leases.upgrade().zip(writer.upgrade()) else { return };
        let live = leases.live_holders();
        if live.is_empty() {
            continue;
        }
        let renewal = without_panic(writer.store.renew(&live, length));
        if !matches!(timeout(length, renewal).await, Ok(Ok(()))) {
            tracing::warn!("the ledger's leases could not be renewed");
        }
    }
}
