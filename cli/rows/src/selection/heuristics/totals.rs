//! Recognizes a row of totals, or a note, by its shape, which works in any language.
//!
//! No single sign is enough: 5, 7 and 12 may well be three invoices. A row needs two of these:
//!
//! - A number in it is the sum of those above.
//! - Its key is blank, or is a word where all others have digits.
//! - It is blank in a column that all others fill.
//!
//! A row with a document's key is left to `subtotals`.

use super::features::{Features, Sums, has_digits};
use crate::values::spelling;

#[derive(Default)]
pub(super) struct Totals {
    above: Rows,
    /// The first row, which may be a total of the rows below it.
    first: Option<Features>,
    below_first: Rows,
    /// The line of the latest row, if that row would be a total were it the last.
    last_suspect: Option<u64>,
    /// Whether any row has more than a label for a key and zeros for values.
    has_content: bool,
}

/// The common traits and the sums of some rows.
#[derive(Default)]
struct Rows {
    last_key: String,
    last_numbers: Vec<Option<f64>>,
    has_key_without_digits: bool,
    of_all: Sums,
    /// The sums including the rows that a rule left out.
    of_all_read: Sums,
    /// The sums excluding the possible subtotals that end their key's rows.
    of_items: Sums,
    /// The latest row, if it may be such a subtotal.
    possible_subtotal: Option<Features>,
    since_last_total: Sums,
    /// The sums of the latest consecutive rows with the same key.
    of_last_key: Sums,
}

impl Totals {
    pub(super) fn is_total(&self, row: &Features) -> bool {
        self.above.are_totalled_by(row)
    }

    /// Returns whether a row has numbers but no text, or the reverse, while all rows above have both.
    pub(super) fn is_partial_item(&self, row: &Features) -> bool {
        let lacks_all_figures = row.amounts().next().is_none();
        let mut gaps = self.above.of_items.gaps(row);
        gaps.any(|column| {
            !row.has_text() || (lacks_all_figures && self.above.last_numbers[column].is_some())
        })
    }

    /// Resets the running sum after a total.
    pub(super) fn start_a_section(&mut self) {
        self.above.since_last_total.clear();
    }

    /// Returns whether an apparent total has its own text and amounts, as a sale to `CASH` does.
    pub(super) fn may_be_a_document(&self, row: &Features) -> bool {
        let Rows { last_numbers, of_items, .. } = &self.above;
        let has_gap = of_items.gaps(row).next().is_some();
        let adds_up = |sums: &Sums| {
            // A postcode or a rate may repeat on a total.
            let is_explained =
                |(column, it)| sums.matches(column, it) || last_numbers[column] == Some(it);
            (has_gap || sums.rows > 1)
                && row.amounts().any(|(column, it)| sums.matches(column, it))
                && row.amounts().all(is_explained)
        };
        (row.is_continued && row.is_like_an_item)
            || (row.has_text() && row.amounts().next().is_some() && !self.above.sums().any(adds_up))
    }

    /// Adds a row that is kept for a document.
    pub(super) fn add(&mut self, row: Features, may_be_subtotal: bool) {
        self.last_suspect = self.above.are_all_summed_by(&row).then_some(row.line);
        self.has_content |= !is_bare(&row) || row.amounts().next().is_some();
        self.above.add(&row, may_be_subtotal);
        match self.first {
            Some(_) => self.below_first.add(&row, may_be_subtotal),
            None => self.first = Some(row),
        }
    }

    /// Notes a row that a rule left out, since a total may still include it.
    pub(super) fn add_excluded(&mut self, row: &Features) {
        self.above.of_all_read.add(row);
    }

    /// Returns the line of the first or the last row, if that row has turned out to be a total.
    pub(super) fn first_or_last(&self) -> Option<u64> {
        let is_total = |first: &&Features| {
            self.below_first.is_a_label(first) && self.below_first.are_totalled_by(first)
        };
        self.first.as_ref().filter(is_total).map(|first| first.line).or(self.last_suspect)
    }

