//! `--lookup`: adds columns to a record from the matching row of another table.
//!
//! A lookup that fills its own list instead adds a record to the document for each matching row.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};

use super::lookup_table::LookupTable;
use crate::formats::input::Input;
use crate::options::accept::Risk;
use crate::options::lookup::LookupFlag;
use crate::options::mapping::Mapping;
use crate::options::read::{ReadOptions, Scope};
use crate::values::cell::{BLANK, Cell};
use crate::values::columns::Columns;
use crate::values::record::{Record, shared_value};
use crate::values::spelling;
use crate::words::quoted;

const AS_PREFIX: &str = "tell them apart, with ,as=PREFIX after the --lookup";

pub(crate) struct Lookup<'a> {
    flag: &'a LookupFlag,
    options: &'a ReadOptions,
    /// The file or the sheet, for a message.
    source: String,
    table: LookupTable,
    /// The columns that the lookup adds, as flags name them.
    added: Rc<Columns>,
    target: Target,
    /// The values that match several rows, where those rows are known to be identical.
    identical: HashSet<String>,
    /// The columns of the latest record, before and after the join.
    joined: Option<(Rc<Columns>, Rc<Columns>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    /// A document's later rows may leave the column blank.
    Document,
    /// Every row needs a match.
    Items,
    OwnList,
}

