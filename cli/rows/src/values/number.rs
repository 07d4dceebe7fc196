//! Numbers as people write them. Their digits are kept, so `4.50` stays `4.50`.

use std::fmt;

use bigdecimal::BigDecimal;
use serde::{Deserialize, Serialize};

use super::currency;
use super::spelling::is_digits;

/// The thousands separators that are allowed besides `.` and `,`.
const SEPARATORS: &str = " \u{a0}\u{202f}\u{2009}'’";
const DASHES: [char; 4] = ['-', '−', '–', '—'];

/// A limit on the digits before or after the decimal mark, since an exponent could ask for billions.
const MAX_DIGITS: usize = 200;
/// The digits of a number that a spreadsheet keeps. Spreadsheets differ in what they show past these.
pub(crate) const SPREADSHEET_DIGITS: usize = 15;

/// The reason that a string cannot be read as a number. Its message continues `… is "1,234", `.
#[derive(Clone, Copy, Debug)]
pub(crate) enum NumberError {
    Invalid,
    WrongMark(char),
    Ambiguous,
    Percentage,
}

impl fmt::Display for NumberError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid => write!(formatter, "which is not a number"),
            Self::WrongMark(mark) => {
                write!(formatter, "which is not a number with --decimal-mark {mark}")
            }
            Self::Ambiguous => write!(
                formatter,
                "which may have decimals or thousands: pass --decimal-mark . or --decimal-mark ,"
            ),
            Self::Percentage => write!(
                formatter,
                "which is a percentage: say what the template expects for 19%, with --percent 19 or --percent 0.19"
            ),
        }
    }
}

impl std::error::Error for NumberError {}

/// The user's settings for reading numbers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Notation {
    pub(crate) decimal_mark: Option<char>,
    pub(crate) percent: Option<Percent>,
}

/// The number that stands for 19%.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum Percent {
    #[value(name = "19")]
    Points,
    #[value(name = "0.19")]
    Fraction,
}

impl Notation {
    /// Parses `text` as a number or a percentage, and returns it as JSON.
    pub(crate) fn read(self, text: &str) -> Result<String, NumberError> {
        match text.trim_end().strip_suffix('%') {
            Some(points) => self.percentage(&read(points, self.decimal_mark)?, Percent::Points),
            None => read(text, self.decimal_mark),
        }
    }

    /// Converts the percentage `json` from the scale `given` to the scale that `--percent` names.
    pub(crate) fn percentage(self, json: &str, given: Percent) -> Result<String, NumberError> {
        let places = match (given, self.percent.ok_or(NumberError::Percentage)?) {
            (Percent::Points, Percent::Fraction) => 2,
            (Percent::Fraction, Percent::Points) => -2,
            _ => return Ok(json.to_owned()),
        };
        let (digits, scale) = to_decimal(json)?.into_bigint_and_scale();
        Ok(BigDecimal::new(digits, scale + places).normalized().to_plain_string())
    }
}

pub(crate) fn to_decimal(json: &str) -> Result<BigDecimal, NumberError> {
    let is_in_range =
        |it: &BigDecimal| it.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64;
    let number =
        Some(json).filter(|json| json.len() <= MAX_DIGITS).and_then(|json| json.parse().ok());
    number.filter(is_in_range).ok_or(NumberError::Invalid)
}

/// Returns whether `text` is already unambiguous JSON. Most amounts are, and each is read repeatedly.
fn is_plain(text: &str, decimal_mark: Option<char>) -> bool {
    let (integer, cents) =
        text.split_once('.').filter(|_| decimal_mark != Some(',')).unwrap_or((text, "0"));
    is_digits(integer)
        && (integer == "0" || !integer.starts_with('0'))
        && is_digits(cents)
        && cents.len() < 3
}

fn read(text: &str, decimal_mark: Option<char>) -> Result<String, NumberError> {
    if is_plain(text, decimal_mark) {
        return Ok(text.to_owned());
    }
    // The accounting format shows zero as `$ -`. A dash with no currency may mean "unknown".
    let amount = currency::strip(text);
    if amount.strip_prefix(DASHES) == Some("") && currency::find(text).is_some() {
        return Ok("0".to_owned());
    }
    let (sign, unsigned) = split_sign(amount);
    if let Some((integer, mark)) = before_a_dash(unsigned) {
        let mark = if mark == ':' { ',' } else { mark };
        let json = unsigned_json(integer, Some(mark)).ok().filter(|_| !integer.contains(mark));
        return json.map(|json| format!("{sign}{json}")).ok_or(NumberError::Invalid);
    }
    Ok(format!("{sign}{}", unsigned_json(unsigned, decimal_mark)?))
}