    /// Returns the first line if the file has only totals, as the export of an empty month does.
    ///
    /// `width` is the number of named columns, not counting the key's.
    pub(super) fn lone_total(&self, width: usize) -> Option<u64> {
        let first = self.first.as_ref().filter(|first| is_bare(first))?;
        let filled = first.is_filled.iter().filter(|it| **it).count();
        let is_mostly_blank = self.above.of_all.rows == 1 && 2 * filled < width;
        ((width > 0 && !self.has_content) || is_mostly_blank).then_some(first.line)
    }
}

impl Rows {
    fn add(&mut self, row: &Features, may_be_subtotal: bool) {
        if row.key != self.last_key {
            self.of_last_key.clear();
        }
        self.of_all.add(row);
        self.of_all_read.add(row);
        self.of_last_key.add(row);
        self.since_last_total.add(row);
        if let Some(item) = self.possible_subtotal.take().filter(|before| before.key == row.key) {
            self.of_items.add(&item);
        }
        if may_be_subtotal {
            self.possible_subtotal = Some(row.clone());
        } else {
            self.of_items.add(row);
        }
        self.has_key_without_digits |= !row.key.is_empty() && !has_digits(&row.key);
        self.last_key.clone_from(&row.key);
        self.last_numbers.clone_from(&row.numbers);
    }

    /// Each set of rows that a total may add up.
    fn sums(&self) -> impl Iterator<Item = &Sums> {
        let Self { of_all, of_all_read, of_items, since_last_total, of_last_key, .. } = self;
        [of_all, of_all_read, of_items, since_last_total, of_last_key].into_iter()
    }

    fn is_a_label(&self, row: &Features) -> bool {
        row.key.is_empty() || (!self.has_key_without_digits && !has_digits(&row.key))
    }

    fn are_totalled_by(&self, row: &Features) -> bool {
        let has_gap = self.of_items.gaps(row).next().is_some();
        if row.key.is_empty() || row.is_continued {
            // An item may equal the sum of earlier items, so only a sum across documents counts.
            let may_be_an_item = row.is_continued || row.is_like_an_item;
            let mut sums =
                self.sums().filter(|it| !may_be_an_item || it.rows > self.of_last_key.rows);
            // A row that merely lacks its key is a mistake to fix, not a total to leave out.
            return (has_gap || row.is_continued) && sums.any(|sums| sums.match_all(row));
        }
        if self.of_all.rows == 0 || row.key == self.last_key {
            return false;
        }
        // A footer such as `Page 1 of 1` has a phrase in the key column, and nothing else.
        let is_a_sentence = row.key.contains(' ') && !self.last_key.contains(' ');
        if has_gap && is_a_sentence && !row.is_filled.contains(&true) {
            return true;
        }
        let sums =
            self.sums().filter(|sums| row.amounts().any(|(column, it)| sums.matches(column, it)));
        let Some(summed_rows) = sums.map(|sums| sums.rows).max() else {
            return has_gap && self.is_a_label(row);
        };
        // A row may equal the one above it by coincidence, so a sum alone is not enough.
        let has_odd_key =
            spelling::char_classes(&row.key) != spelling::char_classes(&self.last_key);
        let is_odd = has_odd_key || (summed_rows > 1 && !has_digits(&row.key));
        self.is_a_label(row) || (has_gap && is_odd)
    }

    /// Detects a total in a table whose keys are all words, with no column for a total to leave blank.
    fn are_all_summed_by(&self, row: &Features) -> bool {
        let is_all_sums = self.of_all.match_all(row);
        let has_only_numbers =
            row.is_filled.iter().filter(|it| **it).count() == row.amounts().count();
        self.of_all.rows > 1 && !has_digits(&row.key) && is_all_sums && has_only_numbers
    }
}

/// Returns whether a row's only text is a key that is a word, or like `Total 2026` with a number.
fn is_bare(row: &Features) -> bool {
    let is_a_phrase = row.key.contains(' ') && row.is_filled.contains(&true);
    !row.key.is_empty() && (!has_digits(&row.key) || is_a_phrase) && !row.has_text()
}
