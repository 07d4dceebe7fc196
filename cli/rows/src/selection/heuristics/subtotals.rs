//! Detects subtotals: rows that have a document's key, and sum its other rows.
//!
//! One such row proves nothing: a freight charge may equal the lines above it. So rows are left out
//! only if the entire file follows one pattern. Weaker evidence can at most reject the file.

use anyhow::{Error, Result, anyhow};
use indexmap::IndexMap;

use super::features::{Features, Sums};
use crate::options::accept::Risk;
use crate::options::pair::Pair;
use crate::options::read::{ReadOptions, Scope};
use crate::values::cell::Cell;
use crate::values::columns::{Columns, fold};
use crate::values::record::Record;

/// A limit that bounds memory. Subtotals share one label, so this many means there is no pattern.
const MAX_LABELS: usize = 1000;

pub(super) struct Subtotals {
    scopes: Vec<Scope>,
    /// The columns that `--total` or `--sum` adds up. A subtotal sent as an item would fail that check.
    checked: Vec<usize>,
    /// The sums of the rows so far, except the possible subtotals that end their documents.
    ordinary: Sums,
    run: Option<Run>,
    /// The key of the latest row, and the sums of its rows, including those that a rule left out.
    read: (String, Sums),
    /// The number of documents with one row, and the number with several.
    singles: usize,
    several: usize,
    /// The first sum that ends a document, and the evidence for all such sums, by label.
    endings: IndexMap<String, (Candidate, Vec<Ending>)>,
    /// The first row that is suspect by itself, and the first such row that does not end its document.
    suspect: Option<Candidate>,
    suspect_within: Option<Candidate>,
}

/// The latest consecutive rows with the same key.
struct Run {
    first: Features,
    first_cells: Vec<Cell>,
    all: Sums,
    below_first: Sums,
    /// The latest row, if it adds up those before it.
    last: Option<(Features, Candidate)>,
}

/// A row that adds up others.
#[derive(Clone)]
struct Candidate {
    ending: Ending,
    label: String,
    /// The `--skip` that would leave it out.
    rule: Pair,
    is_checked: bool,
}

/// The evidence that a row is a subtotal, besides its sum.
#[derive(Clone, Copy)]
struct Ending {
    line: u64,
    adds_several: bool,
    /// Whether the row is blank in a column that the other items of its document fill.
    has_item_gap: bool,
    /// Whether the row is blank in a column that all ordinary rows so far fill.
    has_file_gap: bool,
    /// Whether the row sums several rows in several columns. One column is too often a coincidence.
    has_two_sums: bool,
    /// Whether the row is suspect regardless of the other documents.
    is_suspect: bool,
}

impl Subtotals {
    pub(super) fn new(columns: &Columns, options: &ReadOptions) -> Self {
        let scopes = options.scopes(columns);
        let checked = options.total.iter().chain(&options.sum);
        let checked = checked.filter_map(|pair| columns.position(&pair.column));
        Self {
            checked: checked.filter(|column| scopes[*column] != Scope::Document).collect(),
            scopes,
            ordinary: Sums::default(),
            run: None,
            read: Default::default(),
            singles: 0,
            several: 0,
            endings: IndexMap::new(),
            suspect: None,
            suspect_within: None,
        }
    }

    /// Notes a row that a rule left out, since a subtotal may still include it.
    pub(super) fn add_excluded(&mut self, row: &Features) {
        if self.read.0 != row.key {
            self.read = (row.key.clone(), Sums::default());
        }
        self.read.1.add(row);
    }

    /// Adds a row, and returns whether it sums the rows above it that have its key.
    pub(super) fn add(&mut self, record: &Record, row: &Features) -> bool {
        if let Some(ended) = self.run.take_if(|run| run.first.key != row.key) {
            self.end(ended, &record.columns);
        }
        if let Some((before, sum)) = self.run.as_mut().and_then(|run| run.last.take()) {
            self.ordinary.add(&before);
            self.suspect_within = self.suspect_within.take().or(sum.if_suspect());
        }
        let sum = self.run.as_ref().and_then(|run| self.as_sum(run, record, row));
        let is_sum = sum.is_some();
        if !is_sum {
            self.ordinary.add(row);
        }
        self.suspect = self.suspect.take().or(sum.clone().and_then(Candidate::if_suspect));
        self.add_excluded(row);

        let run = self.run.get_or_insert_with(|| Run {
            first: row.clone(),
            first_cells: record.cells.clone(),
            all: Sums::default(),
            below_first: Sums::default(),
            last: None,
        });
        if run.all.rows > 0 {
            run.below_first.add(row);
        }
        run.all.add(row);
        run.last = sum.map(|sum| (row.clone(), sum));
        is_sum
    }

