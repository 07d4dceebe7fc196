//! How a sheet shows a number.

use std::collections::HashMap;
use std::convert::Infallible;
use std::rc::Rc;

use anyhow::Result;
use ssfmt::ast::{DatePart, FormatPart};
use ssfmt::{FormatOptions, NumberFormat};

use super::guard::library;

#[derive(Clone)]
pub(super) enum Shown {
    Plainly,
    By(Rc<Format>),
    /// An .ods holds the text itself.
    As(Rc<str>),
}

pub(super) struct Format {
    parsed: NumberFormat,
    /// Whether it shows digits, though letters in it would make a date of it, as in `0.00 EUR`.
    pub(super) is_number: bool,
}

impl Shown {
    /// `code` is one of Excel's, such as `00000` or `"INV-"0000`.
    pub(super) fn of_code(code: &str) -> Self {
        if code.is_empty() || code == "@" || code.eq_ignore_ascii_case("general") {
            return Self::Plainly;
        }
        let parse = |code: &str| library(|| NumberFormat::parse(code)).ok();
        let quoted = with_words_quoted(code);
        match quoted.as_deref().and_then(parse).or_else(|| parse(code)) {
            Some(parsed) => Self::By(Rc::new(Format { parsed, is_number: quoted.is_some() })),
            None => Self::Plainly,
        }
    }

    /// One for each id of a format. `codes` has those that the workbook defines, beside Excel's own.
    pub(super) fn of_ids(ids: Vec<u16>, codes: &HashMap<u16, String>) -> Vec<Self> {
        let code =
            |id| codes.get(&id).map(String::as_str).or(ssfmt::format_code_from_id(id.into()));
        ids.into_iter().map(|id| Self::of_code(code(id).unwrap_or(""))).collect()
    }

    /// Whether it shows a time of day, and so shows the last half second of a day as the next midnight.
    pub(super) fn rounds_up_to_midnight(&self) -> bool {
        match self {
            Self::Plainly => false,
            Self::As(text) => text.contains(":00"),
            Self::By(format) => {
                let has = |is_it: fn(&DatePart) -> bool| {
                    let mut parts = format.parsed.sections().iter().flat_map(|it| &it.parts);
                    parts.any(|part| matches!(part, FormatPart::DatePart(it) if is_it(it)))
                };
                has(|it| matches!(it, DatePart::Day | DatePart::Day2))
                    && has(|it| matches!(it, DatePart::Hour | DatePart::Hour2))
                    && !has(|it| matches!(it, DatePart::SubSecond(_)))
            }
        }
    }
}

impl Format {
    /// `value` has at most 15 digits.
    pub(super) fn show(&self, value: f64, decimal_mark: Option<char>) -> Result<String> {
        // A sheet rounds the decimal 1.005 up. The nearest double is a little less, so it gets a push
        // that is too small to reach any of the 15 digits. LibreOffice gives a percentage none.
        let pushed = value.abs().next_up().next_up().next_up().copysign(value);
        let mut options = FormatOptions::default();
        if decimal_mark == Some(',') {
            (options.locale.decimal_separator, options.locale.thousands_separator) = (',', '.');
        }
        let is_exact = value.fract() == 0.0 && !self.scales_down();
        let text = show(
            &self.parsed,
            if is_exact || self.parsed.is_percentage() { value } else { pushed },
            &options,
        )?;
        // What rounds to zero has no sign.
        match text.strip_prefix('-').filter(|_| self.parsed.sections().len() == 1) {
            Some(unsigned) if unsigned == show(&self.parsed, 0.0, &options)? => {
                Ok(unsigned.to_owned())
            }
            _ => Ok(text),
        }
    }

    /// Whether a comma follows its last digit, as in `#,##0,`, which shows thousands.
    fn scales_down(&self) -> bool {
        let parts = self.parsed.sections().iter().take(1).flat_map(|section| &section.parts);
        parts.rev().find(|part| part.is_numeric_part()) == Some(&FormatPart::ThousandsSeparator)
    }
}

fn show(format: &NumberFormat, value: f64, options: &FormatOptions) -> Result<String> {
    Ok(library(|| Ok::<_, Infallible>(format.format(value, options)))?.trim().to_owned())
}

/// The code of a number, with quotes around its words. Scripts leave them out. `None` for that of a date.
fn with_words_quoted(code: &str) -> Option<String> {
    let (mut quoted, mut rest) = (String::new(), code);
    let (mut has_digits, mut date_parts) = (false, 0);
    while let Some(first) = rest.chars().next() {
        let through = |end: char| rest[1..].find(end).map_or(rest.len(), |at| at + 2);
        let length = match first {
            '"' => through('"'),
            '[' => through(']'),
            '\\' | '_' | '*' => rest.chars().take(2).map(char::len_utf8).sum(),
            'a'..='z' | 'A'..='Z' => {
                rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len())
            }
            other => other.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);

        let word = token.to_ascii_lowercase();
        let is_exponent = word == "e" && rest.starts_with(['+', '-']) && has_digits;
        if word.chars().all(|c| "[ymdhs]".contains(c)) {
            // One alone may be a unit, as in `0.0 h`. A year is none, and nor are `ss.00` and `[h]`.
            let is_no_unit = word.contains("yy") || rest.starts_with(".0") || first == '[';
            date_parts += if is_no_unit { 2 } else { 1 };
        }
        has_digits |= ["0", "#", "?", "general"].contains(&&*word);
        if first.is_ascii_alphabetic() && word != "general" && !is_exponent {
            quoted += &format!("\"{token}\"");
        } else {
            quoted += token;
        }
        if token == ";" && date_parts < 2 {
            date_parts = 0;
        }
    }
    (has_digits && date_parts < 2).then_some(quoted)
}
