//! What shows only across folders: keys that several have, and gaps in the numbering.

use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::numbering::{self, Gap};
use crate::output::some_of;
use crate::record::Line;

#[derive(Default)]
pub(super) struct Keys {
    /// Those that were paid for, are in doubt or were erased.
    all: Vec<Box<str>>,
    /// With one folder, the rest stays empty.
    has_several_folders: bool,
    /// Each environment and template, so that a key holds only their index.
    scopes: IndexSet<(Option<String>, Option<String>)>,
    sightings: IndexMap<(usize, Box<str>), Vec<Sighting>>,
}

/// A key in one folder.
struct Sighting {
    folder: usize,
    /// Those of its documents and attempts. Two folders that share one tell of one payment.
    ids: Box<[Box<str>]>,
    /// Whether the folder has the key's latest document, and not one that was corrected elsewhere.
    is_current: bool,
}

/// Scripts read these fields: add to them, and change none.
#[derive(Serialize)]
pub(super) struct Across {
    pub(super) paid_twice: Vec<InFolders>,
    /// Paid for once, as when one month's export repeats another's.
    repeated: Vec<InFolders>,
    pub(super) gaps: Vec<Gap>,
}

#[derive(Serialize)]
pub(super) struct InFolders {
    key: String,
    folders: Vec<String>,
}

impl Keys {
    pub(super) fn new(folders: &[PathBuf]) -> Self {
        Self { has_several_folders: folders.len() > 1, ..Self::default() }
    }

    pub(super) fn add(&mut self, folder: usize, line: &Line, is_current: bool) {
        if !line.is_lasting() {
            return;
        }
        self.all.push(line.key.as_str().into());
        if !self.has_several_folders {
            return;
        }
        let (scope, _) = self.scopes.insert_full((line.environment.clone(), line.template.clone()));
        let ids =
            line.documents().map(|(id, _)| id).chain(line.attempts.iter().map(String::as_str));
        let sighting = Sighting { folder, ids: ids.map(Box::from).collect(), is_current };
        let key = (scope, line.key.as_str().into());
        self.sightings.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(sighting);
    }

    /// Whether another folder's line stands for this one in a register: the first that is current.
    pub(super) fn is_repeat(&self, folder: usize, line: &Line) -> bool {
        let scope = self.scopes.get_index_of(&(line.environment.clone(), line.template.clone()));
        let all = scope.and_then(|scope| self.sightings.get(&(scope, line.key.as_str().into())));
        let all = all.map(Vec::as_slice).unwrap_or_default();
        all.iter().find(|it| it.folder == folder).is_some_and(|own| {
            let rank = |it: &Sighting| (!it.is_current, it.folder);
            all.iter().any(|other| other.is_one_payment_with(own) && rank(other) < rank(own))
        })
    }

    pub(super) fn across(&self, folders: &[PathBuf]) -> Across {
        let (mut paid_twice, mut repeated) = (Vec::new(), Vec::new());
        for ((_, key), all) in self.sightings.iter().filter(|(_, all)| all.len() > 1) {
            let folders = all.iter().map(|it| folders[it.folder].display().to_string()).collect();
            let is_once = all.iter().all(|it| it.is_one_payment_with(&all[0]));
            let list = if is_once { &mut repeated } else { &mut paid_twice };
            list.push(InFolders { key: key.to_string(), folders });
        }
        Across { paid_twice, repeated, gaps: numbering::gaps(self.all.iter().map(|key| &**key)) }
    }
}

impl Sighting {
    /// A key that was erased before it was paid for has no id.
    fn is_one_payment_with(&self, other: &Self) -> bool {
        self.ids.is_empty()
            || other.ids.is_empty()
            || self.ids.iter().any(|id| other.ids.contains(id))
    }
}

impl Across {
    /// One paragraph for each kind that there is.
    pub(super) fn paragraphs(&self) -> Vec<String> {
        let keys = |all: &[InFolders]| {
            some_of(all.iter().map(|it| format!("{:?} in {}", it.key, it.folders.join(" and "))))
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
                "Keys that were paid for in more than one folder: {}.\nNext: give all runs one ledger, with --ledger.",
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
            paragraphs.push(format!("Gaps in the numbering: {}.", some_of(gaps)));
        }
        paragraphs
    }
}
