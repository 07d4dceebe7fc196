//! `--lookup`: more columns for a record, from the row that has its value in another table.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexSet;

use super::spill::{MAX_RECORDS, Spill};
use crate::formats::input::Input;
use crate::options::pair::Pair;
use crate::options::reading::{Reading, Scope};
use crate::problems::Problems;
use crate::table::sheet;
use crate::table::source;
use crate::table::wanted::Wanted;
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::Columns;
use crate::values::record::{Record, Sink};
use crate::values::spelling;
use crate::words::quoted;

/// The other table's rows wait in a file. Memory holds each value, and where its row is.
pub(crate) struct Lookup {
    column: String,
    /// The file or the sheet, for a message.
    source: String,
    /// Its name, if it is a sheet of the rows' own workbook.
    pub(crate) sheet: Option<String>,
    /// The columns that it adds.
    added: Columns,
    /// Whether one of them is mapped into the items, so that every row needs a match.
    is_for_items: bool,
    spill: Spill,
    by_value: HashMap<Box<str>, Match>,
    /// The columns of the latest record, before and after.
    joined: Option<(Rc<Columns>, Rc<Columns>)>,
}

struct Match {
    offset: u64,
    /// The line of another row with the value, if it differs.
    rival: Option<u64>,
}

impl Lookup {
    /// `rows` is the rows' own file, which may have the sheet.
    pub(crate) fn read(pair: &Pair, reading: &Reading, rows: &mut Input) -> Result<Self> {
        let path = Path::new(&pair.value);
        let source = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut this = Self {
            column: pair.column.clone(),
            source: source.clone(),
            sheet: None,
            added: Columns::default(),
            is_for_items: false,
            spill: Spill::new()?,
            by_value: HashMap::new(),
            joined: None,
        };
        let wanted = Wanted {
            key: vec![&pair.column],
            is_for_a_lookup: true,
            ..Wanted::of_any_file(reading)
        };

        let (problems, mut added) = (Problems::default(), IndexSet::new());
        let mut last_columns = Rc::default();
        let sheet = read_table(path, &source, wanted, rows, &problems, &mut |record| {
            if !Rc::ptr_eq(&last_columns, &record.columns) {
                added.extend(record.columns.names().iter().cloned());
                last_columns = Rc::clone(&record.columns);
            }
            this.add(record, &problems)
        });
        let (sheet, fatal) = sheet.map_or_else(|error| (None, Some(error)), |sheet| (sheet, None));
        let errors = problems.into_errors(fatal);
        ensure!(errors.is_empty(), "{}: {}", pair.typed("--lookup"), errors.join("; "));
        ensure!(
            !this.by_value.is_empty(),
            "{}: no row has a `{}`",
            pair.typed("--lookup"),
            pair.column
        );

        let all = Columns::new(added.into_iter().collect());
        let used = Wanted::of_any_file(reading).used(&all);
        let used = used.into_iter().filter(|at| Some(*at) != all.position(&pair.column));
        this.added = Columns::new(used.map(|at| all.names()[at].clone()).collect());
        this.is_for_items =
            !reading.has_lists() || reading.scopes(&this.added).contains(&Scope::Item);
        Ok(Self { sheet, ..this })
    }

