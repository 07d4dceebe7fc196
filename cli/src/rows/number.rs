//! Numbers as people write them. Their digits are kept, so `4.50` stays `4.50`.

use anyhow::{Result, bail, ensure};

const CURRENCIES: &str = "$€£¥₹₩₽₺";
/// What may stand between the thousands, besides the mark that is not the decimal one.
const GAPS: &str = " \u{a0}\u{202f}\u{2009}'’";

/// The number as JSON. An error goes on from `… is "1,234", `.
pub(super) fn read(text: &str, decimal_mark: Option<char>) -> Result<String> {
    let (sign, unsigned) = split_sign(text);
    let (digits, exponent) = split_exponent(unsigned);
    let is_allowed = |c: char| c.is_ascii_digit() || ".,".contains(c) || GAPS.contains(c);
    ensure!(
        digits.chars().all(is_allowed) && digits.contains(|c: char| c.is_ascii_digit()),
        "which is no number"
    );
    let mark = match decimal_mark {
        Some(mark) => mark,
        None => evident_mark(digits, !exponent.is_empty())?,
    };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));

    let groups: Vec<_> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    let is_well_grouped = match &groups[..] {
        // India has groups of two before the last.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    if !is_well_grouped || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        match decimal_mark {
            Some(mark) => bail!("which is no number with --decimal-mark {mark}"),
            None => bail!("which is no number"),
        }
    }

    let whole = groups.concat();
    let whole = Some(whole.trim_start_matches('0')).filter(|it| !it.is_empty()).unwrap_or("0");
    let point = if fraction.is_empty() { "" } else { "." };
    Ok(format!("{sign}{whole}{point}{fraction}{exponent}"))
}

/// The value of a cell that may be an amount, to compare with a sum. `1,234` counts as over a thousand.
pub(super) fn roughly(text: &str) -> Option<f64> {
    // Most cells are no numbers, and making an error for each would be slow.
    if text.contains(char::is_alphabetic) {
        return None;
    }
    let json = read(text, None).or_else(|_| read(&text.replace(['.', ','], ""), None));
    json.ok()?.parse().ok()
}

/// Accounts write a debit as `-5`, `5-` or `(5)`, with the currency on either side.
fn split_sign(text: &str) -> (&'static str, &str) {
    fn bare(text: &str) -> &str {
        text.trim_matches(|c: char| c.is_whitespace() || CURRENCIES.contains(c))
    }
    let (text, minus) = (bare(text), ['-', '−']);
    let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match in_brackets.or(text.strip_prefix(minus)).or(text.strip_suffix(minus)) {
        Some(unsigned) => ("-", bare(unsigned)),
        None => ("", bare(text.strip_prefix('+').unwrap_or(text))),
    }
}

fn split_exponent(text: &str) -> (&str, &str) {
    let at = text.find(['e', 'E']).filter(|at| text[at + 1..].parse::<i8>().is_ok());
    text.split_at(at.unwrap_or(text.len()))
}

/// The decimal mark, where the number itself leaves no doubt.
fn evident_mark(digits: &str, has_exponent: bool) -> Result<char> {
    let Some(last) = digits.rfind(['.', ',']) else { return Ok('.') };
    let (before, after) = (&digits[..last], &digits[last + 1..]);
    let (mark, other) = if digits[last..].starts_with('.') { ('.', ',') } else { (',', '.') };
    if before.contains(mark) {
        return Ok(other);
    }
    // A spreadsheet writes `1.999E+01` for 19.99, and never for 19,990.
    let could_be_thousands = !has_exponent
        && after.len() == 3
        && (1..=3).contains(&before.len())
        && !before.starts_with('0');
    ensure!(
        !could_be_thousands,
        "which may have decimals or thousands: pass --decimal-mark . or --decimal-mark ,"
    );
    Ok(mark)
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn number_keeps_its_digits_however_it_is_written() {
        for (text, mark, json) in [
            ("4.50", None, "4.50"),
            ("4,50", None, "4.50"),
            ("1,280.00", None, "1280.00"),
            ("1.280,00 €", None, "1280.00"),
            ("1\u{202f}280,5", None, "1280.5"),
            ("1'234'567.891", None, "1234567.891"),
            ("1,234,567", None, "1234567"),
            ("12,34,567.00", None, "1234567.00"),
            ("0,125", None, "0.125"),
            ("1,234", Some(','), "1.234"),
            ("1,234", Some('.'), "1234"),
            ("($5.00)", None, "-5.00"),
            ("-$5", None, "-5"),
            ("5,10-", None, "-5.10"),
            ("+007", None, "7"),
            (".5", None, "0.5"),
            ("1.5E-3", None, "1.5E-3"),
            ("1.999E+01", None, "1.999E+01"),
            ("1,999E+01", None, "1.999E+01"),
            ("1.234,5E3", None, "1234.5E3"),
            ("1,234.5E3", None, "1234.5E3"),
            ("123456789012345678901234", None, "123456789012345678901234"),
        ] {
            assert_eq!(read(text, mark).unwrap(), json, "{text}");
        }
    }

    #[test]
    fn doubtful_number_names_the_flag_and_a_wrong_one_is_refused() {
        for (text, mark) in
            [("1,234", None), ("1.234", None), ("4.5", Some(',')), ("1,2.3", Some(','))]
        {
            assert!(read(text, mark).unwrap_err().to_string().contains("--decimal-mark"), "{text}");
        }
        for text in ["twenty", "20%", "1.2.3", "-", "--5", "1 2", "1e", "NaN", "01.12.2026"] {
            assert_eq!(read(text, None).unwrap_err().to_string(), "which is no number", "{text}");
        }
    }
}
