//! Splits a format code into tokens.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// Text that is shown as it is.
    Literal(String),
    /// A currency such as `[$€-407]`, whose locale id is optional.
    Currency {
        sign: String,
        locale: String,
    },
    /// `0`, `#` or `?`.
    Digit(char),
    /// `.`, `,`, `%`, `@`, `/` or `:`, whose meaning depends on the tokens beside it.
    Mark(char),
    General,
    /// Letters with no quotes, in lower case.
    Letters(String),
    /// `[h]`, the hours of a duration.
    Hours,
    /// `[$-409]`, which says that months and days have English names.
    English,
    /// Anything else, such as a condition.
    Unknown,
}

const COLORS: [&str; 8] = ["black", "blue", "cyan", "green", "magenta", "red", "white", "yellow"];
const ENGLISH: [&str; 2] = ["$-409", "$-809"];
/// A placeholder for padding whose width depends on the font. It is supported only at either end.
pub(super) const WIDE_GAP: char = '\u{2001}';
/// The characters that are literal without quotes.
const PLAIN: &str = " -+()$€£¥";

/// Splits a format code into sections at each `;`, and returns the tokens of each.
pub(super) fn sections(code: &str) -> Vec<Vec<Token>> {
    let (mut sections, mut tokens, mut rest) = (Vec::new(), Vec::new(), after_color(code));
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(';') {
            sections.push(std::mem::take(&mut tokens));
            rest = after_color(after);
            continue;
        }
        let token;
        (token, rest) = next(rest).unwrap_or((Token::Unknown, ""));
        match (tokens.last_mut(), token) {
            (Some(Token::Literal(text)), Token::Literal(more)) => *text += &more,
            (_, Token::Literal(text)) if text.is_empty() => {}
            (_, token) => tokens.push(token),
        }
    }
    sections.push(tokens);
    sections
}

/// Strips a leading colour and leading spaces from a section.
fn after_color(section: &str) -> &str {
    let bracketed = section.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let color = bracketed.filter(|(name, _)| COLORS.contains(&&*name.to_lowercase()));
    color.map_or(section, |(_, rest)| rest).trim_start_matches(' ')
}

/// Returns the first token and the rest of the code, or `None` if the token is incomplete.
fn next(code: &str) -> Option<(Token, &str)> {
    for (word, token) in [("general", Token::General), ("am/pm", Token::Letters("am/pm".into()))] {
        let split = code.split_at_checked(word.len());
        if let Some((_, rest)) = split.filter(|(start, _)| start.eq_ignore_ascii_case(word)) {
            return Some((token, rest));
        }
    }
    let mut chars = code.chars();
    let token = match chars.next()? {
        '"' => {
            let (text, rest) = chars.as_str().split_once('"')?;
            return Some((Token::Literal(text.to_owned()), rest));
        }
        '[' => {
            let (inside, rest) = chars.as_str().split_once(']')?;
            return Some((in_brackets(inside), rest));
        }
        letter if letter.is_ascii_alphabetic() => {
            let rest = code.trim_start_matches(|c: char| c.is_ascii_alphabetic());
            return Some((Token::Letters(code[..code.len() - rest.len()].to_lowercase()), rest));
        }
        // LibreOffice treats even an escaped quote as the start of a string.
        '\\' | '_' if chars.as_str().starts_with('"') => return None,
        '\\' => Token::Literal(chars.next()?.into()),
        // `_` adds padding as wide as the next character.
        '_' => Token::Literal(if "()-".contains(chars.next()?) { ' ' } else { WIDE_GAP }.into()),
        // `*` fills the cell with the next character. Only a fill of spaces can be ignored.
        '*' if chars.next()? == ' ' => Token::Literal(String::new()),
        digit @ ('0' | '#' | '?') => Token::Digit(digit),
        mark @ ('.' | ',' | '%' | '@' | '/' | ':') => Token::Mark(mark),
        plain if PLAIN.contains(plain) => Token::Literal(plain.into()),
        _ => Token::Unknown,
    };
    Some((token, chars.as_str()))
}

fn in_brackets(inside: &str) -> Token {
    // A currency is `[$€]`, or `[$€-407]` with the id of a locale.
    let currency = inside.strip_prefix('$').map(|rest| rest.split_once('-').unwrap_or((rest, "")));
    let is_an_id = |id: &str| id.len() <= 4 && id.chars().all(|c| c.is_ascii_hexdigit());
    let is_a_sign = |sign: &str| {
        !sign.is_empty()
            && sign.chars().all(|c| !c.is_ascii() || c.is_alphabetic() || "$.".contains(c))
    };
    match currency {
        Some((sign, id)) if is_a_sign(sign) && is_an_id(id) => {
            Token::Currency { sign: sign.to_owned(), locale: id.to_uppercase() }
        }
        _ if ENGLISH.contains(&inside) => Token::English,
        _ if inside.eq_ignore_ascii_case("h") => Token::Hours,
        _ => Token::Unknown,
    }
}
