//! Simulates a month full of failures, and checks it against the documents that the server stored.
//!
//! Three folders share one ledger, and two runs may be active at once. Runs are stopped and killed,
//! older ledgers and reports are restored, and an operator makes decisions. Files are named by their
//! data. A seed gives the same steps, though not the same timing. `POLIPAGE_MONTHS` sets how many seeds to try.

mod operator;
mod verify;

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, thread};

use fastrand::Rng;
use polipage::testing::Fault;

use crate::support::{Exit, TestCli, json_lines, until};

const KEYS: usize = 24;
const ROUNDS: usize = 12;
/// The first folder contains the ledger.
const FOLDERS: [&str; 3] = ["out", "january", "february"];
const LEDGER: &str = "out/ledger.sqlite";

/// A row's data. A correction changes its name, and a change that is kept changes its total.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Row {
    name: u32,
    total: u32,
}

struct Month {
    cli: TestCli,
    rng: Rng,
    /// Each folder's rows by key. A correction changes the row in only one folder.
    exports: [BTreeMap<usize, Row>; 3],
    last_change: u32,
    /// How many documents each key may have: one, and one for each decision.
    allowed: [usize; KEYS],
    /// For each erased key, its document count at the erasure and the folders where `erase` ran.
    erased: BTreeMap<usize, (usize, BTreeSet<usize>)>,
    /// The documents whose PDFs each folder has had.
    had: [BTreeSet<String>; 3],
    ledgers: Vec<Vec<u8>>,
    reports: [Vec<Vec<u8>>; 3],
    /// The kinds of event that have occurred in this month and the earlier ones.
    happened: BTreeSet<&'static str>,
}

impl Month {
    fn new(seed: u64, happened: BTreeSet<&'static str>) -> Self {
        let export = |has: fn(&usize) -> bool| {
            (0..KEYS).filter(has).map(|key| (key, Row::default())).collect()
        };
        let exports =
            [export(|_| true), export(|key| *key >= KEYS / 3), export(|key| key % 2 == 0)];
        let (last_change, erased, had, ledgers, reports) = Default::default();
        let (cli, rng, allowed) = (TestCli::new(), Rng::with_seed(seed), [1; KEYS]);
        Self { cli, rng, exports, last_change, allowed, erased, had, ledgers, reports, happened }
    }

    fn start(&self, folder: usize, flags: &str) -> Child {
        let name = FOLDERS[folder];
        let rows = self.exports[folder]
            .iter()
            .map(|(key, row)| format!("{key},Name-{key}-{},{}\n", row.name, row.total));
        // Another run may be reading the last export.
        self.cli.write("new.csv", format!("id,name,total\n{}", rows.collect::<String>()));
        fs::rename(self.cli.path("new.csv"), self.cli.path(&format!("{name}.csv"))).unwrap();
        let flags = format!(
            "--name {{name}} --carry name --concurrency 3 --ledger sqlite://{LEDGER} {flags}"
        );
        self.cli.batch_command(&format!("{name}.csv --out {name} {flags}")).spawn().unwrap()
    }

    fn run_to_end(&self, folder: usize, flags: &str) -> Exit {
        self.start(folder, flags).wait_with_output().into()
    }

