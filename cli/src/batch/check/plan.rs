//! The input's documents, checked against each other, and what this run does with each.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};
use polipage::ledger::Entry;
use polipage_rows::spool::Spool;
use polipage_rows::{Contract, LeftOutKeys, Problems, ReadSummary, Row};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::first_lines::FirstLines;
use crate::accept::Risk;
use crate::batch::Args;
use crate::batch::args::pdf_name;
use crate::record::{self, Target};

/// The API's size limit on a render request, as of its version 0.10.
const MAX_REQUEST_BYTES: usize = 2 << 20;
/// An upper bound on the size of a request without its data.
const REQUEST_OVERHEAD: usize = 4096;

/// The plan of a run. Its rows are spooled, so that editing the input cannot change what was checked.
pub(in crate::batch) struct Plan {
    rows: Spool<Row>,
    pub(in crate::batch) summary: ReadSummary,
    pub(in crate::batch) left_out_keys: LeftOutKeys,
    /// Where the run pays, or `None` for a dry run with no API key in a new folder.
    pub(in crate::batch) target: Option<Target>,
    /// What the run does with each row, in the order of `rows`.
    pub(super) row_plans: Vec<RowPlan>,
    /// With `--retry-in-doubt`, the entries that were in doubt when the run started, by their rows' keys.
    pub(in crate::batch) doubts: HashMap<String, Entry>,
    /// The rows that need a manual decision. Only a dry run collects them.
    pub(in crate::batch) decisions: Vec<BlockedRow>,
    /// The keys that the folder has paid for, and that the file lacks.
    pub(in crate::batch) missing: Vec<String>,
    /// The number of unpaid rows of earlier runs that this run lacks and may not drop.
    pub(in crate::batch) dropped: usize,
    /// The line and file name of the first new row whose file already exists.
    pub(super) unknown_file: Option<(u64, String)>,
    /// A description of the first conflict.
    pub(super) first_conflict: Option<String>,
}

/// What a run does with a row.
#[derive(Clone, Copy)]
pub(in crate::batch) struct RowPlan {
    /// Whether `--only` and `--limit` select the row.
    pub(in crate::batch) is_selected: bool,
    /// Whether the row is selected, and the folder has not recorded it as erased.
    pub(in crate::batch) is_included: bool,
    /// Whether the key has a document, an attempt in doubt or an erasure where this run pays.
    pub(super) is_known: bool,
    pub(in crate::batch) state: KeyState,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::batch) enum KeyState {
    New,
    Paid,
    Conflict,
    InDoubt,
    Erased,
    Damaged,
}

/// A row that a run would not render. Scripts read these fields, so add but never change one.
#[derive(Serialize)]
pub(in crate::batch) struct BlockedRow {
    pub(in crate::batch) line: u64,
    pub(in crate::batch) key: String,
    pub(in crate::batch) ledger: KeyState,
    pub(super) changed: Vec<String>,
    /// The message, if the row is in conflict.
    #[serde(skip)]
    pub(in crate::batch) message: String,
}

impl Plan {
    pub(super) fn read(args: &Args) -> Result<Self> {
        let (mut rows, problems) = (Spool::new()?, Problems::default());
        let (mut keys, mut names) = (FirstLines::default(), Names::new(args));
        let mock = args.like.read(&args.template)?;
        let contract = mock.as_ref().map(|mock| mock as &dyn Contract);
        let read =
            polipage_rows::read(&args.rows, &args.reading, contract, &problems, &mut |row| {
                let is_unique = check_key(&row, &mut keys).and_then(|()| names.check(&row));
                problems.record(is_unique.and_then(|()| check_size(&row, args)))?;
                rows.push(&row).map(drop)
            });
        let (read, fatal) = read.map_or_else(|error| (None, Some(error)), |it| (Some(it), None));
        problems.finish(&polipage_rows::name(&args.rows), fatal)?;
        let (summary, left_out_keys) = read.unwrap_or_default();
        let (target, row_plans, doubts, decisions, missing, dropped, unknown_file, first_conflict) =
            Default::default();
        Ok(Self {
            rows,
            summary,
            left_out_keys,
            target,
            row_plans,
            doubts,
            decisions,
            missing,
            dropped,
            unknown_file,
            first_conflict,
        })
    }

