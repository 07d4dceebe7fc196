//! A client's way to its ledger, which its tenants share. It keeps their claims alive.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::future::{self, Either};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::failed;
use super::inbox::Unwritten;
use super::keeper::Keeper;
use super::namespace::Namespace;
use super::round::{Answer, Sender};
use super::store::{Key, Store};
use crate::error::Error;
use crate::runtime::lock;
use crate::runtime::policy::{Event, Holder};

/// So two renewals in a row may fail before a live call loses its claim.
const RENEWALS_PER_LEASE: u32 = 4;

pub(crate) struct Desk {
    keeper: Arc<Keeper>,
    pub(crate) namespace: Namespace,
    pub(super) lease: Duration,
    /// The claims to renew.
    pub(super) claims: Mutex<BTreeMap<Holder, Arc<Pulse>>>,
    is_closed: AtomicBool,
}

/// One tenant's keys.
pub(crate) struct Account {
    pub(crate) desk: Arc<Desk>,
    pub(crate) scope: Arc<str>,
}

/// Shows that a call is still being polled. A future that is only kept must not hold its key for ever.
pub(in crate::runtime) struct Pulse {
    pub(super) key: Key,
    /// How long the call may go unpolled. A runtime that is blocked for a moment is not dead.
    patience: Duration,
    bell: Notify,
    unanswered_since: Mutex<Option<Instant>>,
}

impl Desk {
    pub(crate) fn open(keeper: Arc<Keeper>, namespace: Namespace, lease: Duration) -> Arc<Self> {
        let (claims, is_closed) = (Mutex::default(), AtomicBool::new(false));
        let desk = Arc::new(Self { keeper, namespace, lease, claims, is_closed });
        desk.keeper.runtime.spawn(renew_leases(Arc::downgrade(&desk), lease));
        desk
    }

    pub(in crate::runtime) fn account(
        self: &Arc<Self>,
        environment: &str,
        tenant: Option<&str>,
    ) -> Account {
        Account { desk: Arc::clone(self), scope: self.namespace.scope(environment, tenant) }
    }

    fn check_is_open(&self) -> Result<(), Error> {
        if self.is_closed.load(Ordering::Relaxed) {
            return Err(failed("the ledger was closed"));
        }
        Ok(())
    }

    /// Applies an event that is not a call's.
    pub(crate) fn submit(
        &self,
        key: Key,
        event: Event,
    ) -> impl Future<Output = Result<Answer, Error>> + use<> {
        self.submit_from(None, key, event)
    }

    /// See [`Keeper::submit`]. A closed desk still takes the results of the calls in flight.
    pub(super) fn submit_from(
        &self,
        sender: Option<Arc<Sender>>,
        key: Key,
        event: Event,
    ) -> impl Future<Output = Result<Answer, Error>> + use<> {
        match self.check_is_open() {
            Err(error) if !matches!(event, Event::End(..) | Event::Release(_)) => {
                Either::Left(future::err(error))
            }
            _ => Either::Right(self.keeper.submit(key, event, sender)),
        }
    }

    /// Runs a step at the store that is not about one key.
    pub(crate) async fn step<T: Send + 'static, F>(
        &self,
        step: impl FnOnce(Arc<dyn Store>) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        self.check_is_open()?;
        self.keeper.step(step(Arc::clone(&self.keeper.store))).await
    }

    /// Takes no more claims, waits up to `patience` for the writes, and gives those that are left.
    pub(crate) async fn close(&self, patience: Duration) -> Vec<Unwritten> {
        self.is_closed.store(true, Ordering::Relaxed);
        let started = Instant::now();
        let mut unwritten = self.keeper.flush(patience).await;
        if unwritten.is_empty() {
            let store = Arc::clone(&self.keeper.store);
            let time_left = patience.saturating_sub(started.elapsed());
            let disconnect = async move { Ok(timeout(time_left, store.disconnect()).await) };
            _ = self.keeper.step(disconnect).await;
        }
        unwritten.retain(|result| self.namespace.owner(&result.key.scope).is_some());
        unwritten
    }

    /// The keys that calls under way have claimed.
    pub(crate) fn held_keys(&self) -> Vec<Key> {
        lock(&self.claims).values().map(|pulse| pulse.key.clone()).collect()
    }
}

impl Account {
    pub(crate) fn key(&self, text: &str) -> Key {
        Key { scope: Arc::clone(&self.scope), text: text.to_owned() }
    }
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

async fn renew_leases(desk: Weak<Desk>, lease: Duration) {
    loop {
        sleep(lease / RENEWALS_PER_LEASE).await;
        let Some(desk) = desk.upgrade() else { return };
        let claims = lock(&desk.claims).clone();
        let live: Vec<Holder> = claims
            .into_iter()
            .filter(|(_, pulse)| pulse.take())
            .map(|(holder, _)| holder)
            .collect();
        if live.is_empty() {
            continue;
        }
        if !matches!(timeout(lease, desk.keeper.store.renew(&live, lease)).await, Ok(Ok(()))) {
            tracing::warn!("the ledger's leases could not be renewed");
        }
    }
}
