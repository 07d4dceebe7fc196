//! Collects a sheet's cells, which arrive row by row, into lines.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use calamine::{Data, Dimensions};

use super::guard::unreadable;
use super::info::{Position, SheetInfo};
use super::package::check_size;
use super::value::{self, Style};
use crate::formats::text::MAX_ROW_BYTES;
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::MAX_COLUMNS;
use crate::values::record::{RawRow, Sink};

/// The part of a sheet to read, and the settings for reading it.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) rows: RowRange,
    pub(crate) decimal_mark: char,
    /// Whether a formula's result of 0 is trusted in a workbook that a script wrote.
    pub(crate) accepts_zeros: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum RowRange {
    /// The first lines, which are searched for the header.
    First {
        lines: usize,
    },
    Below {
        header_line: u64,
    },
}

pub(super) struct Collector<'a> {
    pub(super) info: &'a SheetInfo,
    view: View,
    /// The current row, and its cells so far.
    row: Option<u32>,
    cells: Vec<Cell>,
    row_bytes: usize,
    /// The number of lines passed to the sink.
    emitted: usize,
    /// The size of all cells so far.
    bytes: u64,
    /// The merged areas that start below the row, with the next one last.
    areas_below: Vec<Dimensions>,
    /// The merged areas that include the current row, by first column, each with its value.
    areas: BTreeMap<u32, (Dimensions, Cell)>,
    sink: Sink<'a, RawRow>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(info: &'a SheetInfo, view: View, sink: Sink<'a, RawRow>) -> Self {
        let mut areas_below = info.merged.clone();
        areas_below.sort_by_key(|area| std::cmp::Reverse(area.start));
        let (row, cells, row_bytes, emitted, bytes, areas) = Default::default();
        Self { info, view, row, cells, row_bytes, emitted, bytes, areas_below, areas, sink }
    }

    pub(super) fn wants_more(&self) -> bool {
        !matches!(self.view.rows, RowRange::First { lines } if self.emitted >= lines)
    }

    pub(super) fn add(&mut self, pos: Position, data: &Data, format: &Style) -> Result<()> {
        // An entire column may have a format such as `"C-"@`, which must not change its name.
        let is_a_name = matches!(data, Data::String(_)) && !self.is_below_the_header(pos.0);
        let format = if is_a_name { &Style::Plain } else { format };
        let mut cell = match self.info.error(pos, self.view.accepts_zeros) {
            Some(error) => Cell::Error(error.to_owned()),
            None => value::cell(data, format, self.view.decimal_mark),
        };
        let unsupported = || Err("conditional formatting".to_owned());
        match &mut cell {
            _ if !self.info.conditional_columns.contains(&pos.1) => {}
            Cell::Number(number) => number.shown = unsupported(),
            Cell::Date(date) => date.shown = unsupported(),
            _ => {}
        }
        self.add_cell(pos, cell)
    }

    pub(super) fn add_cell(&mut self, (row, column): Position, cell: Cell) -> Result<()> {
        self.count(cell.shown().len())?;
        if cell.is_blank() {
            return Ok(());
        }
        if self.row != Some(row) {
            self.flush()?;
            self.start_row(row);
        }
        // A header may be two lines high. Its names must not become the cells of a row.
        let is_repeated_below = self.is_below_the_header(row);
        match self.areas.range_mut(..=column).next_back() {
            Some((_, (area, value))) if area.start == (row, column) && is_repeated_below => {
                value.clone_from(&cell);
            }
            // Merging cells may leave their values in the file, where nobody sees them.
            Some((_, (area, _))) if area.start != (row, column) && column <= area.end.1 => {
                return Ok(());
            }
            _ => {}
        }
        self.put(column, cell)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.flush()
    }

    fn is_below_the_header(&self, row: u32) -> bool {
        matches!(self.view.rows, RowRange::Below { header_line } if line_number(row) > header_line)
    }

    fn start_row(&mut self, row: u32) {
        self.row = Some(row);
        self.areas.retain(|_, (area, _)| area.end.0 >= row);
        while let Some(area) = self.areas_below.pop_if(|area| area.start.0 <= row) {
            self.areas.extend((area.end.0 >= row).then_some((area.start.1, (area, BLANK))));
        }
    }

    /// Adds to the size checked against the limit. A shared string counts once for each cell using it.
    fn count(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes as u64;
        check_size(self.bytes)
    }

    fn put(&mut self, column: u32, cell: Cell) -> Result<()> {
        let column = column as usize;
        ensure!(column < MAX_COLUMNS, unreadable("it has too many columns"));
        self.row_bytes += cell.shown().len();
        ensure!(
            self.row_bytes <= MAX_ROW_BYTES,
            "line {}: the row is over the limit of {} MiB",
            self.row.map_or(0, line_number),
            MAX_ROW_BYTES >> 20
        );
        self.cells.resize(self.cells.len().max(column + 1), BLANK);
        self.cells[column] = cell;
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let Some(row) = self.row.filter(|_| !self.cells.is_empty()) else { return Ok(()) };
        // A cell that is merged over several rows is copied into each of them.
        let areas = std::mem::take(&mut self.areas);
        for (column, (_, value)) in
            areas.iter().filter(|(_, (area, it))| area.start.0 < row && !it.is_blank())
        {
            self.count(value.shown().len())?;
            self.put(*column, value.clone())?;
        }
        self.areas = areas;

        // A blank cell counts as a byte, as in CSV.
        let cells = std::mem::take(&mut self.cells);
        self.count(cells.len())?;
        self.row_bytes = 0;
        if !self.wants_more() {
            return Ok(());
        }
        self.emitted += 1;
        (self.sink)(RawRow { number: line_number(row), cells, is_hidden: self.info.is_hidden(row) })
    }
}

fn line_number(row: u32) -> u64 {
    u64::from(row) + 1
}
