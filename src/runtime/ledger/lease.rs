//! Keeps the claims of live calls alive.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::store::Key;
use super::without_panic;
use super::writer::Writer;
use crate::runtime::lock;
use crate::runtime::policy::Holder;

/// So two renewals in a row may fail before a live call loses its claim.
const RENEWALS_PER_LEASE: u32 = 4;

/// The leases of one client's calls.
pub(super) struct Leases {
    pub(super) length: Duration,
    claims: Mutex<BTreeMap<Holder, Arc<Pulse>>>,
}

impl Leases {
    /// They are renewed on the writer's thread, until the result is dropped.
    pub(super) fn start(writer: &Arc<Writer>, length: Duration) -> Arc<Self> {
        let leases = Arc::new(Self { length, claims: Mutex::default() });
        writer.runtime.spawn(keep_renewing(
            Arc::downgrade(&leases),
            Arc::downgrade(writer),
            length,
        ));
        leases
    }

    pub(super) fn add(&self, holder: Holder, pulse: Arc<Pulse>) {
        lock(&self.claims).insert(holder, pulse);
    }

    pub(super) fn remove(&self, holder: Holder) {
        lock(&self.claims).remove(&holder);
    }

    /// The keys that calls under way have claimed.
    pub(super) fn keys(&self) -> Vec<Key> {
        lock(&self.claims).values().map(|pulse| pulse.key.clone()).collect()
    }

    fn live_holders(&self) -> Vec<Holder> {
        let claims = lock(&self.claims).clone();
        claims.into_iter().filter(|(_, pulse)| pulse.take()).map(|(holder, _)| holder).collect()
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

/// Shows that a call is still being polled. A future that is only kept must not hold its key for ever.
pub(in crate::runtime) struct Pulse {
    pub(super) key: Key,
    /// How long the call may go unpolled. A runtime that is blocked for a moment is not dead.
    patience: Duration,
    bell: Notify,
    unanswered_since: Mutex<Option<Instant>>,
}

impl Pulse {
    pub(super) fn new(key: Key, patience: Duration) -> Self {
        Self { key, patience, bell: Notify::new(), unanswered_since: Mutex::default() }
    }

    /// Answers for the call, for as long as it is polled.
    pub(in crate::runtime) async fn beat(&self) -> Infallible {
        loop {
            self.bell.notified().await;
            *lock(&self.unanswered_since) = None;
        }
    }

    /// Wakes the call, and says whether it has answered lately.
    fn take(&self) -> bool {
        let since = *lock(&self.unanswered_since).get_or_insert_with(Instant::now);
        self.bell.notify_one();
        since.elapsed() < self.patience
    }
}
