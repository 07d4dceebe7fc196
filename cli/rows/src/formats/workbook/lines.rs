//! Gathers a sheet's cells, which come row by row, into lines.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use calamine::Data;

use super::format::Shown;
use super::guard::unreadable;
use super::notes::{Notes, Position};
use super::value;
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::MAX_COLUMNS;
use crate::values::record::{Line, Sink};

/// What is read of a sheet, and how.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) part: Part,
    pub(crate) decimal_mark: Option<char>,
    /// Whether a formula's 0 is believed, in a workbook that a script wrote.
    pub(crate) accepts_zeros: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Part {
    /// Those among which the header is.
    First {
        lines: usize,
    },
    Below {
        header_line: u64,
    },
}

pub(super) struct Lines<'a> {
    pub(super) notes: &'a Notes,
    view: View,
    line: Option<Line>,
    /// How many lines the sink has had.
    given: usize,
    /// By column: a merged cell from above, and the last line that it covers.
    merged: BTreeMap<usize, (Cell, u64)>,
    sink: Sink<'a, Line>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(notes: &'a Notes, view: View, sink: Sink<'a, Line>) -> Self {
        Self { notes, view, line: None, given: 0, merged: BTreeMap::new(), sink }
    }

    pub(super) fn wants_more(&self) -> bool {
        !matches!(self.view.part, Part::First { lines } if self.given >= lines)
    }

    pub(super) fn add(
        &mut self,
        place: Position,
        data: &Data,
        shown: Option<&Shown>,
    ) -> Result<()> {
        let (row, column) = (place.0, place.1 as usize);
        let cell = match self.notes.fault(place, self.view.accepts_zeros) {
            Some(fault) => Cell::Fault(fault.to_owned()),
            None => value::cell(data, shown, self.view.decimal_mark)?,
        };
        if cell.is_blank() {
            return Ok(());
        }
        ensure!(column < MAX_COLUMNS, unreadable("it has too many columns"));

        let number = line_number(row);
        if self.line.as_ref().is_none_or(|line| line.number != number) {
            self.flush()?;
            self.line = Some(self.start_line(row));
        }
        // A header may be two lines high. Its names must not become the cells of a row.
        let is_in_a_row =
            matches!(self.view.part, Part::Below { header_line } if number > header_line);
        if let Some(last_row) = self.notes.merged.get(&place).filter(|_| is_in_a_row) {
            self.merged.insert(column, (cell.clone(), line_number(*last_row)));
        }
        if let Some(line) = &mut self.line {
            put(line, column, cell);
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.flush()
    }

    /// A cell that is merged over several rows is in each of them.
    fn start_line(&mut self, row: u32) -> Line {
        let (number, is_hidden) = (line_number(row), self.notes.is_hidden(row));
        let mut line = Line { number, is_hidden, ..Line::default() };
        self.merged.retain(|_, (_, last)| *last >= number);
        for (column, (cell, _)) in &self.merged {
            put(&mut line, *column, cell.clone());
        }
        line
    }

    fn flush(&mut self) -> Result<()> {
        let Some(line) = self.line.take().filter(|_| self.wants_more()) else { return Ok(()) };
        self.given += 1;
        (self.sink)(line)
    }
}

fn line_number(row: u32) -> u64 {
    u64::from(row) + 1
}

fn put(line: &mut Line, column: usize, cell: Cell) {
    line.cells.resize(line.cells.len().max(column + 1), BLANK);
    line.cells[column] = cell;
}
