//! Whether one field's name was likely meant to be another.

/// A name this long may have two slips.
const LONG_NAME: usize = 8;
/// Of shorter ones, such as `to` and `ts`, too many differ in one letter.
const SHORT_NAME: usize = 3;

/// Letter case, `_`, `-` and spaces do not count, so `unit_price` is a misspelt `unitPrice`.
///
/// Names that differ in their first letter or in a digit are taken for two names, as are `tax` and
/// `fax`, or `line1` and `line2`.
pub(super) fn is_likely_misspelling(written: &str, meant: &str) -> bool {
    let (written, meant) = (letters(written), letters(meant));
    let digits = |name: &[char]| String::from_iter(name.iter().filter(|c| c.is_numeric()));
    let slips = match meant.len() {
        LONG_NAME.. => 2,
        SHORT_NAME.. => 1,
        _ => 0,
    };
    written.first() == meant.first()
        && is_within(&written, &meant, slips)
        && digits(&written) == digits(&meant)
}

fn letters(name: &str) -> Vec<char> {
    name.chars().filter(|c| !"_- ".contains(*c)).flat_map(char::to_lowercase).collect()
}

/// A slip is a letter too many or too few, a wrong one, or two that are swapped.
fn is_within(one: &[char], other: &[char], slips: u8) -> bool {
    let same = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one[same..], &other[same..]);
    if one.is_empty() || other.is_empty() || slips == 0 {
        return one.len().max(other.len()) <= usize::from(slips);
    }
    let is_swap = one.get(1) == other.first() && other.get(1) == one.first();
    let mut skips = [(1, 0), (0, 1), (1, 1)].into_iter().chain(is_swap.then_some((2, 2)));
    skips.any(|(a, b)| is_within(&one[a..], &other[b..], slips - 1))
}
