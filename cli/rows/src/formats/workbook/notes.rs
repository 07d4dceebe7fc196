//! What a sheet shows beyond the values of its cells.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use calamine::Dimensions;

use super::value::Look;

/// A cell's row and column, from 0.
pub(super) type Position = (u32, u32);

pub(super) const UNCOMPUTED: &str = "no value until its formula is computed: open the workbook in a spreadsheet, recalculate it, and save it";

const DOUBTFUL_ZERO: &str = "a formula's 0 that a script may not have computed: recalculate the workbook in a spreadsheet and save it, or pass --accept zero-formulas";

#[derive(Default)]
pub(super) struct Notes {
    /// Empty for .xlsx and .ods, whose looks come with their cells.
    pub(super) looks: HashMap<Position, Look>,
    pub(super) merged: Vec<Dimensions>,
    /// The columns in which conditional formatting may give a cell another number format.
    pub(super) conditional_columns: HashSet<u32>,
    /// The rows, in order.
    pub(super) hidden: Vec<Range<u32>>,
    /// The formulas that have no value.
    pub(super) uncomputed: HashSet<Position>,
    /// The formulas that were saved with 0 or with empty text, as scripts save those that they cannot compute.
    pub(super) placeholders: HashSet<Position>,
    /// Whether any formula was saved with another value.
    pub(super) has_results: bool,
    pub(super) saver: Saver,
}

/// What the workbook says of the program that saved it.
#[derive(Clone, Copy, Default)]
pub(super) enum Saver {
    #[default]
    Spreadsheet,
    /// It asks whoever opens it to compute its formulas.
    Script,
    /// It lacks the record of a computation that spreadsheets write.
    Unknown,
}

impl Notes {
    pub(super) fn look(&self, place: Position) -> &Look {
        self.looks.get(&place).unwrap_or(&Look::Plain)
    }

    pub(super) fn add_formula(&mut self, place: Position, is_zero_or_empty: bool) {
        if is_zero_or_empty {
            self.placeholders.insert(place);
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

    /// What is wrong with a cell that seems to have a value, or to be blank.
    pub(super) fn fault(&self, place: Position, accepts_zeros: bool) -> Option<&str> {
        // A script that gives some formulas their results may have given the zeros too. Only the user knows.
        let are_zeros_true = match self.saver {
            Saver::Spreadsheet => true,
            Saver::Script => self.has_results && accepts_zeros,
            Saver::Unknown => self.has_results,
        };
        let is_placeholder = !are_zeros_true && self.placeholders.contains(&place);
        let fault = if self.has_results { DOUBTFUL_ZERO } else { UNCOMPUTED };
        self.uncomputed.contains(&place).then_some(UNCOMPUTED).or(is_placeholder.then_some(fault))
    }
}
