//! The value of one cell.

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::currency;
use super::number::{Notation, NumberError, Percent};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cell {
    Text(String),
    Number(Box<Number>),
    Bool(bool),
    Date(Box<Date>),
    /// An error that a cell shows in place of a usable value, such as `#N/A`, with its fix.
    Error(String),
    /// The source text of a JSON value that is not a string.
    Json(String),
}

/// A workbook's number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Number {
    pub(crate) json: String,
    pub(crate) shown: DisplayText,
    pub(crate) unit: Unit,
}

/// What a sheet shows beside a number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Unit {
    #[default]
    None,
    /// A percentage, with the number stored for 19%. That is 19 if the format has the sign in quotes.
    Percent(Percent),
    /// A currency, as the sheet spells it.
    Currency(String),
}

impl Unit {
    /// Detects the unit from the text around a number.
    pub(crate) fn from_text(words: &str) -> Self {
        if words.contains('%') {
            return Self::Percent(Percent::Points);
        }
        currency::find_any(words).map_or(Self::None, |it| Self::Currency(it.to_owned()))
    }
}

/// A workbook's date or time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Date {
    pub(crate) iso: String,
    pub(crate) shown: DisplayText,
}

/// The text that a sheet shows for a value, or else the name of its unsupported format.
pub(crate) type DisplayText = Result<String, String>;

pub(crate) const BLANK: Cell = Cell::Text(String::new());

/// Describes an unsupported format, in words that follow "`Price` shows ".
pub(crate) fn unsupported(what: &str, format: &str) -> String {
    format!(
        "{what} by {format}, which cannot be read reliably: give it a simpler format, or save the sheet as CSV"
    )
}

impl Cell {
    /// Returns text for a message or a heuristic. Dates and unsupported formats yield the raw value.
    pub(crate) fn shown(&self) -> &str {
        match self {
            Self::Text(text) | Self::Error(text) | Self::Json(text) => text,
            Self::Number(number) => number.shown.as_ref().unwrap_or(&number.json),
            Self::Date(date) => &date.iso,
            Self::Bool(true) => "true",
            Self::Bool(false) => "false",
        }
    }

    /// Returns the text that the sheet shows, for a text field. `name` and `line` are for the error.
    pub(crate) fn text(&self, name: &str, line: u64) -> Result<&str> {
        let (shown, what) = match self {
            Self::Number(number) => (&number.shown, "a number"),
            Self::Date(date) => (&date.shown, "a date"),
            other => return Ok(other.shown()),
        };
        shown
            .as_deref()
            .map_err(|format| anyhow!("line {line}: `{name}` shows {}", unsupported(what, format)))
    }

    /// Returns [`text`](Self::text) for a key, a filter or a name, but with any date in ISO 8601.
    pub(crate) fn label(&self, name: &str, line: u64) -> Result<&str> {
        match self {
            Self::Date(date) => Ok(&date.iso),
            other => other.text(name, line),
        }
    }

    /// Returns the text that is used to compare two cells.
    pub(crate) fn value(&self) -> &str {
        match self {
            Self::Number(number) => &number.json,
            other => other.shown().trim(),
        }
    }

    /// Returns the cell's number as JSON.
    pub(crate) fn number(&self, notation: Notation) -> Result<String, NumberError> {
        match self {
            Self::Number(number) => match number.unit {
                Unit::Percent(given) => notation.percentage(&number.json, given),
                _ => Ok(number.json.clone()),
            },
            Self::Json(json) if json.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {
                Ok(json.clone())
            }
            Self::Text(text) => notation.read(text),
            _ => Err(NumberError::Invalid),
        }
    }

    pub(crate) fn is_percentage(&self) -> bool {
        match self {
            Self::Number(number) => matches!(number.unit, Unit::Percent(_)),
            other => other.value().ends_with('%'),
        }
    }

    /// Returns the currency beside the cell's number, as it is spelt.
    pub(crate) fn currency(&self) -> Option<&str> {
        match self {
            Self::Number(number) if let Unit::Currency(spelling) = &number.unit => Some(spelling),
            Self::Text(text) => currency::find(text),
            _ => None,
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
