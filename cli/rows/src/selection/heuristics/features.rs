//! The input of the heuristics for totals: a row's filled cells and its approximate numbers.

use crate::values::cell::Cell;
use crate::values::number;
use crate::values::record::Record;

/// The allowed error in a sum. Amounts are rounded, so their sum may be off by a cent.
const TOLERANCE: f64 = 0.011;

#[derive(Clone)]
pub(super) struct Features {
    pub(super) line: u64,
    pub(super) key: String,
    /// Whether the row's key is blank in the file, and was copied from the row above.
    pub(super) is_continued: bool,
    /// Whether the row fills every item column, and has text in at least one.
    pub(super) is_like_an_item: bool,
    /// Whether each column is filled. Key columns count as blank.
    pub(super) is_filled: Vec<bool>,
    pub(super) numbers: Vec<Option<f64>>,
}

impl Features {
    pub(super) fn of(record: &Record, key_columns: &[usize], decimal_mark: Option<char>) -> Self {
        let value = |column: usize| {
            Some(&record.cells[column])
                .filter(|it| !it.is_blank() && !key_columns.contains(&column))
        };
        let amount = |cell: &Cell| match cell {
            Cell::Number(number) => number.json.parse().ok(),
            Cell::Text(text) => number::parse_lenient(text, decimal_mark),
            _ => None,
        };
        let columns = 0..record.cells.len();
        Self {
            line: record.line,
            is_continued: false,
            is_like_an_item: false,
            key: key_columns.iter().map(|column| record.cells[*column].shown().trim()).collect(),
            is_filled: columns.clone().map(|column| value(column).is_some()).collect(),
            numbers: columns.map(|column| value(column).and_then(amount)).collect(),
        }
    }

    /// Returns each non-zero number with its column.
    pub(super) fn amounts(&self) -> impl Iterator<Item = (usize, f64)> {
        let numbers = self.numbers.iter().enumerate();
        numbers.filter_map(|(column, number)| Some((column, number.filter(|it| *it != 0.0)?)))
    }

    pub(super) fn has_text(&self) -> bool {
        (0..self.numbers.len()).any(|column| self.is_text(column))
    }

    pub(super) fn is_text(&self, column: usize) -> bool {
        self.is_filled[column] && self.numbers[column].is_none()
    }
}

/// The column sums of some rows, and the columns that all of those rows fill.
#[derive(Default)]
pub(super) struct Sums {
    pub(super) rows: usize,
    by_column: Vec<f64>,
    is_always_filled: Vec<bool>,
}

impl Sums {
    pub(super) fn add(&mut self, row: &Features) {
        self.rows += 1;
        self.by_column.resize(row.numbers.len(), 0.0);
        self.is_always_filled.resize(row.numbers.len(), true);
        for column in 0..row.numbers.len() {
            self.by_column[column] += row.numbers[column].unwrap_or(0.0);
            self.is_always_filled[column] &= row.is_filled[column];
        }
    }

    pub(super) fn clear(&mut self) {
        self.rows = 0;
        self.by_column.clear();
        self.is_always_filled.clear();
    }

    pub(super) fn matches(&self, column: usize, amount: f64) -> bool {
        self.by_column.get(column).is_some_and(|sum| (sum - amount).abs() < TOLERANCE)
    }

    /// Returns whether `row` has amounts, and each equals its column's sum.
    pub(super) fn match_all(&self, row: &Features) -> bool {
        row.amounts().next().is_some() && row.amounts().all(|(column, it)| self.matches(column, it))
    }

    /// Returns the columns that all of these rows fill, but `row` does not.
    pub(super) fn gaps(&self, row: &Features) -> impl Iterator<Item = usize> {
        let columns = self.is_always_filled.iter().zip(&row.is_filled).enumerate();
        columns.filter(|(_, (always, here))| **always && !**here).map(|(column, _)| column)
    }
}

pub(super) fn has_digits(key: &str) -> bool {
    key.contains(char::is_numeric)
}

/// Returns whether `text` has a word for "total" in a common language. The heuristics otherwise use
/// shape alone, so this is only ever a reason to reject a file.
pub(super) fn has_total_word(text: &str) -> bool {
    const WORDS: [&str; 10] =
        ["total", "totaal", "summe", "summa", "gesamt", "ergebnis", "итог", "合計", "合计", "小計"];
    let text = text.to_lowercase();
    WORDS.iter().any(|word| text.contains(word)) || text.split(' ').any(|word| word == "sum")
}
