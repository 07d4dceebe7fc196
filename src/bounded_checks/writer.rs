//! Tests the ledger's writer under faults that no real store produces on demand.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::try_join_all;

use crate::bounded_checks::setup;
use crate::error::Error;
use crate::runtime::ledger::{Filter, Key, Keys, Memory, Namespace, OpenLedger, Row, Store, Swap};
use crate::runtime::policy::{Caller, Effect, Event, Holder, Id, Report};

fn keys(store: impl Store + 'static) -> Keys {
    let writer = setup::writer(Arc::new(store));
    let namespace = Namespace { base_url: String::new(), name: String::new() };
    OpenLedger::new(writer, namespace, Duration::from_mins(1)).keys("sandbox", None)
}

/// Returns the claim and report events of an attempt whose id equals its holder's.
fn attempt(holder: Holder, effect: Effect) -> [Event; 2] {
    let caller = Caller { holder, lease: Duration::from_mins(1), ..Caller::default() };
    let report = Report {
        attempt: Id(holder),
        empty_before: 0,
        effect,
        status: None,
        request_id: None,
        receipt: None,
    };
    [Event::Begin(caller, Id(holder)), Event::End(report.facts(None, 0))]
}

/// The order must be preserved however the runtime schedules its tasks.
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn claim_is_never_overtaken_by_its_own_report() {
    let keys = keys(Memory::default());
    let events = (0..2000).flat_map(|number| {
        let [begin, end] = attempt(number, Effect::Refused);
        [begin, end, Event::Release(number)].map(|event| keys.submit(&number.to_string(), event))
    });
    try_join_all(events.collect::<Vec<_>>()).await.unwrap();

    let reads =
        try_join_all((0..2000).map(|number| keys.submit(&number.to_string(), Event::Read))).await;
    assert!(
        reads.unwrap().iter().all(|reply| reply
            .entry
            .as_ref()
            .unwrap()
            .state()
            .payments
            .is_empty())
    );
}

#[cfg(feature = "sqlite")]
#[tokio::test(start_paused = true)]
async fn commit_whose_reply_is_lost_clears_no_other_doubt() {
    use crate::runtime::ledger::sql::simulated::Simulated;

    let folder = tempfile::tempdir().unwrap();
    let sqlite = Simulated::open(&folder.path().join("ledger.sqlite"));
    let keys = keys(sqlite.store());
    // The claim or the report of a second attempt is committed, seems to fail, and is resubmitted.
    for (key, lost) in [("claim", 0), ("report", 1)] {
        for event in attempt(1, Effect::Unknown).into_iter().chain([Event::Release(1)]) {
            keys.submit(key, event).await.unwrap();
        }
        for (step, event) in attempt(2, Effect::Refused).into_iter().enumerate() {
            if step == lost {
                sqlite.loses_next_reply.store(true, Ordering::Relaxed);
                assert!(keys.submit(key, event.clone()).await.is_err());
            }
            keys.submit(key, event).await.unwrap();
        }
        let entry = keys.submit(key, Event::Read).await.unwrap().entry.unwrap();
        assert_eq!(entry.state().possible_documents(), 1, "{key}");
    }
}

#[derive(Default)]
struct PanicsOnce(Memory, AtomicBool);

#[async_trait]
impl Store for PanicsOnce {
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        assert!(self.1.swap(true, Ordering::Relaxed), "scripted");
        self.0.read(keys).await
    }

    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error> {
        self.0.swap(swaps).await
    }

    async fn renew(&self, _: &[Holder], _: Duration) -> Result<(), Error> {
        Ok(())
    }

    async fn list(&self, _: &Filter, _: Option<&Key>, _: usize) -> Result<Vec<(Key, Row)>, Error> {
        Ok(Vec::new())
    }

    async fn similar_keys(&self, _: &str, _: &[String]) -> Result<BTreeSet<String>, Error> {
        Ok(BTreeSet::new())
    }
}

#[tokio::test(start_paused = true)]
async fn panic_in_the_writer_fails_its_round_and_hangs_nobody() {
    let keys = keys(PanicsOnce::default());
    let read = || tokio::time::timeout(Duration::from_hours(1), keys.submit("k", Event::Read));
    let first = read().await.unwrap().map(drop);
    assert!(read().await.unwrap().is_ok());
    assert_eq!(first.unwrap_err().message(), "the ledger's writer panicked");
}
