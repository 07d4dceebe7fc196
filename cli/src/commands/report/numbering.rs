//! Finds the numbers that a series of keys skips.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

/// The first and the last of a range of consecutive missing keys.
#[derive(Serialize)]
pub(super) struct Gap {
    pub(super) from: String,
    pub(super) to: String,
}

/// Finds the gaps in each series: keys that differ only in a counter, like `INV-2026-007` and `-009`.
pub(super) fn gaps<'a>(keys: impl Iterator<Item = &'a str>) -> Vec<Gap> {
    let mut by_pattern = BTreeMap::<_, Vec<_>>::new();
    for key in keys {
        by_pattern.entry(pattern(key)).or_default().push(key);
    }
    by_pattern.values().flat_map(|keys| gaps_of_one_pattern(keys)).collect()
}

fn gaps_of_one_pattern(keys: &[&str]) -> Vec<Gap> {
    // The counter is the number with the most distinct values. Another may be the year.
    let values =
        |index: &usize| HashSet::<_>::from_iter(keys.iter().map(|key| split(key, *index).1)).len();
    let Some(counter) = (0..numbers(keys[0]).count()).max_by_key(values) else { return Vec::new() };

    let mut counted: Vec<_> = (keys.iter().map(|key| split(key, counter)))
        .filter_map(|(before, digits, after)| {
            Some((before, after, digits.parse::<u128>().ok()?, digits.len()))
        })
        .collect();
    counted.sort_unstable();
    let gap = |pair: &[(&str, &str, u128, usize)]| {
        let ((before, after, low, width), high) = (pair[0], pair[1].2);
        let key = |number: u128| format!("{before}{number:0width$}{after}");
        let is_one_series = (before, after) == (pair[1].0, pair[1].1);
        (is_one_series && high - low > 1).then(|| Gap { from: key(low + 1), to: key(high - 1) })
    };
    counted.windows(2).filter_map(gap).collect()
}

/// Returns the offset at which each run of digits starts.
fn numbers(key: &str) -> impl Iterator<Item = usize> {
    let is_digit = |at: usize| key.as_bytes()[at].is_ascii_digit();
    (0..key.len()).filter(move |at| is_digit(*at) && (*at == 0 || !is_digit(at - 1)))
}

/// Splits `key` into the text before its number at `index`, the digits, and the text after them.
fn split(key: &str, index: usize) -> (&str, &str, &str) {
    let (before, rest) = key.split_at(numbers(key).nth(index).unwrap_or(key.len()));
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    (before, digits, after)
}

/// Replaces each run of digits with `0`, so that `INV-2026-007` becomes `INV-0-0`.
fn pattern(key: &str) -> String {
    let mut pattern: Vec<_> =
        key.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    pattern.dedup_by(|one, other| (*one, *other) == ('0', '0'));
    pattern.into_iter().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn gap_is_within_one_series() {
        for (keys, expected) in [
            ("00041 00045 00042 00042 00047", "00043..00044 00046..00046"),
            ("9 12", "10..11"),
            ("INV-2026-008 INV-2026-010 INV-2027-001 CN-2026-003", "INV-2026-009..INV-2026-009"),
            ("1/2026 3/2026 5/2027", "2/2026..2/2026"),
            ("2026+001 2026+003", "2026+002..2026+002"),
            ("Ada Bo é1 é2", ""),
        ] {
            let gaps = super::gaps(keys.split(' '))
                .into_iter()
                .map(|it| format!("{}..{}", it.from, it.to));
            assert_eq!(Vec::from_iter(gaps).join(" "), expected);
        }
    }
}
