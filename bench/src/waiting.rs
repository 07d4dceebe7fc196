//! Measures the memory that a call uses while it waits.

use std::future::IntoFuture;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use polipage::ledger::Ledger;
use polipage::types::RenderRequest;
use polipage::{Client, Data, Pacing};
use tokio::time::timeout;

use crate::clients::bytes_in_use;
use crate::job::KEY;
use crate::process::Server;
use crate::server::Config;

const CALLS: usize = 10_000;

pub async fn run() -> Result<()> {
    println!("| A render that waits for its turn | KiB beyond its request |\n| --- | --: |");
    let server = Server::start(&Config::default())?;
    let data = Data::new(&serde_json::json!({ "text": "x".repeat(1000) }))?;
    let request = RenderRequest::new("billing", "invoice", data);
    let body_bytes = serde_json::to_vec(&request)?.len();

    for (name, has_ledger) in [("Plain", false), ("With a key in a ledger", true)] {
        let builder = Client::builder().api_key(KEY).base_url(&server.url);
        let builder = builder.pacing(Pacing::limit(1, Duration::from_hours(1)));
        let client =
            if has_ledger { builder.ledger(Ledger::in_memory()) } else { builder }.build()?;
        client.render(&request).await?;

        let before = bytes_in_use();
        let mut calls = Vec::with_capacity(CALLS);
        for number in 0..CALLS {
            let call = client.render(&request);
            let call = if has_ledger { call.idempotency_key(number.to_string()) } else { call };
            calls.push(call.into_future());
        }
        let mut calls = join_all(calls);
        ensure!(timeout(Duration::from_secs(2), &mut calls).await.is_err(), "no call waited");
        let bytes = (bytes_in_use() - before) / CALLS - body_bytes;
        println!("| {name} | {:.1} |", bytes as f64 / 1024.0);
    }
    Ok(())
}
