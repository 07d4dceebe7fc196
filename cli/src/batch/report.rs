//! `report.jsonl`.
//!
//! During a run, each row that needed work is appended to the old report, so a kill loses nothing.
//! At its end the file is replaced by one with a line for each row, in the input's order. A row that
//! an earlier run paid for keeps its line if this run did not start it, or did not have it.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use polipage::batch::{Delivery, Outcome};
use polipage::types::Diagnostic;
use serde::Serialize;

use super::earlier::{Earlier, Place};
use super::plan::Plan;
use super::status::Status;
use super::{directory, names};
use crate::describe;
use crate::rows::Row;

/// Scripts read these fields: add to them, and change none.
#[derive(Default, Serialize)]
struct Line<'a> {
    line: u64,
    key: &'a str,
    outcome: Status,
    file: Option<String>,
    document_id: Option<&'a str>,
    possible_duplicates: u32,
    diagnostics: &'a [Diagnostic],
    error_code: Option<&'a str>,
    error: Option<String>,
}

pub(super) struct Report {
    pub(super) path: PathBuf,
    journal: File,
    earlier: Earlier,
    /// This run's lines, in the order that rows ended, and where each row's is.
    scratch: File,
    places: Vec<Option<Place>>,
}

impl Report {
    pub(super) fn open(directory: &Path, rows: usize) -> io::Result<Self> {
        let path = directory.join("report.jsonl");
        let journal = File::options().read(true).append(true).create(true).open(&path)?;
        let (earlier, scratch) = (Earlier::read(&journal), tempfile::tempfile()?);
        Ok(Self { path, journal, earlier, scratch, places: vec![None; rows] })
    }

    /// Whether earlier runs paid for some rows, and none of those is in `plan`.
    pub(super) fn is_of_other_keys(&self, plan: &mut Plan) -> Result<bool> {
        let paid = &self.earlier.places;
        Ok(!paid.is_empty() && !plan.rows()?.flatten().any(|row| paid.contains_key(&*row.key)))
    }

    /// Returns whether the row has diagnostics.
    pub(super) fn add(&mut self, line: u64, key: &str, outcome: &Outcome) -> Result<bool> {
        if Status::of(outcome) == Status::NotStarted && self.earlier.places.contains_key(key) {
            return Ok(false);
        }
        let (error, document_id) = (outcome.result.as_ref().err(), outcome.document_id.as_deref());
        let diagnostics = document_id
            .and_then(|id| self.earlier.diagnostics.get(id))
            .unwrap_or(&outcome.diagnostics);
        let text = encode(&Line {
            line,
            key,
            outcome: Status::of(outcome),
            file: outcome.result.is_ok().then(|| names::file(key)),
            document_id,
            possible_duplicates: outcome.possible_duplicates,
            diagnostics,
            error_code: error.map(polipage::Error::code),
            error: error.map(|error| describe(error)),
        })?;
        if !matches!(outcome.result, Ok(Delivery::AlreadySaved)) {
            self.journal.write_all(&text)?;
        }
        let (offset, length) = (self.scratch.stream_position()?, text.len() as u64 - 1);
        self.places[outcome.index] = Some(Place { offset, length });
        self.scratch.write_all(&text)?;
        Ok(!diagnostics.is_empty())
    }

    pub(super) fn finish(mut self, plan: &mut Plan) -> Result<()> {
        let mut file =
            BufWriter::new(directory::temporary(self.path.parent().unwrap_or(Path::new(".")))?);
        for (row, place) in plan.rows()?.zip(&self.places) {
            let Row { line, key, .. } = row?;
            match (place, self.earlier.places.remove(&*key)) {
                (Some(place), _) => place.copy(&self.scratch, &mut file)?,
                (None, Some(earlier)) => earlier.copy(&self.journal, &mut file)?,
                (None, None) => {
                    file.write_all(&encode(&Line { line, key: &key, ..Line::default() })?)?
                }
            }
        }
        let mut others: Vec<_> = self.earlier.places.into_values().collect();
        others.sort();
        others.into_iter().try_for_each(|place| place.copy(&self.journal, &mut file))?;

        let file = file.into_inner()?;
        file.as_file().sync_all()?;
        drop(self.journal);
        file.persist(&self.path)?;
        Ok(())
    }
}

/// With its line end, so that one write appends it whole.
fn encode(line: &Line<'_>) -> serde_json::Result<Vec<u8>> {
    serde_json::to_string(line).map(|text| (text + "\n").into_bytes())
}
