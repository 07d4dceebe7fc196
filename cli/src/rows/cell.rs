//! The values that the steps of reading hand on.

use std::rc::Rc;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::number::{self, Unread};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Cell {
    Text(String),
    /// A workbook's number as JSON, and as its sheet shows it.
    Number {
        json: String,
        shown: String,
    },
    Bool(bool),
    /// A workbook's date or time, in ISO 8601.
    Date(String),
    /// What a workbook shows for a formula that failed, such as `#N/A`, and the cure.
    Fault(String),
    /// A value of a JSON file that is not a string, as it is written.
    Json(String),
}

pub(super) const BLANK: Cell = Cell::Text(String::new());

impl Cell {
    /// As a person reads it.
    pub(super) fn shown(&self) -> &str {
        match self {
            Self::Text(text) | Self::Date(text) | Self::Fault(text) | Self::Json(text) => text,
            Self::Number { shown, .. } => shown,
            Self::Bool(true) => "true",
            Self::Bool(false) => "false",
        }
    }

    /// What two cells are compared by.
    pub(super) fn value(&self) -> &str {
        match self {
            Self::Number { json, .. } => json,
            other => other.shown().trim(),
        }
    }

    /// Its number, as JSON.
    pub(super) fn number(&self, decimal_mark: Option<char>) -> Result<String, Unread> {
        match self {
            Self::Number { json, .. } => Ok(json.clone()),
            Self::Json(json) if json.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {
                Ok(json.clone())
            }
            Self::Text(text) => number::read(text, decimal_mark),
            _ => Err(Unread::NoNumber),
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            Self::Json(json) => json == "null",
            _ => false,
        }
    }
}

/// A line of a table, before its header gives the cells their names.
#[derive(Clone, Default)]
pub(super) struct Line {
    pub(super) number: u64,
    pub(super) cells: Vec<Cell>,
    pub(super) is_hidden: bool,
}

impl Line {
    pub(super) fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_blank())
    }
}

/// A row of a table, or an object of a JSON file.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) line: u64,
    /// How often the header was repeated above it, as it is where files were joined.
    pub(super) part: u64,
    #[serde(skip)]
    pub(super) columns: Rc<Columns>,
    /// One for each column.
    pub(super) cells: Vec<Cell>,
    /// The object as it is written, if the file is JSON.
    #[serde(skip)]
    pub(super) json: Option<String>,
    #[serde(skip)]
    pub(super) is_hidden: bool,
    /// Why it does not fit its header. That does not matter if it is left out.
    #[serde(skip)]
    pub(super) flaw: Option<String>,
}

impl Record {
    pub(super) fn get(&self, column: &str) -> Option<&Cell> {
        self.columns.position(column).map(|index| &self.cells[index])
    }

    /// Its cell in `column`, unless that is blank.
    pub(super) fn filled(&self, column: &str) -> Option<&Cell> {
        self.get(column).filter(|cell| !cell.is_blank())
    }

    pub(super) fn count_filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_blank()).count()
    }

    pub(super) fn named_cells(&self) -> impl Iterator<Item = (&String, &Cell)> {
        self.columns.names().iter().zip(&self.cells)
    }

    /// Refuses a cell that shows an error in place of a value.
    pub(super) fn check_cell(&self, column: usize) -> Result<()> {
        if let Cell::Fault(fault) = &self.cells[column] {
            bail!("line {}: `{}` shows {fault}", self.line, self.columns.names()[column]);
        }
        Ok(())
    }
}

/// The one value that a document's records give a column. They may repeat it, or leave it blank.
pub(super) fn shared_cell<'a>(
    records: &'a [Record],
    column: &str,
) -> Result<Option<(&'a Cell, u64)>> {
    let cells = || records.iter().filter_map(|record| Some((record.get(column)?, record.line)));
    let mut filled = cells().filter(|(cell, _)| !cell.is_blank());
    let Some((first, first_line)) = filled.next() else { return Ok(cells().next()) };
    if let Some((other, line)) = filled.find(|(other, _)| other.value() != first.value()) {
        bail!(
            "line {first_line} and line {line} have one key, but `{column}` is {} in one and {} in the other: make them agree",
            quoted(first.value()),
            quoted(other.value())
        );
    }
    Ok(Some((first, first_line)))
}

/// As [`shared_cell`], unless that is blank.
pub(super) fn shared_value<'a>(
    records: &'a [Record],
    column: &str,
) -> Result<Option<(&'a Cell, u64)>> {
    Ok(shared_cell(records, column)?.filter(|(cell, _)| !cell.is_blank()))
}

/// The start of a user's text, in quotes, for a message.
pub(super) fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    format!("{:?}", text.chars().take(MAX_CHARS).collect::<String>())
}
