//! Measures the client-side cost of one call.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::job::{Job, Who, Work};
use crate::link::Protocol;
use crate::process::{Server, allocations, instructions, median_usage};
use crate::server::Config;
use crate::settings::{MB, PEER};

/// The name of each case, the size of its data, and the number of calls to measure.
const RENDERS: [(&str, usize, usize); 2] = [("Render 1 KB", 1000, 500), ("Render 1 MB", MB, 10)];

/// The counts that CI compares with, each as a multiple of plain reqwest's count.
const BASELINE: &str = include_str!("../baseline.json");
const ALLOWED_RISE: f64 = 1.05;

pub fn run() -> Result<()> {
    println!("| Work | Link | Client | Instructions | × floor | Allocations | CPU µs | Peak MiB |");
    println!("| --- | --- | --- | --: | --: | --: | --: | --: |");
    let clients = [
        ("bare floor", Who::Floor),
        ("full floor", Who::FullFloor),
        (PEER, Who::Peer),
        ("polipage", Who::Ours),
    ];
    for (name, data_bytes, calls) in RENDERS {
        for (link, protocol) in Protocol::ALL {
            let server = Server::start(&Config { protocol, ..Config::default() })?;
            let job = |who| Job { data_bytes, calls, ..Job::new(who, Work::Render, &server) };
            // The full reqwest client is skipped at 1 MB, where parsing the response is negligible.
            let clients =
                clients.iter().filter(|it| data_bytes < MB || !matches!(it.1, Who::FullFloor));
            print_rows(
                &format!("{name} | {link}"),
                clients.map(|(client, who)| (*client, job(*who))),
            )?;
        }
    }
    let server = Server::start(&Config { protocol: Protocol::TlsHttp2, ..Config::default() })?;
    let jobs = [clients[0], clients[2], clients[3]].map(|(client, who)| {
        (client, Job { calls: 10, ..Job::new(who, Work::Thumbnails, &server) })
    });
    print_rows("20 thumbnails of 200 KB | TLS, HTTP/2", jobs)
}

/// Prints one row per job. The first job is the baseline for the ratios.
fn print_rows(label: &str, jobs: impl IntoIterator<Item = (&'static str, Job)>) -> Result<()> {
    let mut floor = None;
    for (client, job) in jobs {
        let (count, allocations) = (instructions(&job)?, allocations(&job)?);
        let (ratio, calls) = (count / *floor.get_or_insert(count), job.calls * 10);
        let usage = median_usage(&Job { calls, ..job }, 5)?;
        let (thousands, cpu, peak) = (count / 1e3, usage.cpu * 1e6 / calls as f64, usage.peak_mib);
        println!(
            "| {label} | {client} | {thousands:.0} k | {ratio:.2} | {allocations:.0} | {cpu:.0} | {peak:.1} |"
        );
    }
    Ok(())
}

/// Fails if a render's cost has risen. It compares ratios to reqwest, since counts vary by machine.
pub fn guard() -> Result<()> {
    let (baseline, mut now): (Value, _) = (serde_json::from_str(BASELINE)?, json!({}));
    let (server, mut rises) = (Server::start(&Config::default())?, Vec::new());
    for (name, data_bytes, calls) in RENDERS {
        let [floor, ours] = [Who::Floor, Who::Ours].map(|who| Job {
            data_bytes,
            calls,
            ..Job::new(who, Work::Render, &server)
        });
        for (what, ratio) in [
            ("instructions", instructions(&ours)? / instructions(&floor)?),
            ("allocations", allocations(&ours)? / allocations(&floor)?),
        ] {
            now[name][what] = json!((ratio * 1e3).round() / 1e3);
            if baseline[name][what].as_f64().is_none_or(|before| ratio > before * ALLOWED_RISE) {
                rises.push(format!("{name}, {what}"));
            }
        }
    }
    println!("{now:#}");
    ensure!(
        rises.is_empty(),
        "{rises:?} rose by over 5%: fix the regression, or copy the output above into bench/baseline.json"
    );
    Ok(())
}
