//! Finds the sheet of a workbook that contains a table, and reads its records.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::body::{Skipped, Table};
use super::header::{self, TITLE_LINES};
use super::spec::TableSpec;
use crate::formats::workbook::{RowRange, View, Workbook};
use crate::options::accept::Risk;
use crate::problems::Problems;
use crate::values::columns::Columns;
use crate::values::record::{RawRow, Record, Sink};

/// Finds the sheet called `name`, and returns the workbook's own spelling of that name.
pub(crate) fn find(workbook: &Workbook, name: &str, spec: &TableSpec<'_>) -> Result<String> {
    let all = Columns::new(workbook.sheet_names());
    let flag = if spec.is_for_a_lookup { "the sheet of --lookup" } else { "--sheet" };
    let index = all.position(name).with_context(|| {
        format!("no sheet is called `{name}`: {flag} must be one of {}", all.listed())
    })?;
    Ok(all.names()[index].clone())
}

pub(crate) fn read(
    workbook: &mut Workbook,
    spec: &TableSpec<'_>,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<Skipped> {
    let sheet = choose(workbook, spec)?;
    // The header is found again after this scan, since a merged cell may cover one of its names.
    workbook.load_info(&sheet)?;
    let (_, header) = header::find(&first_lines(workbook, &sheet, spec)?, spec)?;
    let mut table = Table::new(header.clone(), false, spec, problems, sink)?;
    let rows = RowRange::Below { header_line: header.line };
    workbook.lines(&sheet, view(rows, spec), &mut |line| table.add(line))?;
    Ok(table.finish())
}

fn view(rows: RowRange, spec: &TableSpec<'_>) -> View {
    let accepts_zeros = spec.accepted.has(Risk::ZeroFormulas);
    View { rows, decimal_mark: spec.decimal_mark.unwrap_or('.'), accepts_zeros }
}

fn choose(workbook: &mut Workbook, spec: &TableSpec<'_>) -> Result<String> {
    let names = match spec.sheet {
        Some(name) => vec![find(workbook, name, spec)?],
        None => {
            let visible = workbook.visible_sheets().into_iter();
            visible.filter(|name| !spec.other_sheets.contains(name)).collect()
        }
    };
    ensure!(!names.is_empty(), "the workbook has no sheet that could contain the rows");

    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for name in names {
        match header::find(&first_lines(workbook, &name, spec)?, spec) {
            Ok(_) => found.push(name),
            Err(problem) => failures.push(format!("sheet `{name}`: {problem}")),
        }
    }
    if found.len() > 1 {
        let how = if spec.is_for_a_lookup { "as FILE/SHEET" } else { "with --sheet" };
        bail!(
            "the sheets {found:?} each have the column `{}`: choose one {how}",
            spec.key.first().unwrap_or(&"")
        );
    }
    found.pop().ok_or_else(|| anyhow!("{}", failures.join("\n  ")))
}

fn first_lines(workbook: &mut Workbook, sheet: &str, spec: &TableSpec<'_>) -> Result<Vec<RawRow>> {
    let (mut lines, rows) = (Vec::new(), RowRange::First { lines: TITLE_LINES + 1 });
    workbook.lines(sheet, view(rows, spec), &mut |line| {
        lines.push(line);
        Ok(())
    })?;
    Ok(lines)
}
