//! Converts a workbook's value to a cell.

use std::collections::HashMap;
use std::rc::Rc;

use calamine::Data;

use super::format::{self, Format};
use super::moment;
use crate::values::cell::{BLANK, Cell, Date, Number, Shown, Unit, unproved};

/// The information that determines how a value is displayed.
#[derive(Clone)]
pub(super) enum Look {
    Plain,
    Format(Rc<Format>),
    /// The displayed text itself, which an .ods stores.
    Saved {
        shown: Shown,
        unit: Unit,
    },
}

impl Look {
    /// Returns a `Look` for each style's format id. `codes` has the formats that the workbook defines.
    pub(super) fn of_ids(ids: &[u16], codes: &HashMap<u16, String>) -> Vec<Self> {
        let of_id =
            |id| Format::of_id(id, codes).map_or(Self::Plain, |it| Self::Format(Rc::new(it)));
        let mut known = HashMap::new();
        ids.iter().map(|id| known.entry(*id).or_insert_with(|| of_id(*id)).clone()).collect()
    }
}

pub(super) fn cell(data: &Data, look: &Look, decimal_mark: char) -> Cell {
    let rounds_up = || match look {
        Look::Plain => false,
        Look::Format(format) => format.rounds_up_to_midnight,
        Look::Saved { shown, .. } => shown.as_ref().is_ok_and(|text| text.contains(":00")),
    };
    let date = |iso: String| {
        let shown = match (look, data) {
            (Look::Format(format), Data::DateTime(serial)) => format.show_date(serial),
            (Look::Format(format), _) => Err(format.name().to_owned()),
            (Look::Saved { shown, .. }, _) => shown.clone(),
            (Look::Plain, _) => Ok(iso.clone()),
        };
        Cell::Date(Box::new(Date { iso, shown }))
    };
    match data {
        Data::Empty => BLANK,
        Data::String(stored) => text(&stored.replace("\r\n", "\n"), look),
        Data::Bool(value) => Cell::Bool(*value),
        Data::Int(value) => number(*value as f64, look, decimal_mark),
        Data::Float(value) => number(*value, look, decimal_mark),
        Data::DateTime(serial) if matches!(look, Look::Format(format) if format.is_number) => {
            number(serial.as_f64(), look, decimal_mark)
        }
        Data::DateTime(serial) => date(moment::of_serial(serial, rounds_up())),
        Data::DateTimeIso(text) => date(moment::of_text(text, rounds_up())),
        Data::DurationIso(text) => date(moment::of_duration(text)),
        Data::Error(error) => fault(&error.to_string()),
    }
}

/// Builds the cell for an error that the sheet shows, such as `#N/A`.
pub(super) fn fault(error: &str) -> Cell {
    Cell::Fault(format!("{error}: mend its formula"))
}

fn text(stored: &str, look: &Look) -> Cell {
    let shown = match look {
        Look::Format(format) if !stored.trim().is_empty() => format.show_text(stored),
        Look::Saved { shown: Ok(shown), .. } if shown.trim() != stored.trim() => {
            Ok(shown.trim().to_owned())
        }
        _ => Ok(stored.to_owned()),
    };
    shown.map_or_else(|format| Cell::Fault(unproved("text", &format)), Cell::Text)
}

/// Rounds to 15 significant digits as a sheet does, so that 0.1 + 0.2 is 0.3.
fn to_15_digits(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.14e}").parse().unwrap_or(value) }
}

fn number(value: f64, look: &Look, decimal_mark: char) -> Cell {
    let value = to_15_digits(value);
    if !value.is_finite() {
        return fault("#NUM!");
    }
    let json = value.to_string();
    let (shown, unit) = match look {
        Look::Format(format) if format.may_be_anything => {
            return Cell::Fault(unproved("a number or a date", format.name()));
        }
        Look::Format(format) => (format.show_number(&json, decimal_mark), format.unit.clone()),
        Look::Saved { shown, unit } => (shown.clone(), unit.clone()),
        Look::Plain => (Ok(format::plainly(&json, decimal_mark)), Unit::None),
    };
    Cell::Number(Box::new(Number { json, shown, unit }))
}
