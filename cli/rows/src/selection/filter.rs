//! Decides which of a file's records, and which of their columns, are used in documents.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail};

use super::account::Account;
use super::continued::Continued;
use super::guesses::{Findings, Guesses};
use super::key;
use super::lookup::Lookup;
use super::rules::{Rule, Rules};
use crate::options::accept::Risk;
use crate::options::reading::Reading;
use crate::table::body::PassedOver;
use crate::table::wanted::Wanted;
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
    reading: &'a Reading,
    wanted: &'a Wanted<'a>,
    /// The rules that apply before the lookups, and those that apply after them.
    rules: [Rules; 2],
    lookups: Vec<Lookup<'a>>,
    guesses: Option<Guesses<'a>>,
    /// The indexes and names of the table's columns that are used.
    used: Option<(Vec<usize>, Rc<Columns>)>,
    /// The columns that flags name but no record has had yet. A JSON file has no header to check.
    unseen: Vec<&'a str>,
    continued: Continued<'a>,
    /// The number of hidden rows that were kept, and the line of the first.
    hidden: Option<(u64, u64)>,
    /// Whether each key's first row is hidden, for `--skip-hidden`, or `None` once another differs.
    first_is_hidden: HashMap<String, Option<bool>>,
    account: Account,
    left_out_keys: LeftOutKeys,
}

/// The results of filtering all the records.
pub(crate) struct Filtered<'a> {
    pub(crate) account: Account,
    pub(crate) left_out_keys: LeftOutKeys,
    pub(crate) lookups: Vec<Lookup<'a>>,
    pub(crate) findings: Findings,
}

impl<'a> RowFilter<'a> {
    pub(crate) fn new(
        reading: &'a Reading,
        wanted: &'a Wanted<'a>,
        lookups: Vec<Lookup<'a>>,
    ) -> Self {
        let is_looked_up = |column: &str| lookups.iter().any(|lookup| lookup.adds(column));
        let rules = Rules::of(reading, is_looked_up);
        let unseen = reading.columns().filter(|it| !is_looked_up(it)).collect();
        let mut account = Account::default();
        rules.iter().flat_map(Rules::names).for_each(|rule| account.leave_out(rule, 0));
        let (guesses, used, hidden, first_is_hidden, left_out_keys) = Default::default();
        Self {
            reading,
            wanted,
            rules,
            lookups,
            guesses,
            used,
            unseen,
            continued: Continued::new(reading),
            hidden,
            first_is_hidden,
            account,
            left_out_keys,
        }
    }

    /// Returns the record with its key, or `None` if the record is left out.
    pub(crate) fn pass(&mut self, mut record: Record) -> Result<Option<(String, Record)>> {
        if self.account.lines == 0 {
            self.guesses = Guesses::for_file_of(&record, self.reading);
        }
        self.account.lines += 1;
        self.unseen.retain(|column| !record.columns.has(column));
        let is_continued = self.continued.fill_key(&mut record);
        // An error in the key is deferred, since a row that is left out needs no key.
        let key = key::of(&record, self.reading);
        let key_text = key.as_deref().ok();

        if let Some(key) = key_text.filter(|_| self.reading.skip_hidden && self.reading.has_lists())
        {
            self.check_is_not_partly_hidden(key, &record)?;
        }
        if let Some(rule) = self.rules[0].leaving_out(&record, key_text)? {
            note_left_out(rule, key_text, &mut self.account, &mut self.left_out_keys);
            self.guesses.iter_mut().for_each(|guesses| guesses.pass_over(&record));
            return Ok(None);
        }
        if let Some(guesses) = &mut self.guesses
            && guesses.leave_out(&record, key_text, is_continued)?
        {
            self.account.leave_out(SKIP_TOTALS, 1);
            if self.account.totals.len() < MAX_TOTALS_NAMED {
                self.account.totals.push(record.line);
            }
            return Ok(None);
        }
        if let Some(flaw) = &record.flaw {
            bail!("line {}: {flaw}", record.line);
        }
        if is_continued {
            self.continued.check_is_an_item(&record)?;
        }
        if record.json.is_none() {
            self.narrow(&mut record)?;
        }
        let key = key?;

        self.lookups.iter_mut().try_for_each(|lookup| lookup.join(&mut record))?;
        if let Some(rule) = self.rules[1].leaving_out(&record, Some(&key))? {
            note_left_out(rule, Some(&key), &mut self.account, &mut self.left_out_keys);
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
        self.reading.accepted.or_refuse(Risk::PartialDocuments, problem)
    }

    /// Drops the unused columns of a table's record, and rejects an error in any that is used.
    fn narrow(&mut self, record: &mut Record) -> Result<()> {
        let (used, columns) = self.used.get_or_insert_with(|| {
            let used = self.wanted.used(&record.columns);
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

    pub(crate) fn finish(self, passed_over: PassedOver) -> Result<Filtered<'a>> {
        let Self { mut account, lookups, left_out_keys, .. } = self;
        if let Some(column) = self.unseen.first().filter(|_| account.lines > 0) {
            bail!("no row has a field called `{column}`");
        }
        if let Some((count, line)) = self.hidden {
            let problem = format!(
                "line {line}: the row is hidden, as are {count} in all: if they do not count, leave them out with --skip-hidden"
            );
            self.reading.accepted.or_refuse(Risk::HiddenRows, problem)?;
        }
        let PassedOver { headers, strokes, remarks, lines_of_remarks } = passed_over;
        account.remarks = remarks;
        for (rule, lines) in [
            ("repeating the header", headers),
            ("being a row of dashes", strokes),
            ("being a remark", lines_of_remarks),
        ] {
            if lines > 0 {
                account.lines += lines;
                account.leave_out(rule, lines);
            }
        }
        let findings = self.guesses.map(Guesses::finish).transpose()?.unwrap_or_default();
        Ok(Filtered { account, left_out_keys, lookups, findings })
    }
}

fn note_left_out(rule: Rule<'_>, key: Option<&str>, account: &mut Account, keys: &mut LeftOutKeys) {
    account.leave_out(rule.name, 1);
    if let Some(key) = key {
        *keys.entry(key.into()).or_insert(true) &= rule.voids;
    }
}
