//! One line of the report.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indexmap::IndexMap;
use polipage::chrono::{DateTime, SecondsFormat, Utc};
use polipage::types::Diagnostic;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::place::Place;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Done,
    Failed,
    InDoubt,
    #[default]
    NotStarted,
    Erased,
}

/// Why a line was written, if not for the end of its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    /// A run began. Only older releases write it, and they list no row before it has ended.
    Started,
    Resolved,
    Reissued,
}

/// Scripts read these fields: add to them, and change none. Add no value to `outcome` or `mark`
/// either, since older releases would pass over the line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) line: u64,
    pub(crate) key: String,
    pub(crate) outcome: Status,
    pub(crate) file: Option<String>,
    pub(crate) document_id: Option<String>,
    pub(crate) possible_duplicates: u32,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) error_code: Option<String>,
    pub(crate) error: Option<String>,
    pub(crate) time: Option<String>,
    pub(crate) environment: Option<String>,
    pub(crate) template: Option<String>,
    pub(crate) template_id: Option<String>,
    pub(crate) template_version: Option<String>,
    pub(crate) locale: Option<String>,
    pub(crate) request_id: Option<String>,
    /// The key's PDF in the folder, whatever the outcome, and its hash.
    pub(crate) saved_as: Option<String>,
    pub(crate) sha256: Option<String>,
    pub(crate) base_url: Option<String>,
    pub(crate) ledger: Option<String>,
    #[serde(default)]
    pub(crate) earlier: Vec<Earlier>,
    pub(crate) mark: Option<Mark>,
    /// With the next two, what the ledger needs to take the key back. Older reports have none of them.
    pub(crate) input_hash: Option<String>,
    #[serde(default)]
    pub(crate) attempts: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) in_flight: bool,
    /// The name that its PDF is about to get. After a kill, the file may be there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) planned_as: Option<String>,
    /// Whether a person had the ledger forget the key, on purpose.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) pruned: bool,
    /// Of an erased key: whether it has a document that `erase` has yet to delete. `None` is no news.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) undeleted: Option<bool>,
    /// The attempt that stored nothing, and whose line this one takes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) undoes: Option<String>,
    /// From `--carry`, by column. With `fields`, it is of the row that the document was made from.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) carried: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub(crate) fields: Fields,
    /// Of a conflict: the fields that differ from those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) changed: Vec<String>,
}

/// A document that the key had before, or a doubt that it had in another ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Earlier {
    /// `None` for a doubt.
    pub(crate) document_id: Option<String>,
    pub(crate) possible_duplicates: u32,
    pub(crate) time: Option<String>,
    pub(crate) environment: Option<String>,
    pub(crate) template: Option<String>,
    pub(crate) request_id: Option<String>,
}

pub(crate) fn timestamp(time: impl Into<DateTime<Utc>>) -> String {
    time.into().to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn within(folder: &Path, name: &str) -> Option<PathBuf> {
    (name.ends_with(".pdf") && !name.contains(['/', '\\', ':'])).then(|| folder.join(name))
}

impl Line {
    /// A row that has not started.
    pub(crate) fn new(line: u64, key: &str, place: &Place, template: &str) -> Self {
        Self {
            line,
            key: key.to_owned(),
            time: Some(timestamp(SystemTime::now())),
            environment: Some(place.environment.clone()),
            template: Some(template.to_owned()),
            base_url: Some(place.base_url.clone()),
            ledger: Some(place.ledger.clone()),
            ..Self::default()
        }
    }

    /// `None` in a report of ledger format 1.
    pub(crate) fn place(&self) -> Option<Place> {
        Some(Place {
            environment: self.environment.clone()?,
            base_url: self.base_url.clone()?,
            ledger: self.ledger.clone()?,
        })
    }

    /// Whether it has a document, or a doubt, of its own.
    pub(crate) fn is_paid(&self) -> bool {
        self.document_id.is_some() || self.outcome == Status::InDoubt
    }

    /// Whether it must stay though its row is no longer in the file.
    pub(crate) fn is_lasting(&self) -> bool {
        self.is_paid() || !self.earlier.is_empty() || self.outcome == Status::Erased
    }

    /// The id of each document that the key has had, with its environment.
    pub(crate) fn documents(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let earlier = self.earlier.iter().map(|it| (&it.document_id, &it.environment));
        let all = earlier.chain([(&self.document_id, &self.environment)]);
        all.filter_map(|(id, environment)| Some((id.as_deref()?, environment.as_deref())))
    }

    /// How many more documents may be stored for the key, with no id known.
    pub(crate) fn doubts(&self) -> u32 {
        let earlier = self
            .earlier
            .iter()
            .map(|it| it.possible_duplicates + u32::from(it.document_id.is_none()));
        earlier.sum::<u32>() + self.possible_duplicates + u32::from(self.outcome == Status::InDoubt)
    }

    /// Where its PDF is. A name that would lead out of the folder counts as none.
    pub(crate) fn pdf(&self, folder: &Path) -> Option<PathBuf> {
        within(folder, self.saved_as.as_ref()?)
    }

    /// Everywhere that a PDF of it may be.
    pub(crate) fn possible_pdfs(&self, folder: &Path) -> Vec<PathBuf> {
        self.saved_as
            .iter()
            .chain(&self.planned_as)
            .filter_map(|name| within(folder, name))
            .collect()
    }

    /// With those that corrections have replaced.
    pub(crate) fn all_pdfs(&self, folder: &Path) -> Vec<PathBuf> {
        [self.possible_pdfs(folder), self.superseded_pdfs(folder)].concat()
    }
}
