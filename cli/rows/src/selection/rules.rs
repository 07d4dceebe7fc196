//! `--skip`, `--where` and `--skip-hidden`: the rows that the user leaves out.
//!
//! An export may have document-level values on a document's first row only. So a blank cell on a later
//! row may stand for the first row's value, and a rule must not drop half a document by mistake.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use anyhow::Result;

use crate::options::accept::{Accepted, Risk};
use crate::options::pair::Pair;
use crate::options::read::{ReadOptions, Scope};
use crate::values::cell::Cell;
use crate::values::columns::fold;
use crate::values::record::Record;

const SKIP_HIDDEN: &str = "--skip-hidden";
/// The most cells in a note. A longer row that does not match its header may have shifted columns.
const CELLS_OF_A_NOTE: usize = 2;

pub(crate) struct Rules {
    columns: Vec<ColumnRules>,
    skips_hidden: bool,
}

/// A rule that has left a row out.
#[derive(Clone, Copy)]
pub(crate) struct Rule<'a> {
    /// The flag as the user typed it.
    pub(crate) name: &'a str,
    /// Whether the rule is a `--skip`, which voids a row. The other rules only select among rows.
    pub(crate) voids: bool,
}

/// The rules on one column.
struct ColumnRules {
    name: String,
    scope: Scope,
    /// Each folded value of a `--skip`, with that flag as it is typed.
    skipped: Vec<(String, String)>,
    /// The folded values of `--where`, and those flags as they are typed.
    wanted: (Vec<String>, String),
    hasher: RandomState,
    /// Each document's first row, by the hash of its key. It is empty if the scope is `Item`.
    first_rows: BTreeMap<u64, FirstRow>,
    accepted: Accepted,
}

#[derive(Clone, Copy)]
struct FirstRow {
    line: u64,
    is_blank: bool,
    verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Kept,
    /// The row is left out by the `--skip` with this index.
    Skipped(u32),
    NotWanted,
}

impl Rules {
    /// Builds the rules on the file's own columns, and those on the columns that a `--lookup` adds.
    pub(crate) fn of(options: &ReadOptions, is_looked_up: impl Fn(&str) -> bool) -> [Self; 2] {
        let mut columns: Vec<ColumnRules> = Vec::new();
        for Pair { column, .. } in options.skip.iter().chain(&options.r#where) {
            if !columns.iter().any(|known| fold(&known.name) == fold(column)) {
                columns.push(ColumnRules::new(column, options, is_looked_up(column)));
            }
        }
        let (looked_up, own) = columns.into_iter().partition(|it| is_looked_up(&it.name));
        [
            Self { columns: own, skips_hidden: options.skip_hidden },
            Self { columns: looked_up, skips_hidden: false },
        ]
    }

    /// Returns each rule as the user typed it.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let on_columns = self.columns.iter().flat_map(|column| {
            let wanted = Some(column.wanted.1.as_str()).filter(|name| !name.is_empty());
            column.skipped.iter().map(|(_, name)| name.as_str()).chain(wanted)
        });
        self.skips_hidden.then_some(SKIP_HIDDEN).into_iter().chain(on_columns)
    }

    /// Returns the rule that leaves the record out, if any. `key` is the record's key, if it has one.
    pub(crate) fn exclusion(
        &mut self,
        record: &Record,
        key: Option<&str>,
    ) -> Result<Option<Rule<'_>>> {
        let hidden = Rule { name: SKIP_HIDDEN, voids: false };
        let mut rule = (self.skips_hidden && record.is_hidden).then_some(hidden);
        let mut first_error = None;
        // Every column has to see the row, since it may be the first of its document.
        for column in &mut self.columns {
            match column.verdict(record, key) {
                Ok(Verdict::Kept) => {}
                Ok(Verdict::Skipped(index)) => {
                    rule =
                        rule.or(Some(Rule { name: &column.skipped[index as usize].1, voids: true }))
                }
                Ok(Verdict::NotWanted) => {
                    rule = rule.or(Some(Rule { name: &column.wanted.1, voids: false }))
                }
                Err(problem) => first_error = first_error.or(Some(problem)),
            }
        }
        match (rule, first_error) {
            (None, Some(problem)) => Err(problem),
            _ => Ok(rule),
        }
    }
}

