//! A simulation of calls: two processes with random options, on one server and one store.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::sleep;

use super::calls::{self, Account, CALLS_PER_WORLD};
use super::dice::Dice;
use super::judge::{Census, Judge, Verdict};
use super::life::Life;
use super::server::{Arrival, Meddler, Server};
use super::store::{self, Flaky};
use crate::bounded_checks::setup;
use crate::client::Client;
use crate::ledger::Ledger;
use crate::runtime::{Pacing, lock};

const API_KEY: &str = "pp_sandbox_0";

fn process(
    dice: &Dice,
    store: Option<&Arc<Flaky>>,
    arrivals: &Arc<Mutex<Vec<Arrival>>>,
    is_guarded: bool,
    has_meddler: bool,
) -> Client {
    let mut builder = setup::builder(API_KEY);
    if is_guarded {
        builder = builder.at_most_once();
    }
    let writer = store.map(|store| setup::writer(Arc::clone(store) as _));
    if let Some(writer) = &writer {
        let lease = Duration::from_millis(100) + dice.time(10_000);
        builder = builder.ledger(Ledger::written_by(writer).lease(lease));
    }
    match dice.below(3) {
        0 => builder = builder.pacing(Pacing::learn()),
        1 => builder = builder.pacing(Pacing::limit(20, Duration::from_secs(1))),
        _ => {}
    }
    if dice.one_in(3) {
        builder = builder.retry_budget(dice.below(20) as u32);
    }
    if dice.one_in(3) {
        builder = builder.max_in_flight(1 + dice.below(8) as usize);
    }
    if has_meddler {
        builder = builder.middleware(Meddler(dice.clone()));
    }
    let (fault_rate, arrivals) = (1 + dice.below(4), Arc::clone(arrivals));
    let server = Server { dice: dice.clone(), fault_rate, arrivals, life: None };
    builder.build_over(Some(Arc::new(server)), dice.for_a_client()).unwrap()
}

pub(super) async fn run(dice: Dice) -> Verdict<Census> {
    let folder = tempfile::tempdir().unwrap();
    let store = (!dice.one_in(4)).then(|| {
        let (real, has_faults) = (store::real(&dice, folder.path()).0, dice.one_in(2).into());
        Arc::new(Flaky { real, dice: dice.clone(), has_faults, life: Life::default() })
    });
    let arrivals = Arc::default();
    let (is_guarded, has_meddler) = (dice.one_in(3), dice.one_in(2));
    let processes =
        [(); 2].map(|()| process(&dice, store.as_ref(), &arrivals, is_guarded, has_meddler));

    let mut tasks = Vec::new();
    for number in 0..CALLS_PER_WORLD as usize {
        sleep(dice.time(1000)).await;
        let mut account = Account {
            number,
            tenant: dice.below(2).to_string(),
            // A few keys are in use at a time, so that calls contend for them.
            key: (number as u64 / 8 + dice.below(2)).to_string(),
            is_at_most_once: dice.one_in(2),
            is_deduplicated: dice.one_in(4),
            arrivals_before: lock(&arrivals).len(),
            result: None,
            dropped_at: None,
            waits_for_answers: false,
        };
        let client = processes[dice.below(2) as usize].tenant(&account.tenant, API_KEY).unwrap();
        let (dice, is_guarded) = (dice.clone(), is_guarded || store.is_some());
        tasks.push(tokio::spawn(async move {
            calls::make(&client, is_guarded, &dice, &mut account).await;
            account
        }));
    }
    let mut accounts = Vec::new();
    for task in tasks {
        accounts.push(task.await.map_err(|panic| panic.to_string())?);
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
    let judge = Judge {
        accounts: &accounts,
        arrivals: &arrivals,
        has_ledger: store.is_some(),
        has_meddler,
    };
    judge.calls()?;
    if store.is_some() {
        let auditor = process(&dice, store.as_ref(), &Arc::default(), true, false);
        for (tenant, key) in judge.keys() {
            let entry = auditor.tenant(tenant, API_KEY).unwrap().ledger().lookup(key).await;
            judge.entry(tenant, key, entry.unwrap())?;
        }
    }
    Ok(judge.census())
}
