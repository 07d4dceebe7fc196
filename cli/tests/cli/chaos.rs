//! A month in which all goes wrong, judged by the server's own count.
//!
//! Runs are killed, older ledgers and reports are put back, and a person erases, resolves and
//! reissues meanwhile. A seed gives the same steps, though not the same timing. `POLIPAGE_MONTHS`
//! sets how many seeds to try.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;
use polipage::testing::Fault;
use serde_json::Value;

use crate::support::{Desk, Ended, json_lines, until};

const ROWS: usize = 60;
const ROUNDS: usize = 14;
const FILES: [&str; 2] = ["out/ledger.sqlite", "out/report.jsonl"];

struct Month {
    desk: Desk,
    dice: Rng,
    retries_in_doubt: bool,
    /// Each row's total. A correction raises it.
    totals: Vec<u32>,
    /// With how many documents each had stored by then.
    erased: BTreeMap<usize, usize>,
    /// Of the ledger, and of the report.
    backups: [Vec<Vec<u8>>; 2],
    last_put_back: usize,
    /// What has happened, in this month and those before.
    happened: BTreeSet<&'static str>,
}

impl Month {
    fn export(&self) {
        let rows = self.totals.iter().enumerate().map(|(id, total)| format!("{id},{total}\n"));
        self.desk.write("rows.csv", format!("id,total\n{}", rows.collect::<String>()));
    }

