//! A ledger that is open for one base URL and namespace, and each tenant's keys in it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::{self, BoxFuture};
use tokio::time::{Instant, timeout};

use super::failed;
use super::lease::Leases;
use super::namespace::Namespace;
use super::store::{Key, Store};
use super::writer::{Reply, Unwritten, Writer};
use crate::error::Error;
use crate::runtime::policy::Event;

/// An open ledger, shared by a client and its tenants.
pub(crate) struct OpenLedger {
    pub(super) writer: Arc<Writer>,
    pub(super) leases: Arc<Leases>,
    pub(crate) namespace: Namespace,
    is_closed: AtomicBool,
}

/// One tenant's keys, in one environment.
#[derive(Clone)]
pub(crate) struct Keys {
    pub(crate) ledger: Arc<OpenLedger>,
    pub(crate) scope: Arc<str>,
}

impl OpenLedger {
    pub(crate) fn new(writer: Arc<Writer>, namespace: Namespace, lease: Duration) -> Arc<Self> {
        let leases = Leases::start(&writer, lease);
        Arc::new(Self { writer, leases, namespace, is_closed: AtomicBool::new(false) })
    }

    pub(crate) fn keys(self: &Arc<Self>, environment: &str, tenant: Option<&str>) -> Keys {
        Keys { ledger: Arc::clone(self), scope: self.namespace.scope(environment, tenant) }
    }

    /// Returns the timeout of one store operation.
    pub(crate) fn timeout(&self) -> Duration {
        self.writer.store.timeout()
    }

    /// Fails if the ledger is closed. A closed ledger accepts only the results of calls in flight.
    pub(super) fn check_is_open(&self) -> Result<(), Error> {
        if self.is_closed.load(Ordering::Relaxed) {
            return Err(failed("the ledger was closed"));
        }
        Ok(())
    }

    /// Runs a store operation that is not an event for a single key.
    pub(crate) async fn step<T: Send + 'static, F>(
        &self,
        step: impl FnOnce(Arc<dyn Store>) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        self.check_is_open()?;
        self.writer.step(step(Arc::clone(&self.writer.store))).await
    }

    /// Rejects new claims, waits up to `time_limit` for pending writes, and returns those that remain.
    pub(crate) async fn close(&self, time_limit: Duration) -> Vec<Unwritten> {
        self.is_closed.store(true, Ordering::Relaxed);
        let started = Instant::now();
        let mut unwritten = self.writer.flush(time_limit).await;
        if unwritten.is_empty() {
            let store = Arc::clone(&self.writer.store);
            let time_left = time_limit.saturating_sub(started.elapsed());
            let disconnect = async move { Ok(timeout(time_left, store.disconnect()).await) };
            _ = self.writer.step(disconnect).await;
        }
        unwritten.retain(|result| self.namespace.owner(&result.key.scope).is_some());
        unwritten
    }

    /// Returns the keys that running calls have claimed.
    pub(crate) fn held_keys(&self) -> Vec<Key> {
        self.leases.keys()
    }
}

impl Keys {
    pub(crate) fn key(&self, text: &str) -> Key {
        Key { scope: Arc::clone(&self.scope), text: text.to_owned() }
    }

    /// Queues an event that does not come from a call, as [`Writer::submit`] does.
    pub(crate) fn submit(
        &self,
        key: &str,
        event: Event,
    ) -> BoxFuture<'static, Result<Reply, Error>> {
        match self.ledger.check_is_open() {
            Ok(()) => Box::pin(self.ledger.writer.submit(self.key(key), event, None, None)),
            Err(closed) => Box::pin(future::err(closed)),
        }
    }
}