fn unsigned_json(text: &str, decimal_mark: Option<char>) -> Result<String, NumberError> {
    let (digits, exponent) = split_exponent(text);
    let is_allowed = |c: char| c.is_ascii_digit() || ".,".contains(c) || SEPARATORS.contains(c);
    if !digits.chars().all(is_allowed) || !digits.contains(|c: char| c.is_ascii_digit()) {
        return Err(NumberError::Invalid);
    }
    let mark = match decimal_mark {
        Some(mark) => mark,
        None => infer_mark(digits, !exponent.is_empty())?,
    };
    let (integer, fraction) = digits.split_once(mark).unwrap_or((digits, ""));

    let groups: Vec<_> = integer.split(|c: char| !c.is_ascii_digit()).collect();
    let is_well_grouped = match &groups[..] {
        // Indian grouping has pairs of digits before the last group.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    if !is_well_grouped || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(decimal_mark.map_or(NumberError::Invalid, NumberError::WrongMark));
    }

    let integer = groups.concat();
    let integer = Some(integer.trim_start_matches('0')).filter(|it| !it.is_empty()).unwrap_or("0");
    let point = if fraction.is_empty() { "" } else { "." };
    Ok(format!("{integer}{point}{fraction}{exponent}"))
}

/// Parses a possible amount leniently, to compare it with a sum. An ambiguous `1,234` is read as 1234.
pub(crate) fn parse_lenient(text: &str, decimal_mark: Option<char>) -> Option<f64> {
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let json = match read(text, decimal_mark) {
        Err(NumberError::Ambiguous) => read(&text.replace(['.', ','], ""), None),
        Err(NumberError::WrongMark(_)) => read(text, None),
        read => read,
    };
    json.ok()?.parse().ok()
}

/// Splits off the sign. A debit is `-5`, `5-` or `(5)`, with the currency inside or outside the sign.
fn split_sign(text: &str) -> (&'static str, &str) {
    let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let before_minus = text.strip_suffix(['-', '−']).filter(|_| before_a_dash(text).is_none());
    match in_brackets.or(text.strip_prefix(['-', '−', '–'])).or(before_minus) {
        Some(unsigned) => ("-", currency::strip(unsigned)),
        None => ("", text.strip_prefix('+').map_or(text, currency::strip)),
    }
}

/// Returns the digits and the mark of `12,-`, `12.–` or `12:-`, where the dash means no cents.
fn before_a_dash(text: &str) -> Option<(&str, char)> {
    let marked = text.strip_suffix(DASHES)?.trim_end_matches(DASHES).trim_end();
    let mark = marked.chars().next_back().filter(|mark| ".,:".contains(*mark))?;
    let integer = &marked[..marked.len() - 1];
    integer.ends_with(|c: char| c.is_ascii_digit()).then_some((integer, mark))
}

fn split_exponent(text: &str) -> (&str, &str) {
    let at = text.find(['e', 'E']).filter(|at| text[at + 1..].parse::<i8>().is_ok());
    text.split_at(at.unwrap_or(text.len()))
}

/// Infers the decimal mark from the number itself, and fails if it is ambiguous.
fn infer_mark(digits: &str, has_exponent: bool) -> Result<char, NumberError> {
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
    if could_be_thousands { Err(NumberError::Ambiguous) } else { Ok(mark) }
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
            ("12,-", None, "12"),
            ("12,--", Some('.'), "12"),
            ("12, -", None, "12"),
            ("1.280,- €", None, "1280"),
            ("Fr. 1'280.–", None, "1280"),
            ("1 280:- kr", None, "1280"),
            ("-12,-", None, "-12"),
            ("(12,-)", None, "-12"),
            ("–5", None, "-5"),
            ("12.50 EUR", None, "12.50"),
            ("CHF 1'280.50", None, "1280.50"),
            ("-USD5", None, "-5"),
            ("EUR -5", None, "-5"),
            ("5,10 EUR-", None, "-5.10"),
            ("R$ 4,50", None, "4.50"),
            ("4,50 kr.", None, "4.50"),
            ("Fr.12.50", None, "12.50"),
            ("$.50", None, "0.50"),
            (" $-   ", None, "0"),
            ("- €", Some(','), "0"),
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
        for text in [
            "twenty",
            "20%",
            "1.2.3",
            "-",
            "--5",
            "1 2",
            "1e",
            "NaN",
            "01.12.2026",
            "12.50 CR",
            "DR 5",
            "12 PCS",
            "2 cup",
            "50¢",
            "5k",
            "kr.50",
            "EUR",
            "12,50,-",
            ",-",
        ] {
            assert_eq!(
                read(text, None).unwrap_err().to_string(),
                "which is not a number",
                "{text}"
            );
        }
    }
}