    fn as_sum(&self, run: &Run, record: &Record, row: &Features) -> Option<Candidate> {
        let item_gap = run.all.gaps(row).find(|column| self.scopes[*column] == Scope::Item);

        // Document-level numbers, such as a postcode, are not evidence, and nor is a repeated rate.
        let (mut sums, mut others) = (0, 0);
        for (column, amount) in row.amounts().filter(|it| self.scopes[it.0] != Scope::Document) {
            if run.all.matches(column, amount)
                || (self.read.0 == row.key && self.read.1.matches(column, amount))
            {
                sums += 1;
            } else if run.first.numbers[column] == Some(amount)
                || (self.scopes[column] == Scope::Unknown && item_gap.is_some())
            {
                others += 1;
            } else {
                return None;
            }
        }
        if sums == 0 {
            return None;
        }

        let is_new = |column: &usize| {
            row.is_text(*column) && record.cells[*column] != run.first_cells[*column]
        };
        let labelled = (0..record.cells.len()).filter(is_new);
        let labelled = labelled.min_by_key(|column| self.scopes[*column] != Scope::Item);
        let file_gap = self.ordinary.gaps(row).next();
        let column = labelled.or(item_gap).or(file_gap)?;
        let value = record.cells[column].shown().trim().to_owned();

        let (has_item_gap, has_file_gap) = (item_gap.is_some(), file_gap.is_some());
        let adds_several = run.all.rows > 1;
        let has_two_sums = adds_several && sums > 1 && others == 0;
        let has_only_sums = has_two_sums && sums == row.amounts().count();
        let is_suspect = (adds_several && has_file_gap) || has_only_sums;
        Some(Candidate {
            ending: Ending {
                line: row.line,
                adds_several,
                has_item_gap,
                has_file_gap,
                has_two_sums,
                is_suspect,
            },
            label: fold(&value.replace(&row.key, "")),
            rule: Pair { column: record.columns.names()[column].clone(), value },
            is_checked: self.is_checked(row),
        })
    }

    fn is_checked(&self, row: &Features) -> bool {
        row.amounts().any(|(column, _)| self.checked.contains(&column))
    }

    fn end(&mut self, run: Run, columns: &Columns) {
        *if run.all.rows == 1 { &mut self.singles } else { &mut self.several } += 1;
        if let Some(heading) = self.as_heading(&run, columns).and_then(Candidate::if_suspect) {
            self.suspect.get_or_insert_with(|| heading.clone());
            self.suspect_within.get_or_insert(heading);
        }
        let Some((_, sum)) = run.last else { return };
        if let Some((_, endings)) = self.endings.get_mut(&sum.label) {
            endings.push(sum.ending);
        } else if self.endings.len() < MAX_LABELS {
            self.endings.insert(sum.label.clone(), (sum.clone(), vec![sum.ending]));
        }
    }

    /// Returns a document's first row as a sum, if it names no item and has the total of the others.
    fn as_heading(&self, run: &Run, columns: &Columns) -> Option<Candidate> {
        let (Run { first, below_first, .. }, line) = (run, run.first.line);
        let is_items = |column: &usize| self.scopes[*column] == Scope::Item;
        let column = below_first.gaps(first).find(is_items)?;
        let mut amounts = first.amounts().filter(|(column, _)| is_items(column)).peekable();
        let is_sum =
            amounts.peek().is_some() && amounts.all(|(column, it)| below_first.matches(column, it));
        let names_an_item = (0..self.scopes.len()).filter(is_items).any(|it| first.is_text(it));
        (is_sum && !names_an_item).then(|| Candidate {
            ending: Ending {
                line,
                adds_several: true,
                has_item_gap: true,
                has_file_gap: false,
                has_two_sums: false,
                is_suspect: true,
            },
            label: String::new(),
            rule: Pair { column: columns.names()[column].clone(), value: String::new() },
            is_checked: self.is_checked(first),
        })
    }

    /// Returns the lines that `--skip-totals` leaves out, in order.
    pub(super) fn finish(mut self, columns: &Columns, options: &ReadOptions) -> Result<Vec<u64>> {
        if let Some(run) = self.run.take() {
            self.end(run, columns);
        }
        let usual = self.endings.values().max_by_key(|(_, all)| all.len());
        let (endings, example) =
            usual.map_or((&[][..], None), |(first, all)| (&all[..], Some(first)));
        let is_repeated = endings.len() > 1 && endings.iter().any(|it| it.adds_several);

        let is_the_pattern = endings.len() == self.several
            && (is_repeated || endings.iter().any(|it| it.is_suspect))
            && endings.iter().all(|it| it.has_item_gap || it.has_file_gap);
        if options.skip_totals && is_the_pattern {
            let lines = endings.iter().map(|ending| ending.line);
            return self
                .suspect_within
                .map_or_else(|| Ok(lines.collect()), |it| Err(it.refusal(false)));
        }

        let ends_every_document = self.singles == 0 && endings.iter().all(|it| it.has_item_gap);
        let has_two_sums = endings.iter().any(|it| it.has_two_sums);
        let is_usual = 2 * endings.len() > self.several
            && (is_repeated || ends_every_document || has_two_sums);
        let usual = example.filter(|it| is_usual && !it.is_checked);
        let is_accepted = options.accepted.has(Risk::Totals);
        match self.suspect.as_ref().or(usual) {
            // The two flags conflict on a row with a gap: one drops it, and the other keeps it.
            Some(sum) if !is_accepted || (options.skip_totals && sum.ending.has_file_gap) => {
                Err(sum.refusal(!is_accepted))
            }
            _ => Ok(Vec::new()),
        }
    }
}

impl Candidate {
    fn if_suspect(self) -> Option<Self> {
        (self.ending.is_suspect && !self.is_checked).then_some(self)
    }

    fn refusal(&self, may_be_accepted: bool) -> Error {
        let overrule = format!(", or pass {} without --skip-totals", Risk::Totals);
        anyhow!(
            "line {}: the row adds up the others of its key, and may be a subtotal. If it is, leave such rows out with {}. \
             If it is an item, prove that with --total or --sum{}",
            self.ending.line,
            self.rule.to_flag("--skip"),
            if may_be_accepted { &overrule } else { "" }
        )
    }
}
