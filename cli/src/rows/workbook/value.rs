//! From a workbook's value to a cell.

use std::rc::Rc;

use calamine::{Data, ExcelDateTime, Style};
use ssfmt::{FormatOptions, NumberFormat};

use crate::rows::cell::{BLANK, Cell};

/// How a sheet shows a number.
#[derive(Clone)]
pub(super) enum Shown {
    Plainly,
    By(Rc<NumberFormat>),
    As(String),
}

impl Shown {
    pub(super) fn of_style(style: &Style) -> Self {
        Self::of_code(style.number_format.as_ref().map_or("", |format| &format.format_code))
    }

    /// `code` is one of Excel's, such as `00000` or `"INV-"0000`.
    pub(super) fn of_code(code: &str) -> Self {
        if code.is_empty() || code == "@" || code.eq_ignore_ascii_case("general") {
            return Self::Plainly;
        }
        NumberFormat::parse(code).map_or(Self::Plainly, |format| Self::By(Rc::new(format)))
    }
}

pub(super) fn cell(data: &Data, shown: Option<&Shown>) -> Cell {
    match data {
        Data::Empty => BLANK,
        Data::String(text) => Cell::Text(text.replace("\r\n", "\n")),
        Data::Bool(value) => Cell::Bool(*value),
        Data::Int(value) => number(*value as f64, shown),
        Data::Float(value) => number(*value, shown),
        Data::DateTime(moment) => Cell::Date(iso(moment)),
        Data::DateTimeIso(text) => Cell::Date(text.trim_end_matches("T00:00:00").to_owned()),
        Data::DurationIso(text) => Cell::Date(clock_time(text)),
        Data::Error(fault) => Cell::Fault(fault.to_string()),
    }
}

fn number(value: f64, shown: Option<&Shown>) -> Cell {
    if !value.is_finite() {
        return Cell::Fault("#NUM!".to_owned());
    }
    // A sheet works to 15 digits, so its 0.1 + 0.2 is 0.3.
    let rounded = format!("{value:.14e}").parse().unwrap_or(value);
    let json = if value.fract() == 0.0 { value } else { rounded }.to_string();
    let shown = match shown {
        Some(Shown::By(format)) => {
            format.format(value, &FormatOptions::default()).trim().to_owned()
        }
        Some(Shown::As(text)) => text.clone(),
        Some(Shown::Plainly) | None => json.clone(),
    };
    Cell::Number { json, shown }
}

fn iso(moment: &ExcelDateTime) -> String {
    const SECONDS_PER_DAY: f64 = 86_400.0;
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let seconds = (moment.as_f64().abs() * SECONDS_PER_DAY).round() as u64;
        let sign = if moment.as_f64() < 0.0 { "-" } else { "" };
        format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    } else if (hour, minute, second) == (0, 0, 0) {
        format!("{year:04}-{month:02}-{day:02}")
    } else {
        format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
    }
}

/// `10:30:00` for `PT10H30M00S`, which is how .ods holds a time.
fn clock_time(duration: &str) -> String {
    duration.replace("PT", "").replace(['H', 'M'], ":").replace('S', "")
}
