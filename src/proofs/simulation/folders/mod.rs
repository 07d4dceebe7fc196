//! A world of folders: each runs one job after another, and keeps a record of every key.
//!
//! Their processes freeze and die. A person decides on keys meanwhile, and the ledger is rolled back.

mod judge;
mod person;
mod runs;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::future::{join, join_all};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::judge::Verdict;
use super::life::Life;
use super::server::{Arrival, CALL, Server};
use super::store::{self, Flaky};
use super::{Census, Dice};
use crate::client::Client;
use crate::ledger::Ledger;
use crate::proofs::setup;
use crate::runtime::ledger::Store;
use crate::runtime::{RetryPolicy, lock};

const FOLDERS: usize = 4;
/// Outside the sandbox, so that the ledger has to be created.
const API_KEY: &str = "pp_live_0";

struct World {
    dice: Dice,
    store: Arc<dyn Store>,
    has_faults: bool,
    has_rollbacks: bool,
    fault_rate: u64,
    arrivals: Arc<Mutex<Vec<Arrival>>>,
    processes: Mutex<Vec<Process>>,
    words: Mutex<Vec<Word>>,
    /// The lowest of the few keys that are in use now.
    first_key: Mutex<u64>,
    /// When a person was first about to create the ledger.
    created_at: OnceLock<Instant>,
    census: Mutex<Census>,
}

#[derive(Debug)]
struct Process {
    folder: usize,
    is_at_most_once: bool,
    started: Instant,
    /// If it was killed: the keys whose results the ledger did not have by then.
    unreported_keys: Vec<String>,
}

/// A decision that lets a key be rendered again.
#[derive(Debug)]
struct Word {
    key: String,
    at: Instant,
    deed: Deed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Deed {
    FoundNothing,
    Forgot,
    Reissued,
    AcceptedDoubt,
}

impl World {
    fn count(&self, kind: &str) {
        *lock(&self.census).entry(kind.to_owned()).or_default() += 1;
    }

    fn key_in_use(&self) -> String {
        (*lock(&self.first_key) + self.dice.below(3)).to_string()
    }

    /// Without a life it is the person's, and neither freezes nor meets a fault of the store.
    fn client(&self, process: usize, life: Option<Life>) -> Client {
        let (dice, has_faults) = (self.dice.clone(), (self.has_faults && life.is_some()).into());
        let store = Flaky {
            real: Arc::clone(&self.store),
            dice: dice.clone(),
            has_faults,
            life: life.clone().unwrap_or_default(),
        };
        let writer = setup::writer(Arc::new(store));
        let server = Server {
            dice,
            fault_rate: self.fault_rate,
            arrivals: Arc::clone(&self.arrivals),
            life,
        };
        let builder = setup::builder(API_KEY)
            .header(CALL, process.to_string())
            .timeout(Duration::from_secs(20))
            // The cap is below the shortest backoff, so every wait is that long.
            .retry(
                RetryPolicy::default()
                    .delay(Duration::from_hours(1))
                    .max_backoff(Duration::from_millis(300)),
            )
            .ledger(Ledger::written_by(&writer).lease(Duration::from_secs(1)));
        builder.build_over(Some(Arc::new(server)), self.dice.for_a_client()).unwrap()
    }
}

pub(super) async fn run(dice: Dice) -> Verdict<Census> {
    let directory = tempfile::tempdir().unwrap();
    let (store, name) = store::real(&dice, directory.path());
    let (arrivals, processes, words, first_key, created_at, census) = Default::default();
    let (has_faults, has_rollbacks, fault_rate) =
        (dice.one_in(2), dice.one_in(2), 1 + dice.below(3));
    let world = World {
        dice,
        store,
        has_faults,
        has_rollbacks,
        fault_rate,
        arrivals,
        processes,
        words,
        first_key,
        created_at,
        census,
    };
    world.count(name);

    let is_over = CancellationToken::new();
    let fill = async {
        let _when_done = is_over.drop_guard_ref();
        tokio::select! {
            biased;
            folders = join_all((0..FOLDERS).map(|folder| runs::fill_folder(&world, folder))) => folders,
            never = person::roll_back(&world) => match never {},
        }
    };
    let (folders, ()) = join(fill, person::decide(&world, &is_over)).await;
    // For the last leases to run out.
    sleep(Duration::from_secs(5)).await;
    judge::judge(&world, &folders).await?;
    Ok(lock(&world.census).clone())
}