impl ColumnRules {
    fn new(name: &str, options: &ReadOptions, is_looked_up: bool) -> Self {
        let on_it = |pair: &&Pair| fold(&pair.column) == fold(name);
        let skipped = options.skip.iter().filter(on_it);
        let skipped: Vec<_> = skipped.map(|it| (fold(&it.value), it.to_flag("--skip"))).collect();
        let wanted = options.r#where.iter().filter(on_it);
        let (values, flags): (Vec<_>, Vec<_>) =
            wanted.map(|it| (fold(&it.value), it.to_flag("--where"))).unzip();

        let names_blank = skipped.iter().map(|it| &it.0).chain(&values).any(String::is_empty);
        let scope = match options.scope(name) {
            Scope::Unknown if is_looked_up => Scope::Document,
            // A rule that matches blanks says what a blank cell means, so each row is judged alone.
            Scope::Unknown if names_blank => Scope::Item,
            scope => scope,
        };
        let (name, wanted) = (name.to_owned(), (values, flags.join(" ")));
        let (hasher, first_rows) = Default::default();
        Self {
            name,
            scope,
            skipped,
            wanted,
            hasher,
            first_rows,
            accepted: options.accepted.clone(),
        }
    }

    fn verdict(&mut self, record: &Record, key: Option<&str>) -> Result<Verdict> {
        record.columns.position(&self.name).map_or(Ok(()), |at| record.check_cell(at))?;
        let cell = record.filled(&self.name);
        let own = FirstRow {
            line: record.line,
            is_blank: cell.is_none(),
            verdict: self.by_cell(cell, record.line)?,
        };

        // Items with no key or with shifted columns are kept, so that a later step rejects them.
        let is_out_of_place = record.problem.is_some() && record.count_filled() > CELLS_OF_A_NOTE;
        let has_lost_key = key.is_none() && own.is_blank && self.scope != Scope::Item;
        if own.verdict == Verdict::NotWanted && (is_out_of_place || has_lost_key) {
            return Ok(Verdict::Kept);
        }
        let Some(key) = key.filter(|_| self.scope != Scope::Item) else { return Ok(own.verdict) };

        let first = *self.first_rows.entry(self.hasher.hash_one(key)).or_insert(own);
        if (first.verdict == Verdict::Kept) == (own.verdict == Verdict::Kept) {
            return Ok(own.verdict);
        }
        let (name, line) = (&self.name, own.line);
        let problem = match (self.scope, first.is_blank, own.is_blank) {
            (Scope::Document, false, true) => return Ok(first.verdict),
            (Scope::Unknown, false, true) => format!(
                "line {line}: `{name}` is blank, and line {} has its key: does a rule on it apply to the entire document? \
                 If so, fill it in or --carry it",
                first.line
            ),
            (Scope::Document, true, false) => format!(
                "line {line}: `{name}` is blank on line {}, where this document starts, so a rule on it would leave out only a part: \
                 fill it in there",
                first.line
            ),
            _ => return Ok(own.verdict),
        };
        self.accepted.require(Risk::PartialDocuments, problem).map(|()| own.verdict)
    }

    fn by_cell(&self, cell: Option<&Cell>, line: u64) -> Result<Verdict> {
        let shown = fold(cell.map_or(Ok(""), |cell| cell.label(&self.name, line))?);
        let matches = |value: &String| {
            *value == shown || matches!(cell, Some(Cell::Number(number)) if number.json == *value)
        };
        Ok(
            if let Some((index, _)) =
                (0..).zip(&self.skipped).find(|(_, (value, _))| matches(value))
            {
                Verdict::Skipped(index)
            } else if self.wanted.0.is_empty() || self.wanted.0.iter().any(matches) {
                Verdict::Kept
            } else {
                Verdict::NotWanted
            },
        )
    }
}
