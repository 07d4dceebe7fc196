//! From the lines below a header to records. It passes over what is no row.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::header::{Header, unmarked};
use super::wanted::Wanted;
use crate::problems::Problems;
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::fold;
use crate::values::record::{Line, Record, Sink};

/// The lines below a header that are neither rows nor blank.
#[derive(Clone, Copy, Default)]
pub(crate) struct PassedOver {
    pub(crate) headers: u64,
    /// Such as `-----`.
    pub(crate) strokes: u64,
}

pub(crate) struct Table<'a> {
    header: Header,
    /// How many cells the first row has.
    first_length: Option<usize>,
    passed_over: PassedOver,
    takes_all: bool,
    problems: &'a Problems,
    sink: Sink<'a, Record>,
}

impl<'a> Table<'a> {
    pub(crate) fn new(
        header: Header,
        wanted: &Wanted<'_>,
        problems: &'a Problems,
        sink: Sink<'a, Record>,
    ) -> Result<Self> {
        let Header { line, columns } = &header;
        for column in wanted.columns() {
            ensure!(
                columns.has(column),
                "line {line}: no column is called `{column}`: there are {}",
                columns.listed()
            );
        }
        let names = columns.names();
        let used: HashSet<_> = wanted.used(columns).into_iter().map(|at| &names[at]).collect();
        for (at, name) in names.iter().enumerate() {
            let is_repeated = used.contains(name) && columns.position(name) != Some(at);
            ensure!(!is_repeated, "line {line}: two columns are called `{name}`");
        }
        let (passed_over, takes_all) = (PassedOver::default(), wanted.takes_all);
        Ok(Self { header, first_length: None, passed_over, takes_all, problems, sink })
    }

    pub(crate) fn add(&mut self, mut line: Line) -> Result<()> {
        if line.number <= self.header.line || line.filled().next().is_none() {
            return Ok(());
        }
        if is_stroke(&line) {
            self.passed_over.strokes += 1;
            return Ok(());
        }
        if let Some(Cell::Text(first)) = line.cells.first_mut().filter(|it| is_marked(it)) {
            *first = unmarked(first);
        }
        if self.is_header_again(&line) {
            self.passed_over.headers += 1;
            return self.problems.note(self.check_order(&line)).map(drop);
        }

        let flaw = self.flaw(&line);
        let Line { number, mut cells, is_hidden } = line;
        let (columns, part) = (Rc::clone(&self.header.columns), self.passed_over.headers);
        cells.resize(columns.names().len(), BLANK);
        let json = None;
        (self.sink)(Record { line: number, part, columns, cells, json, is_hidden, flaw })
    }

    pub(crate) fn finish(self) -> PassedOver {
        self.passed_over
    }

    /// Files that were joined each bring their header.
    fn is_header_again(&self, line: &Line) -> bool {
        let columns = &self.header.columns;
        line.filled().all(|cell| columns.has(cell.shown()))
            && line.filled().count() == columns.width()
    }

    fn check_order(&self, line: &Line) -> Result<()> {
        let mut pairs = line.cells.iter().zip(self.header.columns.names());
        ensure!(
            pairs.all(|(cell, name)| fold(cell.shown()) == fold(name)),
            "line {}: the header is repeated here with its columns in another order: run the two parts apart",
            line.number
        );
        Ok(())
    }

    fn flaw(&mut self, line: &Line) -> Option<String> {
        let (names, length) = (self.header.columns.names(), line.cells.len());
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let fits = length >= named && {
            // A separator may end every row. On one row alone, it shows a cell that has split in two.
            let is_like_the_first = *self.first_length.get_or_insert(length) == length;
            let has_only_blanks_over = line.cells.iter().skip(names.len()).all(Cell::is_blank);
            length <= names.len() || (is_like_the_first && has_only_blanks_over)
        };
        if !fits {
            return Some(format!("the header has {} cells, but the row has {length}", names.len()));
        }
        let is_nameless = |(name, cell): (&String, &Cell)| name.is_empty() && !cell.is_blank();
        let column =
            names.iter().zip(&line.cells).position(is_nameless).filter(|_| self.takes_all)?;
        Some(format!("column {} has a value, but no name in the header", column + 1))
    }
}

fn is_marked(cell: &Cell) -> bool {
    cell.shown().starts_with('\u{feff}')
}

/// A line that is drawn across a table.
fn is_stroke(line: &Line) -> bool {
    let is_part = |c: char| "-=_*+|: –—─═".contains(c);
    line.filled().all(|cell| cell.shown().chars().all(is_part))
        && line.filled().map(|cell| cell.shown().trim().chars().count()).sum::<usize>() > 1
}
