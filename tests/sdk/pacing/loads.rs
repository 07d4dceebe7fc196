//! How well clients use a limit, alone and together. `--nocapture` prints the figures.

use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use polipage::Pacing;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::{MINUTE, too_many};
use crate::support::{Canned, Reply, Window, ms, quick, request};

/// When a client starts, in milliseconds, and how many calls it makes.
type Job = (u64, usize);

const ONE: &[Job] = &[(0, 1000)];
/// Processes that are started together still begin a little apart.
const FOUR: &[Job] = &[(0, 250), (15, 250), (40, 250), (90, 250)];
const EIGHT: &[Job] =
    &[(0, 125), (10, 125), (30, 125), (60, 125), (100, 125), (130, 125), (170, 125), (200, 125)];
const UNEQUAL: &[Job] = &[(0, 50), (15, 200), (40, 50), (90, 700)];

#[derive(Clone, Copy)]
struct Load {
    name: &'static str,
    period: f64,
    limit: fn(f64) -> usize,
    /// Maps the true wait to the one that the server reports.
    hint: fn(f64) -> Option<f64>,
    /// How long a refusal takes to come back. A render takes up to 20 times that.
    round_trip: Duration,
    jobs: &'static [Job],
    pacing: Pacing,
}

fn real_limit(name: &'static str) -> Load {
    Load {
        name,
        period: 60.0,
        limit: |_| 120,
        hint: Some,
        round_trip: ms(60),
        jobs: ONE,
        pacing: Pacing::learn(),
    }
}

fn fifty_a_second(name: &'static str) -> Load {
    Load { period: 1.0, limit: |_| 50, round_trip: ms(3), ..real_limit(name) }
}

/// Each client makes its calls 64 at once, and with no retries. All must succeed.
///
/// Returns the server, and for each call that ended its client and the time.
async fn run(load: Load, phase: Option<f64>) -> (Canned, Vec<(usize, Duration)>) {
    let (mut window, mut rng) = (Window::new(load.period, phase), SmallRng::seed_from_u64(3));
    let server = Canned::serving(move |_, now| {
        let now = now.as_secs_f64();
        match window.admit(now, (load.limit)(now)) {
            Ok(()) => (Reply::document(), load.round_trip * rng.random_range(2..20)),
            Err(opening) => (too_many((load.hint)(opening - now)), load.round_trip),
        }
    });
    let (request, ended) = (request(), Mutex::new(Vec::new()));
    let run_job = async |(number, &(start, calls)): (usize, &Job)| {
        tokio::time::sleep(ms(start)).await;
        let builder = server.builder().pacing(load.pacing).retry(quick().max_retries(0));
        let client = builder.build().unwrap();
        let call = async |_| {
            client.render(&request).await.unwrap();
            ended.lock().unwrap().push((number, server.elapsed()));
        };
        stream::iter(0..calls).for_each_concurrent(64, call).await;
    };
    join_all(load.jobs.iter().enumerate().map(run_job)).await;
    (server, ended.into_inner().unwrap())
}

/// Runs against a sliding window and fixed ones. None may take more than so many requests, or so many
/// times the shortest time.
///
/// That is the time under a sliding window, since a client cannot know when a fixed one turns over.
async fn check(load: Load, most_requests: usize, most_time: f64) {
    let calls = load.jobs.iter().map(|(_, calls)| calls).sum();
    let shortest = Window::new(load.period, None).shortest_time(calls, load.limit);
    let (mut requests, mut time) = (0, 0.0_f64);
    for phase in [None, Some(0.0), Some(0.3), Some(0.6), Some(0.95)] {
        let times = run(load, phase).await.0.times();
        requests = requests.max(times.len());
        time = time.max(times[times.len() - 1].as_secs_f64() / shortest);
    }
    println!("| {} | {requests} | {time:.2} |", load.name);
    assert!(
        requests <= most_requests && time <= most_time,
        "{}: {requests} requests in {time:.3} times the shortest time",
        load.name
    );
}

#[tokio::test(start_paused = true)]
async fn configured_limit_is_fully_used() {
    let pacing = Pacing::limit(50, ms(1000));
    check(Load { pacing, ..fifty_a_second("50 per s, stated") }, 1020, 1.1).await;
    let pacing = Pacing::limit(120, MINUTE);
    check(Load { pacing, ..real_limit("120 per 60 s, stated") }, 1020, 1.1).await;
}

