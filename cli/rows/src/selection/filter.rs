//! Decides which of a file's records, and which of their columns, are used in documents.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail};

use super::heuristics::{Findings, Heuristics};
use super::key;
use super::key_filler::KeyFiller;
use super::lookup::Lookup;
use super::rules::{Rule, Rules};
use super::summary::ReadSummary;
use crate::options::accept::Risk;
use crate::options::read::ReadOptions;
use crate::table::body::Skipped;
use crate::table::spec::TableSpec;
use crate::values::cell::BLANK;
use crate::values::columns::Columns;
use crate::values::record::Record;
use crate::words::quoted;

pub(crate) const SKIP_TOTALS: &str = "--skip-totals";
/// The most totals whose line numbers the summary lists.
const MAX_TOTALS_NAMED: usize = 20;

/// The keys of the rows that rules left out, each with whether `--skip` left out all of those rows.
pub type LeftOutKeys = HashMap<Box<str>, bool>;

pub(crate) struct RowFilter<'a> {
    options: &'a ReadOptions,
    spec: &'a TableSpec<'a>,
    /// The rules that apply before the lookups, and those that apply after them.
    rules: [Rules; 2],
    lookups: Vec<Lookup<'a>>,
    heuristics: Option<Heuristics<'a>>,
    /// The indexes and names of the table's columns that are used.
    used: Option<(Vec<usize>, Rc<Columns>)>,
    /// The columns that flags name but no record has had yet. A JSON file has no header to check.
    unseen: Vec<&'a str>,
    key_filler: KeyFiller<'a>,
    /// The number of hidden rows that were kept, and the line of the first.
    hidden: Option<(u64, u64)>,
    /// Whether each key's first row is hidden, for `--skip-hidden`, or `None` once another differs.
    first_is_hidden: HashMap<String, Option<bool>>,
    summary: ReadSummary,
    left_out_keys: LeftOutKeys,
}

/// The results of filtering all the records.
pub(crate) struct Filtered<'a> {
    pub(crate) summary: ReadSummary,
    pub(crate) left_out_keys: LeftOutKeys,
    pub(crate) lookups: Vec<Lookup<'a>>,
    pub(crate) findings: Findings,
}

impl<'a> RowFilter<'a> {
    pub(crate) fn new(
        options: &'a ReadOptions,
        spec: &'a TableSpec<'a>,
        lookups: Vec<Lookup<'a>>,
    ) -> Self {
        let is_looked_up = |column: &str| lookups.iter().any(|lookup| lookup.adds(column));
        let rules = Rules::of(options, is_looked_up);
        let unseen = options.columns().filter(|it| !is_looked_up(it)).collect();
        let mut summary = ReadSummary::default();
        rules.iter().flat_map(Rules::names).for_each(|rule| summary.leave_out(rule, 0));
        let (heuristics, used, hidden, first_is_hidden, left_out_keys) = Default::default();
        Self {
            options,
            spec,
            rules,
            lookups,
            heuristics,
            used,
            unseen,
            key_filler: KeyFiller::new(options),
            hidden,
            first_is_hidden,
            summary,
            left_out_keys,
        }
    }

