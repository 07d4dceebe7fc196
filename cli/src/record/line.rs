//! One line of the report, and how a newer one takes over from an older without losing anything.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use polipage::chrono::{DateTime, SecondsFormat, Utc};
use polipage::types::Diagnostic;
use serde::{Deserialize, Serialize};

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
    /// A run began. Should it be killed at once, the folder still knows its place.
    Started,
    Resolved,
    Reissued,
}

/// Scripts read these fields: add to them, and change none.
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
        let name = self.saved_as.as_ref()?;
        (name.ends_with(".pdf") && !name.contains(['/', '\\', ':'])).then(|| folder.join(name))
    }

    /// This line in place of `old`, with every id and every doubt of both.
    #[must_use]
    pub(crate) fn after(self, old: Self) -> Self {
        let is_same_entry = old.place().zip(self.place()).is_none_or(|(one, other)| one.is(&other))
            && old.template.iter().zip(&self.template).all(|(one, other)| one == other);
        let has_no_news =
            !self.is_paid() && self.mark != Some(Mark::Resolved) && self.outcome != Status::Erased;
        let is_erased = old.outcome == Status::Erased && self.mark != Some(Mark::Reissued);

        let (mut kept, other) = if is_erased && self.outcome != Status::Erased {
            let counted_by = if self.mark == Some(Mark::Resolved) { &self } else { &old };
            let possible_duplicates = counted_by.possible_duplicates;
            (Self { line: self.line, possible_duplicates, ..old }, self)
        } else if is_same_entry && has_no_news && old.is_paid() {
            (old.clone().failed_as(&self), Self { earlier: self.earlier, ..old })
        } else {
            (self.with_facts_of(&old), old)
        };

        // The same entry's ledger knows best what became of a doubt.
        let is_superseded = match &other.document_id {
            Some(_) => other.document_id != kept.document_id,
            None => other.outcome == Status::InDoubt && !is_same_entry,
        };
        let superseded = is_superseded.then(|| other.as_earlier());
        for earlier in other.earlier.into_iter().chain(superseded) {
            let is_it = |known: &Earlier| match &known.document_id {
                Some(_) => known.document_id == earlier.document_id,
                None => *known == earlier,
            };
            if !kept.earlier.iter().any(is_it) {
                kept.earlier.push(earlier);
            }
        }
        kept.earlier.retain(|it| it.document_id.is_none() || it.document_id != kept.document_id);
        kept
    }

    /// A paid line, after a run that could do nothing for its row. A doubt stays a doubt.
    fn failed_as(mut self, new: &Self) -> Self {
        self.line = new.line;
        if new.outcome == Status::Failed {
            (self.error_code, self.error, self.file) =
                (new.error_code.clone(), new.error.clone(), None);
            self.outcome = if self.document_id.is_some() { Status::Failed } else { self.outcome };
        }
        self
    }

    /// Keeps what only the run that rendered the document could know, and the PDF that it saved.
    fn with_facts_of(mut self, old: &Self) -> Self {
        if self.saved_as.is_none() && self.outcome != Status::Erased {
            (self.saved_as, self.sha256) = (old.saved_as.clone(), old.sha256.clone());
        }
        if self.is_paid() && old.is_paid() && self.document_id == old.document_id {
            self.time = old.time.clone().or(self.time);
            self.request_id = old.request_id.clone().or(self.request_id);
            self.template_id = self.template_id.or(old.template_id.clone());
            self.template_version = self.template_version.or(old.template_version.clone());
            if self.diagnostics.is_empty() && self.outcome != Status::Erased {
                self.diagnostics.clone_from(&old.diagnostics);
            }
        }
        self
    }

    fn as_earlier(&self) -> Earlier {
        Earlier {
            document_id: self.document_id.clone(),
            possible_duplicates: self.possible_duplicates,
            time: self.time.clone(),
            environment: self.environment.clone(),
            template: self.template.clone(),
            request_id: self.request_id.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn any_line() -> impl Strategy<Value = Line> {
        let outcomes = [Status::Done, Status::Failed, Status::InDoubt, Status::NotStarted];
        (proptest::sample::select(outcomes.to_vec()), 0..4, any::<bool>()).prop_map(
            |(outcome, id, is_live)| {
                let environment = if is_live { "live" } else { "sandbox" }.to_owned();
                let place = Place { environment, base_url: String::new(), ledger: String::new() };
                let has_id = outcome == Status::Done || (outcome == Status::Failed && id > 1);
                let document_id = has_id.then(|| format!("{}_{id}", place.environment));
                Line { outcome, document_id, ..Line::new(1, "k", &place, "p/t") }
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_run_loses_an_id_and_only_a_document_ends_a_doubt(lines in prop::collection::vec(any_line(), 1..7)) {
            let mut report = Line::default();
            for (index, line) in lines.iter().enumerate() {
                let (old, had_doubt) = (report.clone(), report.doubts() > 0);
                report = line.clone().after(old.clone());
                for id in lines[..=index].iter().filter_map(|line| line.document_id.as_deref()) {
                    prop_assert_eq!(report.documents().filter(|(known, _)| *known == id).count(), 1);
                }
                prop_assert!(!had_doubt || line.document_id.is_some() || report.doubts() > 0);
                // Reading the report again folds the old line into the new one.
                prop_assert_eq!(report.clone().after(old).documents().count(), report.documents().count());
            }
        }
    }
}
