//! Dates as people write them.

use std::ops::Range;

use anyhow::{Result, bail};
use chrono::format::{Item, StrftimeItems};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};

use crate::words::shell_quote;

/// The formats tried by default, with `/` for any separator. All that match must agree on the date.
const USUAL_FORMATS: [&str; 5] = ["%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%B/%Y", "%B/%d/%Y"];
const SUGGESTED_FORMATS: [&str; 6] =
    ["%d/%m/%Y", "%d/%m/%y", "%m/%d/%y", "%d/%b/%y", "%Y/%m/%d", "%y/%m/%d"];
/// The years for which all spreadsheets agree on the century of a two-digit year.
const UNAMBIGUOUS_YEARS: Range<i32> = 2000..2030;
const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
/// The earliest year accepted, since `%Y` would also read `26` as the year 26.
const FIRST_YEAR: i32 = 1000;

/// Checks the value of `--date-format`.
pub(crate) fn format(text: &str) -> Result<String, &'static str> {
    if !text.contains('%') || StrftimeItems::new(text).any(|item| item == Item::Error) {
        return Err("write it with %d, %m and %Y, as in %d/%m/%Y");
    }
    Ok(text.to_owned())
}

/// Splits an ISO 8601 date into its day and the text that follows.
pub(crate) fn split_iso(text: &str) -> Option<(NaiveDate, &str)> {
    let (day, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
    let has_time = rest.starts_with(['T', ' ']) && rest.contains(':');
    (day.year() >= FIRST_YEAR && (rest.is_empty() || has_time)).then_some((day, rest))
}

/// Parses a day and an ISO 8601 time, which may be empty. An error continues `… is "03/04/2026", `.
pub(crate) fn read(text: &str, format: Option<&str>) -> Result<(NaiveDate, String)> {
    let stated = format.and_then(|format| with_century(text, format));
    if let (Some((day, _)), Some(format)) = (&stated, format)
        && format.contains("%y")
        && century(format).is_none()
        && !UNAMBIGUOUS_YEARS.contains(&day.year())
    {
        let [old, new] = ["19%y", "20%y"].map(|year| shell_quote(&format.replace("%y", year)));
        bail!("whose year has two digits: name its century, with --date-format {old} or {new}");
    }
    let iso = || split_iso(text).and_then(|(day, rest)| Some((day, time(rest)?)));
    if let Some(date) = stated.or_else(iso) {
        return Ok(date);
    }
    if let Some(format) = format {
        bail!("which does not match --date-format {format}");
    }

    // The first three parts are the day, and a time may follow.
    let parts: Vec<_> = text.split(['/', '.', '-', ',', ' ']).filter(|it| !it.is_empty()).collect();
    let (day, rest) = parts.split_at(parts.len().min(3));
    let plain = format!("{} {}", day.join("/"), rest.join(" "));
    let mut candidates: Vec<_> =
        USUAL_FORMATS.iter().filter_map(|it| with_format(&plain, it)).collect();
    candidates.dedup();
    match candidates.pop() {
        Some(date) if candidates.is_empty() => Ok(date),
        Some(_) => bail!(
            "which may have the day or the month first: say so, as in --date-format {}",
            likely_format(text)
        ),
        None => bail!(
            "which is not a date: say how it is written, as in --date-format {}",
            likely_format(text)
        ),
    }
}

/// Returns the first suggested format that `text` matches, preferring the day before the month.
fn likely_format(text: &str) -> String {
    let mark = text.chars().find(|c| "/.-".contains(*c)).map(String::from).unwrap_or_default();
    let mut formats = SUGGESTED_FORMATS.iter().map(|format| format.replace('/', &mark));
    let fitting = formats.find(|format| with_format(text, format).is_some());
    fitting.unwrap_or_else(|| SUGGESTED_FORMATS[0].to_owned())
}

/// Returns the century of `19%y` or `20%y`, each of which stands for a two-digit year.
fn century(format: &str) -> Option<i32> {
    [19, 20].into_iter().find(|century| format.contains(&format!("{century}%y")))
}

fn with_century(text: &str, format: &str) -> Option<(NaiveDate, String)> {
    let Some(century) = century(format) else { return with_format(text, format) };
    let (day, time) = with_format(text, &format.replace(&format!("{century}%y"), "%y"))?;
    Some((day.with_year(century * 100 + day.year() % 100)?, time))
}

pub(crate) fn with_format(text: &str, format: &str) -> Option<(NaiveDate, String)> {
    let date = match NaiveDateTime::parse_from_str(text, format) {
        Ok(date_time) => (date_time.date(), date_time.time().to_string()),
        Err(_) => {
            let (day, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
            (day, time(rest)?)
        }
    };
    (date.0.year() >= FIRST_YEAR).then_some(date)
}

/// Converts the text after a day to an ISO 8601 time. Any offset is kept, with no change of zone.
fn time(rest: &str) -> Option<String> {
    if rest.trim().is_empty() {
        return Some(String::new());
    }
    let text = rest.strip_prefix(['T', ' '])?.trim();
    if let Some(time) = TIME_FORMATS.iter().find_map(|it| NaiveTime::parse_from_str(text, it).ok())
    {
        return Some(time.to_string());
    }
    let any_day = format!("2000-01-01T{text}");
    if DateTime::parse_from_rfc3339(&any_day).is_ok() {
        return Some(text.to_owned());
    }
    let date_time: DateTime<chrono::FixedOffset> = any_day.parse().ok()?;
    Some(format!("{}{}", date_time.time(), date_time.offset()))
}

#[cfg(test)]
mod tests {
    use super::read;

    fn iso(text: &str, format: Option<&str>) -> String {
        read(text, format)
            .map_or_else(|error| error.to_string(), |(day, time)| format!("{day} {time}"))
    }

    #[test]
    fn format_that_an_error_suggests_fits_the_date() {
        for text in ["01.12.2026", "01-12-2026", "01/12/2026", "1/12/26", "1-Dec-26", "20261201"] {
            let error = iso(text, None);
            assert_eq!(iso(text, error.rsplit(' ').next()), "2026-12-01 ");
        }
    }

    #[test]
    fn date_is_read_only_where_it_has_one_meaning() {
        for (text, format, expected) in [
            ("2026-12-01", None, "2026-12-01 "),
            ("2026/12/1", None, "2026-12-01 "),
            ("2026-12-01 23:30:00 -0500", None, "2026-12-01 23:30:00-05:00"),
            ("2026-12-01T10:00:00.000Z", None, "2026-12-01 10:00:00.000Z"),
            ("25.12.2026", None, "2026-12-25 "),
            ("12/25/2026 1:05 PM", None, "2026-12-25 13:05:00"),
            ("04/04/2026", None, "2026-04-04 "),
            ("1 Dec 2026", None, "2026-12-01 "),
            ("December 1, 2026", None, "2026-12-01 "),
            ("03/04/2026", Some("%d/%m/%Y"), "2026-04-03 "),
            ("03/04/26", Some("%m/%d/%y"), "2026-03-04 "),
            ("03/04/65", Some("%d/%m/19%y"), "1965-04-03 "),
            ("03/04/85", Some("%d/%m/20%y"), "2085-04-03 "),
            ("2026-12-01", Some("%d/%m/%Y"), "2026-12-01 "),
        ] {
            assert_eq!(iso(text, format), expected);
        }
        for (text, format) in [
            ("03/04/2026", None),
            ("25/12/26", None),
            ("46357", None),
            ("2026-02-30", None),
            ("03/04/26", Some("%d/%m/%Y")),
            ("03/04/65", Some("%d/%m/%y")),
            ("03/04/99", Some("%d/%m/%y")),
            ("12/25/2026", Some("%d/%m/%Y")),
        ] {
            assert!(iso(text, format).contains("--date-format"), "{text}");
        }
    }
}
