//! A simulation of folders, each of which runs one job after another and keeps a record of every key.
//!
//! Their processes pause and die, while an operator decides on keys and the ledger is rolled back.

mod judge;
mod person;
mod runs;
mod world;

use std::time::Duration;

use futures_util::future::{join, join_all};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::dice::Dice;
use super::judge::{Census, Verdict};
use super::store;
use crate::runtime::lock;
use world::{FOLDERS, World};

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
    // Wait for the last leases to expire.
    sleep(Duration::from_secs(5)).await;
    judge::judge(&world, &folders).await?;
    Ok(lock(&world.census).clone())
}
