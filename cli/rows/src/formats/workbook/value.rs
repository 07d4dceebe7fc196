//! From a workbook's value to a cell.

use anyhow::Result;
use calamine::Data;

use super::format::Shown;
use super::moment;
use crate::values::cell::{BLANK, Cell};

pub(super) fn cell(data: &Data, shown: Option<&Shown>, decimal_mark: Option<char>) -> Result<Cell> {
    let rounds_up = || shown.is_some_and(Shown::rounds_up_to_midnight);
    Ok(match data {
        Data::Empty => BLANK,
        Data::String(text) => Cell::Text(text.replace("\r\n", "\n")),
        Data::Bool(value) => Cell::Bool(*value),
        Data::Int(value) => number(*value as f64, shown, decimal_mark)?,
        Data::Float(value) => number(*value, shown, decimal_mark)?,
        Data::DateTime(serial) if matches!(shown, Some(Shown::By(format)) if format.is_number) => {
            number(serial.as_f64(), shown, decimal_mark)?
        }
        Data::DateTime(serial) => Cell::Date(moment::of_serial(serial, rounds_up())),
        Data::DateTimeIso(text) => Cell::Date(moment::of_text(text, rounds_up())),
        Data::DurationIso(text) => Cell::Date(moment::of_duration(text)),
        Data::Error(error) => Cell::Fault(fault(&error.to_string())),
    })
}

/// `error` is what the sheet shows, such as `#N/A`.
pub(super) fn fault(error: &str) -> String {
    format!("{error}: mend its formula")
}

/// A sheet works to 15 digits, so its 0.1 + 0.2 is 0.3.
fn to_15_digits(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.14e}").parse().unwrap_or(value) }
}

fn number(value: f64, shown: Option<&Shown>, decimal_mark: Option<char>) -> Result<Cell> {
    let value = to_15_digits(value);
    if !value.is_finite() {
        return Ok(Cell::Fault(fault("#NUM!")));
    }
    let json = value.to_string();
    let shown = match shown {
        Some(Shown::By(format)) => format.show(value, decimal_mark)?,
        Some(Shown::As(text)) => text.trim().to_owned(),
        Some(Shown::Plainly) | None if decimal_mark == Some(',') => json.replace('.', ","),
        Some(Shown::Plainly) | None => json.clone(),
    };
    Ok(Cell::Number { json, shown })
}
