//! Tells a row of totals, or a note, from the others by its shape, so that it works in any language.
//!
//! No one sign is enough: 5, 7 and 12 may well be three invoices. It takes two of these:
//!
//! - A number in it is the sum of those above.
//! - Its key is blank, or is a word where all others have digits.
//! - It is blank in a column that all others fill.
//!
//! A row with a document's key is left to `subtotals`.

use super::outline::{Outline, Sums, has_digits};
use crate::values::spelling;

#[derive(Default)]
pub(super) struct Totals {
    above: Rows,
    /// A total may stand first, above the rows that it adds up.
    first: Option<Outline>,
    below_first: Rows,
    /// The latest row, if it is a total should no other follow.
    last_suspect: Option<u64>,
    /// Whether any row has more than a word for its key, and zeros.
    has_content: bool,
}

/// What some rows have in common, and what they add up to.
#[derive(Default)]
struct Rows {
    last_key: String,
    last_numbers: Vec<Option<f64>>,
    has_key_without_digits: bool,
    of_all: Sums,
    /// With those that a rule has left out.
    of_all_read: Sums,
    /// Without those that end their key's rows, and may be subtotals.
    of_items: Sums,
    /// The latest row, if it is one of those so far.
    possible_subtotal: Option<Outline>,
    since_last_total: Sums,
    /// Of the latest rows that have one key.
    of_last_key: Sums,
}

impl Totals {
    pub(super) fn is_total(&self, row: &Outline) -> bool {
        self.above.are_totalled_by(row)
    }

    /// Whether it has figures and no words, or words and no figures, where all rows above have both.
    pub(super) fn is_half_an_item(&self, row: &Outline) -> bool {
        let lacks_all_figures = row.amounts().next().is_none();
        let mut gaps = self.above.of_items.gaps(row);
        gaps.any(|column| {
            !row.has_text() || (lacks_all_figures && self.above.last_numbers[column].is_some())
        })
    }

    /// After a total.
    pub(super) fn start_a_section(&mut self) {
        self.above.since_last_total.clear();
    }

    /// Whether a row that looks like a total has words and amounts of its own, as a sale to `CASH` has.
    pub(super) fn may_be_a_document(&self, row: &Outline) -> bool {
        let Rows { last_numbers, of_items, .. } = &self.above;
        let has_gap = of_items.gaps(row).next().is_some();
        let adds_up = |sums: &Sums| {
            // A postcode or a rate may repeat on a total.
            let is_explained =
                |(column, it)| sums.is(column, it) || last_numbers[column] == Some(it);
            (has_gap || sums.rows > 1)
                && row.amounts().any(|(column, it)| sums.is(column, it))
                && row.amounts().all(is_explained)
        };
        (row.is_continued && row.is_like_an_item)
            || (row.has_text() && row.amounts().next().is_some() && !self.above.sums().any(adds_up))
    }

    /// A row that goes on to a document.
    pub(super) fn add(&mut self, row: Outline, may_be_subtotal: bool) {
        self.last_suspect = self.above.are_all_summed_by(&row).then_some(row.line);
        self.has_content |= !is_bare(&row) || row.amounts().next().is_some();
        self.above.add(&row, may_be_subtotal);
        match self.first {
            Some(_) => self.below_first.add(&row, may_be_subtotal),
            None => self.first = Some(row),
        }
    }

    /// A row that a rule has left out. A total may count it all the same.
    pub(super) fn pass_over(&mut self, row: &Outline) {
        self.above.of_all_read.add(row);
    }

    /// The line of the first or the last row, if that has turned out to be a total.
    pub(super) fn first_or_last(&self) -> Option<u64> {
        let is_total = |first: &&Outline| {
            self.below_first.is_a_label(first) && self.below_first.are_totalled_by(first)
        };
        self.first.as_ref().filter(is_total).map(|first| first.line).or(self.last_suspect)
    }

    /// The first line, if the file has nothing but totals, as the export of an empty month has.
    ///
    /// `width` is how many columns have a name, and are not the key's.
    pub(super) fn alone(&self, width: usize) -> Option<u64> {
        let first = self.first.as_ref().filter(|first| is_bare(first))?;
        let filled = first.is_filled.iter().filter(|it| **it).count();
        let is_mostly_blank = self.above.of_all.rows == 1 && 2 * filled < width;
        ((width > 0 && !self.has_content) || is_mostly_blank).then_some(first.line)
    }
}

impl Rows {
    fn add(&mut self, row: &Outline, may_be_subtotal: bool) {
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

    fn is_a_label(&self, row: &Outline) -> bool {
        row.key.is_empty() || (!self.has_key_without_digits && !has_digits(&row.key))
    }

    fn are_totalled_by(&self, row: &Outline) -> bool {
        let has_gap = self.of_items.gaps(row).next().is_some();
        if row.key.is_empty() || row.is_continued {
            // An item may equal those above it in its document. Only a sum of several documents is none.
            let may_be_an_item = row.is_continued || row.is_like_an_item;
            let mut sums =
                self.sums().filter(|it| !may_be_an_item || it.rows > self.of_last_key.rows);
            // A row that has only lost its key is a mistake to mend, and no total to leave out.
            return (has_gap || row.is_continued) && sums.any(|sums| sums.are_all_in(row));
        }
        if self.of_all.rows == 0 || row.key == self.last_key {
            return false;
        }
        // As in `Page 1 of 1`.
        let is_a_sentence = row.key.contains(' ') && !self.last_key.contains(' ');
        if has_gap && is_a_sentence && !row.is_filled.contains(&true) {
            return true;
        }
        let sums = self.sums().filter(|sums| row.amounts().any(|(column, it)| sums.is(column, it)));
        let Some(summed_rows) = sums.map(|sums| sums.rows).max() else {
            return has_gap && self.is_a_label(row);
        };
        // One row is its own sum, and so is the next if it happens to have the same amount.
        let has_odd_key = spelling::shape(&row.key) != spelling::shape(&self.last_key);
        let is_odd = has_odd_key || (summed_rows > 1 && !has_digits(&row.key));
        self.is_a_label(row) || (has_gap && is_odd)
    }

    /// For a table whose keys are all words, and that has no column for a total to leave blank.
    fn are_all_summed_by(&self, row: &Outline) -> bool {
        let is_all_sums = self.of_all.are_all_in(row);
        let has_only_numbers =
            row.is_filled.iter().filter(|it| **it).count() == row.amounts().count();
        self.of_all.rows > 1 && !has_digits(&row.key) && is_all_sums && has_only_numbers
    }
}

/// Whether it has a word for a key, or is like `Total 2026` with a figure, and has no other text.
fn is_bare(row: &Outline) -> bool {
    let is_a_phrase = row.key.contains(' ') && row.is_filled.contains(&true);
    !row.key.is_empty() && (!has_digits(&row.key) || is_a_phrase) && !row.has_text()
}
