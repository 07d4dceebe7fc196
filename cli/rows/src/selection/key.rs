//! Builds and checks a row's key.

use anyhow::{Result, bail, ensure};

use crate::options::accept::Risk;
use crate::options::read::ReadOptions;
use crate::values::cell::Cell;
use crate::values::number::{Notation, SPREADSHEET_DIGITS};
use crate::values::record::Record;
use crate::values::spelling::is_digits;
use crate::words::quoted;

/// Returns a record's key. Two columns join as `2026+001`, and `--period` counts as a last column.
///
/// Keys are stored in ledgers and file names, so this format must never change.
pub(crate) fn of(record: &Record, options: &ReadOptions) -> Result<String> {
    let parts = options.key.iter().map(|column| part(record, column, options));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    parts.extend(options.period.clone());
    if let [part] = &mut parts[..] {
        return Ok(std::mem::take(part));
    }
    let escaped = parts.iter().map(|part| part.replace('%', "%25").replace('+', "%2B"));
    Ok(Vec::from_iter(escaped).join("+"))
}

fn part(record: &Record, column: &str, options: &ReadOptions) -> Result<String> {
    let line = record.line;
    let Some(cell) = record.get(column).or_else(|| record.get(column.trim())) else {
        let names = record.columns.listed();
        bail!("line {line}: the key `{column}` is missing: the row's fields are {names}");
    };
    if cell.is_blank() {
        let continued = format!(
            ", or pass {} if a row without one belongs to the document above",
            Risk::BlankKeys
        );
        let continued = if options.has_lists() && !options.accepted.has(Risk::BlankKeys) {
            &continued
        } else {
            ""
        };
        bail!("line {line}: the key `{column}` is missing: write it on every row{continued}");
    }
    let text = cell.label(column, line)?;
    ensure!(
        !text.is_empty(),
        "line {line}: the format of the key `{column}` hides it: give it another"
    );
    let is_rounded = match cell {
        Cell::Json(_) if cell.number(Notation::default()).is_err() => {
            bail!("line {line}: the key `{column}` must be text or a number")
        }
        Cell::Number(number) if number.json.len() > SPREADSHEET_DIGITS => true,
        _ => has_exponent(text),
    };
    if is_rounded {
        let problem = format!(
            "line {line}: the key {} looks like a long number that a spreadsheet has rounded: export the column as text",
            quoted(text)
        );
        options.accepted.require(Risk::OddKeys, problem)?;
    }
    Ok(text.to_owned())
}

/// Returns whether `text` is like `4.00123E+11`. With no sign or decimal mark, `12E45` is just a code.
fn has_exponent(text: &str) -> bool {
    let Some((mantissa, exponent)) = text.trim().split_once(['E', 'e']) else { return false };
    let has_a_sign_of_it = exponent.starts_with('+') || mantissa.contains(['.', ',']);
    has_a_sign_of_it
        && is_digits(&mantissa.replacen(['.', ','], "", 1))
        && is_digits(exponent.trim_start_matches('+'))
}
