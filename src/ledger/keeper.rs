//! A client's access to its ledger.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use super::rules::Write;
use super::store::{Found, Holder, Store};
use super::{Ledger, failed};
use crate::background::Background;
use crate::error::Error;
use crate::runtime::lock;

/// How long one step may take, its wait for a turn included.
const PATIENCE: Duration = Duration::from_secs(30);
/// Steps at the store at once, from each lane. The others queue here, so that renewing leases never
/// queues behind them.
const TURNS: usize = 4;

/// Which queue a step waits in.
#[derive(Clone, Copy)]
pub(super) enum Lane {
    Usual,
    /// Between a paced call's turn and its send, where a backlog would bunch the requests up again.
    Express,
}

/// Runs all the ledger's I/O on a thread of its own. Leases are then renewed even while the caller's
/// runtime is blocked, and a write that has begun ends even if its caller is dropped.
pub(crate) struct Keeper {
    pub(super) store: Box<dyn Store>,
    pub(super) scope: String,
    lease: Duration,
    /// The claims to renew.
    pub(super) holders: Mutex<HashSet<Holder>>,
    lanes: [Semaphore; 2],
    tasks: TaskTracker,
    runtime: Background,
}

impl Keeper {
    pub(crate) fn start(
        ledger: &Ledger,
        base_url: &str,
        environment: &str,
    ) -> Result<Arc<Self>, Error> {
        if !(Duration::from_millis(100)..=Duration::from_hours(24)).contains(&ledger.lease) {
            return Err(Error::invalid("a ledger's lease must be from 100 ms to a day"));
        }
        let runtime = Background::start("polipage-ledger")
            .map_err(|error| Error::io("Failed to start a thread", error))?;
        let handle = runtime.handle.clone();
        let _entered = handle.enter();
        let keeper = Arc::new(Self {
            store: ledger.store(),
            // Stored, so it must never change. As JSON, no part can run into the next.
            scope: serde_json::json!([base_url, environment, ledger.namespace]).to_string(),
            lease: ledger.lease,
            holders: Mutex::default(),
            lanes: [TURNS; 2].map(Semaphore::new),
            tasks: TaskTracker::new(),
            runtime,
        });
        handle.spawn(renew_leases(Arc::downgrade(&keeper), ledger.lease));
        Ok(keeper)
    }

    /// Starts `work` now. It runs to its end whether or not the future is awaited.
    pub(super) fn spawn<T, F>(&self, work: F) -> impl Future<Output = Result<T, Error>> + use<T, F>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let task = self.tasks.spawn_on(work, &self.runtime.handle);
        async {
            task.await
                .unwrap_or_else(|error| Err(failed("the ledger's task failed").caused_by(error)))
        }
    }

    pub(super) async fn step<T>(
        &self,
        lane: Lane,
        step: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let in_turn = async {
            let _turn = self.lanes[lane as usize].acquire().await;
            step.await
        };
        timeout(PATIENCE, in_turn).await.unwrap_or_else(|_| {
            Err(failed(format!("the ledger did not answer within {PATIENCE:?}")))
        })
    }

    /// Applies a rule to a key atomically: if another writer got in between, the rule runs again.
    pub(super) async fn update<T>(
        &self,
        lane: Lane,
        key: &str,
        mut rule: impl FnMut(Option<&Found>) -> (Write, T),
    ) -> Result<T, Error> {
        self.step(lane, async {
            loop {
                let found = self.store.read(&self.scope, key).await?;
                let (row, answer) = match rule(found.as_ref()) {
                    (Write::Nothing, answer) => return Ok(answer),
                    (Write::Put(row), answer) => (Some(row), answer),
                    (Write::Remove, answer) => (None, answer),
                };
                if self
                    .store
                    .swap(
                        &self.scope,
                        key,
                        found.map(|found| found.revision),
                        row.as_ref(),
                        self.lease,
                    )
                    .await?
                {
                    return Ok(answer);
                }
            }
        })
        .await
    }

    pub(super) async fn close(self: Arc<Self>) -> Result<(), Error> {
        self.tasks.close();
        let handle = self.runtime.handle.clone();
        let closed = handle.spawn(timeout_later(async move {
            self.tasks.wait().await;
            self.store.close().await;
        }));
        closed.await.ok().flatten().ok_or_else(|| {
            failed(format!("the ledger still had writes to make after {PATIENCE:?}"))
        })
    }
}

/// Starts the clock on the runtime that polls it, not on the caller's.
async fn timeout_later(work: impl Future<Output = ()>) -> Option<()> {
    timeout(PATIENCE, work).await.ok()
}

async fn renew_leases(keeper: Weak<Keeper>, lease: Duration) {
    loop {
        sleep(lease / 4).await;
        let Some(keeper) = keeper.upgrade() else { return };
        let holders = Vec::from_iter(lock(&keeper.holders).iter().copied());
        for holders in holders.chunks(1000) {
            if !matches!(timeout(lease, keeper.store.renew(holders, lease)).await, Ok(Ok(()))) {
                tracing::warn!("the ledger's leases could not be renewed");
            }
        }
    }
}
