//! Collects facts about each column from its cells.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use indexmap::IndexMap;

use crate::values::cell::Cell;
use crate::values::currency::Currency;
use crate::values::date;
use crate::values::number::{Notation, Percent};
use crate::values::record::Record;
use crate::values::spelling;
use crate::values::tree::Node;

/// A limit on columns, since each JSON row may have new names, as when an object is keyed by ids.
const MAX_PATHS: usize = 2_000;
const DAY_ORDERS: [&str; 6] =
    ["%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"];

/// The facts collected about a table or a JSON file.
#[derive(Default)]
pub(super) struct Profile {
    pub(super) sheet: Option<String>,
    pub(super) columns: IndexMap<String, ColumnProfile>,
    pub(super) has_hidden_rows: bool,
}

pub(super) struct ColumnProfile {
    /// The hashes of the column's values, kept only for a sheet, which a lookup may use.
    pub(super) values: HashSet<u64>,
    pub(super) has_repeats: bool,
    /// Whether every text cell that has digits is a number.
    pub(super) has_only_numbers: bool,
    /// A value that parses only with a decimal point, and one that parses only with a decimal comma.
    pub(super) mark_examples: [Option<String>; 2],
    /// A value that parses as a different number with each decimal mark.
    pub(super) ambiguous_number: Option<String>,
    pub(super) has_percentages: bool,
    /// The date formats that match every text cell with digits, or `None` if all are in ISO 8601.
    pub(super) date_formats: Option<Vec<String>>,
    /// Whether every value is a language tag, or `None` while the column is blank.
    pub(super) has_only_languages: Option<bool>,
    pub(super) has_only_currencies: Option<bool>,
}

impl Profile {
    pub(super) fn add(&mut self, record: &Record) -> Result<()> {
        self.has_hidden_rows |= record.is_hidden;
        for (name, cell) in record.named_cells().filter(|(name, _)| !name.is_empty()) {
            self.add_node(name, &Node::of(cell.clone(), record.line)?);
        }
        Ok(())
    }

    fn add_node(&mut self, path: &str, node: &Node) {
        match node {
            Node::Object(members) => {
                members.iter().for_each(|(name, it)| self.add_node(&format!("{path}.{name}"), it));
            }
            Node::List(elements) => {
                elements.iter().for_each(|it| self.add_node(&format!("{path}[]"), it))
            }
            Node::Leaf(cell, _) => {
                if !self.columns.contains_key(path) && self.columns.len() < MAX_PATHS {
                    self.columns.insert(path.to_owned(), ColumnProfile::new());
                }
                if let Some(column) = self.columns.get_mut(path).filter(|_| !cell.is_blank()) {
                    column.add(cell, self.sheet.is_some());
                }
            }
        }
    }
}

impl ColumnProfile {
    fn new() -> Self {
        Self {
            values: HashSet::new(),
            has_repeats: false,
            has_only_numbers: true,
            mark_examples: [None, None],
            ambiguous_number: None,
            has_percentages: false,
            date_formats: None,
            has_only_languages: None,
            has_only_currencies: None,
        }
    }

    fn add(&mut self, cell: &Cell, keeps_values: bool) {
        let text = cell.shown().trim();
        if keeps_values {
            let mut hasher = DefaultHasher::new();
            spelling::normalize(text).hash(&mut hasher);
            self.has_repeats |= !self.values.insert(hasher.finish());
        }
        self.has_percentages |= cell.is_percentage();
        let is_a_language = text.split_once(['-', '_']).is_some_and(|(language, region)| {
            [language, region]
                .iter()
                .all(|it| it.len() == 2 && it.chars().all(|c| c.is_ascii_alphabetic()))
        });
        *self.has_only_languages.get_or_insert(true) &= is_a_language;
        *self.has_only_currencies.get_or_insert(true) &= Currency::known(text).is_some();

        // A word, such as the label of a total, says nothing of numbers or dates.
        if matches!(cell, Cell::Text(_)) && text.contains(|c: char| c.is_ascii_digit()) {
            self.add_as_number(text);
            self.add_as_date(text);
        }
    }

    fn add_as_number(&mut self, text: &str) {
        let read = |mark| {
            Notation { decimal_mark: Some(mark), percent: Some(Percent::Points) }.read(text).ok()
        };
        let place = match [read('.'), read(',')] {
            [None, None] => return self.has_only_numbers = false,
            [Some(_), None] => &mut self.mark_examples[0],
            [None, Some(_)] => &mut self.mark_examples[1],
            [one, other] if one != other => &mut self.ambiguous_number,
            _ => return,
        };
        place.get_or_insert_with(|| text.to_owned());
    }

    fn add_as_date(&mut self, text: &str) {
        if date::split_iso(text).is_some() {
            return;
        }
        let formats = self.date_formats.get_or_insert_with(|| {
            ["/", ".", "-"]
                .iter()
                .flat_map(|mark| DAY_ORDERS.map(|it| it.replace('/', mark)))
                .collect()
        });
        formats.retain(|format| date::with_format(text, format).is_some());
    }
}
