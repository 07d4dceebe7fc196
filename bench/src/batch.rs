//! `polipage batch`, as a whole process.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::load::{CALLS, shortest_time};
use crate::process::{Server, output};
use crate::server::Config;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub async fn run() -> Result<()> {
    output(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--package=polipage-cli", "--target-dir=bench/target"])
            .current_dir(ROOT),
    )?;
    let config = Config { pdf_bytes: 100_000, has_sha256: true, ..Config::default() };

    println!("| Rows | Seconds | Peak MiB |\n| --: | --: | --: |");
    for rows in [5000, 50_000] {
        let (seconds, peak_mib) = batch(&Server::start(&config)?, rows, 8)?;
        println!("| {rows} | {seconds:.1} | {peak_mib:.1} |");
    }

    println!(
        "\n| 1,000 rows, 256 at once, unstated limit of 50/s | Requests | × shortest time |\n| --- | --: | --: |"
    );
    for (name, is_fixed) in [("Sliding window", false), ("Fixed window", true)] {
        let server = Server::start(&Config { limit: Some((50, is_fixed)), ..config.clone() })?;
        let (seconds, _) = batch(&server, CALLS, 256)?;
        println!("| {name} | {} | {:.2} |", server.renders().await?, seconds / shortest_time());
    }
    Ok(())
}

/// The time in seconds and the peak memory in MiB, from GNU time.
fn batch(server: &Server, rows: usize, concurrency: usize) -> Result<(f64, f64)> {
    let directory = tempfile::tempdir_in(env!("CARGO_MANIFEST_DIR"))?;
    let mut csv = String::from("number,customer,total\n");
    (0..rows).try_for_each(|n| writeln!(csv, "INV-{n:06},Customer {n},{n}.50"))?;
    fs::write(directory.path().join("rows.csv"), csv)?;

    let mut command = Command::new("time");
    command.args(["--format=%e %M"]).arg(Path::new(ROOT).join("bench/target/release/polipage"));
    command.args("batch rows.csv --project billing --template invoice --key number --out out --concurrency".split(' ')).arg(concurrency.to_string());
    let (_, log) = output(
        command
            .env("POLI_PAGE_API_KEY", "key")
            .env("POLI_PAGE_BASE_URL", &server.url)
            .current_dir(&directory),
    )?;
    let files = fs::read_dir(directory.path().join("out"))?.flatten();
    ensure!(
        files.filter(|file| file.path().extension().is_some_and(|end| end == "pdf")).count()
            == rows,
        "files are missing"
    );

    let (seconds, kib) =
        log.lines().last().and_then(|line| line.split_once(' ')).context("time gave no figures")?;
    Ok((seconds.parse()?, kib.parse::<f64>()? / 1024.0))
}
