//! A sheet's metadata: formats, merged cells, hidden rows and the state of formulas.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use calamine::Dimensions;

use super::value::Style;

/// A cell's row and column, from 0.
pub(super) type Position = (u32, u32);

pub(super) const UNCOMPUTED: &str = "no value until its formula is computed: open the workbook in a spreadsheet, recalculate it, and save it";

const SUSPECT_ZERO: &str = "a formula's 0 that a script may not have computed: recalculate the workbook in a spreadsheet and save it, or pass --accept zero-formulas";

#[derive(Default)]
pub(super) struct SheetInfo {
    /// The cells' formats. It is empty for .xlsx and .ods, whose formats come with their cells.
    pub(super) formats: HashMap<Position, Style>,
    pub(super) merged: Vec<Dimensions>,
    /// The columns in which conditional formatting may give a cell another number format.
    pub(super) conditional_columns: HashSet<u32>,
    /// The hidden rows, in order.
    pub(super) hidden: Vec<Range<u32>>,
    /// The formulas that have no value.
    pub(super) uncomputed: HashSet<Position>,
    /// The formulas saved as 0 or empty text, which scripts write when they cannot compute a result.
    pub(super) placeholders: HashSet<Position>,
    /// Whether any formula was saved with another value.
    pub(super) has_results: bool,
    pub(super) producer: Producer,
}

/// The kind of program that saved the workbook, judging by its metadata.
#[derive(Clone, Copy, Default)]
pub(super) enum Producer {
    #[default]
    Spreadsheet,
    /// The workbook asks the program that opens it to compute its formulas.
    Script,
    /// The workbook lacks the calculation record that spreadsheets write.
    Unknown,
}

impl SheetInfo {
    pub(super) fn format(&self, pos: Position) -> &Style {
        self.formats.get(&pos).unwrap_or(&Style::Plain)
    }

    pub(super) fn add_formula(&mut self, pos: Position, is_zero_or_empty: bool) {
        if is_zero_or_empty {
            self.placeholders.insert(pos);
        } else {
            self.has_results = true;
        }
    }

    pub(super) fn hide(&mut self, row: u32) {
        self.hidden.push(row..row.saturating_add(1));
    }

    pub(super) fn is_hidden(&self, row: u32) -> bool {
        let next = self.hidden.partition_point(|rows| rows.end <= row);
        self.hidden.get(next).is_some_and(|rows| rows.contains(&row))
    }

    /// Returns the error for a formula cell whose saved value is missing or may be a placeholder.
    pub(super) fn error(&self, pos: Position, accepts_zeros: bool) -> Option<&str> {
        // A script that computed some formulas may have computed the zeros too. Only the user knows.
        let are_zeros_true = match self.producer {
            Producer::Spreadsheet => true,
            Producer::Script => self.has_results && accepts_zeros,
            Producer::Unknown => self.has_results,
        };
        let is_placeholder = !are_zeros_true && self.placeholders.contains(&pos);
        let error = if self.has_results { SUSPECT_ZERO } else { UNCOMPUTED };
        self.uncomputed.contains(&pos).then_some(UNCOMPUTED).or(is_placeholder.then_some(error))
    }
}
