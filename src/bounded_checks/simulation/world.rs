//! A simulation of calls: two processes with random options, on one server and one store.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::sleep;

use super::calls::{self, CALLS_PER_WORLD, CallLog};
use super::checker::{Checker, Counts, Verdict};
use super::liveness::Liveness;
use super::rng::SharedRng;
use super::server::{Arrival, FaultyMiddleware, Server};
use super::store::{self, Flaky};
use crate::bounded_checks::setup;
use crate::client::Client;
use crate::ledger::Ledger;
use crate::runtime::{Pacing, lock};

const API_KEY: &str = "pp_sandbox_0";

fn process(
    rng: &SharedRng,
    store: Option<&Arc<Flaky>>,
    arrivals: &Arc<Mutex<Vec<Arrival>>>,
    is_guarded: bool,
    has_middleware: bool,
) -> Client {
    let mut builder = setup::builder(API_KEY);
    if is_guarded {
        builder = builder.at_most_once();
    }
    let writer = store.map(|store| setup::writer(Arc::clone(store) as _));
    if let Some(writer) = &writer {
        let lease = Duration::from_millis(100) + rng.time(10_000);
        builder = builder.ledger(Ledger::written_by(writer).lease(lease));
    }
    match rng.below(3) {
        0 => builder = builder.pacing(Pacing::learn()),
        1 => builder = builder.pacing(Pacing::limit(20, Duration::from_secs(1))),
        _ => {}
    }
    if rng.one_in(3) {
        builder = builder.retry_budget(rng.below(20) as u32);
    }
    if rng.one_in(3) {
        builder = builder.max_in_flight(1 + rng.below(8) as usize);
    }
    if has_middleware {
        builder = builder.middleware(FaultyMiddleware(rng.clone()));
    }
    let (fault_rate, arrivals) = (1 + rng.below(4), Arc::clone(arrivals));
    let server = Server { rng: rng.clone(), fault_rate, arrivals, liveness: None };
    builder.build_over(Some(Arc::new(server)), rng.for_a_client()).unwrap()
}

pub(super) async fn run(rng: SharedRng) -> Verdict<Counts> {
    let folder = tempfile::tempdir().unwrap();
    let store = (!rng.one_in(4)).then(|| {
        let (real, has_faults) = (store::real(&rng, folder.path()).0, rng.one_in(2).into());
        Arc::new(Flaky { real, rng: rng.clone(), has_faults, liveness: Liveness::default() })
    });
    let arrivals = Arc::default();
    let (is_guarded, has_middleware) = (rng.one_in(3), rng.one_in(2));
    let processes =
        [(); 2].map(|()| process(&rng, store.as_ref(), &arrivals, is_guarded, has_middleware));

    let mut tasks = Vec::new();
    for number in 0..CALLS_PER_WORLD as usize {
        sleep(rng.time(1000)).await;
        let mut record = CallLog {
            number,
            tenant: rng.below(2).to_string(),
            // A few keys are in use at a time, so that calls contend for them.
            key: (number as u64 / 8 + rng.below(2)).to_string(),
            is_at_most_once: rng.one_in(2),
            is_deduplicated: rng.one_in(4),
            arrivals_before: lock(&arrivals).len(),
            result: None,
            dropped_at: None,
            waits_for_responses: false,
        };
        let client = processes[rng.below(2) as usize].tenant(&record.tenant, API_KEY).unwrap();
        let (rng, is_guarded) = (rng.clone(), is_guarded || store.is_some());
        tasks.push(tokio::spawn(async move {
            calls::make(&client, is_guarded, &rng, &mut record).await;
            record
        }));
    }
    let mut records = Vec::new();
    for task in tasks {
        records.push(task.await.map_err(|panic| panic.to_string())?);
    }

    if let Some(store) = &store {
        store.has_faults.store(false, Ordering::Relaxed);
    }
    for process in &processes {
        let left = process.shutdown(Duration::from_hours(1)).await.unwrap();
        if !left.is_empty() {
            return Err(format!("the shutdown left {left:?}"));
        }
    }

    let arrivals = lock(&arrivals).clone();
    let checker = Checker {
        records: &records,
        arrivals: &arrivals,
        has_ledger: store.is_some(),
        has_middleware,
    };
    checker.calls()?;
    if store.is_some() {
        let auditor = process(&rng, store.as_ref(), &Arc::default(), true, false);
        for (tenant, key) in checker.keys() {
            let entry = auditor.tenant(tenant, API_KEY).unwrap().ledger().lookup(key).await;
            checker.entry(tenant, key, entry.unwrap())?;
        }
    }
    Ok(checker.counts())
}
