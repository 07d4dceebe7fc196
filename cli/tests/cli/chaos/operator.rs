//! Simulates an operator's decisions. Any of them may be refused, as when a run holds the key.

use super::{FOLDERS, Month};
use crate::support::json_lines;

impl Month {
    pub(super) fn decide(&mut self) {
        let folder = self.rng.usize(..3);
        let keys = Vec::from_iter(self.exports[folder].keys().copied().take(8));
        let key = self.rng.choice(keys).unwrap();
        self.last_change += 1;
        match self.rng.u8(..8) {
            0 => self.erase(folder, key),
            _ if self.erased.contains_key(&key) => {}
            1 | 2 => {
                self.exports[folder].get_mut(&key).unwrap().name = self.last_change;
                // Now and then the row changes with no reissue, and is a conflict.
                if self.rng.u8(..4) > 0 {
                    self.reissue(folder, key, "");
                }
            }
            3 => self.reissue(folder, key, "--unchanged"),
            4 => self.exports[folder].get_mut(&key).unwrap().total = self.last_change,
            _ => {
                let doubts = json_lines(&self.cli.run("ledger list out --in-doubt --json").stdout);
                for doubt in doubts.iter().take(2) {
                    self.resolve(0, doubt["key"].as_str().unwrap().parse().unwrap());
                }
            }
        }
    }

    fn erase(&mut self, folder: usize, key: usize) {
        if self
            .cli
            .run(&format!("erase {} {key} --yes", FOLDERS[folder]))
            .stderr
            .contains("is gone")
        {
            self.happened.insert("erase");
            let count = self.documents().iter().filter(|it| it.key == key).count();
            self.erased.entry(key).or_insert((count, [].into())).1.insert(folder);
            // Restoring one of these backups would bring the erased data back.
            self.reports[folder].clear();
        }
    }

    fn reissue(&mut self, folder: usize, key: usize, flag: &str) {
        if self.cli.run(&format!("ledger reissue {} {key} {flag}", FOLDERS[folder])).code == Some(0)
        {
            self.happened.insert("reissue");
            self.allowed[key] += 1;
        }
    }

    /// Resolves the key with its last document that the ledger does not show, which may be too old.
    fn resolve(&mut self, folder: usize, key: usize) {
        let target = format!("{} {key}", FOLDERS[folder]);
        let shown = self.cli.run(&format!("ledger show {target} --json"));
        let mut unknown = self.documents();
        unknown.retain(|it| it.key == key && !shown.stdout.contains(&it.id));
        let finding = match &unknown[..] {
            _ if shown.code != Some(0) => return,
            [] => "--none".to_owned(),
            [.., last] => format!("--document {}", last.id),
        };
        let resolve = format!("ledger resolve {target} --seen {}", shown.json()["stamp"]);
        let mut exit = self.cli.run(&format!("{resolve} {finding}"));
        if exit.stderr.contains("from before this doubt") {
            exit = self.cli.run(&format!("{resolve} --none"));
        }
        self.happened.extend((exit.code == Some(0)).then_some("resolve"));
    }

    /// Follows the advice in each folder's report until all folders are complete.
    pub(super) fn finish(&mut self) {
        self.cli.api.clear_faults();
        for _ in 0..6 {
            (0..3).for_each(|folder| _ = self.run_to_end(folder, ""));
            if self.verify() {
                return;
            }
            for (folder, name) in FOLDERS.into_iter().enumerate() {
                let report = self.cli.run(&format!("report {name} --json")).json();
                for decision in report["decisions"].as_array().unwrap() {
                    let key = decision["key"].as_str().unwrap().parse().unwrap();
                    self.follow(folder, key, decision["problem"].as_str().unwrap());
                }
            }
        }
        panic!(
            "the month never became complete: {:?}",
            self.cli.run("report out january february")
        );
    }

    fn follow(&mut self, folder: usize, key: usize, problem: &str) {
        let target = format!("{} {key}", FOLDERS[folder]);
        let latest =
            self.cli.run(&format!("ledger show {target} --json")).json()["document_id"].take();
        let paid = self.documents().into_iter().find(|it| it.id == latest).map(|it| it.row);
        let row = self.exports[folder].get_mut(&key).unwrap();
        match (problem, paid) {
            ("it is in doubt", _) => self.resolve(folder, key),
            ("its reissue is not rendered yet", _) => {
                _ = self.cli.run(&format!("ledger reissue {target} --cancel"))
            }
            ("it has changed since it was paid for", Some(paid)) if paid.name == row.name => {
                let is_kept = self.cli.run(&format!("ledger keep {target}")).code == Some(0);
                self.happened.extend(is_kept.then_some("keep"));
            }
            (
                "it has changed since it was paid for"
                | "its row has the data from before its correction",
                Some(paid),
            ) => *row = paid,
            _ if problem.starts_with("it was erased") => self.erase(folder, key),
            // An older report names it, and its row is in conflict too. The next run after that fetches it.
            ("its PDF is missing", _) => {}
            // Another folder's decision has changed the key since the report.
            (_, None) => {}
            _ => panic!("{target}: {problem}"),
        }
    }
}
