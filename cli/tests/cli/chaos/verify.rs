//! Compares the folders and their reports with what the server has stored.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{FOLDERS, KEYS, Month, Row};

#[derive(Clone)]
pub(super) struct Document {
    pub(super) id: String,
    pub(super) key: usize,
    pub(super) row: Row,
    /// The fake's PDF contains the row's data as text.
    pdf: Vec<u8>,
}

/// Lists the files recursively, including temporary ones.
fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

impl Month {
    pub(super) fn documents(&self) -> Vec<Document> {
        let read = |document: polipage::testing::StoredDocument| {
            let data: Value = serde_json::from_str(document.request.data.as_json()).unwrap();
            let number = |field: &str| {
                data[field].as_str().unwrap().rsplit('-').next().unwrap().parse().unwrap()
            };
            let row = Row { name: number("name"), total: number("total") };
            Document {
                id: document.document_id,
                key: number("id") as usize,
                row,
                pdf: document.pdf.into(),
            }
        };
        self.cli.api.documents().into_iter().map(read).collect()
    }

    /// Checks the invariants, and returns whether the reports call all folders complete.
    pub(super) fn verify(&mut self) -> bool {
        let documents = self.documents();
        for key in 0..KEYS {
            let count = documents.iter().filter(|it| it.key == key).count();
            assert!(count <= self.allowed[key], "key {key} was paid for with no decision");
            assert!(self.erased.get(&key).is_none_or(|it| it.0 == count), "key {key} was erased");
        }
        let complete = [0, 1, 2].map(|folder| {
            let is_complete = self.verify_report(folder, &documents);
            self.verify_files(folder, &documents, is_complete);
            is_complete
        });
        complete == [true; 3]
    }

    fn verify_report(&self, folder: usize, documents: &[Document]) -> bool {
        let exit = self.cli.run(&format!("report {} --check --json", FOLDERS[folder]));
        let report = exit.json();
        let [known, doubts] =
            ["documents", "doubts"].map(|it| report[it].as_u64().unwrap() as usize);
        let stored =
            documents.iter().filter(|it| self.exports[folder].contains_key(&it.key)).count();
        assert!((known..=known + doubts).contains(&stored), "{stored} are stored: {report}");
        assert_eq!(report["forgotten"], 0, "{report}");
        exit.code == Some(0)
    }

    fn verify_files(&mut self, folder: usize, documents: &[Document], is_complete: bool) {
        let (root, mut has) = (self.cli.path(FOLDERS[folder]), BTreeSet::new());
        let mut keys = BTreeSet::new();
        for path in files(&root) {
            let (bytes, name) =
                (fs::read(&path).unwrap(), path.strip_prefix(&root).unwrap().to_str().unwrap());
            let text = format!("{name} {}", String::from_utf8_lossy(&bytes));
            for (key, (_, folders)) in &self.erased {
                let must_be_gone = is_complete || folders.contains(&folder);
                assert!(
                    !must_be_gone || !text.contains(&format!("Name-{key}-")),
                    "{path:?} has key {key}"
                );
            }
            if name.ends_with(".pdf") && !name.starts_with('.') {
                let Document { id, key, row, .. } =
                    documents.iter().find(|it| it.pdf == bytes).unwrap();
                // A document that `ledger keep` assigned to the folder's row may be named by its key.
                let is_kept = self.exports[folder][key] != *row && name == format!("{key}.pdf");
                let is_current = is_kept || name == format!("Name-{key}-{}.pdf", row.name);
                assert!(
                    is_current || name == format!("superseded/{id}.pdf"),
                    "{path:?} is {id}, of {row:?}"
                );
                has.insert(id.clone());
                keys.extend(is_current.then_some(*key));
            }
        }
        let is_erased = |id: &String| {
            documents.iter().any(|it| it.id == *id && self.erased.contains_key(&it.key))
        };
        let lost = self.had[folder].difference(&has).find(|id| !is_erased(id));
        assert_eq!(lost, None, "a PDF has left {root:?}");
        self.had[folder] = has;
        if is_complete {
            let expected = self.exports[folder].keys().filter(|key| !self.erased.contains_key(key));
            assert_eq!(keys, expected.copied().collect(), "{root:?}");
        }
    }
}
