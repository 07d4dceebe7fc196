//! The text of a cell as the releases up to e6e03ac read it.
//!
//! They may have paid under a key that they misread, so this must never change. `batch::misread` uses it.

use anyhow::Result;
use calamine::Data;
use ssfmt::FormatOptions;

use super::format::{self, Shown};
use super::{moment, value};

/// `None` for a kind of value whose reading has not changed.
pub(super) fn text(data: &Data, shown: Option<&Shown>) -> Result<Option<String>> {
    Ok(match data {
        Data::Int(value) => Some(number(*value as f64, shown)?),
        Data::Float(value) => Some(number(*value, shown)?),
        Data::DateTime(serial) => Some(moment::iso(serial)),
        Data::DateTimeIso(text) => Some(text.trim_end_matches("T00:00:00").to_owned()),
        _ => None,
    })
}

fn number(value: f64, shown: Option<&Shown>) -> Result<String> {
    Ok(match shown {
        Some(Shown::By(format)) if let Some(format) = &format.as_written => {
            format::show(format, value, &FormatOptions::default())?
        }
        Some(Shown::As(text)) if !text.bare.is_empty() => text.bare.trim().to_owned(),
        _ => value::to_15_digits(value).to_string(),
    })
}
