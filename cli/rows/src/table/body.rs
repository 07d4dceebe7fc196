//! Converts the lines below a header to records, skipping the lines that are not rows.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::header::{Header, strip_bom};
use super::spec::TableSpec;
use crate::options::accept::Risk;
use crate::problems::Problems;
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::fold;
use crate::values::record::{RawRow, Record, Sink};
use crate::values::spelling;
use crate::words::quoted;

/// Counts of the lines below a header that are neither rows nor blank.
#[derive(Clone, Copy, Default)]
pub(crate) struct Skipped {
    pub(crate) headers: u64,
    /// The number of separator lines, such as `-----`.
    pub(crate) dashes: u64,
    /// The number of cells in unnamed columns, and then of lines that have only such cells.
    pub(crate) remarks: u64,
    pub(crate) stray_lines: u64,
}

pub(crate) struct Table<'a> {
    header: Header,
    first_length: Option<usize>,
    skipped: Skipped,
    takes_all: bool,
    /// Whether the file is text, so row lengths matter. A sheet's rows only have blank cells.
    is_text: bool,
    reads_text_marks: bool,
    /// The key columns left as written if odd keys are accepted. A billed key must keep its spelling.
    as_written: Vec<usize>,
    problems: &'a Problems,
    sink: Sink<'a, Record>,
}

impl<'a> Table<'a> {
    pub(crate) fn new(
        header: Header,
        is_text: bool,
        spec: &TableSpec<'_>,
        problems: &'a Problems,
        sink: Sink<'a, Record>,
    ) -> Result<Self> {
        let Header { line, columns } = &header;
        for column in spec.columns() {
            ensure!(
                columns.has(column),
                "line {line}: no column is called `{column}`: there are {}",
                columns.listed()
            );
        }
        let names = columns.names();
        let used: HashSet<_> = spec.used(columns).into_iter().map(|at| &names[at]).collect();
        for (at, name) in names.iter().enumerate() {
            let is_repeated = used.contains(name) && columns.position(name) != Some(at);
            ensure!(!is_repeated, "line {line}: two columns are called `{name}`");
        }
        let reads_text_marks = spec.accepted.has(Risk::TextMarks);
        let keys =
            spec.key.iter().filter(|_| spec.accepted.has(Risk::OddKeys) && !reads_text_marks);
        Ok(Self {
            as_written: keys.filter_map(|key| header.position(key)).collect(),
            header,
            first_length: None,
            skipped: Skipped::default(),
            takes_all: spec.takes_all,
            is_text,
            reads_text_marks,
            problems,
            sink,
        })
    }

    pub(crate) fn add(&mut self, mut line: RawRow) -> Result<()> {
        if line.number <= self.header.line || line.filled().next().is_none() {
            return Ok(());
        }
        if is_dashes(&line) {
            self.skipped.dashes += 1;
            return Ok(());
        }
        if let Some(Cell::Text(first)) = line.cells.first_mut().filter(|it| has_bom(it)) {
            *first = strip_bom(first);
        }
        if self.is_header_again(&line) {
            self.skipped.headers += 1;
            return self.problems.record(self.check_order(&line)).map(drop);
        }

        let problem = self.wrong_length(&line).or_else(|| self.drop_stray_cells(&mut line));
        if line.filled().next().is_none() {
            self.skipped.stray_lines += 1;
            return Ok(());
        }
        let RawRow { number, mut cells, is_hidden } = line;
        let (columns, part) = (Rc::clone(&self.header.columns), self.skipped.headers);
        cells.resize(columns.names().len(), BLANK);
        self.read_text_marks(&mut cells);
        (self.sink)(Record {
            line: number,
            part,
            columns,
            cells,
            json: None,
            paths: 0..0,
            is_hidden,
            problem,
        })
    }

    pub(crate) fn finish(self) -> Skipped {
        self.skipped
    }

    /// Returns whether a line repeats the header, as happens where files were joined.
    fn is_header_again(&self, line: &RawRow) -> bool {
        let columns = &self.header.columns;
        line.filled().all(|cell| columns.has(cell.shown()))
            && line.filled().count() == columns.width()
    }

    fn check_order(&self, line: &RawRow) -> Result<()> {
        let mut pairs = line.cells.iter().zip(self.header.columns.names());
        ensure!(
            pairs.all(|(cell, name)| fold(cell.shown()) == fold(name)),
            "line {}: the header is repeated here with its columns in another order: run the two parts separately",
            line.number
        );
        Ok(())
    }

    fn wrong_length(&mut self, line: &RawRow) -> Option<String> {
        if !self.is_text {
            return None;
        }
        let (names, length) = (self.header.columns.names(), line.cells.len());
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let fits = length >= named && {
            // A trailing separator is fine on every row. On one row alone, it means that a cell split.
            let is_like_the_first = *self.first_length.get_or_insert(length) == length;
            let has_only_blanks_over = line.cells.iter().skip(names.len()).all(Cell::is_blank);
            length <= names.len() || (is_like_the_first && has_only_blanks_over)
        };
        (!fits).then(|| format!("the header has {} cells, but the row has {length}", names.len()))
    }

    /// Blanks the cells in unnamed columns, or returns a flaw if one may be data that should be sent.
    fn drop_stray_cells(&mut self, line: &mut RawRow) -> Option<String> {
        let is_named = |column: usize| {
            self.header.columns.names().get(column).is_some_and(|it| !it.is_empty())
        };
        for (column, cell) in line.cells.iter_mut().enumerate() {
            if is_named(column) || cell.is_blank() {
                continue;
            }
            if self.takes_all
                && (is_named(column + 1) || column.checked_sub(1).is_some_and(is_named))
            {
                return Some(format!(
                    "column {} has a value, but no name in the header: name it, or choose the columns with --map",
                    column + 1
                ));
            }
            // If a CSV cell was split in two, a spreadsheet keeps both halves and the row shifts right.
            if column == self.header.columns.names().len() && cell.value().parse::<f64>().is_ok() {
                return Some(format!(
                    "column {} has a number, but no name in the header, as if the row had shifted: fix it, or name the column",
                    column + 1
                ));
            }
            *cell = BLANK;
            self.skipped.remarks += 1;
        }
        None
    }

    /// Unwraps a cell such as `="01067"` if the user allows it, or else marks it to fail when used.
    fn read_text_marks(&self, cells: &mut [Cell]) {
        for (column, cell) in cells.iter_mut().enumerate() {
            let Cell::Text(text) = cell else { continue };
            let Some(inside) = spelling::inside_text_marks(text) else { continue };
            if self.reads_text_marks {
                *cell = Cell::Text(inside.to_owned());
            } else if !self.as_written.contains(&column) {
                let (text, inside, flag) = (quoted(text), quoted(inside), Risk::TextMarks);
                *cell = Cell::Error(format!(
                    "{text}, with a spreadsheet's text marker: remove that, or pass {flag} to read it as {inside}"
                ));
            }
        }
    }
}

fn has_bom(cell: &Cell) -> bool {
    cell.shown().starts_with('\u{feff}')
}

/// Returns whether a line is only a separator drawn across the table, such as `-----`.
fn is_dashes(line: &RawRow) -> bool {
    let is_part = |c: char| "-=_*+|: –—─═".contains(c);
    line.filled().all(|cell| cell.shown().chars().all(is_part))
        && line.filled().map(|cell| cell.shown().trim().chars().count()).sum::<usize>() > 1
}