    /// Starts one or two runs, which finish normally or are stopped by SIGTERM or a kill.
    fn run_batches(&mut self, may_decide: bool) {
        let mut flags = "";
        if may_decide && self.rng.u8(..4) == 0 {
            flags = "--retry-in-doubt";
            let doubts = json_lines(&self.cli.run("ledger list out --in-doubt --json").stdout);
            doubts.iter().for_each(|it| {
                self.allowed[it["key"].as_str().unwrap().parse::<usize>().unwrap()] += 1
            });
            self.happened.extend((!doubts.is_empty()).then_some("retry"));
        }
        let mut folders = vec![self.rng.usize(..3)];
        // With `--retry-in-doubt`, a second run would also retry the first one's attempts in flight.
        if flags.is_empty() && self.rng.bool() {
            folders.push(if self.rng.bool() { folders[0] } else { self.rng.usize(..3) });
            self.happened.insert(if folders[0] == folders[1] {
                "two runs in a folder"
            } else {
                "two folders"
            });
        }
        let end_at = self.cli.api.requests().len() + self.rng.usize(1..16);
        let mut runs = Vec::from_iter(folders.iter().map(|folder| self.start(*folder, flags)));
        if may_decide && self.rng.bool() {
            self.decide();
        }
        until(|| {
            self.cli.api.requests().len() >= end_at
                || runs.iter_mut().all(|it| it.try_wait().unwrap().is_some())
        });

        if runs[0].try_wait().unwrap().is_none() && self.rng.u8(..3) == 0 {
            Command::new("kill").arg(runs[0].id().to_string()).status().unwrap();
            self.happened.insert("SIGTERM");
        } else if runs[0].try_wait().unwrap().is_none() && self.rng.bool() {
            runs.iter_mut().for_each(|run| run.kill().unwrap());
            self.happened.insert("kill");
            // The server needs time to read what the runs had sent.
            thread::sleep(Duration::from_millis(100));
        }
        for run in runs {
            let exit = Exit::from(run.wait_with_output());
            let has_forgotten =
                exit.stderr.contains("has forgotten") || exit.stdout.contains("has forgotten");
            assert!(!may_decide || !has_forgotten, "{exit:?}");
            assert!(has_forgotten || matches!(exit.code, None | Some(0 | 1)), "{exit:?}");
            self.happened.extend(has_forgotten.then_some("forgotten"));
        }
        self.cli.sql("UPDATE polipage_ledger SET lease_until = 0");
    }

    fn restore_all(&self) {
        let exit = self.cli.run(&format!("ledger restore {}", FOLDERS.join(" "))).expect(0, "");
        assert_eq!(exit.stdout.matches("Keys restored").count(), FOLDERS.len());
    }

    /// Rolls back the ledger or a report. It never does both, since that loss cannot be detected.
    fn roll_back(&mut self) {
        self.restore_all();
        let folder = self.rng.usize(..6);
        if let Some(report) = self.reports.get(folder).and_then(|all| self.rng.choice(all)) {
            self.cli.write(&format!("{}/report.jsonl", FOLDERS[folder]), report);
            self.happened.insert("older report");
        } else if let Some(ledger) = self.rng.choice(&self.ledgers) {
            self.cli.write(LEDGER, ledger);
            self.happened.insert("older ledger");
            // Nobody notices at first, so a folder that does not know a key may pay for it again.
            let before = self.cli.api.documents().len();
            self.run_batches(false);
            for document in self.documents().into_iter().skip(before) {
                self.allowed[document.key] += 1;
                self.erased.entry(document.key).and_modify(|(count, _)| *count += 1);
            }
        }
        self.restore_all();
    }
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn pdfs_erasures_and_reports_stay_consistent_with_the_server() {
    let mut happened = BTreeSet::new();
    let number =
        |name, default| env::var(name).map_or(default, |text: String| text.parse().unwrap());
    for seed in (number("POLIPAGE_SEED", 0)..).take(number("POLIPAGE_MONTHS", 4) as usize) {
        println!("seed {seed}");
        let mut month = Month::new(seed, happened);
        (0..3).for_each(|folder| _ = month.run_to_end(folder, "--limit 1").expect(0, "1 of 1"));
        for fault in
            [Fault::lost_answer(), Fault::lost_request(), Fault::error("PUBLISH_IN_PROGRESS")]
        {
            month.cli.api.inject(fault.on("render").sometimes(0.08));
        }
        month.cli.api.inject(Fault::latency(Duration::from_millis(30)).always());

        for _ in 0..ROUNDS {
            month.ledgers.push(month.cli.read(LEDGER));
            for (reports, folder) in month.reports.iter_mut().zip(FOLDERS) {
                reports.push(month.cli.read(&format!("{folder}/report.jsonl")));
            }
            month.run_batches(true);
            month.decide();
            month.decide();
            if month.rng.u8(..4) == 0 {
                month.roll_back();
            }
            month.verify();
        }
        month.finish();
        happened = month.happened;
    }
    // Without these, a month in which nothing happens would pass.
    let all = "SIGTERM,erase,keep,kill,older ledger,older report,reissue,resolve,two folders,two runs in a folder";
    assert_eq!(all.split(',').find(|it| !happened.contains(it)), None, "{happened:?}");
}
