//! Runs the five steps on a file.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::checks::contract::Contract;
use crate::checks::repeats::Repeats;
use crate::checks::sums::Checks;
use crate::documents::assembler::{Assembler, Row};
use crate::formats::input::Input;
use crate::options::reading::Reading;
use crate::problems::Problems;
use crate::selection::account::Account;
use crate::selection::elements::Elements;
use crate::selection::filter::{Filtered, LeftOutKeys, RowFilter, SKIP_TOTALS};
use crate::selection::groups::Groups;
use crate::selection::lookup::Lookup;
use crate::table::source;
use crate::table::wanted::Wanted;
use crate::values::record::{Record, Sink};

/// Passes each document of a file to `sink`, and each error in a single row to `problems`.
///
/// A check may still fail after the last document, so `sink` must not act on any document yet.
pub fn read(
    path: &Path,
    reading: &Reading,
    contract: Option<&dyn Contract>,
    problems: &Problems,
    sink: Sink<'_, Row>,
) -> Result<(Account, LeftOutKeys)> {
    let (mut assembler, mut checks) = (Assembler::new(reading, contract)?, Checks::new(reading)?);
    let mut input = Input::open(path)?;
    let lookups = reading.lookup.iter().map(|flag| Lookup::read(flag, reading, &mut input));
    let lookups = lookups.collect::<Result<Vec<_>>>()?;
    let wanted = wanted(reading, &lookups);

    let (mut documents, mut repeats) = (0, Repeats::new(reading));
    let elements = Elements::new(reading);
    let mut take = |key: String, mut records: Vec<Record>, lookups: &mut [Lookup<'_>]| {
        documents += 1;
        repeats.add(&records);
        let has_contract = contract.is_some();
        let row = (lookups.iter_mut().try_for_each(|it| it.complete(&mut records, has_contract)))
            .and_then(|()| elements.spread(&mut records))
            .and_then(|()| checks.add(&key, &records))
            .and_then(|()| assembler.row(key, &records));
        problems.note(row)?.map_or(Ok(()), &mut *sink)
    };

    let mut filter = RowFilter::new(reading, &wanted, lookups);
    let mut groups = reading.has_lists().then(Groups::new).transpose()?;
    let mut is_json = false;
    let passed_over = source::read(input, &wanted, problems, &mut |record| {
        if record.json.is_some() && !std::mem::replace(&mut is_json, true) {
            elements.check_flags()?;
        }
        let Some((key, record)) = problems.note(filter.pass(record))?.flatten() else {
            return Ok(());
        };
        match &mut groups {
            Some(groups) => groups.add(key, record),
            None => take(key, vec![record], filter.lookups()),
        }
    })?;
    let Filtered { mut account, left_out_keys, mut lookups, findings } =
        filter.finish(passed_over)?;
    if let Some(groups) = groups {
        groups.for_each(&mut |key, mut records| {
            if problems.note(findings.apply(&key, &mut records))? == Some(true) {
                account.leave_out(SKIP_TOTALS, 1);
            }
            take(key, records, &mut lookups)
        })?;
    }
    problems.note(repeats.finish())?;
    // A document that has lost a bad row would seem to lack that row's fields.
    if !problems.has_errors() {
        assembler.finish().try_for_each(|misfit| problems.note::<()>(Err(misfit)).map(drop))?;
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

/// Returns what to look for in the main file, without the columns that lookups add.
fn wanted<'a>(reading: &'a Reading, lookups: &[Lookup<'_>]) -> Wanted<'a> {
    let is_own = |column: &&str| !lookups.iter().any(|lookup| lookup.adds(column));
    Wanted {
        key: reading.key.iter().map(String::as_str).collect(),
        required: reading.columns().filter(is_own).collect(),
        sheet: reading.sheet.as_deref(),
        other_sheets: lookups.iter().filter_map(Lookup::sheet).collect(),
        encoding: reading.encoding,
        header_line: reading.header_line,
        ..Wanted::of_any_file(reading)
    }
}
