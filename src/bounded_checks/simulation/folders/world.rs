//! The state that the folders of one simulation share.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::time::Instant;

use crate::bounded_checks::setup;
use crate::bounded_checks::simulation::checker::Counts;
use crate::bounded_checks::simulation::liveness::Liveness;
use crate::bounded_checks::simulation::rng::SharedRng;
use crate::bounded_checks::simulation::server::{Arrival, CALL, Server};
use crate::bounded_checks::simulation::store::Flaky;
use crate::client::Client;
use crate::ledger::Ledger;
use crate::runtime::ledger::Store;
use crate::runtime::{RetryPolicy, lock};

pub(super) const FOLDERS: usize = 4;

/// An API key outside the sandbox, so that the ledger has to be created.
const API_KEY: &str = "pp_live_0";

pub(super) struct World {
    pub(super) rng: SharedRng,
    pub(super) store: Arc<dyn Store>,
    pub(super) has_faults: bool,
    pub(super) has_rollbacks: bool,
    pub(super) fault_rate: u64,
    pub(super) arrivals: Arc<Mutex<Vec<Arrival>>>,
    pub(super) processes: Mutex<Vec<Process>>,
    pub(super) decisions: Mutex<Vec<DecisionRecord>>,
    /// The lowest of the few keys that are in use now.
    pub(super) first_key: Mutex<u64>,
    /// When an operator was first about to create the ledger.
    pub(super) created_at: OnceLock<Instant>,
    pub(super) counts: Mutex<Counts>,
}

#[derive(Debug)]
pub(super) struct Process {
    pub(super) folder: usize,
    pub(super) is_at_most_once: bool,
    pub(super) started: Instant,
    /// The keys whose results had not reached the ledger when the process was killed, if it was.
    pub(super) unreported_keys: Vec<String>,
}

/// A decision that lets a key be rendered again.
#[derive(Debug)]
pub(super) struct DecisionRecord {
    pub(super) key: String,
    pub(super) at: Instant,
    pub(super) kind: Action,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    FoundNothing,
    Forgot,
    Reissued,
    AcceptedDoubt,
}

impl World {
    pub(super) fn count(&self, kind: &str) {
        *lock(&self.counts).entry(kind.to_owned()).or_default() += 1;
    }

    pub(super) fn key_in_use(&self) -> String {
        (*lock(&self.first_key) + self.rng.below(3)).to_string()
    }

    /// Builds a client. One without `liveness` is the operator's, and has no pauses or store faults.
    pub(super) fn client(&self, process: usize, liveness: Option<Liveness>) -> Client {
        let (rng, has_faults) = (self.rng.clone(), (self.has_faults && liveness.is_some()).into());
        let store = Flaky {
            real: Arc::clone(&self.store),
            rng: rng.clone(),
            has_faults,
            liveness: liveness.clone().unwrap_or_default(),
        };
        let writer = setup::writer(Arc::new(store));
        let server = Server {
            rng,
            fault_rate: self.fault_rate,
            arrivals: Arc::clone(&self.arrivals),
            liveness,
        };
        let builder = setup::builder(API_KEY)
            .header(CALL, process.to_string())
            .timeout(Duration::from_secs(20))
            // The cap is below the shortest backoff, so every wait equals the cap.
            .retry(
                RetryPolicy::default()
                    .delay(Duration::from_hours(1))
                    .max_backoff(Duration::from_millis(300)),
            )
            .ledger(Ledger::written_by(&writer).lease(Duration::from_secs(1)));
        builder.build_over(Some(Arc::new(server)), self.rng.for_a_client()).unwrap()
    }
}
