//! Formats values as a sheet shows them, for the formats that are tested against LibreOffice.
//!
//! The manual's page on rows states their grammar, and a test generates formats from it. Any other
//! format is unsupported, so a cell that has one is rejected wherever its text would be used.

mod calendar;
mod digits;
mod tokens;

use std::collections::HashMap;

use calamine::ExcelDateTime;

use crate::values::cell::{DisplayText, Unit};
use crate::values::number::Percent;
use calendar::Calendar;
use digits::Section;
pub(super) use digits::show_general;
use tokens::{Token, WIDE_GAP};

/// The built-in formats that look the same on every computer. A file names them by their ids alone.
const BUILT_IN: [(u16, &str); 11] = [
    (0, "General"),
    (1, "0"),
    (2, "0.00"),
    (3, "#,##0"),
    (4, "#,##0.00"),
    (9, "0%"),
    (10, "0.00%"),
    (20, "h:mm"),
    (21, "h:mm:ss"),
    (46, "[h]:mm:ss"),
    (49, "@"),
];
/// The last of the built-in formats. Any later id that a file does not define is `General`.
const LAST_BUILT_IN: u16 = 81;
/// The built-in format for a date and a time, whose order depends on the user's computer.
const DAY_AND_TIME: u16 = 22;
/// The length of the longest format code that Excel accepts.
const MAX_CODE_CHARS: usize = 255;

#[derive(Default)]
pub(super) struct Format {
    /// The format's name for a message, such as `the format "0.0E+0"`.
    name: String,
    numbers: Numbers,
    /// The text around each `@`, or `None` if the text section is outside the grammar.
    around_text: Option<Vec<String>>,
    pub(super) unit: Unit,
    /// Whether this is a number format, even if its letters suggest a date, as in `0.00 EUR`.
    pub(super) is_number: bool,
    /// Whether the format could show either a number or a date, as the East Asian built-in ones could.
    pub(super) is_ambiguous: bool,
    /// Whether the format has a date and a time, and so shows a day's last half second as midnight.
    pub(super) rounds_up_to_midnight: bool,
}

#[derive(Default)]
enum Numbers {
    #[default]
    Unsupported,
    General,
    /// A section for positive numbers, then optional ones for negative numbers and for zero.
    Sections(Vec<Section>),
    Calendar(Calendar),
}

impl Numbers {
    fn parse(sections: &[Vec<Token>]) -> Option<Self> {
        match sections {
            [only] if *only == [Token::General] => return Some(Self::General),
            [only] if let Some(calendar) = Calendar::parse(only) => {
                return Some(Self::Calendar(calendar));
            }
            [_, _, _, _, ..] => return None,
            _ => {}
        }
        let parsed: Vec<_> = sections.iter().map(|it| Section::parse(it)).collect::<Option<_>>()?;
        // Beside a currency or a plain number, LibreOffice does not multiply a percentage.
        let kinds: Vec<_> = parsed.iter().filter_map(Section::is_percentage).collect();
        let has_currency = sections.iter().flatten().any(|it| matches!(it, Token::Currency { .. }));
        let is_mixed = kinds.contains(&true) && (has_currency || kinds.contains(&false));
        let starts_with_words = parsed.first().is_some_and(|first| first.is_percentage().is_none());
        (!is_mixed && !starts_with_words).then_some(Self::Sections(parsed))
    }
}

impl Format {
    /// Returns the format `id`, or `None` if it shows values as is. `codes` has the workbook's formats.
    pub(super) fn of_id(id: u16, codes: &HashMap<u16, String>) -> Option<Self> {
        let built_in = BUILT_IN.iter().find(|it| it.0 == id).map(|it| it.1);
        match codes.get(&id).map(String::as_str).or(built_in) {
            Some(code) if ["", "@", "general"].contains(&&*code.to_lowercase()) => None,
            Some(code) => Some(Self::of_code(code)),
            None if id > LAST_BUILT_IN => None,
            None => Some(Self {
                name: format!("the built-in format {id}"),
                around_text: Some(vec![String::new(); 2]),
                unit: if matches!(id, 5..=8 | 42 | 44) {
                    Unit::Currency("the local currency".to_owned())
                } else {
                    Unit::None
                },
                is_ambiguous: matches!(id, 27..=36 | 50..),
                rounds_up_to_midnight: id == DAY_AND_TIME,
                ..Self::default()
            }),
        }
    }

