//! The documents of a file, checked against each other, and those of them that this run takes.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};
use polipage::ledger::Entry;
use unicode_normalization::UnicodeNormalization;

use super::Args;
use super::first_lines::FirstLines;
use crate::output::say;
use crate::record;
use crate::rows::{self, Account, Problems, Row, key};
use crate::spool::Spool;

/// The API's limit on a render, as of its version 0.10. A real run leaves it to the API, as it may change.
const MAX_REQUEST_BYTES: usize = 2 << 20;
/// More than the fields of a request take beside its data.
const REQUEST_OVERHEAD: usize = 4096;

/// The rows wait in a file. So what runs is what was checked, even if the input is edited meanwhile.
pub(super) struct Plan {
    rows: Spool<Row>,
    pub(super) account: Account,
    /// For each row, what this run does with it.
    pub(super) turns: Vec<Turn>,
    /// With `--retry-in-doubt`, the entries that were in doubt when the run started, by their rows' keys.
    pub(super) doubts: HashMap<String, Entry>,
    /// Whether an earlier release would have read any key otherwise.
    pub(super) has_former_keys: bool,
    /// The keys that the folder has paid for, and that are not among the rows.
    pub(super) missing: Vec<String>,
    /// Whether the folder takes names that differ in letter case for one.
    folds_names: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Taken,
    /// By `--only` or `--limit`.
    LeftOut,
    /// The folder has it as erased.
    Erased,
}

impl Plan {
    pub(super) fn check(args: &Args) -> Result<Self> {
        let folds_names = record::folds_names(&args.out);
        let mut plan = Self {
            rows: Spool::new()?,
            account: Account::default(),
            turns: Vec::new(),
            doubts: HashMap::new(),
            has_former_keys: false,
            missing: Vec::new(),
            folds_names,
        };
        let (problems, mut keys) = (Problems::default(), Keys::default());
        let read = rows::read(&args.rows, &args.reading, &problems, &mut |row| {
            problems.note(keys.add(&row, args, &problems).and_then(|()| check_size(&row, args)))?;
            plan.has_former_keys |= row.former_key.is_some();
            plan.rows.push(&row).map(drop)
        });
        drop(keys);
        let read = read.and_then(|account| {
            plan.account = account;
            plan.check_names(args, &problems)
        });
        let file = rows::name(&args.rows);
        let warnings = problems.finish(&file, read.err())?;
        warnings.iter().for_each(|warning| say!("warning: {warning}"));
        say!("{}", plan.account.text(&file));
        Ok(plan)
    }

    pub(super) fn rows(&mut self) -> Result<impl Iterator<Item = Result<Row>> + Send + '_> {
        self.rows.iter()
    }

    /// The line of each key, as `spelling` gives it.
    pub(super) fn first_lines(&mut self, spelling: impl Fn(&str) -> String) -> Result<FirstLines> {
        let mut lines = FirstLines::default();
        for row in self.rows()? {
            let row = row?;
            lines.add(&spelling(&row.key), row.line);
        }
        Ok(lines)
    }

    /// `rows` are the same, in the same order, but for their keys.
    pub(super) fn replace_rows(&mut self, rows: Spool<Row>) {
        self.rows = rows;
    }

    pub(super) fn rows_with_turns(
        &mut self,
    ) -> Result<impl Iterator<Item = Result<(Row, Turn)>> + Send + '_> {
        Ok(self.rows.iter()?.zip(&self.turns).map(|(row, turn)| Ok((row?, *turn))))
    }

    pub(super) fn count(&self, turn: Turn) -> usize {
        self.turns.iter().filter(|own| **own == turn).count()
    }

    /// The same for two names that are one file.
    pub(super) fn file_identity(&self) -> fn(&str) -> String {
        if self.folds_names { |name| name.to_lowercase().nfc().collect() } else { str::to_owned }
    }

    fn check_names(&mut self, args: &Args, problems: &Problems) -> Result<()> {
        if args.reading.name.is_none() && !self.folds_names {
            return Ok(());
        }
        let (identity, mut names) = (self.file_identity(), FirstLines::default());
        for row in self.rows()? {
            let row = row?;
            let (line, file) = (row.line, row.file());
            if let Some(first) = names.add(&identity(&file), line) {
                let cure = "put the key into --name, and mind that letter case may not count";
                problems.note::<()>(Err(anyhow!(
                    "line {line}: the file {file:?} is that of line {first} too: {cure}"
                )))?;
            }
        }
        Ok(())
    }
}

/// The keys that a file has had so far.
#[derive(Default)]
struct Keys {
    by_look: FirstLines,
    /// Without letter case and leading zeros.
    by_likeness: FirstLines,
}

impl Keys {
    fn add(&mut self, Row { line, key, .. }: &Row, args: &Args, problems: &Problems) -> Result<()> {
        let look = if args.reading.as_is { key.clone() } else { key::look(key) };
        let shown = || format!("{key:.80}");
        if let Some(first) = self.by_look.add(&look, *line) {
            let cure = match key::flaw(key) {
                Some(flaw) => format!(", but {flaw}: spell it one way, or pass --as-is to pay for both"),
                None => {
                    ": to make such rows one document, --map a column to a list, as in 'Item=items[].name'"
                        .to_owned()
                }
            };
            bail!("line {line}: the key {:?} is repeated from line {first}{cure}", shown());
        }
        if args.reading.as_is {
            return Ok(());
        }
        // `001` and `1` may well be two invoices, so this is no reason to refuse the file.
        let likeness = key::after_a_spreadsheet(key).to_lowercase();
        if let Some(first) = self.by_likeness.add(&likeness, *line) {
            problems.warn(format!(
                "line {line}: the key {:?} is that of line {first}, but for zeros or letter case: each is a document of its own",
                shown()
            ));
        }
        Ok(())
    }
}

fn check_size(row: &Row, args: &Args) -> Result<()> {
    if args.sends_nothing() && row.data.len() + REQUEST_OVERHEAD > MAX_REQUEST_BYTES {
        let bytes = serde_json::to_vec(&args.request(row)?)?.len();
        ensure!(
            bytes <= MAX_REQUEST_BYTES,
            "line {}: the request has {bytes} bytes, over the API's limit of 2 MB: send less with --map",
            row.line
        );
    }
    Ok(())
}
