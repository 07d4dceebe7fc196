//! The values that the steps of reading hand on.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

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
    /// What a workbook shows for a formula that failed, such as `#N/A`.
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

    pub(super) fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            Self::Json(json) => json == "null",
            _ => false,
        }
    }
}

/// A line of a table, before its header gives the cells their names.
#[derive(Clone)]
pub(super) struct Line {
    pub(super) number: u64,
    pub(super) cells: Vec<Cell>,
}

impl Line {
    pub(super) fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_blank())
    }
}

/// A row of a table, or an object of a JSON file.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) line: u64,
    /// How often the header was repeated above it, as it is where files were joined.
    pub(super) part: u64,
    /// Each with its column's name.
    pub(super) cells: Vec<(String, Cell)>,
    /// The object as it is written, if the file is JSON.
    pub(super) json: Option<String>,
}

impl Record {
    pub(super) fn get(&self, column: &str) -> Option<&Cell> {
        let names = self.cells.iter().map(|(name, _)| name.as_str());
        position(names, column).map(|index| &self.cells[index].1)
    }
}

/// Where the column `wanted` is. Its own spelling wins over one in another letter case.
pub(super) fn position<'a>(
    mut names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = fold(wanted);
        names.position(|name| fold(name) == wanted)
    })
}

/// A column's name without its letter case, its Unicode form and its spacing.
pub(super) fn fold(name: &str) -> String {
    let name: String = name.nfkc().collect();
    name.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of a user's text, in quotes, for a message.
pub(super) fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    format!("{:?}", text.chars().take(MAX_CHARS).collect::<String>())
}
