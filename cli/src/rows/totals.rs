//! Tells a row of totals from the others by its shape, so that it works in any language.
//!
//! No one sign is enough: 5, 7 and 12 may well be three invoices. It takes two of these:
//!
//! - A number in it is the sum of those above.
//! - Its key is blank, or is a word where all others have digits.
//! - It is blank in a column that all others fill.
//!
//! A row with no key, or with that of the row above, may be a line item. Quantities of 1, 1 and 2 are
//! common, so there every number must be a sum.

use super::cell::{Cell, Line};
use super::{key, number};

/// Sums are of rounded amounts, so they may be off by a cent.
const TOLERANCE: f64 = 0.011;

pub(super) struct Totals {
    key_columns: Vec<usize>,
    above: Rows,
    /// A total may stand first, above the rows that it adds up.
    first: Option<Row>,
    below_first: Rows,
    /// The latest row, if it is a total should no other follow.
    last_suspect: Option<u64>,
}

pub(super) enum Kind {
    Ordinary,
    Total,
    /// It adds up the rows of its key, and is as full as they are. Only a person can tell.
    ItemOrSubtotal,
}

struct Row {
    line: u64,
    key: String,
    /// By column. Those of the key count as blank.
    is_filled: Vec<bool>,
    numbers: Vec<Option<f64>>,
}

/// What some rows have in common, and what they add up to.
#[derive(Default)]
struct Rows {
    last_key: String,
    has_key_without_digits: bool,
    is_always_filled: Vec<bool>,
    of_all: Sums,
    since_last_total: Sums,
    /// Of the latest rows that have one key.
    of_last_key: Sums,
}

#[derive(Default)]
struct Sums {
    rows: usize,
    by_column: Vec<f64>,
}

impl Totals {
    pub(super) fn new(key_columns: Vec<usize>, columns: usize) -> Self {
        let rows = || Rows { is_always_filled: vec![true; columns], ..Rows::default() };
        Self { key_columns, above: rows(), first: None, below_first: rows(), last_suspect: None }
    }

    /// `line` has a cell for each column.
    pub(super) fn kind_of(&mut self, line: &Line) -> Kind {
        let row = self.row(line);
        if self.above.are_totalled_by(&row) {
            self.above.since_last_total = Sums::default();
            return Kind::Total;
        }
        // One number alone is a sum by chance too often.
        let is_unclear = self.above.are_subtotalled_by(&row) && row.amounts() > 1;
        self.last_suspect = self.above.are_all_summed_by(&row).then_some(row.line);
        self.above.add(&row);
        match self.first {
            Some(_) => self.below_first.add(&row),
            None => self.first = Some(row),
        }
        if is_unclear { Kind::ItemOrSubtotal } else { Kind::Ordinary }
    }

    /// The line of the first or the last row, if that has turned out to be a total.
    pub(super) fn finish(&self) -> Option<u64> {
        let is_total = |first: &&Row| {
            self.below_first.is_a_label(first) && self.below_first.are_totalled_by(first)
        };
        self.first.as_ref().filter(is_total).map(|first| first.line).or(self.last_suspect)
    }

    fn row(&self, line: &Line) -> Row {
        let value = |column: usize| {
            Some(&line.cells[column])
                .filter(|it| !it.is_blank() && !self.key_columns.contains(&column))
        };
        let amount = |cell: &Cell| match cell {
            Cell::Number { json, .. } => json.parse().ok(),
            Cell::Text(text) => number::roughly(text),
            _ => None,
        };
        let columns = 0..self.above.is_always_filled.len();
        Row {
            line: line.number,
            key: self.key_columns.iter().map(|column| line.cells[*column].shown().trim()).collect(),
            is_filled: columns.clone().map(|column| value(column).is_some()).collect(),
            numbers: columns.map(|column| value(column).and_then(amount)).collect(),
        }
    }
}

impl Row {
    fn amounts(&self) -> usize {
        self.numbers.iter().flatten().filter(|number| **number != 0.0).count()
    }
}

