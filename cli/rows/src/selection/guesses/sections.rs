//! Finds a report's groups: a heading above each, or a total below, that would pass for a document.
//!
//! Such a row has a key of its own, and `totals` cannot tell it from the others by what stands above it.
//! It is never left out on this evidence, only refused.

use anyhow::Result;

use super::outline::{Outline, Sums, has_digits};
use crate::options::accept::{Accepted, Risk};
use crate::options::pair::Pair;
use crate::values::cell::Cell;
use crate::values::record::Record;

/// A shorter text may stand in a key by chance.
const SHORTEST_NAME: usize = 3;

#[derive(Default)]
pub(super) struct Sections {
    /// The latest row, and the sums of the rows that have its key.
    previous: Option<Outline>,
    of_its_key: Sums,
    /// The latest row that may be a heading, and the sums of the rows below it.
    heading: Option<(Heading, Sums)>,
    /// The rows since the latest that adds up those above it, and all rows but such ones.
    of_section: Sums,
    of_documents: Sums,
    /// The first row that adds up a section, and how many do.
    first_total: Option<Suspect>,
    totals: usize,
    suspect: Option<Suspect>,
}

struct Heading {
    row: Outline,
    suspect: Suspect,
    /// How many rows it must add up. One row equals the next too often, unless its key gives it away.
    fewest_rows: usize,
}

#[derive(Clone)]
struct Suspect {
    line: u64,
    what: &'static str,
    /// The `--skip` that would leave it out.
    rule: Pair,
}

impl Sections {
    /// `key_column` is the name of the key's first column.
    pub(super) fn add(&mut self, record: &Record, row: &Outline, key_column: &str) {
        if self.suspect.is_some() {
            return;
        }
        let as_total = || {
            let value = record.get(key_column).map_or("", Cell::shown).trim().to_owned();
            let rule = Pair { column: key_column.to_owned(), value };
            Suspect { line: row.line, what: "the total of a section", rule }
        };
        let mut is_total = false;
        if let Some(previous) = self.previous.take_if(|previous| previous.key != row.key) {
            // As `Total for Bo` does, under `Bo`.
            if mentions(&row.key, &previous.key) && self.of_its_key.are_all_in(row) {
                self.suspect = Some(as_total());
            }
            let ends_a_section = self.of_section.rows > 1 && self.of_section.are_all_in(row);
            let ends_all = self.totals > 0 && self.of_documents.are_all_in(row);
            is_total = is_wordy(&row.key) && (ends_a_section || ends_all);
            if self.of_its_key.rows == 1 {
                self.look_for_a_heading(previous, record, row);
            }
            self.of_its_key.clear();
        }

        if let Some((heading, below)) = &mut self.heading {
            below.add(row);
            let has_no_amount = heading.row.amounts().next().is_none();
            if has_no_amount
                || (below.rows >= heading.fewest_rows && below.are_all_in(&heading.row))
            {
                self.suspect.get_or_insert_with(|| heading.suspect.clone());
            }
        }
        if is_total {
            self.first_total.get_or_insert_with(as_total);
            self.totals += 1;
            self.of_section.clear();
        } else {
            self.of_section.add(row);
            self.of_documents.add(row);
        }
        self.of_its_key.add(row);
        self.previous.get_or_insert_with(|| row.clone());
    }

    /// A heading is blank where the row below it is not, and has a label or that row's name for a key.
    fn look_for_a_heading(&mut self, above: Outline, record: &Record, row: &Outline) {
        let gaps =
            || (0..row.is_filled.len()).filter(|it| row.is_filled[*it] && !above.is_filled[*it]);
        let Some(gap) = gaps().next() else { return };
        let is_a_label = has_digits(&row.key)
            && (!has_digits(&above.key) || (above.key.contains(' ') && !row.key.contains(' ')));
        let is_its_name = |text: &str| {
            text.len() >= SHORTEST_NAME && (above.key == text || mentions(&above.key, text))
        };
        let is_named =
            gaps().any(|it| row.is_text(it) && is_its_name(record.cells[it].shown().trim()));
        // A report with groups starts with a heading, so less is needed to suspect the first row.
        let is_first = self.of_documents.rows == 1 && self.totals == 0;
        let is_suspect = if above.amounts().next().is_some() {
            is_a_label || is_named || is_first
        } else {
            let is_a_bare_word = !has_digits(&above.key) && !above.is_filled.contains(&true);
            let is_odd =
                is_a_label || is_named || (is_first && is_a_bare_word && gaps().count() > 1);
            is_odd && row.amounts().next().is_some()
        };
        if is_suspect {
            let rule = Pair { column: record.columns.names()[gap].clone(), value: String::new() };
            let suspect = Suspect { line: above.line, what: "the heading of a group", rule };
            let fewest_rows = if is_a_label || is_named { 1 } else { 2 };
            self.heading = Some((Heading { row: above, suspect, fewest_rows }, Sums::default()));
        }
    }

    pub(super) fn finish(self, accepted: &Accepted) -> Result<()> {
        // One sum may be chance. It is none if there are several, and the file ends in one.
        let is_a_pattern = self.totals > 1 && self.of_section.rows == 0;
        let suspect = self.suspect.or(self.first_total.filter(|_| is_a_pattern));
        let Some(Suspect { line, what, rule }) = suspect else { return Ok(()) };
        let problem = format!(
            "line {line}: the row looks like {what}: leave such rows out, as with {}",
            rule.typed("--skip")
        );
        accepted.or_refuse(Risk::Totals, problem)
    }
}

fn is_wordy(key: &str) -> bool {
    key.contains(' ') || !has_digits(key)
}

/// Whether `text` is `name` with more words before it or after it.
fn mentions(text: &str, name: &str) -> bool {
    !name.is_empty()
        && (text.strip_prefix(name).is_some_and(|rest| rest.starts_with(' '))
            || text
                .trim_end_matches(':')
                .strip_suffix(name)
                .is_some_and(|rest| rest.ends_with(' ')))
}
