//! Detects likely misspellings of field names.

/// The minimum length of a name for two typos to be allowed.
const LONG_NAME: usize = 8;
/// The minimum length for one typo. Shorter names, such as `to` and `ts`, often differ by one letter.
const SHORT_NAME: usize = 3;

/// Compares names without case, `_`, `-` and spaces, so `unit_price` is a misspelt `unitPrice`.
///
/// Names with different first letters or digits are distinct: `tax` and `fax`, `line1` and `line2`.
pub(super) fn is_likely_misspelling(written: &str, meant: &str) -> bool {
    let (written, meant) = (letters(written), letters(meant));
    let digits = |name: &[char]| String::from_iter(name.iter().filter(|c| c.is_numeric()));
    let max_edits = match meant.len() {
        LONG_NAME.. => 2,
        SHORT_NAME.. => 1,
        _ => 0,
    };
    written.first() == meant.first()
        && is_within(&written, &meant, max_edits)
        && digits(&written) == digits(&meant)
}

fn letters(name: &str) -> Vec<char> {
    name.chars().filter(|c| !"_- ".contains(*c)).flat_map(char::to_lowercase).collect()
}

/// Returns whether the names are within `max_edits` insertions, deletions, substitutions or swaps.
fn is_within(one: &[char], other: &[char], max_edits: u8) -> bool {
    let same = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one[same..], &other[same..]);
    if one.is_empty() || other.is_empty() || max_edits == 0 {
        return one.len().max(other.len()) <= usize::from(max_edits);
    }
    let is_swap = one.get(1) == other.first() && other.get(1) == one.first();
    let mut skips = [(1, 0), (0, 1), (1, 1)].into_iter().chain(is_swap.then_some((2, 2)));
    skips.any(|(a, b)| is_within(&one[a..], &other[b..], max_edits - 1))
}