impl Rows {
    fn add(&mut self, row: &Row) {
        if row.key != self.last_key {
            self.of_last_key = Sums::default();
        }
        self.of_all.add(row);
        self.since_last_total.add(row);
        self.of_last_key.add(row);
        self.has_key_without_digits |= !row.key.is_empty() && !has_digits(&row.key);
        self.last_key.clone_from(&row.key);
        for (is_always_filled, is_filled) in self.is_always_filled.iter_mut().zip(&row.is_filled) {
            *is_always_filled &= is_filled;
        }
    }

    /// Each set of rows that a total may add up.
    fn sums(&self) -> impl Iterator<Item = &Sums> {
        [&self.of_all, &self.since_last_total, &self.of_last_key].into_iter()
    }

    fn is_a_label(&self, row: &Row) -> bool {
        row.key.is_empty() || (!self.has_key_without_digits && !has_digits(&row.key))
    }

    fn are_totalled_by(&self, row: &Row) -> bool {
        if self.of_all.rows == 0 {
            return false;
        }
        let mut columns = self.is_always_filled.iter().zip(&row.is_filled);
        let has_gap = columns.any(|(is_always_filled, is_filled)| *is_always_filled && !is_filled);
        if row.key.is_empty() {
            // A row that has only lost its key is a mistake to mend, and no total to leave out.
            return has_gap && self.sums().any(|sums| sums.are_all_in(row));
        }
        if row.key == self.last_key {
            return has_gap && self.are_subtotalled_by(row);
        }
        // As in `Page 1 of 1`.
        let is_a_sentence = row.key.contains(' ') && !self.last_key.contains(' ');
        if has_gap && is_a_sentence && !row.is_filled.contains(&true) {
            return true;
        }
        let sums = self.sums().filter(|sums| sums.matches(row).any(|is_sum| is_sum));
        let Some(summed_rows) = sums.map(|sums| sums.rows).max() else {
            return has_gap && self.is_a_label(row);
        };
        // One row is its own sum, and so is the next if it happens to have the same amount.
        let has_odd_key = key::shape(&row.key) != key::shape(&self.last_key);
        let is_odd = has_odd_key || (summed_rows > 1 && !has_digits(&row.key));
        self.is_a_label(row) || (has_gap && is_odd)
    }

    /// Whether `row` has the key of the latest rows, and adds them up.
    fn are_subtotalled_by(&self, row: &Row) -> bool {
        row.key == self.last_key && self.of_last_key.rows > 1 && self.of_last_key.are_all_in(row)
    }

    /// For a table whose keys are all words, and that has no column for a total to leave blank.
    fn are_all_summed_by(&self, row: &Row) -> bool {
        let is_all_sums = self.of_all.are_all_in(row);
        let has_only_numbers = row.is_filled.iter().filter(|it| **it).count() == row.amounts();
        self.of_all.rows > 1 && !has_digits(&row.key) && is_all_sums && has_only_numbers
    }
}

impl Sums {
    fn add(&mut self, row: &Row) {
        self.rows += 1;
        self.by_column.resize(row.numbers.len(), 0.0);
        for (sum, number) in self.by_column.iter_mut().zip(&row.numbers) {
            *sum += number.unwrap_or(0.0);
        }
    }

    /// Whether `row` has numbers, and each is its column's sum.
    fn are_all_in(&self, row: &Row) -> bool {
        self.matches(row).next().is_some() && self.matches(row).all(|is_sum| is_sum)
    }

    /// For each number of `row` but a zero, whether it is its column's sum.
    fn matches(&self, row: &Row) -> impl Iterator<Item = bool> {
        let pairs = self.by_column.iter().zip(&row.numbers);
        pairs.filter_map(|(sum, number)| {
            number.filter(|number| *number != 0.0).map(|number| (sum - number).abs() < TOLERANCE)
        })
    }
}

fn has_digits(key: &str) -> bool {
    key.contains(char::is_numeric)
}
