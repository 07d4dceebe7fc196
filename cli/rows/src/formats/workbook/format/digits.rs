//! A section of a format that shows a number.

use bigdecimal::{BigDecimal, RoundingMode};

use super::tokens::Token;
use crate::values::number::SPREADSHEET_DIGITS;

/// The most digits that `General` shows without rounding when it is combined with text.
const GENERAL_DIGITS: usize = 10;

pub(super) struct Section {
    before: String,
    body: Body,
    after: String,
}

enum Body {
    Nothing,
    General,
    Digits(Digits),
}

#[derive(Default)]
struct Digits {
    /// Each place before the decimal mark, as `0`, `#` or `?`, and the text that follows it.
    integer: Vec<(char, String)>,
    is_grouped: bool,
    /// The minimum and maximum numbers of decimals shown.
    decimals: (usize, usize),
    is_percentage: bool,
    /// The number of trailing commas, each of which divides the value by a thousand.
    thousands: usize,
}

impl Section {
    /// Parses a section, or returns `None` if the tokens are outside the grammar.
    pub(super) fn parse(mut tokens: &[Token]) -> Option<Self> {
        let before = take_literals(&mut tokens);
        let mut body = if take(&mut tokens, &Token::General) {
            Body::General
        } else if tokens.is_empty() {
            Body::Nothing
        } else {
            Body::Digits(Digits::parse(&mut tokens)?)
        };
        let mut after = take_literals(&mut tokens);
        if let Body::Digits(digits @ Digits { thousands: 0, .. }) = &mut body
            && take(&mut tokens, &Token::Mark('%'))
        {
            digits.is_percentage = true;
            after = format!("{after}%{}", take_literals(&mut tokens));
        }
        tokens.is_empty().then_some(Self { before, body, after })
    }

    /// Returns whether the section shows a percentage, or `None` if it shows only literal text.
    pub(super) fn is_percentage(&self) -> Option<bool> {
        match &self.body {
            Body::Nothing => None,
            Body::General => Some(false),
            Body::Digits(digits) => Some(digits.is_percentage),
        }
    }

    /// Formats `abs`, which has no sign or exponent, and returns whether it was rounded to zero.
    pub(super) fn show(&self, abs: &str, decimal_mark: char) -> Option<(String, bool)> {
        let (body, is_zero) = match &self.body {
            Body::Nothing => (String::new(), false),
            Body::General if abs.len() > GENERAL_DIGITS || abs.starts_with("0.0000") => {
                return None;
            }
            Body::General => (show_general(abs, decimal_mark), false),
            Body::Digits(digits) => digits.show(abs, decimal_mark)?,
        };
        Some((format!("{}{body}{}", self.before, self.after), is_zero))
    }
}

/// Shows a number that has no format. It keeps all its digits, however narrow its column is.
pub(crate) fn show_general(json: &str, decimal_mark: char) -> String {
    if decimal_mark == ',' { json.replace('.', ",") } else { json.to_owned() }
}

impl Digits {
    fn parse(tokens: &mut &[Token]) -> Option<Self> {
        let mut this = Self::default();
        while let [Token::Digit(position), rest @ ..] = *tokens {
            let mut text = String::new();
            *tokens = match rest {
                [Token::Mark(','), Token::Digit(_), ..] => {
                    this.is_grouped = true;
                    &rest[1..]
                }
                [Token::Literal(between), Token::Digit(_), ..] => {
                    text.clone_from(between);
                    &rest[1..]
                }
                _ => rest,
            };
            this.integer.push((*position, text));
        }
        if take(tokens, &Token::Mark('.')) {
            let zeros = take_all(tokens, &Token::Digit('0'));
            this.decimals = (zeros, zeros + take_all(tokens, &Token::Digit('#')));
            Some(this.decimals.1).filter(|most| (1..=SPREADSHEET_DIGITS).contains(most))?;
        }
        this.thousands = take_all(tokens, &Token::Mark(','));

        let places = String::from_iter(this.integer.iter().map(|(position, _)| position));
        let is_in_order = places
            .trim_start_matches('#')
            .trim_start_matches('?')
            .trim_start_matches('0')
            .is_empty();
        let is_padded =
            places.contains('?') || this.integer.iter().any(|(_, text)| !text.is_empty());
        (!places.is_empty() && is_in_order && !(this.is_grouped && is_padded)).then_some(this)
    }

    fn show(&self, abs: &str, decimal_mark: char) -> Option<(String, bool)> {
        let (fewest, most) = self.decimals;
        // LibreOffice multiplies in binary, so to it 0.145 is just under 14.5%.
        let abs =
            if self.is_percentage { &(abs.parse::<f64>().ok()? * 100.0).to_string() } else { abs };
        let (digits, scale) = abs.parse::<BigDecimal>().ok()?.into_bigint_and_scale();
        let rounded = BigDecimal::new(digits, scale + 3 * self.thousands as i64)
            .with_scale_round(most.try_into().ok()?, RoundingMode::HalfUp)
            .to_plain_string();
        let (integer, fraction) = rounded.split_once('.').unwrap_or((&rounded, ""));
        let (integer, significant) =
            (integer.trim_start_matches('0'), fraction.trim_end_matches('0'));
        if integer.len() > SPREADSHEET_DIGITS {
            return None;
        }

        let mut text = self.show_integer(integer, if decimal_mark == ',' { '.' } else { ',' });
        let fraction = &fraction[..significant.len().max(fewest)];
        if !fraction.is_empty() {
            text = format!("{text}{decimal_mark}{fraction}");
        }
        Some((text, integer.is_empty() && significant.is_empty()))
    }

    /// Formats the integer part. Places fill from the right, and the first takes any extra digits.
    fn show_integer(&self, digits: &str, thousands_mark: char) -> String {
        let (count, mut text) = (digits.len().max(self.integer.len()), String::new());
        for from_right in (0..count).rev() {
            let position =
                self.integer.len().checked_sub(from_right + 1).map(|at| &self.integer[at]);
            let digit = digits.len().checked_sub(from_right + 1).map(|at| digits.as_bytes()[at]);
            let shown = digit.map(char::from).or(match position {
                Some(('0', _)) => Some('0'),
                Some(('?', _)) => Some(' '),
                _ => None,
            });
            text.extend(shown);
            if self.is_grouped && shown.is_some() && from_right > 0 && from_right % 3 == 0 {
                text.push(thousands_mark);
            }
            text.extend(position.map(|(_, after)| after.as_str()));
        }
        text
    }
}

fn take(tokens: &mut &[Token], wanted: &Token) -> bool {
    tokens.first() == Some(wanted) && tokens.split_off_first().is_some()
}

fn take_all(tokens: &mut &[Token], wanted: &Token) -> usize {
    std::iter::repeat_with(|| take(tokens, wanted)).take_while(|is_taken| *is_taken).count()
}

fn take_literals(tokens: &mut &[Token]) -> String {
    let mut words = String::new();
    while let [Token::Literal(text) | Token::Currency { sign: text, .. }, rest @ ..] = *tokens {
        (words, *tokens) = (words + text, rest);
    }
    words
}
