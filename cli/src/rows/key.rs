//! A row's key, and the ways in which one key comes to be spelt as two.

use anyhow::{Result, bail, ensure};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::Reading;
use super::cell::{Cell, Record, quoted};

/// A spreadsheet keeps no more digits of a number.
const SPREADSHEET_DIGITS: usize = 15;

pub(super) struct Key {
    pub(super) text: String,
    /// What earlier releases read in its place, if that was something else. They may have paid under it.
    pub(super) former: Option<String>,
}

/// The key of a record. That of two columns is `2026+001`.
///
/// Ledgers and file names hold it, so it must never change. Where a cell's reading is corrected,
/// `workbook::former` keeps the old one.
pub(super) fn of(record: &Record, reading: &Reading) -> Result<Key> {
    let parts = reading.key.iter().map(|column| part(record, column, reading.as_is));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    let text = joined(&parts);
    if record.misread.is_empty() {
        return Ok(Key { text, former: None });
    }
    for (part, column) in parts.iter_mut().zip(&reading.key) {
        let column = record.columns.position(column.trim());
        if let Some((_, former)) = record.misread.iter().find(|(at, _)| Some(*at) == column) {
            part.clone_from(former);
        }
    }
    Ok(Key { text, former: Some(joined(&parts)) })
}

fn joined(parts: &[String]) -> String {
    if let [part] = parts {
        return part.clone();
    }
    Vec::from_iter(parts.iter().map(|part| part.replace('%', "%25").replace('+', "%2B"))).join("+")
}

fn part(record: &Record, column: &str, as_is: bool) -> Result<String> {
    let line = record.line;
    let Some(cell) = record.get(column).or_else(|| record.get(column.trim())) else {
        let names = record.columns.listed();
        bail!("line {line}: the key `{column}` is missing: the row's fields are {names}");
    };
    ensure!(!cell.is_blank(), "line {line}: the key `{column}` is missing: write it on every row");
    let text = cell.shown();
    let is_rounded = match cell {
        Cell::Json(_) if cell.number(None).is_err() => {
            bail!("line {line}: the key `{column}` must be text or a number")
        }
        Cell::Number { json, .. } if json.len() > SPREADSHEET_DIGITS => true,
        _ => has_exponent(text),
    };
    ensure!(
        as_is || !is_rounded,
        "line {line}: the key {} looks like a long number that a spreadsheet has rounded: export the column as text, or pass --as-is",
        quoted(text)
    );
    Ok(text.to_owned())
}

/// As in `4.00123E+11`. Without a sign or a decimal mark, `12E45` is a code like any other.
fn has_exponent(text: &str) -> bool {
    let Some((mantissa, exponent)) = text.trim().split_once(['E', 'e']) else { return false };
    let has_a_sign_of_it = exponent.starts_with('+') || mantissa.contains(['.', ',']);
    has_a_sign_of_it
        && is_digits(&mantissa.replacen(['.', ','], "", 1))
        && is_digits(exponent.trim_start_matches('+'))
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// As in `="007"` and `'007`, which exports write to keep the zeros.
fn is_marked_as_text(key: &str) -> bool {
    let formula = key.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    formula.or(key.strip_prefix('\'')).is_some_and(is_digits)
}

/// What is wrong with a key that a person could not see, or would type otherwise.
pub(crate) fn flaw(key: &str) -> Option<&'static str> {
    if key.trim() != key || key.contains(" +") || key.contains("+ ") {
        Some("has a space at its start or its end")
    } else if key.contains(|c: char| is_invisible(c) || (c.is_whitespace() && !c.is_ascii())) {
        Some("has a no-break space or an invisible character")
    } else if is_marked_as_text(key) {
        Some("has a spreadsheet's mark for text around its digits")
    } else if !is_nfc(key) {
        Some("has an accent that is stored apart from its letter")
    } else {
        None
    }
}

/// The same for all keys that look alike.
pub(crate) fn look(key: &str) -> String {
    let key: String = key.nfkc().filter(|c| !is_invisible(*c)).collect();
    key.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// As [`look`], and the same once a spreadsheet has taken the key for a number, with either mark.
pub(crate) fn after_a_spreadsheet(key: &str) -> String {
    let key = look(key).replace(',', ".");
    let parts = key.split('+').map(str::trim).map(|part| {
        let whole = part.strip_suffix(".0").unwrap_or(part);
        if is_digits(whole) { whole.trim_start_matches('0') } else { part }
    });
    parts.collect::<Vec<_>>().join("+")
}

/// `a-9` for `INV-0042`.
pub(super) fn shape(key: &str) -> Vec<char> {
    let class = |c: char| match c {
        _ if c.is_numeric() => '9',
        _ if c.is_alphabetic() => 'a',
        other => other,
    };
    let mut shape: Vec<_> = key.trim().chars().map(class).collect();
    shape.dedup();
    shape
}
