//! Measures a durable ledger's cost for many concurrent calls, and for one call as the ledger grows.

use std::env;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use polipage::ledger::Ledger;
use polipage::types::RenderRequest;
use polipage::{Client, Data};
use sha2::{Digest, Sha256};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::job::{Job, KEY, Who, Work};
use crate::process::{Server, median_usage};
use crate::server::Config;
use crate::settings::DISK;

const SAMPLES: usize = 2000;

pub async fn run() -> Result<()> {
    sqlx::any::install_default_drivers();
    let directory = tempfile::tempdir_in(DISK)?;
    println!(
        "| Store | Renders a second, 256 at once | One at a time, 10,000 entries | 1,000,000 entries |"
    );
    println!("| --- | --: | --: | --: |\n| None | {:.0} | | |", rate(Work::Render)?);
    measure("SQLite", &format!("sqlite://{}/ledger.sqlite", directory.path().display())).await?;
    match env::var("POLIPAGE_TEST_POSTGRES") {
        Ok(server) => {
            let name = format!("polipage_bench_{}", std::process::id());
            execute(&format!("{server}/postgres"), format!("CREATE DATABASE {name}")).await?;
            measure("PostgreSQL", &format!("{server}/{name}")).await?;
            execute(&format!("{server}/postgres"), format!("DROP DATABASE {name} WITH (FORCE)"))
                .await?;
        }
        Err(_) => println!("\nPostgreSQL is left out: POLIPAGE_TEST_POSTGRES names no server."),
    }
    Ok(())
}

fn rate(work: Work) -> Result<f64> {
    const CALLS: usize = 20_000;
    let server = Server::start(&Config::default())?;
    let usage =
        median_usage(&Job { calls: CALLS, at_once: 256, ..Job::new(Who::Ours, work, &server) }, 3)?;
    ensure!(usage.succeeded == CALLS, "some calls failed");
    Ok(CALLS as f64 / usage.time)
}

async fn execute(url: &str, sql: String) -> Result<()> {
    let mut connection = AnyConnection::connect(url).await?;
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}

async fn measure(store: &str, url: &str) -> Result<()> {
    let server = Server::start(&Config::default())?;
    let builder = || Client::builder().api_key(KEY).base_url(&server.url);
    let (plain, client) = (builder().build()?, builder().ledger(Ledger::open(url)?).build()?);
    let request = RenderRequest::new("billing", "invoice", Data::from_json("{}")?);
    client.render(&request).idempotency_key("model").await?;

    let mut costs = Vec::new();
    for (from, to) in [(2, 10_000), (10_000 + SAMPLES + 1, 1_000_000)] {
        let fill = format!(
            "WITH RECURSIVE
                 numbers(n) AS (SELECT {from} UNION ALL SELECT n + 1 FROM numbers WHERE n < {to}),
                 model AS MATERIALIZED (SELECT * FROM polipage_ledger LIMIT 1)
             INSERT INTO polipage_ledger
             SELECT scope, 'invoice-' || n, facts, document_id,
                 0, NULL, NULL, 0, updated_at, n
             FROM numbers, model"
        );
        execute(url, fill).await?;
        // The new keys are spread over the entire index, rather than appended at its end.
        let keys = (0..SAMPLES).map(|n| {
            let hash = Sha256::digest(format!("{to} {n}").as_bytes());
            format!(
                "invoice-{}-{to}-{n}",
                u32::from_be_bytes([0, hash[0], hash[1], hash[2]]) as usize % to
            )
        });
        let cost = median(&client, &request, keys.clone())
            .await?
            .saturating_sub(median(&plain, &request, keys).await?);
        costs.push(cost.as_secs_f64() * 1e6);
    }
    let rate = rate(Work::KeyedRender(url.to_owned()))?;
    println!("| {store} | {rate:.0} | +{:.0} µs | +{:.0} µs |", costs[0], costs[1]);
    Ok(client.ledger().close().await?)
}

async fn median(
    client: &Client,
    request: &RenderRequest,
    keys: impl Iterator<Item = String>,
) -> Result<Duration> {
    let mut times = Vec::new();
    for key in keys {
        let start = Instant::now();
        ensure!(
            !client.render(request).idempotency_key(key).await?.replayed(),
            "a key was not new"
        );
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2])
}