    pub(in crate::batch) fn rows(
        &mut self,
    ) -> Result<impl Iterator<Item = Result<Row>> + Send + '_> {
        self.rows.iter()
    }

    /// Returns the line number of each key.
    pub(in crate::batch) fn first_lines(&mut self) -> Result<FirstLines> {
        let mut lines = FirstLines::default();
        for row in self.rows()? {
            let row = row?;
            lines.add(&row.key, row.line);
        }
        Ok(lines)
    }

    pub(in crate::batch) fn planned_rows(
        &mut self,
    ) -> Result<impl Iterator<Item = Result<(Row, RowPlan)>> + Send + '_> {
        Ok(self.rows.iter()?.zip(&self.row_plans).map(|(row, planned)| Ok((row?, *planned))))
    }

    pub(in crate::batch) fn count(&self, matches: impl Fn(&RowPlan) -> bool) -> usize {
        self.row_plans.iter().filter(|planned| matches(planned)).count()
    }

    /// Counts the rows that the run processes and that have this `state`.
    pub(in crate::batch) fn included(&self, state: KeyState) -> usize {
        self.count(|planned| planned.is_included && planned.state == state)
    }

    /// Counts the documents that the run may pay for: the new ones, and those in doubt that it retries.
    pub(in crate::batch) fn renders(&self) -> usize {
        self.included(KeyState::New) + self.doubts.len()
    }

    /// Returns whether an unpaid key that has no row may be dropped from the report.
    pub(in crate::batch) fn may_drop(&self, key: &str, args: &Args) -> bool {
        let is_void = self.left_out_keys.get(key) == Some(&true);
        is_void || args.accepted.has(Risk::DroppedRows)
    }
}

fn check_key(Row { line, key, .. }: &Row, keys: &mut FirstLines) -> Result<()> {
    let Some(first) = keys.add(key, *line) else { return Ok(()) };
    bail!(
        "line {line}: the key {:?} is repeated from line {first}: \
         to make such rows one document, --map a column to a list, as in 'Item=items[].name'",
        format!("{key:.80}")
    )
}

/// The file names seen so far. Names from keys collide only on a case-insensitive file system.
struct Names {
    may_collide: bool,
    ignores_case: bool,
    lines: FirstLines,
}

impl Names {
    fn new(args: &Args) -> Self {
        let ignores_case = record::ignores_case(&args.out);
        Self {
            may_collide: ignores_case || args.reading.name.is_some(),
            ignores_case,
            lines: FirstLines::default(),
        }
    }

    fn check(&mut self, row: &Row) -> Result<()> {
        if !self.may_collide {
            return Ok(());
        }
        let (line, file) = (row.line, pdf_name(row));
        let identity =
            if self.ignores_case { file.to_lowercase().nfc().collect() } else { file.clone() };
        self.lines.add(&identity, line).map_or(Ok(()), |first| {
            Err(anyhow!(
                "line {line}: the file {file:?} is that of line {first} too: \
                 put the key into --name, and note that file names may ignore letter case"
            ))
        })
    }
}

fn check_size(row: &Row, args: &Args) -> Result<()> {
    if row.data.len() + REQUEST_OVERHEAD <= MAX_REQUEST_BYTES {
        return Ok(());
    }
    let bytes = serde_json::to_vec(&args.request(row)?)?.len();
    if bytes <= MAX_REQUEST_BYTES {
        return Ok(());
    }
    let problem = format!(
        "line {}: the request has {bytes} bytes, over the API's limit of 2 MB: send less with --map",
        row.line
    );
    args.accepted.require(Risk::LargeRequests, problem)
}
