//! Detects an export that was pasted twice, or joined with an overlapping one, which doubles items.

use std::collections::HashMap;

use anyhow::Result;

use crate::options::accept::Risk;
use crate::options::read::{ReadOptions, Scope};
use crate::values::cell::Cell;
use crate::values::record::Record;

pub(crate) struct RepeatCheck<'a> {
    options: &'a ReadOptions,
    /// The first repeat that is rejected regardless of the other documents.
    suspect: Option<Repeat>,
    /// The first item that directly repeats. It is rejected only if every document is doubled.
    adjacent: Option<Repeat>,
    are_all_doubled: bool,
}

#[derive(Clone, Copy)]
struct Repeat {
    line: u64,
    first_line: u64,
}

impl<'a> RepeatCheck<'a> {
    pub(crate) fn new(options: &'a ReadOptions) -> Self {
        Self { options, suspect: None, adjacent: None, are_all_doubled: true }
    }

    /// Looks for repeated rows among the records of one document.
    pub(crate) fn add(&mut self, records: &[Record]) {
        // The map has each distinct row, with its first record and whether it is repeated.
        let (mut rows, mut first_repeat) = (HashMap::new(), None);
        for record in records.iter().filter(|_| records.len() > 1) {
            let cells: Vec<_> = record.cells.iter().map(Cell::shown).collect();
            let (first, is_repeated) = rows.entry(cells).or_insert((record, false));
            if std::ptr::eq(*first, record) {
                continue;
            }
            *is_repeated = true;
            let repeat = Repeat { line: record.line, first_line: first.line };
            first_repeat.get_or_insert(repeat);
            // A header between the two copies shows that files were joined.
            if first.part != record.part {
                self.suspect.get_or_insert(repeat);
            }
        }

        let is_doubled = rows.values().all(|(_, is_repeated)| *is_repeated);
        match first_repeat.filter(|_| is_doubled && !self.has_sum_check()) {
            Some(repeat) if rows.len() > 1 || repeat.line > repeat.first_line + 1 => {
                self.suspect.get_or_insert(repeat);
            }
            Some(repeat) => _ = self.adjacent.get_or_insert(repeat),
            None => self.are_all_doubled = false,
        }
    }

    /// Returns whether a `--sum` or `--total` check would fail if the items were doubled.
    fn has_sum_check(&self) -> bool {
        let ReadOptions { sum, total, .. } = self.options;
        !sum.is_empty() || total.iter().any(|it| self.options.scope(&it.column) != Scope::Document)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let repeat = self.suspect.or(self.adjacent.filter(|_| self.are_all_doubled));
        let Some(Repeat { line, first_line }) = repeat else { return Ok(()) };
        self.options.accepted.require(
            Risk::RepeatedRows,
            format!(
                "line {line}: the row repeats line {first_line}, as if an export was pasted twice or two overlap: remove the repeats"
            ),
        )
    }
}
