//! The names of a file's columns, which its records share.

use std::cell::OnceCell;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// As many as a sheet of Excel has.
pub(crate) const MAX_COLUMNS: usize = 16_384;
/// Looking through so few names is quicker than hashing one.
const FEW_COLUMNS: usize = 24;
/// How many names, and how much of each, a message lists.
const NAMES_SHOWN: usize = 40;

/// Finding a name takes no longer for there being many.
#[derive(Default)]
pub(crate) struct Columns {
    /// Empty for a column with no name.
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

    /// Where the first column called `wanted` is. Its own spelling wins over one in another letter case.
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

    /// How many have a name.
    pub(crate) fn width(&self) -> usize {
        self.names.iter().filter(|name| !name.is_empty()).count()
    }

    /// The names, for a message.
    pub(crate) fn listed(&self) -> String {
        let names = self.names.iter().filter(|name| !name.is_empty()).take(NAMES_SHOWN);
        format!("{:?}", Vec::from_iter(names.map(|name| format!("{name:.NAMES_SHOWN$}"))))
    }
}

/// A name without its letter case, its Unicode form and its spacing.
pub fn fold(name: &str) -> String {
    let mut name = normal_spacing(name);
    if name.is_ascii() {
        name.make_ascii_lowercase();
        return name;
    }
    normal_spacing(&String::from_iter(name.nfkc()).to_lowercase())
}

/// With one space between words, and none at either end.
pub(crate) fn normal_spacing(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        spaced.extend([if spaced.is_empty() { "" } else { " " }, word]);
    }
    spaced
}
