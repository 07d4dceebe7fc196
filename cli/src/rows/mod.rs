//! From a file as people save it to the documents that it describes. It sends nothing.
//!
//! | Step | From | To | Files |
//! | --- | --- | --- | --- |
//! | Records | the file | each row's cells, by column | `input`, `text`, `delimited`, `workbook/`, `json`, `header`, `table` |
//! | Sieve | records | those that count, with their keys | `sieve`, `rules`, `guesses/`, `lookup`, `key` |
//! | Groups | records | the records of each key | `groups` |
//! | Checks | groups | the same, once the user's figures hold | `checks` |
//! | Typed data | groups | a JSON object | `document`, `mapping`, `tree`, `sample`, `number`, `date` |
//!
//! The checks across rows follow in `batch::check`.

mod account;
mod cell;
mod checks;
mod columns;
mod currency;
mod date;
mod delimited;
mod document;
mod groups;
mod guesses;
mod header;
mod input;
mod json;
pub(crate) mod key;
mod lookup;
mod mapping;
mod name;
mod number;
mod options;
mod problems;
mod rules;
mod sample;
mod shelf;
mod sieve;
mod table;
mod text;
mod tree;
mod workbook;

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub(crate) use account::Account;
use cell::Record;
use checks::Checks;
pub(crate) use columns::fold;
use document::Assembler;
use groups::Groups;
use guesses::Repeats;
use input::{Input, Wanted};
use lookup::Lookup;
pub(crate) use options::{Pair, Reading};
pub(crate) use problems::{Problems, Unusable};
pub(crate) use sample::Mock;
pub(crate) use sieve::LeftOutKeys;
use sieve::{SKIP_TOTALS, Sieve, Sieved};
pub(crate) use text::{encoding, read_whole};

/// One document to render.
#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    /// Where it starts, from 1.
    pub(crate) line: u64,
    pub(crate) key: String,
    /// A JSON object.
    pub(crate) data: String,
    /// From `--locale-column`.
    pub(crate) locale: Option<String>,
    /// From `--name`.
    pub(crate) name: Option<String>,
    /// From `--carry`.
    pub(crate) carried: IndexMap<String, String>,
}

/// Takes the result of a step. Its error ends the reading.
type Sink<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// Gives each document of a file to `sink`. What is wrong with one row goes to `problems`.
///
/// A check may fail after the last document, so `sink` must not act on any.
pub(crate) fn read(
    path: &Path,
    reading: &Reading,
    problems: &Problems,
    sink: Sink<'_, Row>,
) -> Result<(Account, LeftOutKeys)> {
    let (mut assembler, mut checks) = (Assembler::new(reading)?, Checks::new(reading)?);
    let mut input = Input::open(path)?;
    let lookups = reading.lookup.iter().map(|pair| Lookup::read(pair, reading, &mut input));
    let lookups = lookups.collect::<Result<Vec<_>>>()?;
    let wanted = wanted(reading, &lookups);

    let (mut documents, mut repeats) = (0, Repeats::new(reading));
    let mut take = |key: String, records: &[Record], lookups: &[Lookup]| {
        documents += 1;
        repeats.add(records);
        let row = (lookups.iter().try_for_each(|lookup| lookup.check(records)))
            .and_then(|()| checks.add(&key, records))
            .and_then(|()| assembler.row(key, records));
        problems.note(row)?.map_or(Ok(()), &mut *sink)
    };

    let mut sieve = Sieve::new(reading, &wanted, lookups);
    let mut groups = reading.has_lists().then(Groups::new).transpose()?;
    let passed_over = input.read(&wanted, problems, &mut |record| {
        let Some((key, record)) = problems.note(sieve.pass(record))?.flatten() else {
            return Ok(());
        };
        match &mut groups {
            Some(groups) => groups.add(key, record),
            None => take(key, &[record], sieve.lookups()),
        }
    })?;
    let Sieved { mut account, left_out_keys, lookups, findings } = sieve.finish(passed_over)?;
    if let Some(groups) = groups {
        groups.for_each(&mut |key, mut records| {
            if problems.note(findings.apply(&key, &mut records))? == Some(true) {
                account.leave_out(SKIP_TOTALS, 1);
            }
            take(key, &records, &lookups)
        })?;
    }
    problems.note(repeats.finish())?;
    for lacking in assembler.lacking_fields() {
        problems.note::<()>(Err(lacking))?;
    }

    account.documents = documents;
    // A total that lacks the bad rows would only mislead.
    if !problems.has_errors() {
        ensure!(account.lines > 0, "there are no rows");
        ensure!(documents > 0, "no row is left: {account}");
        for held in checks.finish() {
            account.checks.extend(problems.note(held)?);
        }
    }
    Ok((account, left_out_keys))
}

/// What the rows' own file must have, since no lookup adds it.
fn wanted<'a>(reading: &'a Reading, lookups: &[Lookup]) -> Wanted<'a> {
    let is_own = |column: &&str| !lookups.iter().any(|lookup| lookup.adds(column));
    Wanted {
        key: reading.key.iter().map(String::as_str).collect(),
        required: reading.columns().filter(is_own).collect(),
        sheet: reading.sheet.as_deref(),
        other_sheets: lookups.iter().filter_map(|lookup| lookup.sheet.clone()).collect(),
        header_line: reading.header_line,
        ..reading.for_any_file()
    }
}

#[cfg(test)]
mod fuzz;
