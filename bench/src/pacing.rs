//! Measures concurrent `polipage batch` processes that share a rate limit which none of them knows.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::batch::{self, timed, with_rows};
use crate::process::Server;
use crate::server::Config;
use crate::settings::TMPFS;

const ROWS: usize = 1000;
const PER_SECOND: usize = 50;
/// The number of processes in each case, and the `--concurrency` of each process.
const CASES: [(usize, usize); 7] = [(1, 8), (2, 8), (4, 8), (4, 64), (8, 8), (8, 64), (4, 1)];
const TRIALS: usize = 3;

/// The delay between the starts of trials, which run concurrently, each with its own server.
const STAGGER: Duration = Duration::from_millis(1300);

pub async fn run() -> Result<()> {
    batch::build()?;
    println!("| Runs | `--concurrency` | Requests | Seconds |\n| --: | --: | --- | --- |");
    for (runs, concurrency) in CASES {
        let config = Config {
            pdf_bytes: 100,
            has_sha256: true,
            limit: Some((PER_SECOND, true)),
            ..Config::default()
        };
        let servers = (0..TRIALS).map(|_| Server::start(&config)).collect::<Result<Vec<_>>>()?;
        let seconds = in_parallel(TRIALS, |trial| {
            thread::sleep(STAGGER * trial as u32);
            slowest_run(&servers[trial].url, runs, ROWS / runs, concurrency)
        })?;
        let mut requests = Vec::new();
        for server in &servers {
            requests.push(server.renders().await?);
        }
        println!("| {runs} | {concurrency} | {requests:?} | {seconds:.1?} |");
    }
    Ok(())
}

/// Times four runs of 150 rows under the API's real limit, which `polipage fake --strict` enforces.
pub fn run_at_the_real_limit() -> Result<()> {
    #[derive(Deserialize)]
    struct Listening {
        base_url: String,
    }
    batch::build()?;
    let mut fake = Command::new(batch::command())
        .args(["fake", "--strict", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut measure = || {
        let line = BufReader::new(fake.stdout.take().context("no pipe")?).lines().next();
        let Listening { base_url } = serde_json::from_str(&line.context("no fake started")??)?;
        slowest_run(&base_url, 4, 150, 8)
    };
    let seconds = measure();
    fake.kill().and_then(|()| fake.wait())?;
    println!("Four runs of 150 rows, at 120 a minute, take {:.0} s.", seconds?);
    Ok(())
}

/// Starts the runs together, and returns the seconds until all have saved every PDF.
fn slowest_run(url: &str, runs: usize, rows: usize, concurrency: usize) -> Result<f64> {
    let folders = (0..runs).map(|_| with_rows(TMPFS, rows)).collect::<Result<Vec<_>>>()?;
    let flags = [format!("--concurrency={concurrency}")];
    let costs = in_parallel(runs, |run| timed(url, &folders[run], &flags))?;
    Ok(costs.iter().map(|cost| cost.seconds).fold(0.0, f64::max))
}

fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let work = &work;
        let threads = Vec::from_iter((0..count).map(|number| scope.spawn(move || work(number))));
        threads.into_iter().map(|it| it.join().expect("it only waits for processes")).collect()
    })
}
