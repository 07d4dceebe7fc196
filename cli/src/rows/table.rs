//! From the lines below a header to records. It passes over what is no row, and refuses what is doubtful.

use anyhow::{Result, anyhow, bail, ensure};

use super::cell::{BLANK, Cell, Line, Record, fold};
use super::header::{Header, unmarked};
use super::totals::{Kind, Totals};
use super::{Problems, Reading, Sink};

pub(super) struct Table<'a> {
    header: Header,
    folded_names: Vec<String>,
    /// The columns that go into a record.
    used: Vec<usize>,
    /// How many cells the first row has.
    first_length: Option<usize>,
    /// How often the header was repeated so far.
    part: u64,
    totals: Totals,
    reading: &'a Reading,
    problems: &'a Problems,
    sink: Sink<'a, Record>,
}

impl<'a> Table<'a> {
    pub(super) fn new(
        header: Header,
        reading: &'a Reading,
        problems: &'a Problems,
        sink: Sink<'a, Record>,
    ) -> Result<Self> {
        let find = |column: &str| {
            let (line, names) = (header.line, header.listed());
            let missing =
                || anyhow!("line {line}: no column is called `{column}`: there are {names}");
            header.position(column).ok_or_else(missing)
        };
        let mut used = reading.columns().map(find).collect::<Result<Vec<_>>>()?;
        let totals = Totals::new(used[..reading.key.len()].to_vec(), header.names.len());
        used.extend(
            reading.name.iter().flat_map(|it| it.fields()).flat_map(|it| header.position(it)),
        );
        if reading.map.is_empty() {
            used = (0..header.names.len()).filter(|it| !header.names[*it].is_empty()).collect();
        }
        used.sort_unstable();
        used.dedup();

        let mut sorted: Vec<_> = header.names.iter().collect();
        sorted.sort_unstable();
        for pair in sorted.windows(2).filter(|pair| pair[0] == pair[1]) {
            let is_used = used.iter().any(|column| header.names[*column] == *pair[0]);
            ensure!(!is_used, "line {}: two columns are called `{}`", header.line, pair[0]);
        }
        let folded_names = header.names.iter().map(|name| fold(name)).collect();
        Ok(Self {
            header,
            folded_names,
            used,
            first_length: None,
            part: 0,
            totals,
            reading,
            problems,
            sink,
        })
    }

    pub(super) fn add(&mut self, line: Line) -> Result<()> {
        if line.number <= self.header.line || line.filled().next().is_none() || is_rule(&line) {
            return Ok(());
        }
        let number = line.number;
        let record = self.record(line).map_err(|problem| anyhow!("line {number}: {problem}"));
        self.problems.note(record)?.flatten().map_or(Ok(()), &mut *self.sink)
    }

    /// Some totals show only once all rows are known.
    pub(super) fn finish(self) -> Result<()> {
        if let Some(line) = self.totals.finish().filter(|_| !self.reading.as_is) {
            bail!(
                "line {line}: the row looks like a total: remove it, or pass --as-is to render it"
            );
        }
        Ok(())
    }

    fn record(&mut self, mut line: Line) -> Result<Option<Record>> {
        if let Some(Cell::Text(first)) = line.cells.first_mut().filter(|it| is_marked(it)) {
            *first = unmarked(first);
        }
        if self.is_header_again(&line)? {
            self.part += 1;
            return Ok(None);
        }
        let length = line.cells.len();
        line.cells.resize(length.max(self.header.names.len()), BLANK);

        let is_guessing = self.reading.skip_totals || !self.reading.as_is;
        match if is_guessing { self.totals.kind_of(&line) } else { Kind::Ordinary } {
            Kind::Total if self.reading.skip_totals => {
                let warning = format!("line {}: left out, as it looks like a total", line.number);
                self.problems.warn(warning);
                return Ok(None);
            }
            Kind::Total => bail!(
                "the row looks like a total: pass --skip-totals to leave it out, or --as-is to render it"
            ),
            Kind::ItemOrSubtotal if !self.reading.as_is => bail!(
                "the row adds up those of its key, and may be a subtotal: remove it, or pass --as-is if it is an item"
            ),
            Kind::ItemOrSubtotal | Kind::Ordinary => {}
        }
        self.check_length(&line, length)?;

        let mut cells = Vec::with_capacity(self.used.len());
        for column in &self.used {
            let name = self.header.names[*column].clone();
            match std::mem::replace(&mut line.cells[*column], BLANK) {
                Cell::Fault(fault) => bail!("`{name}` shows {fault}: mend its formula"),
                cell => cells.push((name, cell)),
            }
        }
        Ok(Some(Record { line: line.number, part: self.part, cells, json: None }))
    }

    /// Files that were joined each bring their header.
    fn is_header_again(&self, line: &Line) -> Result<bool> {
        let is_a_name = |cell: &Cell| self.folded_names.contains(&fold(cell.shown()));
        if line.filled().count() != self.header.width() || !line.filled().all(is_a_name) {
            return Ok(false);
        }
        let mut pairs = line.cells.iter().zip(&self.folded_names);
        ensure!(
            pairs.all(|(cell, name)| fold(cell.shown()) == *name),
            "the header is repeated here with its columns in another order: run the two parts apart"
        );
        Ok(true)
    }

    /// `length` is how many cells the line was written with.
    fn check_length(&mut self, line: &Line, length: usize) -> Result<()> {
        let names = &self.header.names;
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        // A separator may end every row. On one row alone, it shows a cell that has split in two.
        let is_like_the_first = *self.first_length.get_or_insert(length) == length;
        let has_only_blanks_over = line.cells[names.len()..].iter().all(Cell::is_blank);
        ensure!(
            length >= named
                && (length <= names.len() || (is_like_the_first && has_only_blanks_over)),
            "the header has {} cells, but the row has {length}",
            names.len()
        );
        let is_nameless = |(name, cell): (&String, &Cell)| name.is_empty() && !cell.is_blank();
        match names.iter().zip(&line.cells).position(is_nameless) {
            Some(column) if self.reading.map.is_empty() => {
                bail!("column {} has a value, but no name in the header", column + 1)
            }
            _ => Ok(()),
        }
    }
}

fn is_marked(cell: &Cell) -> bool {
    cell.shown().starts_with('\u{feff}')
}

/// A line that is drawn across a table, such as `-----`.
fn is_rule(line: &Line) -> bool {
    let is_stroke = |c: char| "-=_*+|: –—─═".contains(c);
    line.filled().all(|cell| cell.shown().chars().all(is_stroke))
        && line.filled().map(|cell| cell.shown().trim().chars().count()).sum::<usize>() > 1
}
