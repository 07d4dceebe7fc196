//! Runs the five steps on a file.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::checks::contract::Contract;
use crate::checks::repeats::RepeatCheck;
use crate::checks::sums::SumChecks;
use crate::documents::assembler::{Assembler, Row};
use crate::formats::input::Input;
use crate::options::read::ReadOptions;
use crate::problems::Problems;
use crate::selection::elements::Elements;
use crate::selection::filter::{Filtered, LeftOutKeys, RowFilter, SKIP_TOTALS};
use crate::selection::groups::Groups;
use crate::selection::lookup::Lookup;
use crate::selection::summary::ReadSummary;
use crate::table::source;
use crate::table::spec::TableSpec;
use crate::values::record::{Record, Sink};

/// Passes each document of a file to `sink`, and each error in a single row to `problems`.
///
/// A check may still fail after the last document, so `sink` must not act on any document yet.
pub fn read(
    path: &Path,
    options: &ReadOptions,
    contract: Option<&dyn Contract>,
    problems: &Problems,
    sink: Sink<'_, Row>,
) -> Result<(ReadSummary, LeftOutKeys)> {
    let (mut assembler, mut checks) =
        (Assembler::new(options, contract)?, SumChecks::new(options)?);
    let mut input = Input::open(path)?;
    let lookups = options.lookup.iter().map(|flag| Lookup::read(flag, options, &mut input));
    let lookups = lookups.collect::<Result<Vec<_>>>()?;
    let spec = spec(options, &lookups);

    let (mut documents, mut repeats) = (0, RepeatCheck::new(options));
    let elements = Elements::new(options);
    let mut take = |key: String, mut records: Vec<Record>, lookups: &mut [Lookup<'_>]| {
        documents += 1;
        repeats.add(&records);
        let has_contract = contract.is_some();
        let row = (lookups.iter_mut().try_for_each(|it| it.complete(&mut records, has_contract)))
            .and_then(|()| elements.expand(&mut records))
            .and_then(|()| checks.add(&key, &records))
            .and_then(|()| assembler.row(key, &records));
        problems.record(row)?.map_or(Ok(()), &mut *sink)
    };

    let mut filter = RowFilter::new(options, &spec, lookups);
    let mut groups = options.has_lists().then(Groups::new).transpose()?;
    let mut is_json = false;
    let skipped = source::read(input, &spec, problems, &mut |record| {
        if record.json.is_some() && !std::mem::replace(&mut is_json, true) {
            elements.check_flags()?;
        }
        let Some((key, record)) = problems.record(filter.apply(record))?.flatten() else {
            return Ok(());
        };
        match &mut groups {
            Some(groups) => groups.add(key, record),
            None => take(key, vec![record], filter.lookups()),
        }
    })?;
    let Filtered { mut summary, left_out_keys, mut lookups, findings } = filter.finish(skipped)?;
    if let Some(groups) = groups {
        groups.for_each(&mut |key, mut records| {
            if problems.record(findings.apply(&key, &mut records))? == Some(true) {
                summary.leave_out(SKIP_TOTALS, 1);
            }
            take(key, records, &mut lookups)
        })?;
    }
    problems.record(repeats.finish())?;
    // A document that has lost a bad row would seem to lack that row's fields.
    if !problems.has_errors() {
        assembler.finish().try_for_each(|error| problems.record::<()>(Err(error)).map(drop))?;
    }

    summary.documents = documents;
    // A total that lacks the bad rows would only mislead.
    if !problems.has_errors() {
        ensure!(summary.lines > 0, "there are no rows");
        ensure!(documents > 0, "no row is left: {summary}");
        for result in checks.finish() {
            summary.checks.extend(problems.record(result)?);
        }
    }
    Ok((summary, left_out_keys))
}

/// Returns what to look for in the main file, without the columns that lookups add.
fn spec<'a>(options: &'a ReadOptions, lookups: &[Lookup<'_>]) -> TableSpec<'a> {
    let is_own = |column: &&str| !lookups.iter().any(|lookup| lookup.adds(column));
    TableSpec {
        key: options.key.iter().map(String::as_str).collect(),
        required: options.columns().filter(is_own).collect(),
        sheet: options.sheet.as_deref(),
        other_sheets: lookups.iter().filter_map(Lookup::sheet).collect(),
        encoding: options.encoding,
        header_line: options.header_line,
        ..TableSpec::common(options)
    }
}
