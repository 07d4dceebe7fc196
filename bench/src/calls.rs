//! What one call, or one download, costs the client.

use std::fs;

use anyhow::Result;

use crate::clients::{Job, Who, Work};
use crate::process::{Server, instructions, median_usage};
use crate::server::Config;
use crate::{DISK, TMPFS};

const MB: usize = 1_000_000;

pub fn per_call() -> Result<()> {
    println!(
        "| Work | Client | Instructions | × floor | Allocations | CPU µs | Peak MiB |\n| --- | --- | --: | --: | --: | --: | --: |"
    );
    let server = Server::start(&Config { pdf_bytes: MB / 10, ..Config::default() })?;
    for (name, work, data_bytes, calls) in [
        ("Render, 1 KB of typed data", Work::Render, 1000, 500),
        ("Render, 1 MB of typed data", Work::Render, MB, 10),
        ("Render and download 100 KB", Work::ToMemory(MB / 10), 1000, 200),
        ("Thumbnails, 20 × 200 KB, decoded", Work::Thumbnails, 0, 10),
    ] {
        let mut floor = None;
        for (client, who) in [("floor", Who::Floor), ("peer", Who::Peer), ("polipage", Who::Ours)] {
            let job = Job { data_bytes, calls, ..Job::new(who, work.clone(), &server.url) };
            let count = instructions(&job)?;
            let ratio = count / *floor.get_or_insert(count);
            let calls = calls * 10;
            let usage = median_usage(&Job { calls, ..job }, 3)?;
            let (allocations, cpu) = (usage.allocations / calls, usage.cpu * 1e6 / calls as f64);
            println!(
                "| {name} | {client} | {:.0} k | {ratio:.2} | {allocations} | {cpu:.0} | {:.0} |",
                count / 1e3,
                usage.peak_mib
            );
        }
    }
    Ok(())
}

/// Only polipage syncs and hashes. On tmpfs a sync does nothing, and with no `sha256` there is no hash.
pub fn downloads() -> Result<()> {
    println!("| Work | Floor | Peer | polipage |\n| --- | --: | --: | --: |");
    let (tmpfs, disk) = (tempfile::tempdir_in(TMPFS)?, tempfile::tempdir_in(DISK)?);
    for (name, pdf_bytes, directory, has_sha256) in [
        ("100 MB into memory", 100 * MB, None, false),
        ("100 MB to a file, no sync or hash", 100 * MB, Some(&tmpfs), false),
        ("1 GB to a file, no sync or hash", 1000 * MB, Some(&tmpfs), false),
        ("100 MB to a file, polipage hashing", 100 * MB, Some(&tmpfs), true),
        ("100 MB to a file on disk, polipage syncing", 100 * MB, Some(&disk), false),
    ] {
        let server = Server::start(&Config { pdf_bytes, has_sha256, ..Config::default() })?;
        print!("| {name} |");
        for who in [Who::Floor, Who::Peer, Who::Ours] {
            let path = directory.map(|directory| directory.path().join("out.pdf"));
            let work = path
                .clone()
                .map_or(Work::ToMemory(pdf_bytes), |path| Work::ToFile(pdf_bytes, path));
            let usage = median_usage(&Job::new(who, work, &server.url), 9)?;
            path.map(fs::remove_file).transpose()?;
            print!(" {:.0} ms, {:.0} MiB |", usage.cpu * 1e3, usage.peak_mib);
        }
        println!();
    }
    Ok(())
}
