//! Which of a table's first lines is its header.

use std::cmp::Reverse;

use anyhow::{Result, bail};

use super::Reading;
use super::cell::{self, Line};

/// How many lines with text may stand above the header.
pub(super) const TITLE_LINES: usize = 100;
/// How many names, and how much of each, a message lists.
const NAMES_SHOWN: usize = 40;

#[derive(Clone)]
pub(super) struct Header {
    pub(super) line: u64,
    /// Empty for a column with no name.
    pub(super) names: Vec<String>,
}

impl Header {
    fn of(line: &Line) -> Self {
        let names = line.cells.iter().map(|cell| cell.shown().trim().to_owned());
        Self { line: line.number, names: names.collect() }
    }

    pub(super) fn position(&self, column: &str) -> Option<usize> {
        cell::position(self.names.iter().map(String::as_str), column.trim())
    }

    pub(super) fn width(&self) -> usize {
        self.names.iter().filter(|name| !name.is_empty()).count()
    }

    /// The names, for a message.
    pub(super) fn listed(&self) -> String {
        let names = self.names.iter().filter(|name| !name.is_empty()).take(NAMES_SHOWN);
        format!("{:?}", Vec::from_iter(names.map(|name| format!("{name:.NAMES_SHOWN$}"))))
    }
}

/// The index of the header among `lines`. A text file gives each line once for each separator.
pub(super) fn find(lines: &[Line], reading: &Reading) -> Result<(usize, Header)> {
    let key = &reading.key[0];
    let headers = lines.iter().map(Header::of).enumerate();
    let headers = headers.filter(|(_, it)| reading.header_line.is_none_or(|line| line == it.line));
    let (candidates, others): (Vec<_>, Vec<_>) =
        headers.partition(|it| it.1.position(key).is_some());

    // A title may be the key's very name, so a line with more cells goes first.
    let found = |header: &Header| reading.columns().filter_map(|it| header.position(it)).count();
    let rank = |header: &Header| (found(header), header.width() > 1);
    let best = candidates.iter().max_by_key(|(_, it)| (rank(it), Reverse(it.line), it.names.len()));
    let Some(mut best) = best else {
        let widest =
            others.iter().map(|(_, it)| it).max_by_key(|it| (it.width(), Reverse(it.line)));
        let names = widest.map_or("[]".to_owned(), Header::listed);
        bail!("no column is called `{key}`: --key must be one of {names}");
    };

    for other in &candidates {
        let (first, later) = (&best.1, &other.1);
        if later.line <= first.line || rank(later) < rank(first) || !is_rival(later, first, key) {
            continue;
        }
        if later.width() > first.width() {
            best = other;
        } else if later.width() == first.width() && !reading.as_is {
            let (first, later) = (first.line, later.line);
            bail!(
                "line {first} and line {later} could each be the header: name the right one, as in --header-line {later}"
            );
        }
    }
    Ok(best.clone())
}

/// Whether a later line with the key's name is another header, and neither data nor a repeat.
fn is_rival(later: &Header, first: &Header, key: &str) -> bool {
    let under_key = first.position(key).and_then(|column| later.names.get(column));
    let is_a_number = |name: &String| name.starts_with(|first: char| first.is_ascii_digit());
    let is_known = |name: &String| name.is_empty() || first.position(&unmarked(name)).is_some();
    !under_key.is_some_and(|text| text.contains(|c: char| c.is_ascii_digit()))
        && !later.names.iter().any(is_a_number)
        && !later.names.iter().all(is_known)
}

/// A name without the byte-order mark of a joined file, and the quotes that the mark has hidden.
pub(super) fn unmarked(name: &str) -> String {
    name.strip_prefix('\u{feff}').map_or(name, |rest| rest.trim_matches('"')).to_owned()
}