    /// Parses an Excel format code, such as `00000` or `"INV-"0000`.
    fn of_code(code: &str) -> Self {
        let name = format!("the format `{code:.MAX_CODE_CHARS$}`");
        if code.chars().count() > MAX_CODE_CHARS {
            return Self { name, is_ambiguous: true, ..Self::default() };
        }
        // Spreadsheets differ in whether a last section of spaces counts.
        if code.ends_with(' ') && code.trim_end().ends_with(';') {
            return Self { name, ..Self::default() };
        }
        let mut sections = tokens::sections(code);
        let has_at = |section: &Vec<Token>| section.contains(&Token::Mark('@'));
        let has_text = sections.len() == 4 || sections.last().is_some_and(has_at);
        let text = sections.pop_if(|_| has_text).unwrap_or(vec![Token::Mark('@')]);

        // One part outside the grammar may make a spreadsheet ignore the entire format.
        let around_text = around_text(&text);
        let numbers = Numbers::parse(&sections).filter(|_| around_text.is_some());
        let is_plainly_split =
            sections.len() < 4 && code.matches('@').count() == usize::from(has_text);
        let is_text_known =
            |around: &Vec<String>| numbers.is_some() || (only_pads(around) && is_plainly_split);
        let around_text = around_text.filter(is_text_known);
        let all = sections.concat();
        let has_letter = |letter| {
            all.iter().any(|it| matches!(it, Token::Letters(word) if word.contains(letter)))
        };
        let has_part_of_a_second = all.contains(&Token::Digit('0'));
        Self {
            name,
            numbers: numbers.unwrap_or_default(),
            around_text,
            unit: sections.first().map_or(Unit::None, |first| unit(first)),
            is_number: sections.first().is_some_and(|first| is_number(first)),
            is_ambiguous: false,
            rounds_up_to_midnight: has_letter('d') && has_letter('h') && !has_part_of_a_second,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Formats the number `json`, which has at most 15 significant digits and no exponent.
    pub(super) fn show_number(&self, json: &str, decimal_mark: char) -> DisplayText {
        self.or_unsupported(match &self.numbers {
            Numbers::General => Some(show_general(json, decimal_mark)),
            Numbers::Sections(sections) => by_sections(sections, json, decimal_mark),
            Numbers::Calendar(_) | Numbers::Unsupported => None,
        })
    }

    pub(super) fn show_date(&self, serial: &ExcelDateTime) -> DisplayText {
        let Numbers::Calendar(calendar) = &self.numbers else { return self.or_unsupported(None) };
        self.or_unsupported(calendar.show(serial))
    }

    /// Formats a text value. A format that only adds padding leaves the text unchanged.
    pub(super) fn show_text(&self, text: &str) -> DisplayText {
        match self.around_text.as_deref() {
            Some(around) if only_pads(around) => Ok(text.to_owned()),
            around => self.or_unsupported(around.map(|around| around.join(text))),
        }
    }

    fn or_unsupported(&self, shown: Option<String>) -> DisplayText {
        let shown = shown.map(|text| text.trim().to_owned());
        shown.filter(|text| !text.contains(WIDE_GAP)).ok_or_else(|| self.name.clone())
    }
}

/// Formats a number with the section for its sign, or with the first section if there is none.
fn by_sections(sections: &[Section], json: &str, decimal_mark: char) -> Option<String> {
    let (is_negative, abs) = json.strip_prefix('-').map_or((false, json), |abs| (true, abs));
    let own = sections.get(if abs == "0" { 2 } else { usize::from(is_negative) });
    let (text, is_zero) = own.or(sections.first())?.show(abs, decimal_mark)?;
    match own {
        // Spreadsheets disagree on the sign of a number that the negative section rounds to zero.
        Some(_) if is_negative && is_zero => None,
        None if is_negative && !is_zero => Some(format!("-{text}")),
        _ => Some(text),
    }
}

fn around_text(section: &[Token]) -> Option<Vec<String>> {
    let literal = |tokens: &[Token]| match tokens {
        [] => Some(String::new()),
        [Token::Literal(text)] => Some(text.clone()),
        _ => None,
    };
    let around: Vec<_> =
        section.split(|it| *it == Token::Mark('@')).map(literal).collect::<Option<_>>()?;
    (around.len() <= 2).then_some(around)
}

/// Returns whether the format shows the text with nothing but spaces around it.
fn only_pads(around: &[String]) -> bool {
    matches!(around, [before, after] if before.trim().is_empty() && after.trim().is_empty())
}

fn unit(section: &[Token]) -> Unit {
    let mut words = String::new();
    for token in section {
        match token {
            Token::Mark('%') => return Unit::Percent(Percent::Fraction),
            // Only the locale says which dollar or crown is meant. A plain `$` is the US dollar.
            Token::Currency { sign, locale }
                if ["$", "kr", "kr."].contains(&&**sign) && !["", "409"].contains(&&**locale) =>
            {
                return Unit::Currency(format!("[${sign}-{locale}]"));
            }
            Token::Literal(text) | Token::Currency { sign: text, .. } => words += text,
            Token::Letters(word) => words += &word.to_uppercase(),
            _ => words.push(' '),
        }
    }
    Unit::from_text(&words)
}

/// Returns whether a section shows a number, since scripts leave words unquoted. One date part may
/// be a unit, as in `0.0 h`, but two make a date.
fn is_number(section: &[Token]) -> bool {
    let weight = |(at, token): (usize, &Token)| match token {
        Token::Letters(word) if word.chars().all(|c| "ymdhs".contains(c)) => {
            let has_decimals =
                section[at + 1..].starts_with(&[Token::Mark('.'), Token::Digit('0')]);
            if word.contains("yy") || has_decimals { 2 } else { 1 }
        }
        Token::Hours => 2,
        _ => 0,
    };
    let has_integer_digits = section
        .iter()
        .take_while(|it| **it != Token::Mark('.'))
        .any(|it| matches!(it, Token::Digit(_) | Token::General));
    has_integer_digits && section.iter().enumerate().map(weight).sum::<usize>() < 2
}
