//! `polipage batch`, as a whole process.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::DISK;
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

    println!("| PDF | Rows | Seconds | User CPU seconds | Peak MiB |");
    println!("| --: | --: | --: | --: | --: |");
    for pdf_bytes in [10_000, 100_000] {
        let server = Server::start(&Config { pdf_bytes, ..config.clone() })?;
        for rows in [5000, 50_000] {
            let mut costs = (0..3).map(|_| batch(&server, rows, 8)).collect::<Result<Vec<_>>>()?;
            costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            let Cost { seconds, user_cpu, peak_mib } = costs[1];
            let kb = pdf_bytes / 1000;
            println!("| {kb} KB | {rows} | {seconds:.1} | {user_cpu:.1} | {peak_mib:.1} |");
        }
    }

    println!(
        "\n| 1,000 rows, 256 at once, unstated limit of 50/s | Requests | × shortest time |\n| --- | --: | --: |"
    );
    for (name, is_fixed) in [("Sliding window", false), ("Fixed window", true)] {
        let server = Server::start(&Config { limit: Some((50, is_fixed)), ..config.clone() })?;
        let Cost { seconds, .. } = batch(&server, CALLS, 256)?;
        println!("| {name} | {} | {:.2} |", server.renders().await?, seconds / shortest_time());
    }
    Ok(())
}

/// From GNU time.
struct Cost {
    seconds: f64,
    user_cpu: f64,
    peak_mib: f64,
}

fn batch(server: &Server, rows: usize, concurrency: usize) -> Result<Cost> {
    let directory = tempfile::tempdir_in(DISK)?;
    let mut csv = String::from("number,customer,total\n");
    (0..rows).try_for_each(|n| writeln!(csv, "INV-{n:06},Customer {n},{n}.50"))?;
    fs::write(directory.path().join("rows.csv"), csv)?;

    let mut command = Command::new("time");
    command.args(["--format=%e %U %M"]).arg(Path::new(ROOT).join("bench/target/release/polipage"));
    command.args(["batch", "rows.csv", "--project=billing", "--template=invoice", "--key=number"]);
    command.args(["--out=out", &format!("--concurrency={concurrency}")]);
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

    let figures = log.lines().last().unwrap_or_default().split(' ').map(str::parse);
    let [seconds, user_cpu, kib] = figures.collect::<Result<Vec<f64>, _>>()?[..] else {
        bail!("time gave no figures: {log}");
    };
    Ok(Cost { seconds, user_cpu, peak_mib: kib / 1024.0 })
}
