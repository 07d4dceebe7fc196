//! Runs random calls through every real layer, and compares the results with the server's own count.
//!
//! Each seed generates one simulation: its options, its faults and 500 calls. Even seeds exercise every
//! client option. Odd seeds run batches in folders, with kills, manual decisions and rollbacks. The
//! clock is paused and there is one thread, so a seed produces the same run each time.
//!
//! `POLIPAGE_SIMULATED_CALLS` sets how many calls to make, and `POLIPAGE_SEED` the first seed.

mod burst;
mod calls;
mod checker;
mod deduplicating;
mod folders;
mod liveness;
mod rng;
pub(super) mod server;
mod store;
mod world;

use std::env;
use std::time::Duration;

use calls::CALLS_PER_WORLD;
use checker::Counts;
use rng::SharedRng;

fn run(seed: u64) -> Counts {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let rng = SharedRng::new(seed);
    let world = async {
        if seed.is_multiple_of(2) { world::run(rng).await } else { folders::run(rng).await }
    };
    let world = async { tokio::time::timeout(Duration::from_hours(24), world).await };
    match runtime.unwrap().block_on(world) {
        Ok(Ok(counts)) => counts,
        Ok(Err(finding)) => panic!("POLIPAGE_SEED={seed}: {finding}"),
        Err(_) => panic!("POLIPAGE_SEED={seed}: a call never ended"),
    }
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn no_combination_of_features_pays_twice_unreported() {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let worlds = number("POLIPAGE_SIMULATED_CALLS").unwrap_or(30_000).div_ceil(CALLS_PER_WORLD);
    let first = number("POLIPAGE_SEED").unwrap_or(0);

    let mut counts = Counts::new();
    for (kind, count) in (first..first + worlds).flat_map(run) {
        *counts.entry(kind).or_default() += count;
    }
    println!("{} calls: {counts:#?}", worlds * CALLS_PER_WORLD);
    // Without these checks, a simulation in which nothing happens would pass.
    let of_calls = [
        "aborted",
        "deduplicated",
        "dropped",
        "dropped and recorded",
        "duplicate",
        "in_doubt",
        "ledger_error",
        "replayed",
        "timeout",
    ];
    let of_folders = [
        "accepted a doubt",
        "erased",
        "forgotten",
        "idempotency_conflict",
        "killed",
        "not created",
        "resolved",
        "rolled back",
    ];
    let stores = cfg!(feature = "sqlite").then_some("worlds on SQLite");
    for kind in of_calls.into_iter().chain(of_folders).chain(stores) {
        assert!(worlds < 60 || counts.contains_key(kind), "never met: {kind}");
    }
}

#[test]
fn seed_gives_the_same_run_twice() {
    // With these seeds, the order of the client's ids changes what happens.
    for seed in [24, 32, 48, 120] {
        assert_eq!(run(seed), run(seed), "POLIPAGE_SEED={seed}");
    }
}
