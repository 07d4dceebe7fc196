//! Finds the header among a table's first lines.

use std::cmp::Reverse;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::spec::TableSpec;
use crate::options::accept::Risk;
use crate::values::columns::{Columns, MAX_COLUMNS};
use crate::values::record::RawRow;

/// The most non-blank lines that may precede the header.
pub(crate) const TITLE_LINES: usize = 100;

#[derive(Clone)]
pub(crate) struct Header {
    pub(crate) line: u64,
    pub(crate) columns: Rc<Columns>,
}

impl Header {
    fn of(line: &RawRow) -> Self {
        let names = line.cells.iter().map(|cell| cell.shown().trim().to_owned());
        Self { line: line.number, columns: Rc::new(Columns::new(names.collect())) }
    }

    pub(crate) fn position(&self, column: &str) -> Option<usize> {
        self.columns.position(column.trim())
    }

    pub(crate) fn width(&self) -> usize {
        self.columns.width()
    }

    fn check_length(&self) -> Result<()> {
        ensure!(
            self.columns.names().len() <= MAX_COLUMNS,
            "line {}: the header is over the limit of {MAX_COLUMNS} columns",
            self.line
        );
        Ok(())
    }
}

/// Returns the header and its index in `lines`. For a text file, each line appears once per separator.
pub(crate) fn find(lines: &[RawRow], spec: &TableSpec<'_>) -> Result<(usize, Header)> {
    let Some(&key) = spec.key.first() else { return guess(lines) };
    let headers = lines.iter().map(Header::of).enumerate();
    let headers = headers.filter(|(_, it)| spec.header_line.is_none_or(|line| line == it.line));
    let (candidates, others): (Vec<_>, Vec<_>) =
        headers.partition(|it| it.1.position(key).is_some());

    // A title may equal the key's name, so a line with more than one cell is preferred.
    let found = |header: &Header| spec.columns().filter_map(|it| header.position(it)).count();
    let rank = |header: &Header| (found(header), header.width() > 1);
    let best = candidates
        .iter()
        .max_by_key(|(_, it)| (rank(it), Reverse(it.line), it.columns.names().len()));
    let Some(mut best) = best else {
        let widest =
            others.iter().map(|(_, it)| it).max_by_key(|it| (it.width(), Reverse(it.line)));
        widest.map_or(Ok(()), Header::check_length)?;
        let names = widest.map_or("[]".to_owned(), |it| it.columns.listed());
        let flag =
            if spec.is_for_a_lookup { "that of --lookup, or its ,column=," } else { "--key" };
        bail!("no column is called `{key}`: {flag} must be one of {names}");
    };

    for other in &candidates {
        let (first, later) = (&best.1, &other.1);
        if later.line <= first.line || rank(later) < rank(first) || !competes(later, first, key) {
            continue;
        }
        if later.width() > first.width() {
            best = other;
        } else if later.width() == first.width() {
            let (first, later) = (first.line, later.line);
            let by_flag = format!("name the right one, as in --header-line {later}");
            let hint = if spec.is_for_a_lookup { "remove the other" } else { &by_flag };
            let problem = format!("line {first} and line {later} could each be the header: {hint}");
            spec.accepted.require(Risk::FirstHeader, problem)?;
        }
    }
    best.1.check_length()?;
    Ok(best.clone())
}

/// Guesses the header without a key: it is the first of the widest lines that have no numbers.
fn guess(lines: &[RawRow]) -> Result<(usize, Header)> {
    let headers = lines.iter().map(Header::of).enumerate();
    let textual =
        headers.filter(|(_, it)| !it.columns.names().iter().any(|name| is_a_number(name)));
    let found = textual.max_by_key(|(_, it)| (it.width(), Reverse(it.line)));
    let (index, header) = found.context("no line looks like a header")?;
    header.check_length()?;
    Ok((index, header))
}

fn is_a_number(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_digit())
}

/// Returns whether a later line with the key's name is another header, rather than data or a repeat.
fn competes(later: &Header, first: &Header, key: &str) -> bool {
    let under_key = first.position(key).and_then(|column| later.columns.names().get(column));
    let is_known = |name: &String| name.is_empty() || first.position(&strip_bom(name)).is_some();
    !under_key.is_some_and(|text| text.contains(|c: char| c.is_ascii_digit()))
        && !later.columns.names().iter().any(|name| is_a_number(name))
        && !later.columns.names().iter().all(is_known)
}

/// Strips a joined file's byte-order mark from a name, and the quotes that it hid from the parser.
pub(crate) fn strip_bom(name: &str) -> String {
    name.strip_prefix('\u{feff}').map_or(name, |rest| rest.trim_matches('"')).to_owned()
}
