//! `report.jsonl`.
//!
//! During a run, each row that needed work is appended to the old report, so a kill loses nothing.
//! At its end the file is replaced by one with a line for each row, in the input's order.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use polipage::ErrorKind;
use polipage::batch::{Delivery, Outcome};
use polipage::types::Diagnostic;
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::{directory, names};
use crate::describe;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Done,
    Failed,
    InDoubt,
    #[default]
    NotStarted,
}

impl Status {
    pub(super) fn of(outcome: &Outcome) -> Self {
        match &outcome.result {
            Ok(_) => Self::Done,
            Err(_) if outcome.document_id.is_some() => Self::Failed,
            Err(error) if error.may_have_stored() => Self::InDoubt,
            Err(error) if error.kind() == ErrorKind::Aborted => Self::NotStarted,
            Err(_) => Self::Failed,
        }
    }
}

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
    /// From earlier runs, by document id. The API gives diagnostics only once, with the render.
    diagnostics: HashMap<String, Vec<Diagnostic>>,
    /// This run's lines, in the order that rows ended, and where each row's is.
    scratch: File,
    places: Vec<Option<(u64, u32)>>,
}

impl Report {
    pub(super) fn open(directory: &Path, rows: usize) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Earlier {
            document_id: String,
            diagnostics: Vec<Diagnostic>,
        }

        let path = directory.join("report.jsonl");
        let journal = File::options().read(true).append(true).create(true).open(&path)?;
        let lines = BufReader::new(&journal).split(b'\n').map_while(Result::ok);
        let earlier = lines
            .filter_map(|line| serde_json::from_slice::<Earlier>(&line).ok())
            .filter(|line| !line.diagnostics.is_empty());
        let diagnostics = earlier.map(|line| (line.document_id, line.diagnostics)).collect();
        Ok(Self {
            path,
            journal,
            diagnostics,
            scratch: tempfile::tempfile()?,
            places: vec![None; rows],
        })
    }

    /// Returns whether the row has diagnostics.
    pub(super) fn add(&mut self, line: u64, key: &str, outcome: &Outcome) -> Result<bool> {
        let (error, document_id) = (outcome.result.as_ref().err(), outcome.document_id.as_deref());
        let diagnostics =
            document_id.and_then(|id| self.diagnostics.get(id)).unwrap_or(&outcome.diagnostics);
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
        self.places[outcome.index] =
            Some((self.scratch.stream_position()?, u32::try_from(text.len())?));
        self.scratch.write_all(&text)?;
        Ok(!diagnostics.is_empty())
    }

    pub(super) fn finish(mut self, plan: &mut Plan) -> Result<()> {
        let mut file =
            BufWriter::new(directory::temporary(self.path.parent().unwrap_or(Path::new(".")))?);
        for (row, place) in plan.rows()?.zip(&self.places) {
            let row = row?;
            match *place {
                Some((offset, length)) => {
                    self.scratch.seek(SeekFrom::Start(offset))?;
                    io::copy(&mut (&self.scratch).take(length.into()), &mut file)?;
                }
                None => file.write_all(&encode(&Line {
                    line: row.line,
                    key: &row.key,
                    ..Line::default()
                })?)?,
            }
        }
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
