//! Heuristics for rows that look like totals. They may reject a file, but never alter data unasked.

mod features;
mod sections;
mod subtotals;
mod totals;

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};

use crate::options::accept::Risk;
use crate::options::read::ReadOptions;
use crate::values::columns::Columns;
use crate::values::record::Record;
use crate::words::quoted;
use features::{Features, has_total_word};
use sections::Sections;
use subtotals::Subtotals;
use totals::Totals;

pub(crate) struct Heuristics<'a> {
    options: &'a ReadOptions,
    columns: Rc<Columns>,
    key_columns: Vec<usize>,
    /// The columns that are mapped into a list.
    item_columns: Vec<usize>,
    totals: Totals,
    sections: Sections,
    /// The subtotal detector, present only if rows with the same key form one document.
    subtotals: Option<Subtotals>,
    /// The line of the first total with each key.
    keys_of_totals: HashMap<String, u64>,
}

/// The work that remains for `--skip-totals` once all rows are known.
#[derive(Default)]
pub(crate) struct Findings {
    /// The lines of the subtotals, in order.
    subtotals: Vec<u64>,
    keys_of_totals: HashMap<String, u64>,
}

impl<'a> Heuristics<'a> {
    /// Creates the heuristics, or returns `None` if none are needed. A JSON file has no totals.
    pub(crate) fn for_file_of(first: &Record, options: &'a ReadOptions) -> Option<Self> {
        let columns = Rc::clone(&first.columns);
        (first.json.is_none() && (options.skip_totals || !options.accepted.has(Risk::Totals))).then(
            || Self {
                options,
                key_columns: options
                    .key
                    .iter()
                    .filter_map(|key| columns.position(key.trim()))
                    .collect(),
                item_columns: (options.lists().values().flatten())
                    .filter_map(|mapping| columns.position(&mapping.column))
                    .collect(),
                totals: Totals::default(),
                sections: Sections::default(),
                subtotals: options.has_lists().then(|| Subtotals::new(&columns, options)),
                keys_of_totals: HashMap::new(),
                columns,
            },
        )
    }

    /// Notes a record that a rule left out, since a total may still include it.
    pub(crate) fn add_excluded(&mut self, record: &Record) {
        let row = Features::of(record, &self.key_columns, self.options.decimal_mark);
        self.totals.add_excluded(&row);
        self.subtotals.iter_mut().for_each(|subtotals| subtotals.add_excluded(&row));
    }

    /// Returns whether `--skip-totals` leaves the record out. `key` is the record's key, if any.
    pub(crate) fn leave_out(
        &mut self,
        record: &Record,
        key: Option<&str>,
        is_continued: bool,
    ) -> Result<bool> {
        let mut row = Features::of(record, &self.key_columns, self.options.decimal_mark);
        row.is_continued = is_continued;
        row.is_like_an_item = self.item_columns.iter().all(|column| row.is_filled[*column])
            && self.item_columns.iter().any(|column| row.is_text(*column));
        if self.totals.is_total(&row) {
            ensure!(
                !self.options.skip_totals || !self.totals.may_be_a_document(&row),
                "line {}: the row looks like a total, but may be a document: leave it out with --skip, or pass {} without --skip-totals",
                row.line,
                Risk::Totals
            );
            self.totals.start_a_section();
            ensure!(
                self.options.skip_totals,
                Risk::Totals.refusal(format!(
                    "line {}: the row looks like a total: leave it out with --skip-totals",
                    row.line
                ))
            );
            if let Some(key) = key.filter(|_| !is_continued) {
                self.keys_of_totals.entry(key.to_owned()).or_insert(row.line);
            }
            return Ok(true);
        }
        // A keyless footer would pass for the last item, as would a total that matches no sum here.
        let is_called_a_total =
            || self.item_columns.iter().any(|it| has_total_word(record.cells[*it].shown()));
        if is_continued && (self.totals.is_partial_item(&row) || is_called_a_total()) {
            let problem = format!(
                "line {}: the row has no key, and may be a total or a note: leave it out with --skip",
                row.line
            );
            self.options.accepted.require(Risk::Totals, problem)?;
        }
        let may_be_subtotal = self.subtotals.as_mut().is_some_and(|it| it.add(record, &row));
        self.sections.add(record, &row);
        self.totals.add(row, may_be_subtotal);
        Ok(false)
    }

    /// Checks for the totals that can be detected only once all rows are known.
    pub(crate) fn finish(self) -> Result<Findings> {
        let Self {
            options, columns, key_columns, totals, sections, subtotals, keys_of_totals, ..
        } = self;
        if let Some(line) = totals.lone_total(columns.width().saturating_sub(key_columns.len())) {
            bail!(
                "line {line}: the file's only rows look like totals: to render them, pass {} without --skip-totals",
                Risk::Totals
            );
        }
        if let Some(line) = totals.first_or_last() {
            let problem =
                format!("line {line}: the row looks like a total: leave it out with --skip");
            options.accepted.require(Risk::Totals, problem)?;
        }
        sections.finish(options)?;
        let subtotals = subtotals.map(|it| it.finish(&columns, options)).transpose()?;
        Ok(Findings { subtotals: subtotals.unwrap_or_default(), keys_of_totals })
    }
}

impl Findings {
    /// Removes a document's subtotal from its records, and returns whether it had one.
    pub(crate) fn apply(&self, key: &str, records: &mut Vec<Record>) -> Result<bool> {
        if let Some(line) = self.keys_of_totals.get(key) {
            bail!(
                "line {line}: the row looks like a total, but {} is the key of a document too: name the totals with --skip, in place of --skip-totals",
                quoted(key)
            );
        }
        if self.subtotals.is_empty() || records.len() == 1 {
            return Ok(false);
        }
        // The pattern was found in adjacent rows, but a document's rows may be far apart.
        let is_subtotal = |record: &Record| self.subtotals.binary_search(&record.line).is_ok();
        ensure!(
            records.iter().position(is_subtotal) == Some(records.len() - 1),
            "line {}: this document does not end in one subtotal, as the others do: name the subtotals with --skip",
            records[0].line
        );
        records.pop();
        Ok(true)
    }
}
