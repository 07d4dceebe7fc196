//! Writes into the report what becomes of each row, as it happens.
//!
//! A row is written down as a doubt before its render leaves, and its id as soon as the answer comes.
//! So the report alone is truthful whenever the run is killed, whatever has become of the ledger.

use std::collections::HashMap;

use anyhow::{Context, Result};
use polipage::batch::{AttemptEvent, Outcome, Stage};
use polipage::{Error, ErrorKind};
use serde::Deserialize;

use crate::output::describe;
use crate::record::{self, Journal, Line, Status, fields};

pub(super) struct Recorder {
    /// `None` once it is closed.
    journal: Option<Journal>,
    /// By the job's index.
    rows: HashMap<usize, Started>,
    denies_diagnostics: bool,
}

/// A row that the batch has taken.
pub(super) struct Started {
    /// What this run knows of the row before it is sent.
    pub(super) blank: Line,
    pub(super) file: String,
    /// Its line in the report, without the doubt of an attempt in flight.
    pub(super) settled: Line,
    pub(super) attempt_in_flight: Option<String>,
    /// Whether a PDF of another template, server or ledger has its name.
    pub(super) would_replace: bool,
}

impl Recorder {
    pub(super) fn new(journal: Journal, denies_diagnostics: bool) -> Self {
        Self { journal: Some(journal), rows: HashMap::new(), denies_diagnostics }
    }

    fn journal(&mut self) -> Result<&mut Journal> {
        self.journal.as_mut().context("the report is closed")
    }

    pub(super) fn append(&mut self, line: &Line) -> Result<()> {
        self.journal()?.append(line)
    }

    /// As [`Journal::close_in_order`].
    pub(super) fn close(&mut self, keys: impl Iterator<Item = Result<String>>) -> Result<usize> {
        self.journal.take().map_or(Ok(0), |journal| journal.close_in_order(keys))
    }

    pub(super) fn start(&mut self, index: usize, row: Started) {
        self.rows.insert(index, row);
    }

    pub(super) fn attempt(&mut self, event: &AttemptEvent<'_>) -> Result<()> {
        let Some(row) = self.rows.get_mut(&event.index) else { return Ok(()) };
        let mut line = row.blank.clone().with_note(&event.note);
        line.request_id = event.request_id.map(str::to_owned);
        // The API's own time follows, with the rest of its answer.
        line.time =
            event.note.sent_at.filter(|_| line.document_id.is_none()).map(record::timestamp);
        let line = line.after(row.settled.clone());
        let line = match event.stage {
            Stage::Sending => {
                row.attempt_in_flight = line.attempts.last().cloned();
                line
            }
            Stage::StoredNothing => {
                Line { undoes: row.attempt_in_flight.take(), ..row.settled.clone() }
            }
            _ => {
                row.settled.clone_from(&line);
                line
            }
        };
        self.append(&line)
    }

    /// Gives what this run made of the row, whether its PDF would replace another, and how the writing went.
    pub(super) fn end(&mut self, outcome: &Outcome) -> Option<(Line, bool, Result<()>)> {
        let Started { blank, file, settled, would_replace, .. } =
            self.rows.remove(&outcome.index)?;
        let mut line = with_outcome(blank, file, outcome);
        if line.outcome == Status::Erased {
            let saved_as = settled.saved_as.clone();
            let written = self.journal().and_then(|journal| {
                journal.erase(Line { saved_as, ..line.clone().after(settled) })
            });
            return Some((line, false, written));
        }
        if outcome.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict) {
            if settled.is_paid() {
                line.changed = fields::changed(&settled.fields, &line.fields);
            }
            line.error = Some(fields::conflict(&line.changed));
        }
        if line.diagnostics.is_empty() && settled.document_id == line.document_id {
            line.diagnostics.clone_from(&settled.diagnostics);
        }
        if self.denies_diagnostics && line.outcome == Status::Done {
            deny_diagnostics(&mut line);
        }
        let merged = line.clone().after(settled.clone());
        let written = if merged == settled { Ok(()) } else { self.append(&merged) };
        Some((line, would_replace, written))
    }
}

fn with_outcome(line: Line, file: String, outcome: &Outcome) -> Line {
    /// The API has had no versions of templates since 0.10. Should it name one again, it is recorded.
    #[derive(Deserialize)]
    struct Versioned {
        version: String,
    }
    let (error, response) = (outcome.result.as_ref().err(), outcome.response.as_ref());
    let versioned = response.and_then(|it| serde_json::from_slice::<Versioned>(it.raw_body()).ok());
    let file = error.is_none().then_some(file);
    let doubts =
        error.filter(|_| outcome.document_id.is_none()).map_or(0, Error::possible_duplicates);
    let note = outcome.note.as_ref().filter(|note| note.document_id == outcome.document_id);
    let is_erased = error.is_some_and(|error| error.kind() == ErrorKind::Erased);
    Line {
        outcome: match error {
            None => Status::Done,
            Some(_) if is_erased => Status::Erased,
            Some(_) if outcome.document_id.is_some() => Status::Failed,
            Some(error) if error.may_have_stored() => Status::InDoubt,
            Some(error) if error.kind() == ErrorKind::Aborted => Status::NotStarted,
            Some(_) => Status::Failed,
        },
        saved_as: file.clone(),
        planned_as: line.planned_as.filter(|_| file.is_none()),
        input_hash: note.and_then(|note| note.input_hash.clone()),
        in_flight: note.is_some_and(|note| note.is_in_flight),
        attempts: note.map(|note| note.attempts.clone()).unwrap_or_default(),
        file,
        document_id: outcome.document_id.clone(),
        // One doubt is in the outcome `in_doubt` itself.
        possible_duplicates: outcome.possible_duplicates
            + doubts.saturating_sub((!is_erased).into()),
        diagnostics: outcome.diagnostics.clone(),
        error_code: error.map(|error| error.code().to_owned()),
        error: error.map(|error| describe(error)),
        time: outcome.stored_at.map(record::timestamp).or(line.time),
        template_id: response.and_then(|document| document.template_id.clone()),
        template_version: versioned.map(|it| it.version),
        request_id: outcome.request_id.clone(),
        sha256: outcome.pdf_sha256.clone(),
        ..line
    }
}

fn deny_diagnostics(line: &mut Line) {
    let Some(first) = line.diagnostics.first() else { return };
    line.error = Some(format!("the API warns of its PDF: {}: {}", first.kind, first.message));
    (line.outcome, line.file, line.error_code) =
        (Status::Failed, None, Some("diagnostics".to_owned()));
}
