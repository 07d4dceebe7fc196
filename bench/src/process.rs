//! Starts the server and client processes, and reads their measurements.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempPath};

use crate::job::{Job, Usage, Who, Work};
use crate::server::Config;

pub struct Server {
    pub url: String,
    child: Child,
    pub certificate: TempPath,
}

impl Server {
    pub fn start(config: &Config) -> Result<Self> {
        let certificate = NamedTempFile::new()?.into_temp_path();
        let mut child = Command::new(env::current_exe()?)
            .args(["--server", &serde_json::to_string(config)?])
            .arg(&certificate)
            .stdout(Stdio::piped())
            .spawn()?;
        let url = BufReader::new(child.stdout.take().context("no pipe")?)
            .lines()
            .next()
            .context("the server did not start")??;
        Ok(Self { url, child, certificate })
    }

    /// Returns the number of render requests that the server has received.
    pub async fn renders(&self) -> Result<usize> {
        let http = polipage::reqwest::Client::builder().no_proxy().build()?;
        Ok(http.get(format!("{}/renders", self.url)).send().await?.json().await?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Job {
    pub fn new(who: Who, work: Work, server: &Server) -> Self {
        let (url, certificate) = (server.url.clone(), server.certificate.to_path_buf());
        Self { who, work, url, certificate, data_bytes: 1000, calls: 1, at_once: 1 }
    }
}

/// Returns the standard output and error of a command that must succeed.
pub fn output(command: &mut Command) -> Result<(String, String)> {
    let output = command
        .env("NO_PROXY", "*")
        .env("RUST_BACKTRACE", "0")
        .output()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    ensure!(output.status.success(), "{command:?} failed: {stderr}");
    Ok((stdout, stderr))
}

/// Adds the arguments and environment that make this program run `job` as a client.
fn as_client<'a>(command: &'a mut Command, job: &Job) -> Result<&'a mut Command> {
    if job.url.starts_with("https") {
        command.env("SSL_CERT_FILE", &job.certificate).env_remove("SSL_CERT_DIR");
    }
    Ok(command.args(["--client", &serde_json::to_string(job)?]))
}

pub fn usage(job: &Job) -> Result<Usage> {
    let (stdout, _) = output(as_client(&mut Command::new(env::current_exe()?), job)?)?;
    Ok(serde_json::from_str(&stdout)?)
}

/// Returns the usage of the run with the median CPU time, but with the median wall time of all runs.
pub fn median_usage(job: &Job, runs: usize) -> Result<Usage> {
    let mut usages = (0..runs).map(|_| usage(job)).collect::<Result<Vec<_>>>()?;
    usages.sort_by(|a, b| a.time.total_cmp(&b.time));
    let time = usages[runs / 2].time;
    usages.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    Ok(Usage { time, ..usages.swap_remove(runs / 2) })
}

/// Returns the allocations per call, measured in the same way as `instructions`.
pub fn allocations(job: &Job) -> Result<f64> {
    let count = |calls| usage(&Job { calls, ..job.clone() }).map(|usage| usage.allocations as f64);
    Ok((count(job.calls + 2)? - count(2)?) / job.calls as f64)
}

/// Returns the instructions per call, from the difference between two runs to exclude startup.
pub fn instructions(job: &Job) -> Result<f64> {
    let count = |calls| -> Result<f64> {
        let mut valgrind = Command::new("valgrind");
        valgrind
            .args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"])
            .arg(env::current_exe()?);
        let (_, log) = output(as_client(&mut valgrind, &Job { calls, ..job.clone() })?)?;
        let total = log
            .lines()
            .find_map(|line| line.split_once("refs:"))
            .context("valgrind printed no count")?
            .1;
        Ok(total.trim().replace(',', "").parse()?)
    };
    Ok((count(job.calls + 2)? - count(2)?) / job.calls as f64)
}
