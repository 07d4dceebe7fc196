//! The names of a file's columns, which its records share.

use std::cell::OnceCell;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// The most columns that an Excel sheet can have.
pub(crate) const MAX_COLUMNS: usize = 16_384;
/// The number of names up to which a linear search is quicker than hashing.
const FEW_COLUMNS: usize = 24;
/// The most names, and the most characters of each, that a message lists.
const NAMES_SHOWN: usize = 40;

/// Column names, indexed so that finding one stays fast however many there are.
#[derive(Default)]
pub(crate) struct Columns {
    /// The names in order. A column with no name has an empty string.
    names: Vec<String>,
    by_name: OnceCell<HashMap<String, usize>>,
    by_folded_name: OnceCell<HashMap<String, usize>>,
}

impl Columns {
    pub(crate) fn new(names: Vec<String>) -> Self {
        Self { names, ..Self::default() }
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns the index of the first column called `wanted`. An exact match wins over a folded one.
    pub(crate) fn position(&self, wanted: &str) -> Option<usize> {
        let index = |spell: fn(&str) -> String| {
            self.names.iter().enumerate().rev().map(|(at, name)| (spell(name), at)).collect()
        };
        let exact = if self.names.len() <= FEW_COLUMNS {
            self.names.iter().position(|name| name == wanted)
        } else {
            self.by_name.get_or_init(|| index(str::to_owned)).get(wanted).copied()
        };
        exact
            .or_else(|| self.by_folded_name.get_or_init(|| index(fold)).get(&fold(wanted)).copied())
    }

    pub(crate) fn has(&self, wanted: &str) -> bool {
        self.position(wanted).is_some()
    }

    /// Counts the columns that have a name.
    pub(crate) fn width(&self) -> usize {
        self.names.iter().filter(|name| !name.is_empty()).count()
    }

    pub(crate) fn listed(&self) -> String {
        let names = self.names.iter().filter(|name| !name.is_empty()).take(NAMES_SHOWN);
        format!("{:?}", Vec::from_iter(names.map(|name| format!("{name:.NAMES_SHOWN$}"))))
    }
}

/// Normalizes a name's letter case, Unicode form and spacing, for comparison.
pub fn fold(name: &str) -> String {
    let mut name = collapse_spaces(name);
    if name.is_ascii() {
        name.make_ascii_lowercase();
        return name;
    }
    collapse_spaces(&String::from_iter(name.nfkc()).to_lowercase())
}

/// Returns `text` with one space between words, and none at either end.
pub(crate) fn collapse_spaces(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        spaced.extend([if spaced.is_empty() { "" } else { " " }, word]);
    }
    spaced
}