    /// The id and the data of each document that the server has stored for a key.
    fn stored(&self, key: usize) -> Vec<(String, String)> {
        let documents = self.desk.api.documents().into_iter();
        let all = documents.map(|it| (it.document_id, it.request.data.as_json().to_owned()));
        all.filter(|(_, data)| data.contains(&format!(r#""id":"{key}""#))).collect()
    }

    fn run_batch(&mut self) {
        let flag = if self.retries_in_doubt && self.dice.bool() { "--retry-in-doubt" } else { "" };
        let kill_at = self.desk.api.documents().len() + self.dice.usize(1..8);
        let mut run =
            self.desk.batch_command(&format!("rows.csv --concurrency 3 {flag}")).spawn().unwrap();
        if self.dice.bool() {
            self.decide();
        }
        until(|| self.desk.api.documents().len() >= kill_at || run.try_wait().unwrap().is_some());
        if run.try_wait().unwrap().is_none() {
            self.desk.kill(run);
            self.happened.insert("kill");
            // For the server to read what the run had sent.
            thread::sleep(Duration::from_millis(100));
        } else if Ended::from(run.wait_with_output()).stderr.contains("has forgotten") {
            self.happened.insert("forgotten");
            self.desk.run("ledger restore out").expect(0, "Keys restored");
        }
    }

    /// Any of these may be refused, as when a run holds the key.
    fn decide(&mut self) {
        let key = self.dice.usize(..ROWS / 2);
        match self.dice.u8(..4) {
            0 if self.desk.run(&format!("erase out {key} --yes")).code != Some(2) => {
                self.happened.insert("erase");
                self.erased.insert(key, self.stored(key).len());
            }
            1 if !self.erased.contains_key(&key)
                && self.desk.run(&format!("ledger reissue out {key}")).code == Some(0) =>
            {
                self.happened.insert("reissue");
                self.totals[key] += 1;
            }
            _ => {
                let doubts = json_lines(&self.desk.run("ledger list out --in-doubt --json").stdout);
                doubts.iter().take(2).for_each(|entry| self.resolve(entry));
            }
        }
    }

    fn resolve(&mut self, entry: &Value) {
        let key: usize = entry["key"].as_str().unwrap().parse().unwrap();
        let known = self.desk.run(&format!("ledger show out {key}")).stdout;
        // The vendor finds the key's last document, unless that is one from before a reissue.
        let found = self.stored(key).pop().filter(|(id, _)| !known.contains(id));
        let word = found.map_or("--none".to_owned(), |(id, _)| format!("--document {id}"));
        let ended =
            self.desk.run(&format!("ledger resolve out {key} --seen {} {word}", entry["stamp"]));
        self.happened.extend((ended.code == Some(0)).then_some("resolve"));
    }

    /// One of the two at a time. What both have lost, nothing can know.
    fn put_back_a_backup(&mut self) {
        let which = self.dice.usize(..2);
        if std::mem::replace(&mut self.last_put_back, which) != which {
            self.desk.run("ledger restore out").expect(0, "Keys restored");
        }
        self.happened.insert(FILES[which]);
        self.desk.write(FILES[which], self.dice.choice(&self.backups[which]).unwrap());
    }

    /// Says whether the report calls the month whole.
    fn judge(&self) -> bool {
        let ended = self.desk.run("report out --json");
        let (report, pdfs) = (ended.json(), self.desk.stored());
        let told = report["documents"].as_u64().unwrap() + report["doubts"].as_u64().unwrap();
        assert!(
            self.desk.api.documents().len() as u64 <= told,
            "a document went unreported: {report}"
        );
        let sheet = self.desk.run("report out --format csv").stdout;
        for key in 0..ROWS {
            let stored = self.stored(key);
            let mut rows = sheet.lines().map(|row| Vec::from_iter(row.split(',')));
            let row = rows.find(|row| row[1] == key.to_string()).unwrap();
            let unknown =
                stored.iter().filter(|(id, _)| !row.iter().any(|cell| cell.contains(id))).count();
            let doubts = row[5].parse::<usize>().unwrap() + usize::from(row[2] == "in_doubt");
            // The doubts of a document that was replaced are only in the totals.
            assert!(unknown <= doubts || !row[6].is_empty(), "unreported: {stored:?} in {row:?}");
            let inputs: BTreeSet<_> = stored.iter().map(|(_, data)| data).collect();
            assert!(
                self.retries_in_doubt || inputs.len() == stored.len(),
                "paid twice: {stored:?}"
            );
            assert!(
                self.erased.get(&key).is_none_or(|count| *count == stored.len()),
                "erased: {stored:?}"
            );
            if ended.code == Some(0) {
                let pdf = std::fs::read(self.desk.path(&format!("out/{key}.pdf"))).ok();
                assert_eq!(pdf.is_none(), self.erased.contains_key(&key), "key {key}: {report}");
                assert!(pdf.is_none_or(|pdf| pdfs[&key.to_string()].contains(&pdf)), "key {key}");
            }
        }
        ended.code == Some(0)
    }

    /// Does as the report says, until the month is whole.
    fn finish(&mut self) {
        self.desk.api.clear_faults();
        self.desk.run("ledger restore out").expect(0, "Keys restored");
        for _ in 0..4 {
            self.desk.batch("rows.csv");
            if self.judge() {
                return;
            }
            for decision in
                self.desk.run("report out --json").json()["decisions"].as_array().unwrap()
            {
                let (key, problem) = (&decision["key"], decision["problem"].as_str().unwrap());
                match problem {
                    "it is in doubt" => self
                        .resolve(&self.desk.run(&format!("ledger show out {key} --json")).json()),
                    "it has changed since it was paid for" => {
                        _ = self.desk.run(&format!("ledger reissue out {key}"))
                    }
                    "its reissue is not rendered yet" => {
                        _ = self.desk.run(&format!("ledger reissue out {key} --cancel"))
                    }
                    _ if problem.starts_with("it was erased") => {
                        _ = self.desk.run(&format!("erase out {key} --yes"))
                    }
                    _ => panic!("{decision}"),
                }
            }
        }
        panic!("the month never became whole: {:?}", self.desk.run("report out"));
    }
}

#[test]
fn nothing_is_paid_twice_unreported_and_only_a_whole_month_is_called_so() {
    let mut happened = BTreeSet::new();
    for seed in 0..env::var("POLIPAGE_MONTHS").map_or(4, |count| count.parse().unwrap()) {
        println!("seed {seed}");
        let (desk, dice, (erased, backups, last_put_back)) =
            (Desk::new(), Rng::with_seed(seed), Default::default());
        let (retries_in_doubt, totals) = (seed % 2 == 1, vec![0; ROWS]);
        let mut month = Month {
            desk,
            dice,
            retries_in_doubt,
            totals,
            erased,
            backups,
            last_put_back,
            happened,
        };
        month.export();
        month.desk.batch("rows.csv --limit 1").expect(0, "1 of 1");
        for fault in
            [Fault::lost_answer(), Fault::lost_request(), Fault::error("PUBLISH_IN_PROGRESS")]
        {
            month.desk.api.inject(fault.on("render").sometimes(0.06));
        }
        month.desk.api.inject(Fault::latency(Duration::from_millis(30)).always());

        for _ in 0..ROUNDS {
            for (backups, file) in month.backups.iter_mut().zip(FILES) {
                backups.push(month.desk.read(file));
            }
            month.run_batch();
            month.decide();
            month.export();
            if month.dice.u8(..3) == 0 {
                month.put_back_a_backup();
            }
            month.judge();
        }
        month.finish();
        happened = month.happened;
    }
    // Without these, a month in which nothing happens would pass.
    assert_eq!(
        Vec::from_iter(happened),
        ["erase", "forgotten", "kill", FILES[0], FILES[1], "reissue", "resolve"]
    );
}
