//! A format that shows a date or a time.

use calamine::ExcelDateTime;
use chrono::NaiveDate;

use super::tokens::Token;
use crate::formats::workbook::datetime::seconds;

/// The supported days. Excel and LibreOffice disagree before March 1900, and Excel stops at 9999.
const DAYS: std::ops::Range<f64> = 61.0..2_958_466.0;
/// The longest duration that LibreOffice shows.
const LONGEST_DAYS: f64 = 49_000.0;
/// The placeholder in a pattern for the hours of a duration.
const HOURS: &str = "%_H";

#[derive(Default)]
pub(super) struct Calendar {
    /// The format in chrono's syntax.
    pattern: String,
    shows_a_day: bool,
    shows_seconds: bool,
    is_duration: bool,
}

impl Calendar {
    /// Parses a date or time format, or returns `None` if the tokens are outside the grammar.
    pub(super) fn parse(tokens: &[Token]) -> Option<Self> {
        let is_english = tokens.first() == Some(&Token::English);
        let has_am_pm = tokens.contains(&Token::Letters("am/pm".into()));
        // Words are split into runs of one letter, and other tokens are kept as they are.
        let mut parts = Vec::new();
        for token in &tokens[usize::from(is_english)..] {
            match token {
                Token::Letters(word) if word != "am/pm" => {
                    let runs = word.as_bytes().chunk_by(|a, b| a == b);
                    parts.extend(
                        runs.map(|run| Token::Letters(String::from_utf8_lossy(run).into())),
                    );
                }
                other => parts.push(other.clone()),
            }
        }

        // The day's parts come first, and then the hours, minutes and seconds, in that order.
        let (mut this, mut time_parts) = (Self::default(), 0);
        for part in &parts {
            let letters = match part {
                Token::Letters(letters) => letters.as_str(),
                Token::Hours => "[h]",
                Token::Literal(text) => {
                    this.pattern += &text.replace('%', "%%");
                    continue;
                }
                Token::Mark(mark @ ('.' | ',' | '/' | ':'))
                    if this.shows_a_day || time_parts > 0 =>
                {
                    this.pattern.push(*mark);
                    continue;
                }
                _ => return None,
            };
            let day = day_part(letters, is_english).filter(|_| time_parts == 0);
            this.shows_a_day |= day.is_some();
            this.pattern += day.or_else(|| time_part(letters, time_parts, has_am_pm))?;
            time_parts += usize::from(day.is_none() && letters != "am/pm");
        }
        (this.shows_seconds, this.is_duration) = (time_parts == 3, parts.contains(&Token::Hours));
        let is_mixed = this.is_duration && (this.shows_a_day || has_am_pm);
        ((this.shows_a_day || time_parts > 0) && !is_mixed).then_some(this)
    }

    /// Formats a date or time, or returns `None` for a value that spreadsheets show differently.
    pub(super) fn show(&self, serial: &ExcelDateTime) -> Option<String> {
        let days = serial.as_f64();
        let end = if self.is_duration { LONGEST_DAYS } else { DAYS.end };
        if !(0.0..end).contains(&days) || (self.shows_a_day && !DAYS.contains(&days)) {
            return None;
        }
        let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
        // Some spreadsheets round a fraction of a second, and others truncate it.
        if milli > 0 && (self.shows_seconds || second == 59) {
            return None;
        }
        let day = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
        let day = if self.shows_a_day { day? } else { NaiveDate::default() };
        let date_time = day.and_hms_opt(hour.into(), minute.into(), second.into())?;
        let mut pattern = self.pattern.clone();
        if self.is_duration {
            let hours = seconds(serial) / 3600;
            pattern = pattern.replacen(HOURS, &hours.to_string(), 1);
        }
        let mut text = String::new();
        date_time.format(&pattern).write_to(&mut text).ok().map(|()| text)
    }
}

/// Converts a date part for chrono. Names follow the user's language unless the format says English.
fn day_part(letters: &str, is_english: bool) -> Option<&'static str> {
    Some(match letters {
        "yyyy" => "%Y",
        "yy" => "%y",
        "mm" => "%m",
        "m" => "%-m",
        "dd" => "%d",
        "d" => "%-d",
        "mmmm" if is_english => "%B",
        "mmm" if is_english => "%b",
        "dddd" if is_english => "%A",
        "ddd" if is_english => "%a",
        _ => return None,
    })
}

/// Converts a time part to chrono's syntax. `before` is the number of time parts that precede it.
fn time_part(letters: &str, before: usize, has_am_pm: bool) -> Option<&'static str> {
    Some(match (letters, before) {
        ("hh", 0) if has_am_pm => "%I",
        ("h", 0) if has_am_pm => "%-I",
        ("hh", 0) => "%H",
        ("h", 0) => "%-H",
        ("[h]", 0) => HOURS,
        ("mm", 1) => "%M",
        ("ss", 2) => "%S",
        ("am/pm", 1..) => "%p",
        _ => return None,
    })
}
