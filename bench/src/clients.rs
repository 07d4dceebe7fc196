//! The same work, done by each client as its user would write it.

use std::alloc::System;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, stream};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use polipage::ledger::Ledger;
use polipage::types::{RenderRequest, ThumbnailsRequest};
use polipage::{Data, Pacing};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::floor::Floor;
use crate::job::{Invoice, InvoiceLine, Job, KEY, Usage, Who, Work, decoded_size, size_on_disk};
use crate::server::{THUMBNAIL_BYTES, THUMBNAILS};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

pub async fn run(job: Job) -> Result<()> {
    // A line is about 100 bytes of JSON.
    let line = |n| InvoiceLine {
        sku: format!("SKU-{n:06}"),
        description: "Consulting, per hour",
        quantity: n % 9,
        unit_price: 119.5,
        taxed: true,
    };
    let invoice =
        Invoice { number: "2026-001", lines: (0..job.data_bytes / 100).map(line).collect() };
    let mut ours = polipage::Client::builder().api_key(KEY).base_url(&job.url);
    if let Work::KeyedRender(url) = &job.work {
        ours = ours.ledger(Ledger::open(url)?);
    }
    let peer = poli_page::PoliPage::builder().api_key(KEY).base_url(&job.url);
    let client = match job.who {
        Who::Floor => Client::Floor(Floor::bare(&job.url)),
        Who::FullFloor => Client::Floor(Floor::full(&job.url)?),
        Who::Peer => Client::Peer(peer.build()?),
        Who::PeerWithRetries(retries) => Client::Peer(peer.max_retries(retries).build()?),
        Who::Ours => Client::Ours(ours.build()?),
        Who::OursPaced(rate) => Client::Ours(
            ours.pacing(
                rate.map_or(Pacing::learn(), |rate| Pacing::limit(rate, Duration::from_secs(1))),
            )
            .build()?,
        ),
        Who::OursWithBudget => Client::Ours(ours.retry_budget(100).build()?),
    };

    if let (Client::Ours(client), Work::KeyedRender(_)) = (&client, &job.work) {
        // The ledger is opened first, because that is not part of a call's cost.
        client.ledger().lookup("").await?;
    }
    let (start, (cpu_before, _), allocations_before) =
        (Instant::now(), resources()?, allocations());
    let mut results = stream::iter(0..job.calls)
        .map(|_| client.call(&job.work, &invoice))
        .buffer_unordered(job.at_once);
    let mut succeeded = 0;
    while let Some(result) = results.next().await {
        succeeded +=
            if job.at_once == 1 { result.map(|()| 1)? } else { usize::from(result.is_ok()) };
    }
    let (cpu, peak_mib) = resources()?;
    let (allocations, time) = (allocations() - allocations_before, start.elapsed().as_secs_f64());
    println!(
        "{}",
        serde_json::to_string(&Usage {
            succeeded,
            allocations,
            cpu: cpu - cpu_before,
            time,
            peak_mib,
        })?
    );
    Ok(())
}

/// Returns the heap bytes in use, as requested from the allocator.
pub fn bytes_in_use() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

fn allocations() -> usize {
    let stats = ALLOCATOR.stats();
    stats.allocations + stats.reallocations
}

/// Returns the CPU seconds (user plus system) and the peak resident size in MiB.
fn resources() -> Result<(f64, f64)> {
    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    // `max_rss` is unsuitable, because it starts at the parent process's peak.
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    Ok((
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6,
        peak.context("no VmHWM")?.parse::<f64>()? / 1024.0,
    ))
}

enum Client {
    Floor(Floor),
    Peer(poli_page::PoliPage),
    Ours(polipage::Client),
}

impl Client {
    /// Makes one call, and fails unless the result has the expected size.
    async fn call(&self, work: &Work, invoice: &Invoice) -> Result<()> {
        let size = match self {
            Self::Floor(floor) => Box::pin(floor.call(work, invoice)).await?,
            Self::Peer(client) => Box::pin(peer(client, work, invoice)).await?,
            Self::Ours(client) => Box::pin(ours(client, work, invoice)).await?,
        };
        let expected = match work {
            Work::Render | Work::KeyedRender(_) => 2,
            Work::Thumbnails => THUMBNAILS * THUMBNAIL_BYTES,
            Work::ToMemory(size) | Work::ToFile(size, _) => *size,
        };
        ensure!(size == expected, "got {size}, not {expected}");
        Ok(())
    }
}

async fn ours(client: &polipage::Client, work: &Work, invoice: &Invoice) -> Result<usize> {
    let request = || Data::new(invoice).map(|data| RenderRequest::new("billing", "invoice", data));
    Ok(match work {
        Work::Render => client.render(&request()?).await?.page_count as usize,
        Work::KeyedRender(_) => {
            static NUMBER: AtomicUsize = AtomicUsize::new(0);
            let key = format!("{}-{}", std::process::id(), NUMBER.fetch_add(1, Ordering::Relaxed));
            client.render(&request()?).idempotency_key(key).await?.page_count as usize
        }
        Work::Thumbnails => client
            .create_thumbnails("doc_5k2m", &ThumbnailsRequest::new())
            .await?
            .thumbnails
            .iter()
            .map(|image| image.data.len())
            .sum(),
        Work::ToMemory(_) => client.render_pdf(&request()?).await?.bytes.len(),
        Work::ToFile(_, path) => {
            client.render_to_file(&request()?, path).await.map(|_| size_on_disk(path))??
        }
    })
}

async fn peer(client: &poli_page::PoliPage, work: &Work, invoice: &Invoice) -> Result<usize> {
    let input = || {
        serde_json::to_value(invoice).map(|data| poli_page::RenderInput {
            project: "billing".into(),
            template: "invoice".into(),
            data,
            ..Default::default()
        })
    };
    Ok(match work {
        Work::Render | Work::KeyedRender(_) => {
            client.render.document(input()?).await?.page_count as usize
        }
        Work::Thumbnails => decoded_size(
            client.documents.thumbnails("doc_5k2m", None).await?.iter().map(|image| &image.data),
        )?,
        Work::ToMemory(_) => client.render.pdf(input()?).await?.len(),
        Work::ToFile(_, path) => poli_page::render_to_file(client, input()?, path)
            .await
            .map(|()| size_on_disk(path))??,
    })
}
