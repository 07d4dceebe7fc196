//! Runs this test binary again as a worker process.

use std::env;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tokio::time::timeout;

use super::World;

/// In a worker, returns its role, the API's URL and the ledger's URL.
pub(super) fn job() -> Option<[String; 3]> {
    Some(serde_json::from_str(&env::var("POLIPAGE_TEST_WORKER").ok()?).unwrap())
}

pub(super) struct Worker {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Worker {
    /// Runs the test `worker` of `module`.
    pub(super) fn start(module: &str, world: &World, role: &str) -> Self {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "--exact", &format!("ledger::{module}::worker")])
            .env(
                "POLIPAGE_TEST_WORKER",
                serde_json::json!([role, world.api.url(), world.url]).to_string(),
            )
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    pub(super) async fn next_line(&mut self) -> String {
        let read = async {
            loop {
                let line = self.lines.next_line().await.unwrap().expect("the worker ended");
                if let Some((_, line)) = line.split_once("> ") {
                    return line.to_owned();
                }
            }
        };
        timeout(Duration::from_mins(5), read).await.expect("the worker fell silent")
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap().try_into().unwrap()).unwrap()
    }

    pub(super) fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Returns once all its threads have stopped. They run on for a moment after the signal.
    pub(super) fn stop(&self) {
        self.signal(Signal::STOP);
        waitid(WaitId::Pid(self.pid()), WaitIdOptions::STOPPED).unwrap();
    }

    pub(super) async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }
}
