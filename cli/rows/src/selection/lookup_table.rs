//! Reads the table of a `--lookup`.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexSet;

use super::groups::Groups;
use crate::formats::input::Input;
use crate::options::lookup::LookupFlag;
use crate::options::read::ReadOptions;
use crate::problems::Problems;
use crate::table::sheet;
use crate::table::source;
use crate::table::spec::TableSpec;
use crate::values::cell::Cell;
use crate::values::columns::Columns;
use crate::values::record::{Record, Sink};
use crate::values::spelling;

pub(super) struct LookupTable {
    /// The rows, stored in a file and grouped by their lookup value.
    pub(super) rows: Groups,
    /// The names of the columns that flags use, as the table has them.
    pub(super) used: Vec<String>,
    /// The table's sheet name, if it is in the main workbook.
    pub(super) sheet: Option<String>,
    /// The first error in the lookup column, which is reported when a value is not found.
    pub(super) first_error: Option<String>,
    /// The first line that has no lookup value and is more than a one-cell note.
    pub(super) first_keyless: Option<u64>,
}

impl LookupTable {
    /// Reads the table. `rows` is the main file, which may contain it as a sheet.
    pub(super) fn read(flag: &LookupFlag, options: &ReadOptions, rows: &mut Input) -> Result<Self> {
        let any = TableSpec::common(options);
        let spec = TableSpec {
            key: vec![&flag.source_column],
            is_for_a_lookup: true,
            optional: any.optional.iter().filter_map(|it| flag.without_prefix(it)).collect(),
            encoding: flag.encoding,
            ..any
        };
        let mut this = Self {
            rows: Groups::new()?,
            used: Vec::new(),
            sheet: None,
            first_error: None,
            first_keyless: None,
        };
        let (problems, mut names) = (Problems::default(), IndexSet::new());
        let mut last_columns = Rc::default();
        let read = read_source(&flag.source, &spec, rows, &problems, &mut |record| {
            if !Rc::ptr_eq(&last_columns, &record.columns) {
                names.extend(record.columns.names().iter().cloned());
                last_columns = Rc::clone(&record.columns);
            }
            this.add(record, &flag.source_column, &problems)
        });
        let fatal = read.map(|sheet| this.sheet = sheet).err();
        let (errors, typed) = (problems.into_errors(fatal), flag.pair.to_flag("--lookup"));
        ensure!(errors.is_empty(), "{typed}: {}", errors.join("; "));
        let lacking = format!("no row has a `{}`", flag.source_column);
        ensure!(!this.rows.is_empty(), "{typed}: {}", this.first_error.unwrap_or(lacking));

        let all = Columns::new(names.into_iter().collect());
        let used = TableSpec { key: Vec::new(), ..spec }
            .used(&all)
            .into_iter()
            .map(|at| all.names()[at].clone());
        // Without a prefix, the two join columns would add nothing new, so they are omitted.
        let compared = Columns::new(vec![flag.pair.column.clone(), flag.source_column.clone()]);
        let is_added = |name: &String| !flag.prefix.is_empty() || !compared.has(name);
        Ok(Self { used: used.filter(is_added).collect(), ..this })
    }

    fn add(&mut self, record: Record, column: &str, problems: &Problems) -> Result<()> {
        let line = record.line;
        let Some(value) = record.filled(column) else {
            self.first_keyless =
                self.first_keyless.or(Some(line).filter(|_| record.count_filled() > 1));
            return Ok(());
        };
        if let Cell::Error(error) = value {
            self.first_error.get_or_insert_with(|| format!("its line {line} shows {error}"));
            return Ok(());
        }
        if let Some(problem) = &record.problem {
            let is_a_note = record.count_filled() == 1;
            let noted = if is_a_note { Ok(()) } else { Err(anyhow!("line {line}: {problem}")) };
            return problems.record(noted).map(drop);
        }
        self.rows.add(spelling::normalize(value.label(column, line)?), record)
    }
}

/// Reads `path`, which is a file, a workbook followed by a sheet, or ends in a sheet of `rows`.
/// Returns the sheet's name in the last case.
fn read_source(
    path: &Path,
    spec: &TableSpec<'_>,
    rows: &mut Input,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<Option<String>> {
    if path.exists() && !path.is_dir() {
        return source::read(Input::open(path)?, spec, problems, sink).map(|_| None);
    }
    let last_name = path.file_name().unwrap_or_default().to_string_lossy();
    let spec = TableSpec { sheet: Some(&last_name), ..spec.clone() };
    if let Some(workbook) = path.parent().filter(|parent| parent.is_file()) {
        return source::read(Input::open(workbook)?, &spec, problems, sink).map(|_| None);
    }
    let Input::Workbook(workbook) = rows else { bail!("there is no such file") };
    let name = sheet::find(workbook, &last_name, &spec).context("there is no such file")?;
    sheet::read(workbook, &spec, problems, sink).map(|_| Some(name))
}
