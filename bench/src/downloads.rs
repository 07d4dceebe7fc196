//! Measures a render and the download of its PDF.

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::job::{Job, Who, Work};
use crate::link::Protocol;
use crate::process::{Server, median_usage};
use crate::server::Config;
use crate::settings::{MB, PEER, TMPFS};

const CLIENTS: [Who; 3] = [Who::Floor, Who::Peer, Who::Ours];
const LARGE: usize = 100 * MB;

pub fn run() -> Result<()> {
    println!("| Work | Link | Floor | {PEER} | polipage |\n| --- | --- | --: | --: | --: |");
    let directory = tempfile::tempdir_in(TMPFS)?;
    let path = directory.path().join("out.pdf");
    for (name, work, has_sha256) in [
        ("100 MB into memory", Work::ToMemory(LARGE), false),
        ("100 MB to a file", Work::ToFile(LARGE, path.clone()), false),
        ("100 MB to a file, hash verified", Work::ToFile(LARGE, path.clone()), true),
    ] {
        for (link, protocol) in Protocol::ALL {
            let server = Server::start(&Config {
                pdf_bytes: LARGE,
                has_sha256,
                protocol,
                ..Config::default()
            })?;
            print!("| {name} | {link} |");
            for who in CLIENTS {
                let usage = median_usage(&Job::new(who, work.clone(), &server), 9)?;
                _ = fs::remove_file(&path);
                print!(
                    " {:.0} ms, {:.0} CPU, {:.1} MiB |",
                    usage.time * 1e3,
                    usage.cpu * 1e3,
                    usage.peak_mib
                );
            }
            println!();
        }
    }

    for (link, protocol) in &Protocol::ALL[1..] {
        let round_trip = Duration::from_millis(50);
        let server = Server::start(&Config {
            pdf_bytes: MB,
            protocol: *protocol,
            round_trip,
            ..Config::default()
        })?;
        print!("| 1,024 of 1 MB, 256 at once | {link}, 50 ms |");
        for who in CLIENTS {
            let usage = median_usage(
                &Job { calls: 1024, at_once: 256, ..Job::new(who, Work::ToMemory(MB), &server) },
                3,
            )?;
            ensure!(usage.succeeded == 1024, "some calls failed");
            print!(" {:.1} s |", usage.time);
        }
        println!();
    }

    let (bytes, start) = (vec![1; LARGE], Instant::now());
    black_box(Sha256::digest(&bytes));
    println!("\nHashing 100 MB alone takes {} ms.", start.elapsed().as_millis());
    Ok(())
}
