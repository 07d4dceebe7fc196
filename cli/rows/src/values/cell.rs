//! The value of one cell.

use serde::{Deserialize, Serialize};

use super::number::{self, Unread};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cell {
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

pub(crate) const BLANK: Cell = Cell::Text(String::new());

impl Cell {
    /// As a person reads it.
    pub(crate) fn shown(&self) -> &str {
        match self {
            Self::Text(text) | Self::Date(text) | Self::Fault(text) | Self::Json(text) => text,
            Self::Number { shown, .. } => shown,
            Self::Bool(true) => "true",
            Self::Bool(false) => "false",
        }
    }

    /// What two cells are compared by.
    pub(crate) fn value(&self) -> &str {
        match self {
            Self::Number { json, .. } => json,
            other => other.shown().trim(),
        }
    }

    /// Its number, as JSON.
    pub(crate) fn number(&self, decimal_mark: Option<char>) -> Result<String, Unread> {
        match self {
            Self::Number { json, .. } => Ok(json.clone()),
            Self::Json(json) if json.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {
                Ok(json.clone())
            }
            Self::Text(text) => number::read(text, decimal_mark),
            _ => Err(Unread::NoNumber),
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            Self::Json(json) => json == "null",
            _ => false,
        }
    }
}