impl<'a> Lookup<'a> {
    /// Reads the lookup's table. `rows` is the main file, which may contain the table as a sheet.
    pub(crate) fn read(
        flag: &'a LookupFlag,
        options: &'a ReadOptions,
        rows: &mut Input,
    ) -> Result<Self> {
        let table = LookupTable::read(flag, options, rows)?;
        let added =
            Columns::new(table.used.iter().map(|name| format!("{}{name}", flag.prefix)).collect());
        let target = Target::of(&added, &flag.pair.column, options);
        let mut chosen_by = options
            .skip
            .iter()
            .chain(&options.r#where)
            .chain(options.lookup.iter().map(|it| &it.pair));
        if let Some(pair) = chosen_by.find(|it| target == Target::OwnList && added.has(&it.column))
        {
            bail!(
                "`{}` is from a lookup that fills a list, so no rule or other lookup can use it",
                pair.column
            );
        }
        // A bad row fails a one-row lookup when it is needed, but a list would silently lose it.
        let keyless = table.first_keyless.map(|line| {
            format!(
                "its line {line} has no `{}`: fill that in, or remove the row",
                flag.source_column
            )
        });
        if let Some(problem) =
            table.first_error.clone().or(keyless).filter(|_| target == Target::OwnList)
        {
            bail!("{}: {problem}", flag.pair.to_flag("--lookup"));
        }
        Ok(Self {
            flag,
            options,
            source: flag.source.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            table,
            added: Rc::new(added),
            target,
            identical: HashSet::new(),
            joined: None,
        })
    }

    pub(crate) fn sheet(&self) -> Option<String> {
        self.table.sheet.clone()
    }

    pub(crate) fn adds(&self, column: &str) -> bool {
        self.added.has(column)
    }

    /// Adds the lookup's columns to the record. They are blank if it has no value to look up.
    pub(crate) fn join(&mut self, record: &mut Record) -> Result<()> {
        if self.target == Target::OwnList {
            let Some(name) = self.added.names().iter().find(|it| record.columns.has(it)) else {
                return Ok(());
            };
            bail!(
                "line {}: the row and {} each have `{name}`: {AS_PREFIX}",
                record.line,
                self.source
            );
        }
        let found = self.find(record)?;
        record.columns = self.columns_after(&record.columns);
        record.cells.resize(record.columns.names().len(), BLANK);
        record.json = None;
        let Some(found) = found else { return Ok(()) };

        for (name, looked_up) in
            self.added.names().iter().zip(self.added_cells(&found, record.line)?)
        {
            let Some(own) = record.columns.position(name).map(|at| &mut record.cells[at]) else {
                continue;
            };
            if own.is_blank() {
                *own = looked_up;
                continue;
            }
            ensure!(
                looked_up.is_blank() || own.value() == looked_up.value(),
                "line {}: `{name}` is {}, and {} on line {} of {}: make them agree, or {AS_PREFIX}",
                record.line,
                quoted(own.value()),
                quoted(looked_up.value()),
                found.line,
                self.source
            );
        }
        Ok(())
    }

    /// Checks that a document has the value to look up, and adds the records of a list.
    ///
    /// With `may_be_empty`, a later check refuses a list that has no records and must have some.
    pub(crate) fn complete(&mut self, records: &mut Vec<Record>, may_be_empty: bool) -> Result<()> {
        let column = &self.flag.pair.column;
        let is_blank = |record: &&Record| record.filled(column).is_none();
        if let Some(blank) = records.iter().find(is_blank)
            && (self.target == Target::Items || records.iter().all(|it| is_blank(&it)))
        {
            bail!(
                "line {}: `{column}` is blank, so no row of {} matches: fill it in",
                blank.line,
                self.source
            );
        }
        if self.target != Target::OwnList {
            return Ok(());
        }
        let Some((value, line)) = shared_value(records, column)? else { return Ok(()) };
        let found =
            self.table.rows.get(&spelling::normalize(value.label(column, line)?), usize::MAX)?;
        ensure!(may_be_empty || !found.is_empty(), self.not_found(value, line));

        let mut seen = HashSet::new();
        for row in &found {
            if !seen.insert(Vec::from_iter(row.cells.iter().map(Cell::value))) {
                let problem = format!(
                    "line {line}: line {} of {} repeats another: remove it",
                    row.line, self.source
                );
                self.options.accepted.require(Risk::RepeatedRows, problem)?;
            }
            let (columns, cells) = (Rc::clone(&self.added), self.added_cells(row, line)?);
            records.push(Record { line, columns, cells, ..Record::default() });
        }
        Ok(())
    }

    fn find(&mut self, record: &Record) -> Result<Option<Record>> {
        let (column, line) = (&self.flag.pair.column, record.line);
        let Some(value) = record.filled(column) else { return Ok(None) };
        let wanted = spelling::normalize(value.label(column, line)?);
        let most = if self.identical.contains(&wanted) { 1 } else { usize::MAX };
        let mut found = self.table.rows.get(&wanted, most)?;
        let Some(first) = found.first() else { return Err(self.not_found(value, line)) };
        if let Some(other) = found[1..].iter().find(|other| !are_identical(first, other)) {
            bail!(
                "line {line}: `{column}` is {}, and line {} and line {} of {} have that and differ: \
                 keep one or, to fill a list with them all, map only its columns into that list",
                quoted(value.shown()),
                first.line,
                other.line,
                self.source
            );
        }
        self.identical.extend((found.len() > 1).then_some(wanted));
        Ok(Some(found.swap_remove(0)))
    }

    fn not_found(&self, value: &Cell, line: u64) -> Error {
        let (column, value) = (&self.flag.pair.column, quoted(value.shown()));
        let fix = self.table.first_error.as_deref().unwrap_or("add one");
        anyhow!("line {line}: `{column}` is {value}, and no row of {} has that: {fix}", self.source)
    }

    /// Returns the cell of `found` for each added column. `line` is the main record's, for errors.
    fn added_cells(&self, found: &Record, line: u64) -> Result<Vec<Cell>> {
        let cell = |name: &String| {
            let Some(at) = found.columns.position(name) else { return Ok(BLANK) };
            found.check_cell(at).with_context(|| format!("line {line}: in {}", self.source))?;
            Ok(found.cells[at].clone())
        };
        self.table.used.iter().map(cell).collect()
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
}

impl Target {
    /// Determines what a lookup fills. `column` is the column whose value is looked up.
    fn of(added: &Columns, column: &str, options: &ReadOptions) -> Self {
        let is_added = |mapping: &&Mapping| added.has(&mapping.column);
        let lists = options.lists();
        let mut filled = lists.values().filter(|list| list.iter().any(is_added)).peekable();
        let is_the_documents = Columns::new(options.key.clone()).has(column)
            || options.scope(column) == Scope::Document;
        if is_the_documents
            && filled.peek().is_some()
            && filled.all(|list| list.iter().all(is_added))
        {
            Self::OwnList
        } else if lists.is_empty() || options.scopes(added).contains(&Scope::Item) {
            Self::Items
        } else {
            Self::Document
        }
    }
}

fn are_identical(one: &Record, other: &Record) -> bool {
    one.columns.names() == other.columns.names()
        && one.cells.iter().map(Cell::value).eq(other.cells.iter().map(Cell::value))
}