    /// Returns the record with its key, or `None` if the record is left out.
    pub(crate) fn apply(&mut self, mut record: Record) -> Result<Option<(String, Record)>> {
        if self.summary.lines == 0 {
            self.heuristics = Heuristics::for_file_of(&record, self.options);
        }
        self.summary.lines += 1;
        self.unseen.retain(|column| !record.columns.has(column));
        let is_continued = self.key_filler.fill_key(&mut record);
        // An error in the key is deferred, since a row that is left out needs no key.
        let key = key::of(&record, self.options);
        let key_text = key.as_deref().ok();

        if let Some(key) = key_text.filter(|_| self.options.skip_hidden && self.options.has_lists())
        {
            self.check_is_not_partly_hidden(key, &record)?;
        }
        if let Some(rule) = self.rules[0].exclusion(&record, key_text)? {
            add_left_out(rule, key_text, &mut self.summary, &mut self.left_out_keys);
            self.heuristics.iter_mut().for_each(|heuristics| heuristics.add_excluded(&record));
            return Ok(None);
        }
        if let Some(heuristics) = &mut self.heuristics
            && heuristics.leave_out(&record, key_text, is_continued)?
        {
            self.summary.leave_out(SKIP_TOTALS, 1);
            if self.summary.totals.len() < MAX_TOTALS_NAMED {
                self.summary.totals.push(record.line);
            }
            return Ok(None);
        }
        if let Some(problem) = &record.problem {
            bail!("line {}: {problem}", record.line);
        }
        if is_continued {
            self.key_filler.check_is_an_item(&record)?;
        }
        if record.json.is_none() {
            self.drop_unused(&mut record)?;
        }
        let key = key?;

        self.lookups.iter_mut().try_for_each(|lookup| lookup.join(&mut record))?;
        if let Some(rule) = self.rules[1].exclusion(&record, Some(&key))? {
            add_left_out(rule, Some(&key), &mut self.summary, &mut self.left_out_keys);
            return Ok(None);
        }
        if record.is_hidden {
            self.hidden.get_or_insert((0, record.line)).0 += 1;
        }
        Ok(Some((key, record)))
    }

    /// Rejects a partly hidden document, as when a sheet filters on a column that only first rows fill.
    fn check_is_not_partly_hidden(&mut self, key: &str, record: &Record) -> Result<()> {
        let first = self.first_is_hidden.entry(key.to_owned()).or_insert(Some(record.is_hidden));
        if first.take_if(|is_hidden| *is_hidden != record.is_hidden).is_none() {
            return Ok(());
        }
        let (line, key) = (record.line, quoted(key));
        let problem = format!(
            "line {line}: only some rows of the key {key} are hidden, so it would lose items: show or hide them all"
        );
        self.options.accepted.require(Risk::PartialDocuments, problem)
    }

    /// Drops the unused columns of a table's record, and rejects an error in any that is used.
    fn drop_unused(&mut self, record: &mut Record) -> Result<()> {
        let (used, columns) = self.used.get_or_insert_with(|| {
            let used = self.spec.used(&record.columns);
            let names = used.iter().map(|at| record.columns.names()[*at].clone()).collect();
            (used, Rc::new(Columns::new(names)))
        });
        used.iter().try_for_each(|column| record.check_cell(*column))?;
        let cells = used.iter().map(|column| std::mem::replace(&mut record.cells[*column], BLANK));
        (record.cells, record.columns) = (cells.collect(), Rc::clone(columns));
        Ok(())
    }

    pub(crate) fn lookups(&mut self) -> &mut [Lookup<'a>] {
        &mut self.lookups
    }

    pub(crate) fn finish(self, skipped: Skipped) -> Result<Filtered<'a>> {
        let Self { mut summary, lookups, left_out_keys, .. } = self;
        if let Some(column) = self.unseen.first().filter(|_| summary.lines > 0) {
            bail!("no row has a field called `{column}`");
        }
        if let Some((count, line)) = self.hidden {
            let problem = format!(
                "line {line}: the row is hidden, as are {count} in all: if they do not count, leave them out with --skip-hidden"
            );
            self.options.accepted.require(Risk::HiddenRows, problem)?;
        }
        let Skipped { headers, dashes, remarks, stray_lines } = skipped;
        summary.remarks = remarks;
        for (rule, lines) in [
            ("repeating the header", headers),
            ("being a row of dashes", dashes),
            ("being a remark", stray_lines),
        ] {
            if lines > 0 {
                summary.lines += lines;
                summary.leave_out(rule, lines);
            }
        }
        let findings = self.heuristics.map(Heuristics::finish).transpose()?.unwrap_or_default();
        Ok(Filtered { summary, left_out_keys, lookups, findings })
    }
}

fn add_left_out(
    rule: Rule<'_>,
    key: Option<&str>,
    summary: &mut ReadSummary,
    keys: &mut LeftOutKeys,
) {
    summary.leave_out(rule.name, 1);
    if let Some(key) = key {
        *keys.entry(key.into()).or_insert(true) &= rule.voids;
    }
}
