//! Findings that span folders: keys that several folders have, and gaps in the numbering.

use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use polipage::ledger::Entry;
use serde::Serialize;

use super::numbering::{self, Gap};
use crate::output::short_list;
use crate::record::KeyRecord;

#[derive(Default)]
pub(super) struct KeyIndex {
    /// The keys that were paid for, are in doubt or were erased.
    all: Vec<Box<str>>,
    /// Whether there are several folders. If not, `scopes` and `by_key` stay empty.
    has_several_folders: bool,
    /// The distinct pairs of environment and template, so that a key stores only an index.
    scopes: IndexSet<(String, String)>,
    by_key: IndexMap<(usize, Box<str>), Vec<Occurrence>>,
}

/// A key in one folder.
struct Occurrence {
    folder: usize,
    /// The ids of the documents and attempts in the folder's own report. Two folders that share an
    /// id describe the same payment.
    ids: Box<[Box<str>]>,
    /// Whether the key has two documents with no reissue between them, as after a rollback.
    has_two_documents: bool,
    /// The document whose PDF the folder has.
    saved: Option<Box<str>>,
    /// Whether the folder has the key's latest document, and not one that was corrected elsewhere.
    is_current: bool,
    /// Whether the folder's latest run had no row for the key.
    is_absent: bool,
}

/// The findings across folders. Scripts read these fields, so add new ones but never change one.
#[derive(Serialize)]
pub(super) struct Combined {
    pub(super) paid_twice: Vec<InFolders>,
    /// The keys in several folders that were paid for once, as when one export repeats another.
    repeated: Vec<InFolders>,
    pub(super) gaps: Vec<Gap>,
}

#[derive(Serialize)]
pub(super) struct InFolders {
    key: String,
    folders: Vec<String>,
}

impl KeyIndex {
    pub(super) fn new(folders: &[PathBuf]) -> Self {
        Self { has_several_folders: folders.len() > 1, ..Self::default() }
    }

    /// Adds a folder's key. `own` is the report's entry, and `record` includes the ledger's facts.
    pub(super) fn add(&mut self, folder: usize, own: &Entry, record: &KeyRecord) {
        if !record.has_history() {
            return;
        }
        self.all.push(record.key.as_str().into());
        if !self.has_several_folders {
            return;
        }
        let ids = own.payments().into_iter().flat_map(|it| [Some(it.attempt_id()), it.document_id]);
        let mut documents = record.account.entry.payments();
        documents.retain(|it| it.document_id.is_some());
        let saved = record.saved();
        let occurrence = Occurrence {
            folder,
            ids: ids.flatten().map(Box::from).collect(),
            has_two_documents: documents
                .iter()
                .any(|one| documents.iter().any(|it| it.duplicates(one))),
            is_current: saved.as_ref().is_some_and(|it| !it.is_replaced),
            is_absent: record.absence.is_some(),
            saved: saved.and_then(|it| it.document_id).map(Box::from),
        };
        let key = (self.scopes.insert_full(scope(record)).0, record.key.as_str().into());
        self.by_key.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(occurrence);
    }

    /// Returns whether the CSV lists this payment under another folder instead. The first folder
    /// with the current document wins, preferring one whose export has the key.
    pub(super) fn is_repeat(&self, folder: usize, record: &KeyRecord) -> bool {
        let scope = self.scopes.get_index_of(&scope(record));
        let all = scope.and_then(|scope| self.by_key.get(&(scope, record.key.as_str().into())));
        let all = all.map(Vec::as_slice).unwrap_or_default();
        all.iter().find(|it| it.folder == folder).is_some_and(|own| {
            let rank = |it: &Occurrence| (!it.is_current, it.is_absent, it.folder);
            all.iter().any(|other| other.is_one_payment_with(own) && rank(other) < rank(own))
        })
    }

    pub(super) fn across(&self, folders: &[PathBuf]) -> Combined {
        let (mut paid_twice, mut repeated) = (Vec::new(), Vec::new());
        for ((_, key), all) in self.by_key.iter().filter(|(_, all)| all.len() > 1) {
            let folders = all.iter().map(|it| folders[it.folder].display().to_string()).collect();
            let is_once = all.iter().all(|one| {
                !one.has_two_documents && all.iter().all(|it| it.is_one_payment_with(one))
            });
            let list = if is_once { &mut repeated } else { &mut paid_twice };
            list.push(InFolders { key: key.to_string(), folders });
        }
        Combined { paid_twice, repeated, gaps: numbering::gaps(self.all.iter().map(|key| &**key)) }
    }
}

fn scope(record: &KeyRecord) -> (String, String) {
    (record.account.target.environment.clone(), record.account.template.clone())
}

impl Occurrence {
    /// Returns whether both describe one payment. A key not yet sent, or erased unpaid, has no ids.
    fn is_one_payment_with(&self, other: &Self) -> bool {
        let share_one = self.ids.iter().any(|id| other.ids.contains(id));
        let have_two = self.is_current && other.is_current && self.saved != other.saved;
        (self.ids.is_empty() || other.ids.is_empty() || share_one) && !have_two
    }
}

impl Combined {
    /// Returns one paragraph for each kind of finding that occurred.
    pub(super) fn paragraphs(&self) -> Vec<String> {
        let keys = |all: &[InFolders]| {
            short_list(all.iter().map(|it| format!("{:?} in {}", it.key, it.folders.join(" and "))))
        };
        let gaps =
            self.gaps.iter().map(
                |Gap { from, to }| {
                    if from == to { from.clone() } else { format!("{from} to {to}") }
                },
            );
        let mut paragraphs = Vec::new();
        if !self.paid_twice.is_empty() {
            paragraphs.push(format!(
                "Keys that were paid for in more than one folder: {}.\nNext: give all runs one ledger, with --ledger. After a rollback, restore each folder.",
                keys(&self.paid_twice)
            ));
        }
        if !self.repeated.is_empty() {
            let keys = keys(&self.repeated);
            paragraphs.push(format!(
                "Keys that are in more than one folder, and were paid for once: {keys}."
            ));
        }
        if !self.gaps.is_empty() {
            paragraphs.push(format!("Gaps in the numbering: {}.", short_list(gaps)));
        }
        paragraphs
    }
}
