//! Gathers a sheet's cells, which come row by row, into lines.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::{Notes, Position, unreadable};
use crate::rows::Sink;
use crate::rows::cell::{BLANK, Cell, Line};
use crate::rows::header::TITLE_LINES;

/// As many as Excel has.
const MAX_COLUMNS: u32 = 16_384;

/// Which lines of a sheet are wanted.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The first few, among which the header is.
    Head,
    /// The rows below a header on this line.
    Below(u64),
}

pub(super) struct Lines<'a> {
    notes: &'a Notes,
    part: Part,
    line: Option<Line>,
    /// How many lines the sink has had.
    given: usize,
    /// By column: a merged cell from above, and the last line that it covers.
    merged: BTreeMap<u32, (Cell, u64)>,
    sink: Sink<'a, Line>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(notes: &'a Notes, part: Part, sink: Sink<'a, Line>) -> Self {
        Self { notes, part, line: None, given: 0, merged: BTreeMap::new(), sink }
    }

    pub(super) fn wants_more(&self) -> bool {
        matches!(self.part, Part::Below(_)) || self.given <= TITLE_LINES
    }

    pub(super) fn add(&mut self, place: Position, cell: Cell) -> Result<()> {
        let ((row, column), mut cell) = (place, cell);
        if self.notes.uncomputed.contains(&place) {
            cell = Cell::Fault("no value until a spreadsheet saves the workbook".to_owned());
        }
        if cell.is_blank() {
            return Ok(());
        }
        ensure!(column < MAX_COLUMNS, unreadable("it has too many columns"));

        let number = line_number(row);
        if self.line.as_ref().is_none_or(|line| line.number != number) {
            self.flush()?;
            self.line = Some(self.start_line(number));
        }
        // A header may be two lines high. Its names must not become the cells of a row.
        let is_in_a_row = matches!(self.part, Part::Below(header) if number > header);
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
    fn start_line(&mut self, number: u64) -> Line {
        let mut line = Line { number, cells: Vec::new() };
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

fn put(line: &mut Line, column: u32, cell: Cell) {
    let column = column as usize;
    line.cells.resize(line.cells.len().max(column + 1), BLANK);
    line.cells[column] = cell;
}
