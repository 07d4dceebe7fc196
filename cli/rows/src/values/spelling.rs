//! Detects different spellings of the same key.

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::columns::collapse_spaces;

/// Returns whether `text` consists of one or more ASCII digits.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// Extracts `007` from `="007"` or `'007`, which exports write to keep zeros. `'26` may be a year.
pub(crate) fn inside_text_marks(text: &str) -> Option<&str> {
    let formula = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let digits = text.strip_prefix('\'').filter(|digits| digits.len() > 2 && is_digits(digits));
    formula.filter(|inside| !inside.contains('"')).or(digits)
}

/// Returns the two ways in which an export may mark `key` as text.
pub fn with_text_marks(key: &str) -> [String; 2] {
    [format!("=\"{key}\""), format!("'{key}")]
}

/// Describes a flaw in `key` that a user could not see, or would type differently.
pub fn problem(key: &str) -> Option<&'static str> {
    if key.trim() != key || key.contains(" +") || key.contains("+ ") {
        Some("has a space at its start or its end")
    } else if key.contains(|c: char| is_invisible(c) || (c.is_whitespace() && !c.is_ascii())) {
        Some("has a no-break space or an invisible character")
    } else if inside_text_marks(key).is_some() {
        Some("has a spreadsheet's text marker around it")
    } else if !is_nfc(key) {
        Some("has an accent that is stored apart from its letter")
    } else {
        None
    }
}

/// Normalizes a key so that keys which look alike become equal.
pub(crate) fn normalize(key: &str) -> String {
    if key.is_ascii() {
        return collapse_spaces(key);
    }
    collapse_spaces(&String::from_iter(key.nfkc().filter(|c| !is_invisible(*c))))
}

/// Normalizes a key so that similar keys become equal. It ignores letter case, the kind of hyphen,
/// and what spreadsheets change: leading zeros, thousands and decimal marks, and a final `.0`.
pub fn fuzzy_key(key: &str) -> String {
    let plain = |c: char| match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2019}' => '\'',
        ',' => '.',
        other => other,
    };
    // Converting to upper case first turns `ß` into `ss`.
    let key: String = normalize(key).to_uppercase().to_lowercase().chars().map(plain).collect();
    let parts = key.split('+').map(str::trim).map(|part| {
        let part = inside_text_marks(part).unwrap_or(part);
        let integer = part.strip_suffix(".0").filter(|integer| is_digits(integer)).unwrap_or(part);
        without_leading_zeros(&without_separators(integer))
    });
    parts.collect::<Vec<_>>().join("+")
}

/// Removes thousands separators, and a hyphen or a space between letters and a number.
fn without_separators(text: &str) -> String {
    let is_a_mark = |at: usize, c: char| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        (".' ".contains(c) && before.ends_with(|c: char| c.is_ascii_digit()) && digits == 3)
            || ("- ".contains(c) && before.ends_with(char::is_alphabetic) && digits > 0)
    };
    text.char_indices().filter(|(at, c)| !is_a_mark(*at, *c)).map(|(_, c)| c).collect()
}

/// Removes the leading zeros of each number in `text`, but not the zeros after a decimal point.
fn without_leading_zeros(text: &str) -> String {
    let mut kept = String::new();
    for (at, c) in text.char_indices() {
        let is_leading = c == '0'
            && !kept.ends_with(|c: char| c.is_ascii_digit() || c == '.')
            && text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
        kept.extend((!is_leading).then_some(c));
    }
    kept
}

/// Returns the spellings to look up in the ledger to find the keys with the same [`fuzzy_key`]. The
/// ledger's index ignores letter case only for ASCII, and does not normalize Unicode.
pub fn spellings(key: &str) -> Vec<String> {
    if key.is_ascii() {
        return vec![key.to_owned()];
    }
    let plain = normalize(key);
    let capitalized = |word: &str| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_uppercase() + &rest.to_lowercase()
    };
    let title = plain.split_inclusive([' ', '-']).map(capitalized).collect();
    vec![
        key.to_owned(),
        plain.to_uppercase(),
        plain.to_lowercase(),
        title,
        plain.nfd().collect(),
        plain,
    ]
}

/// Reduces a key to its runs of letters and digits, such as `a-9` for `INV-0042`.
pub(crate) fn char_classes(key: &str) -> Vec<char> {
    let class = |c: char| match c {
        _ if c.is_numeric() => '9',
        _ if c.is_alphabetic() => 'a',
        other => other,
    };
    let mut shape: Vec<_> = key.trim().chars().map(class).collect();
    shape.dedup();
    shape
}

#[cfg(test)]
mod tests {
    use super::fuzzy_key;

    #[test]
    fn likeness_joins_the_spellings_of_one_key_and_no_others() {
        let keys = [
            &["INV-1001", "inv-1001", "INV\u{2013}1,001", "Inv\u{2011}01001", "INV-1\u{a0}001"][..],
            &["1001", "1.001", "1'001", "001001", "1001.0", "=\"1001\"", "1001,0"],
            &["Straße 1", "STRASSE 1"],
            &["C-1+2027-01", "c-01+2027-1"],
            &["101"],
            &["10010"],
            &["1.05", "1,05"],
            &["1.5"],
            &["0", "000"],
            &["A-13", "A013", "a 13"],
            &["1-11"],
            &["11-1"],
        ];
        let all =
            keys.iter().enumerate().flat_map(|(at, keys)| keys.iter().map(move |it| (at, it)));
        for (group, a) in all.clone() {
            for (other_group, b) in all.clone() {
                assert_eq!(fuzzy_key(a) == fuzzy_key(b), group == other_group, "{a} {b}");
            }
        }
    }
}
