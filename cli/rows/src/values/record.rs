//! A row, in the forms that pass from one step to the next.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::columns::Columns;
use crate::words::quoted;

/// A callback that receives each result of a step. An error from it stops the reading.
pub(crate) type Sink<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

/// A line of a table, before its header gives the cells their names.
#[derive(Clone, Default)]
pub(crate) struct RawRow {
    pub(crate) number: u64,
    pub(crate) cells: Vec<Cell>,
    pub(crate) is_hidden: bool,
}

impl RawRow {
    pub(crate) fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_blank())
    }
}

/// A row of a table, or an object of a JSON file.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) line: u64,
    /// The number of repeated headers above this row, which show where files were joined.
    pub(crate) part: u64,
    #[serde(skip)]
    pub(crate) columns: Rc<Columns>,
    /// One cell for each column.
    pub(crate) cells: Vec<Cell>,
    /// The object's source text, if the file is JSON.
    #[serde(skip)]
    pub(crate) json: Option<String>,
    /// The columns that are not direct members of the JSON object, but were found in it by path.
    #[serde(skip)]
    pub(crate) paths: Range<usize>,
    #[serde(skip)]
    pub(crate) is_hidden: bool,
    /// The reason that the row does not match its header, which is ignored if the row is left out.
    #[serde(skip)]
    pub(crate) problem: Option<String>,
}

impl Record {
    pub(crate) fn get(&self, column: &str) -> Option<&Cell> {
        self.columns.position(column).map(|index| &self.cells[index])
    }

    /// Returns the cell in `column`, unless it is blank.
    pub(crate) fn filled(&self, column: &str) -> Option<&Cell> {
        self.get(column).filter(|cell| !cell.is_blank())
    }

    pub(crate) fn count_filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_blank()).count()
    }

    /// Returns each cell with its column's name, except the cells that were found by path.
    pub(crate) fn named_cells(&self) -> impl Iterator<Item = (&String, &Cell)> {
        let all = self.columns.names().iter().zip(&self.cells).enumerate();
        all.filter(|(at, _)| !self.paths.contains(at)).map(|(_, named)| named)
    }

    /// Refuses a cell that shows an error in place of a value.
    pub(crate) fn check_cell(&self, column: usize) -> Result<()> {
        if let Cell::Error(error) = &self.cells[column] {
            bail!("line {}: `{}` shows {error}", self.line, self.columns.names()[column]);
        }
        Ok(())
    }
}

/// Returns a document's single value for `column`. Its records may repeat it or leave it blank.
pub(crate) fn shared_cell<'a>(
    records: &'a [Record],
    column: &str,
) -> Result<Option<(&'a Cell, u64)>> {
    let cells = || records.iter().filter_map(|record| Some((record.get(column)?, record.line)));
    let mut filled = cells().filter(|(cell, _)| !cell.is_blank());
    let Some((first, first_line)) = filled.next() else { return Ok(cells().next()) };
    if let Some((other, line)) = filled.find(|(other, _)| other.value() != first.value()) {
        bail!(
            "line {first_line} and line {line} have the same key, but `{column}` is {} in one and {} in the other: make them agree",
            quoted(first.value()),
            quoted(other.value())
        );
    }
    Ok(Some((first, first_line)))
}

/// Returns the result of [`shared_cell`], unless the cell is blank.
pub(crate) fn shared_value<'a>(
    records: &'a [Record],
    column: &str,
) -> Result<Option<(&'a Cell, u64)>> {
    Ok(shared_cell(records, column)?.filter(|(cell, _)| !cell.is_blank()))
}
