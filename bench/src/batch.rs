//! Measures the entire `polipage batch` process.

use std::env;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use polipage::testing::FakeApi;
use tempfile::TempDir;

use crate::process::{Server, output};
use crate::server::Config;
use crate::settings::{DISK, ROOT, TMPFS};

const PDF_BYTES: usize = 10_000;

/// The variable that selects another build of the command to measure, such as the last release.
const OTHER_COMMAND: &str = "POLIPAGE_BENCH_COMMAND";

pub fn command() -> PathBuf {
    let own = || Path::new(ROOT).join("bench/target/release/polipage");
    env::var_os(OTHER_COMMAND).map_or_else(own, PathBuf::from)
}

pub fn build() -> Result<()> {
    if env::var_os(OTHER_COMMAND).is_some() {
        return Ok(());
    }
    let build = ["build", "--release", "--package=polipage-cli", "--target-dir=bench/target"];
    output(Command::new(env!("CARGO")).args(build).current_dir(ROOT)).map(drop)
}

pub async fn run() -> Result<()> {
    build()?;
    println!(
        "| Rows | At once | Folder | Seconds | CPU seconds | Peak MiB | Resumed: seconds | Peak MiB |"
    );
    println!("| --: | --: | --- | --: | --: | --: | --: | --: |");
    for (rows, concurrency, place, pdf_bytes) in
        [(50_000, 8, DISK, PDF_BYTES), (50_000, 64, DISK, PDF_BYTES), (200_000, 64, TMPFS, 100)]
    {
        let server = Server::start(&Config { pdf_bytes, has_sha256: true, ..Config::default() })?;
        let folder = with_rows(place, rows)?;
        let flags = [format!("--concurrency={concurrency}")];
        let first = timed(&server.url, &folder, &flags)?;
        let files = fs::read_dir(folder.path().join("out"))?.count();
        ensure!(files == rows + 2 && server.renders().await? == rows, "not one PDF for each row");

        // The server is stopped, so any request would fail the resumed run.
        let url = server.url.clone();
        drop(server);
        let again = timed(&url, &folder, &flags)?;
        println!(
            "| {rows} | {concurrency} | {} | {:.1} | {:.1} | {:.0} | {:.1} | {:.0} |",
            if place == DISK { "disk" } else { "tmpfs" },
            first.seconds,
            first.cpu,
            first.peak_mib,
            again.seconds,
            again.peak_mib
        );
    }
    println!("\nOn that disk, writing and syncing one PDF takes {:.0} µs.", sync_time()? * 1e6);
    Ok(())
}

/// The resource usage that GNU time reports.
pub struct Cost {
    pub seconds: f64,
    cpu: f64,
    pub peak_mib: f64,
}

pub fn with_rows(place: &str, rows: usize) -> Result<TempDir> {
    let folder = tempfile::tempdir_in(place)?;
    let mut csv = String::from("number,customer,total\n");
    (0..rows).try_for_each(|n| writeln!(csv, "INV-{n:06},Customer {n},{n}.50"))?;
    fs::write(folder.path().join("rows.csv"), csv)?;
    Ok(folder)
}

/// Runs a batch on the folder's `rows.csv`.
pub fn timed(url: &str, folder: &TempDir, flags: &[String]) -> Result<Cost> {
    let mut time = Command::new("time");
    time.arg("--format=%e %U %S %M").arg(command());
    // This is the only template that a strict fake API starts with.
    time.args(["batch", "rows.csv", "--project=getting-started", "--template=welcome"]);
    time.args(["--key=number", "--out=out"]).args(flags).current_dir(folder);
    time.env("POLI_PAGE_API_KEY", FakeApi::API_KEY).env("POLI_PAGE_BASE_URL", url);
    let (_, log) = output(&mut time)?;

    let figures = log.lines().last().unwrap_or_default().split(' ').map(str::parse);
    let [seconds, user, system, kib] = figures.collect::<Result<Vec<f64>, _>>()?[..] else {
        bail!("GNU time printed no figures: {log}");
    };
    Ok(Cost { seconds, cpu: user + system, peak_mib: kib / 1024.0 })
}

fn sync_time() -> Result<f64> {
    const FILES: u32 = 1000;
    let (folder, start) = (tempfile::tempdir_in(DISK)?, Instant::now());
    for number in 0..FILES {
        let mut file = File::create(folder.path().join(number.to_string()))?;
        file.write_all(&[0; PDF_BYTES]).and_then(|()| file.sync_all())?;
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(FILES))
}
