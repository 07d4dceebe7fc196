//! Converts a workbook's value to a cell.

use std::collections::HashMap;
use std::rc::Rc;

use calamine::Data;

use super::datetime;
use super::format::{self, Format};
use crate::values::cell::{BLANK, Cell, Date, DisplayText, Number, Unit, unsupported};

/// The information that determines how a value is displayed.
#[derive(Clone)]
pub(super) enum Style {
    Plain,
    Format(Rc<Format>),
    /// The displayed text itself, which an .ods stores.
    Saved {
        shown: DisplayText,
        unit: Unit,
    },
}

impl Style {
    /// Returns the format for each style's format id. `codes` has those that the workbook defines.
    pub(super) fn of_ids(ids: &[u16], codes: &HashMap<u16, String>) -> Vec<Self> {
        let of_id =
            |id| Format::of_id(id, codes).map_or(Self::Plain, |it| Self::Format(Rc::new(it)));
        let mut known = HashMap::new();
        ids.iter().map(|id| known.entry(*id).or_insert_with(|| of_id(*id)).clone()).collect()
    }
}

pub(super) fn cell(data: &Data, format: &Style, decimal_mark: char) -> Cell {
    let rounds_up = || match format {
        Style::Plain => false,
        Style::Format(custom) => custom.rounds_up_to_midnight,
        Style::Saved { shown, .. } => shown.as_ref().is_ok_and(|text| text.contains(":00")),
    };
    let date = |iso: String| {
        let shown = match (format, data) {
            (Style::Format(custom), Data::DateTime(serial)) => custom.show_date(serial),
            (Style::Format(custom), _) => Err(custom.name().to_owned()),
            (Style::Saved { shown, .. }, _) => shown.clone(),
            (Style::Plain, _) => Ok(iso.clone()),
        };
        Cell::Date(Box::new(Date { iso, shown }))
    };
    match data {
        Data::Empty => BLANK,
        Data::String(stored) => text(&stored.replace("\r\n", "\n"), format),
        Data::Bool(value) => Cell::Bool(*value),
        Data::Int(value) => number(*value as f64, format, decimal_mark),
        Data::Float(value) => number(*value, format, decimal_mark),
        Data::DateTime(serial) if matches!(format, Style::Format(it) if it.is_number) => {
            number(serial.as_f64(), format, decimal_mark)
        }
        Data::DateTime(serial) => date(datetime::of_serial(serial, rounds_up())),
        Data::DateTimeIso(text) => date(datetime::of_text(text, rounds_up())),
        Data::DurationIso(text) => date(datetime::of_duration(text)),
        Data::Error(code) => error(&code.to_string()),
    }
}

/// Builds the cell for an error that the sheet shows, such as `#N/A`.
pub(super) fn error(error: &str) -> Cell {
    Cell::Error(format!("{error}: fix its formula"))
}

fn text(stored: &str, format: &Style) -> Cell {
    let shown = match format {
        Style::Format(custom) if !stored.trim().is_empty() => custom.show_text(stored),
        Style::Saved { shown: Ok(shown), .. } if shown.trim() != stored.trim() => {
            Ok(shown.trim().to_owned())
        }
        _ => Ok(stored.to_owned()),
    };
    shown.map_or_else(|name| Cell::Error(unsupported("text", &name)), Cell::Text)
}

/// Rounds to 15 significant digits as a sheet does, so that 0.1 + 0.2 is 0.3.
fn to_15_digits(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.14e}").parse().unwrap_or(value) }
}

fn number(value: f64, format: &Style, decimal_mark: char) -> Cell {
    let value = to_15_digits(value);
    if !value.is_finite() {
        return error("#NUM!");
    }
    let json = value.to_string();
    let (shown, unit) = match format {
        Style::Format(custom) if custom.is_ambiguous => {
            return Cell::Error(unsupported("a number or a date", custom.name()));
        }
        Style::Format(custom) => (custom.show_number(&json, decimal_mark), custom.unit.clone()),
        Style::Saved { shown, unit } => (shown.clone(), unit.clone()),
        Style::Plain => (Ok(format::show_general(&json, decimal_mark)), Unit::None),
    };
    Cell::Number(Box::new(Number { json, shown, unit }))
}
