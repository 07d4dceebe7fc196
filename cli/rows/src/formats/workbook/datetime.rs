//! Converts a workbook's dates and times to ISO 8601.

use calamine::ExcelDateTime;
use chrono::NaiveDate;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Converts an Excel day count. With `rounds_up`, a day's last half second becomes the next midnight.
pub(super) fn of_serial(serial: &ExcelDateTime, rounds_up: bool) -> String {
    let (text, (.., milliseconds)) = (iso(serial), serial.to_ymd_hms_milli());
    if text == "24:00:00" && !serial.is_duration() {
        return "23:59:59".to_owned();
    }
    let day = text.strip_suffix("T23:59:59").filter(|_| rounds_up && milliseconds >= 500);
    day.and_then(day_after).unwrap_or(text)
}

/// Normalizes a date from an .ods, which already stores ISO 8601.
pub(super) fn of_text(text: &str, rounds_up: bool) -> String {
    let day = text.split_once("T23:59:59.").map(|(day, _)| day).filter(|_| rounds_up);
    day.and_then(day_after).unwrap_or_else(|| text.trim_end_matches("T00:00:00").to_owned())
}

/// Converts an .ods time such as `PT10H30M00S` to `10:30:00`.
pub(super) fn of_duration(duration: &str) -> String {
    duration.replace("PT", "").replace(['H', 'M'], ":").replace('S', "")
}

/// Returns the absolute length of a time or a duration, in seconds.
pub(super) fn seconds(serial: &ExcelDateTime) -> u64 {
    (serial.as_f64().abs() * SECONDS_PER_DAY).round() as u64
}

fn day_after(day: &str) -> Option<String> {
    Some(day.parse::<NaiveDate>().ok()?.succ_opt()?.to_string())
}

fn iso(date_time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, _) = date_time.to_ymd_hms_milli();
    if date_time.is_duration() || date_time.as_f64() < 1.0 {
        let seconds = seconds(date_time);
        let sign = if date_time.as_f64() < 0.0 { "-" } else { "" };
        format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    } else if (hour, minute, second) == (0, 0, 0) {
        format!("{year:04}-{month:02}-{day:02}")
    } else {
        format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
    }
}