    fn add(&mut self, record: Record, problems: &Problems) -> Result<()> {
        let line = record.line;
        // Such as a note under the table. No record can ask for it.
        let Some(value) = record.filled(&self.column) else { return Ok(()) };
        ensure!(self.by_value.len() < MAX_RECORDS, "line {line}: it has over {MAX_RECORDS} rows");
        if let Some(flaw) = &record.flaw {
            let is_a_note = record.count_filled() == 1;
            let noted = if is_a_note { Ok(()) } else { Err(anyhow!("line {line}: {flaw}")) };
            return problems.note(noted).map(drop);
        }
        match self.by_value.entry(spelling::look(value.shown()).into()) {
            Entry::Vacant(place) => {
                place.insert(Match { offset: self.spill.put(record)?, rival: None });
            }
            Entry::Occupied(mut known) => {
                let known = known.get_mut();
                if !are_alike(&self.spill.get(known.offset)?, &record) {
                    known.rival.get_or_insert(line);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn adds(&self, column: &str) -> bool {
        self.added.has(column)
    }

    /// Gives the record the added columns. They are blank if it has no value to look up.
    pub(crate) fn join(&mut self, record: &mut Record) -> Result<()> {
        let found = self.find(record)?;
        record.columns = self.columns_after(&record.columns);
        record.cells.resize(record.columns.names().len(), BLANK);
        record.json = None;
        let Some(found) = found else { return Ok(()) };

        for name in self.added.names() {
            let (Some(from), Some(to)) =
                (found.columns.position(name), record.columns.position(name))
            else {
                continue;
            };
            found
                .check_cell(from)
                .with_context(|| format!("line {}: in {}", record.line, self.source))?;
            let (own, theirs) = (&mut record.cells[to], &found.cells[from]);
            if own.is_blank() {
                own.clone_from(theirs);
            }
            ensure!(
                theirs.is_blank() || own.value() == theirs.value(),
                "line {}: `{name}` is {}, and {} on line {} of {}: make them agree, or rename one column",
                record.line,
                quoted(own.value()),
                quoted(theirs.value()),
                found.line,
                self.source
            );
        }
        Ok(())
    }

    fn find(&mut self, record: &Record) -> Result<Option<Record>> {
        let Some(value) = record.filled(&self.column) else { return Ok(None) };
        let Self { column, source, .. } = self;
        let asked = || format!("line {}: `{column}` is {}", record.line, quoted(value.shown()));
        let Some(Match { offset, rival }) = self.by_value.get(&*spelling::look(value.shown()))
        else {
            bail!("{}, and no row of {source} has that: add one", asked());
        };
        let found = self.spill.get(*offset)?;
        if let Some(rival) = rival {
            let first = found.line;
            bail!(
                "{}, and line {first} and line {rival} of {source} have that and differ: keep one",
                asked()
            );
        }
        Ok(Some(found))
    }

    fn columns_after(&mut self, own: &Rc<Columns>) -> Rc<Columns> {
        self.joined.take_if(|(before, _)| !Rc::ptr_eq(before, own));
        let (_, after) = self.joined.get_or_insert_with(|| {
            let new = self.added.names().iter().filter(|name| !own.has(name));
            (
                Rc::clone(own),
                Rc::new(Columns::new(own.names().iter().chain(new).cloned().collect())),
            )
        });
        Rc::clone(after)
    }

    /// A document's later rows may leave the column blank, unless their items depend on it.
    pub(crate) fn check(&self, records: &[Record]) -> Result<()> {
        let is_blank = |record: &&Record| record.filled(&self.column).is_none();
        match records.iter().find(is_blank) {
            Some(blank) if self.is_for_items || records.iter().all(|it| is_blank(&it)) => bail!(
                "line {}: `{}` is blank, so no row of {} matches: fill it in",
                blank.line,
                self.column,
                self.source
            ),
            _ => Ok(()),
        }
    }
}

fn are_alike(one: &Record, other: &Record) -> bool {
    one.columns.names() == other.columns.names()
        && one.cells.iter().map(Cell::value).eq(other.cells.iter().map(Cell::value))
}

/// `path` is a file, a workbook's file and then a sheet, or ends in a sheet of `rows`. In that
/// last case, it gives the sheet's name.
fn read_table<'a>(
    path: &Path,
    last_name: &'a str,
    wanted: Wanted<'a>,
    rows: &mut Input,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<Option<String>> {
    if path.exists() && !path.is_dir() {
        return source::read(Input::open(path)?, &wanted, problems, sink).map(|_| None);
    }
    let wanted = Wanted { sheet: Some(last_name), ..wanted };
    if let Some(workbook) = path.parent().filter(|parent| parent.is_file()) {
        return source::read(Input::open(workbook)?, &wanted, problems, sink).map(|_| None);
    }
    let Input::Workbook(workbook) = rows else { bail!("there is no such file") };
    let sheet = sheet::called(workbook, last_name, &wanted).context("there is no such file")?;
    sheet::read(workbook, &wanted, problems, sink).map(|_| Some(sheet))
}
