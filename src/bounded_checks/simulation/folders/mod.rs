//! A simulation of folders, each of which runs one job after another and keeps a record of every key.
//!
//! Their processes pause and die, while an operator decides on keys and the ledger is rolled back.

mod checker;
mod operator;
mod runs;
mod world;

use std::time::Duration;

use futures_util::future::{join, join_all};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::checker::{Counts, Verdict};
use super::rng::SharedRng;
use super::store;
use crate::runtime::lock;
use world::{FOLDERS, World};

pub(super) async fn run(rng: SharedRng) -> Verdict<Counts> {
    let directory = tempfile::tempdir().unwrap();
    let (store, name) = store::real(&rng, directory.path());
    let (arrivals, processes, decisions, first_key, created_at, counts) = Default::default();
    let (has_faults, has_rollbacks, fault_rate) = (rng.one_in(2), rng.one_in(2), 1 + rng.below(3));
    let world = World {
        rng,
        store,
        has_faults,
        has_rollbacks,
        fault_rate,
        arrivals,
        processes,
        decisions,
        first_key,
        created_at,
        counts,
    };
    world.count(name);

    let is_over = CancellationToken::new();
    let fill = async {
        let _when_done = is_over.drop_guard_ref();
        tokio::select! {
            biased;
            folders = join_all((0..FOLDERS).map(|folder| runs::fill_folder(&world, folder))) => folders,
            never = operator::roll_back(&world) => match never {},
        }
    };
    let (folders, ()) = join(fill, operator::decide(&world, &is_over)).await;
    // Wait for the last leases to expire.
    sleep(Duration::from_secs(5)).await;
    checker::checker(&world, &folders).await?;
    Ok(lock(&world.counts).clone())
}
