//! The cells of an .xlsx, which are read one at a time.

use std::fs::File;
use std::io::BufReader;

use anyhow::Result;
use calamine::{DataRef, Xlsx, XlsxError};

use super::lines::Lines;
use super::value::{self, Shown};
use super::{Notes, unreadable};

type Workbook = Xlsx<BufReader<File>>;

/// Calamine gives a cell with its formula or with its format, so this reads the sheet beforehand.
pub(super) fn notes(workbook: &mut Workbook, sheet: &str) -> Result<Notes, XlsxError> {
    let mut notes = Notes::default();
    notes.merge(workbook.merge_cells_by_sheet_name(sheet)?);
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            notes.uncomputed.insert(cell.pos);
        }
    }
    Ok(notes)
}

pub(super) fn read(workbook: &mut Workbook, sheet: &str, mut lines: Lines<'_>) -> Result<()> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let looks: Vec<_> = reader.styles().iter().map(Shown::of_style).collect();
    while lines.wants_more()
        && let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)?
    {
        let value = value::cell(&cell.get_value().clone().into(), looks.get(style));
        lines.add(cell.get_position(), value)?;
    }
    lines.finish()
}
