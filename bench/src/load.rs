//! Measures many concurrent calls: under a rate limit, in an outage, and in a long queue.

use anyhow::Result;

use crate::job::{Job, Who, Work};
use crate::process::{Server, median_usage, usage};
use crate::server::Config;
use crate::settings::PEER;
use crate::window::Window;

pub const CALLS: usize = 1000;

fn shortest_time() -> f64 {
    Window::new(1.0, None).shortest_time(CALLS, |_| 50)
}

/// Runs one client against one server, and returns the result as a table cell.
async fn outcome(config: &Config, who: Who) -> Result<String> {
    let server = Server::start(config)?;
    let usage = usage(&Job { calls: CALLS, at_once: 256, ..Job::new(who, Work::Render, &server) })?;
    let time = if usage.succeeded == CALLS {
        format!(", {:.2} ×", usage.time / shortest_time())
    } else {
        String::new()
    };
    Ok(format!(" {} succeed, {} requests{time} |", usage.succeeded, server.renders().await?))
}

pub async fn run() -> Result<()> {
    println!(
        "| Limit of 50/s | {PEER} | The same, 100 retries | polipage, stated | polipage, learnt |\n| --- | --- | --- | --- | --- |"
    );
    for (name, is_fixed) in [("Sliding window", false), ("Fixed window", true)] {
        print!("| {name} |");
        for who in
            [Who::Peer, Who::PeerWithRetries(100), Who::OursPaced(Some(50)), Who::OursPaced(None)]
        {
            print!(
                "{}",
                outcome(&Config { limit: Some((50, is_fixed)), ..Config::default() }, who).await?
            );
        }
        println!();
    }

    print!(
        "\n| | {PEER} | The same, no retries | polipage, budget of 100 |\n| --- | --- | --- | --- |\n| Outage |"
    );
    for who in [Who::Peer, Who::PeerWithRetries(0), Who::OursWithBudget] {
        print!("{}", outcome(&Config { is_down: true, ..Config::default() }, who).await?);
    }

    println!("\n\n| Calls waiting, at 2,000/s | CPU µs per call |\n| --: | --: |");
    let server = Server::start(&Config::default())?;
    for calls in [1000, 10_000] {
        let usage = median_usage(
            &Job {
                calls,
                at_once: calls,
                ..Job::new(Who::OursPaced(Some(2000)), Work::Render, &server)
            },
            3,
        )?;
        anyhow::ensure!(usage.succeeded == calls, "some calls failed");
        println!("| {calls} | {:.0} |", usage.cpu * 1e6 / calls as f64,);
    }
    Ok(())
}
