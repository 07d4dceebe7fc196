//! Which of a file's records go on to a document, and with which columns.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail};

use super::account::Account;
use super::cell::{BLANK, Record, quoted};
use super::columns::Columns;
use super::guesses::{Findings, Guesses};
use super::input::Wanted;
use super::key::{self, Key};
use super::lookup::Lookup;
use super::rules::Rules;
use super::table::PassedOver;
use super::{Problems, Reading};

pub(super) const SKIP_TOTALS: &str = "--skip-totals";

pub(super) struct Sieve<'a> {
    reading: &'a Reading,
    wanted: &'a Wanted<'a>,
    problems: &'a Problems,
    /// Before the lookups, and after them.
    rules: [Rules; 2],
    lookups: Vec<Lookup>,
    guesses: Option<Guesses<'a>>,
    /// Which columns of a table are used, and their names.
    used: Option<(Vec<usize>, Rc<Columns>)>,
    /// The columns of rules and checks that no record has had yet. A JSON file has no header to ask.
    unseen: Vec<&'a str>,
    /// How many hidden rows went on, and the line of the first.
    hidden: Option<(u64, u64)>,
    /// With `--skip-hidden`, by key: whether its first row is hidden. `None` once another was not alike.
    first_is_hidden: HashMap<String, Option<bool>>,
    account: Account,
}

/// What is known once all records have passed.
pub(super) struct Sieved {
    pub(super) account: Account,
    pub(super) lookups: Vec<Lookup>,
    pub(super) findings: Findings,
}

impl<'a> Sieve<'a> {
    pub(super) fn new(
        reading: &'a Reading,
        wanted: &'a Wanted<'a>,
        lookups: Vec<Lookup>,
        problems: &'a Problems,
    ) -> Self {
        let is_looked_up = |column: &str| lookups.iter().any(|lookup| lookup.adds(column));
        let rules = Rules::of(reading, is_looked_up);
        let unseen = reading.declared_columns().filter(|it| !is_looked_up(it)).collect();
        let mut account = Account::default();
        rules.iter().flat_map(Rules::names).for_each(|rule| account.leave_out(rule, 0));
        let (guesses, used, hidden, first_is_hidden) = Default::default();
        Self {
            reading,
            wanted,
            problems,
            rules,
            lookups,
            guesses,
            used,
            unseen,
            hidden,
            first_is_hidden,
            account,
        }
    }

    /// `None` if the record is left out.
    pub(super) fn pass(&mut self, mut record: Record) -> Result<Option<(Key, Record)>> {
        if self.account.lines == 0 {
            self.guesses = Guesses::for_file_of(&record, self.reading);
        }
        self.account.lines += 1;
        self.unseen.retain(|column| !record.columns.has(column));
        // A row that is left out needs no key.
        let key = key::of(&record, self.reading);
        let key_text = key.as_ref().ok().map(|key| key.text.as_str());

        if let Some(key) = key_text.filter(|_| self.reading.skip_hidden && self.reading.has_lists())
        {
            self.warn_if_partly_hidden(key, &record);
        }
        if let Some(rule) = self.rules[0].leaving_out(&record, key_text)? {
            self.account.leave_out(rule, 1);
            self.guesses.iter_mut().for_each(|guesses| guesses.pass_over(&record));
            return Ok(None);
        }
        if let Some(guesses) = &mut self.guesses
            && guesses.leave_out(&record, key_text)?
        {
            self.account.leave_out(SKIP_TOTALS, 1);
            self.problems.warn(format!("line {}: left out, as it looks like a total", record.line));
            return Ok(None);
        }
        if let Some(flaw) = &record.flaw {
            bail!("line {}: {flaw}", record.line);
        }
        if record.json.is_none() {
            self.narrow(&mut record)?;
        }
        let key = key?;

        self.lookups.iter_mut().try_for_each(|lookup| lookup.join(&mut record))?;
        if let Some(rule) = self.rules[1].leaving_out(&record, Some(&key.text))? {
            self.account.leave_out(rule, 1);
            return Ok(None);
        }
        if record.is_hidden {
            self.hidden.get_or_insert((0, record.line)).0 += 1;
        }
        Ok(Some((key, record)))
    }

    /// A filter on a column that only a document's first row fills hides its other items.
    fn warn_if_partly_hidden(&mut self, key: &str, record: &Record) {
        let first = self.first_is_hidden.entry(key.to_owned()).or_insert(Some(record.is_hidden));
        if first.take_if(|is_hidden| *is_hidden != record.is_hidden).is_some() {
            let (line, key) = (record.line, quoted(key));
            self.problems.warn(format!(
                "line {line}: only some rows of the key {key} are hidden, and left out"
            ));
        }
    }

    /// Leaves a table's record with the columns that are used. None of those may show an error.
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

    pub(super) fn lookups(&self) -> &[Lookup] {
        &self.lookups
    }

    pub(super) fn finish(self, passed_over: PassedOver) -> Result<Sieved> {
        let Self { mut account, lookups, .. } = self;
        if let Some(column) = self.unseen.first().filter(|_| account.lines > 0) {
            bail!("no row has a field called `{column}`");
        }
        if let Some((count, line)) = self.hidden {
            self.problems.warn(format!(
                "hidden rows that are read like any other: {count}, the first on line {line}. --skip-hidden leaves them out"
            ));
        }
        let PassedOver { headers, strokes } = passed_over;
        for (rule, lines) in [("repeating the header", headers), ("being a row of dashes", strokes)]
        {
            if lines > 0 {
                account.lines += lines;
                account.leave_out(rule, lines);
            }
        }
        let findings = self.guesses.map(Guesses::finish).transpose()?.unwrap_or_default();
        Ok(Sieved { account, lookups, findings })
    }
}