#[tokio::test(start_paused = true)]
async fn unknown_limit_is_learnt() {
    check(fifty_a_second("50 per s"), 1050, 1.2).await;
    check(real_limit("120 per 60 s"), 1050, 1.1).await;
}

#[tokio::test(start_paused = true)]
async fn limit_is_learnt_without_a_useful_retry_after() {
    check(Load { hint: |_| None, ..fifty_a_second("50 per s, no `Retry-After`") }, 1050, 1.2).await;
    check(Load { hint: |_| None, ..real_limit("120 per 60 s, no `Retry-After`") }, 1200, 1.2).await;
    let load = real_limit("120 per 60 s, `Retry-After` always 1");
    check(Load { hint: |_| Some(1.0), ..load }, 1200, 1.2).await;
}

#[tokio::test(start_paused = true)]
async fn limit_that_changes_is_followed() {
    let falls = |now| if now < 200.0 { 120 } else { 60 };
    let rises = |now| if now < 200.0 { 60 } else { 120 };
    check(Load { limit: falls, ..real_limit("120, then 60 per 60 s") }, 1100, 1.2).await;
    check(Load { limit: rises, ..real_limit("60, then 120 per 60 s") }, 1100, 1.2).await;
    let (load, pacing) =
        (real_limit("120, then 60 per 60 s, 120 stated"), Pacing::limit(120, MINUTE));
    check(Load { limit: falls, pacing, ..load }, 1100, 1.2).await;
}

#[tokio::test(start_paused = true)]
async fn clients_that_start_together_share_one_key() {
    check(Load { jobs: FOUR, ..fifty_a_second("50 per s, four clients") }, 1100, 1.25).await;
    check(Load { jobs: EIGHT, ..fifty_a_second("50 per s, eight clients") }, 1250, 1.25).await;
    check(Load { jobs: FOUR, ..real_limit("120 per 60 s, four clients") }, 1100, 1.1).await;
    check(Load { jobs: EIGHT, ..real_limit("120 per 60 s, eight clients") }, 1200, 1.1).await;
    let load = real_limit("120 per 60 s, four clients, each with 120 stated");
    check(Load { jobs: FOUR, pacing: Pacing::limit(120, MINUTE), ..load }, 1100, 1.1).await;
}

#[tokio::test(start_paused = true)]
async fn clients_that_come_and_go_leave_little_of_the_limit_unused() {
    let jobs = &[(0, 250), (300, 250), (600, 250), (900, 250)];
    check(Load { jobs, ..fifty_a_second("50 per s, four that start 0.3 s apart") }, 1150, 1.3)
        .await;
    let jobs = &[(0, 250), (3000, 250), (6000, 250), (9000, 250)];
    check(Load { jobs, ..fifty_a_second("50 per s, four that start 3 s apart") }, 1100, 1.3).await;
    let load = fifty_a_second("50 per s, four of unequal size");
    check(Load { jobs: UNEQUAL, ..load }, 1100, 1.35).await;

    let jobs = &[(0, 250), (20_000, 250), (40_000, 250), (60_000, 250)];
    check(Load { jobs, ..real_limit("120 per 60 s, four that start 20 s apart") }, 1150, 1.1).await;
    let load = real_limit("120 per 60 s, four of unequal size");
    check(Load { jobs: UNEQUAL, ..load }, 1100, 1.1).await;
}

#[tokio::test(start_paused = true)]
async fn client_that_finds_the_limit_taken_wins_a_large_share() {
    let load = Load { jobs: &[(0, 2200), (5000, 1500)], ..fifty_a_second("") };
    for phase in [None, Some(0.0), Some(0.6)] {
        let (_, ended) = run(load, phase).await;
        let of_the_latecomer = |(client, time): &&(usize, Duration)| {
            *client == 1 && (30..60).contains(&time.as_secs())
        };
        // Half of the limit would be 750. A sliding window favours whoever came first.
        let share = ended.iter().filter(of_the_latecomer).count();
        assert!((450..1050).contains(&share), "{share} calls, with the phase {phase:?}");
    }
}
