//! Finds the sheet of a workbook that contains a table, and reads its records.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::body::{PassedOver, Table};
use super::header::{self, TITLE_LINES};
use super::wanted::Wanted;
use crate::formats::workbook::{Part, View, Workbook};
use crate::options::accept::Risk;
use crate::problems::Problems;
use crate::values::columns::Columns;
use crate::values::record::{Line, Record, Sink};

/// Finds the sheet called `name`, and returns the workbook's own spelling of that name.
pub(crate) fn called(workbook: &Workbook, name: &str, wanted: &Wanted<'_>) -> Result<String> {
    let all = Columns::new(workbook.sheet_names());
    let flag = if wanted.is_for_a_lookup { "the sheet of --lookup" } else { "--sheet" };
    let index = all.position(name).with_context(|| {
        format!("no sheet is called `{name}`: {flag} must be one of {}", all.listed())
    })?;
    Ok(all.names()[index].clone())
}

pub(crate) fn read(
    workbook: &mut Workbook,
    wanted: &Wanted<'_>,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<PassedOver> {
    let sheet = choose(workbook, wanted)?;
    // The header is found again after this scan, since a merged cell may cover one of its names.
    workbook.complete_notes(&sheet)?;
    let (_, header) = header::find(&first_lines(workbook, &sheet, wanted)?, wanted)?;
    let mut table = Table::new(header.clone(), false, wanted, problems, sink)?;
    let part = Part::Below { header_line: header.line };
    workbook.lines(&sheet, view(part, wanted), &mut |line| table.add(line))?;
    Ok(table.finish())
}

fn view(part: Part, wanted: &Wanted<'_>) -> View {
    let accepts_zeros = wanted.accepted.has(Risk::ZeroFormulas);
    View { part, decimal_mark: wanted.decimal_mark.unwrap_or('.'), accepts_zeros }
}

fn choose(workbook: &mut Workbook, wanted: &Wanted<'_>) -> Result<String> {
    let names = match wanted.sheet {
        Some(name) => vec![called(workbook, name, wanted)?],
        None => {
            let visible = workbook.visible_sheets().into_iter();
            visible.filter(|name| !wanted.other_sheets.contains(name)).collect()
        }
    };
    ensure!(!names.is_empty(), "the workbook has no sheet that could hold the rows");

    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for name in names {
        match header::find(&first_lines(workbook, &name, wanted)?, wanted) {
            Ok(_) => found.push(name),
            Err(problem) => failures.push(format!("sheet `{name}`: {problem}")),
        }
    }
    if found.len() > 1 {
        let how = if wanted.is_for_a_lookup { "as FILE/SHEET" } else { "with --sheet" };
        bail!(
            "the sheets {found:?} each have the column `{}`: choose one {how}",
            wanted.key.first().unwrap_or(&"")
        );
    }
    found.pop().ok_or_else(|| anyhow!("{}", failures.join("\n  ")))
}

fn first_lines(workbook: &mut Workbook, sheet: &str, wanted: &Wanted<'_>) -> Result<Vec<Line>> {
    let (mut lines, part) = (Vec::new(), Part::First { lines: TITLE_LINES + 1 });
    workbook.lines(sheet, view(part, wanted), &mut |line| {
        lines.push(line);
        Ok(())
    })?;
    Ok(lines)
}
