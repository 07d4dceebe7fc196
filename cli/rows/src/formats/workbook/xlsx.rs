//! The cells of an .xlsx, which are read one at a time.

use std::fs::File;
use std::io::BufReader;

use anyhow::Result;
use calamine::{DataRef, Style, Xlsx};
use quick_xml::events::BytesStart;

use super::format::Shown;
use super::guard::library;
use super::lines::Lines;
use super::notes::{Notes, Saver, UNCOMPUTED};
use super::package::{Package, attribute};

type Workbook = Xlsx<BufReader<File>>;

/// Calamine gives a cell with its formula or with its format, so this reads the sheet beforehand.
pub(super) fn notes(workbook: &mut Workbook, package: &mut Package, sheet: &str) -> Result<Notes> {
    let mut notes = Notes::default();
    notes.merge(library(|| workbook.merge_cells_by_sheet_name(sheet))?);
    let mut reader = library(move || workbook.worksheet_cells_reader(sheet))?;
    while let Some(cell) = library(|| reader.next_cell_with_formula_metadata())? {
        match cell.value {
            _ if cell.formula.is_none() => {}
            DataRef::Empty => _ = notes.faults.insert(cell.pos, UNCOMPUTED.to_owned()),
            DataRef::Float(value) => notes.add_formula(cell.pos, value == 0.0),
            DataRef::DateTime(value) => notes.add_formula(cell.pos, value.as_f64() == 0.0),
            DataRef::String(text) => notes.add_formula(cell.pos, text.is_empty()),
            _ => notes.add_formula(cell.pos, false),
        }
    }

    let (part, saver) = find_sheet(package, sheet)?;
    let mut number = 0_u32;
    package.elements(&part, |name, element| {
        if name == "row" {
            let stated = attribute(element, "r").and_then(|number| number.parse().ok());
            number = stated.unwrap_or(number.saturating_add(1));
            let has_no_height = attribute(element, "ht").is_some_and(|it| it.parse() == Ok(0.0));
            if is_set(element, "hidden") || (has_no_height && is_set(element, "customHeight")) {
                notes.hide(number.saturating_sub(1));
            }
        }
    })?;
    Ok(Notes { saver, ..notes })
}

/// The name of the sheet's part, and who saved the workbook.
fn find_sheet(package: &mut Package, sheet: &str) -> Result<(String, Saver)> {
    let is_main = |it: &BytesStart<'_>| {
        attribute(it, "Type").is_some_and(|it| it.ends_with("/officeDocument"))
    };
    let main = package.target("", is_main)?;
    let (mut id, mut saver) = (None, Saver::Unknown);
    package.elements(&main, |name, element| match name {
        "sheet" if attribute(element, "name").as_deref() == Some(sheet) => {
            id = attribute(element, "id")
        }
        "calcPr" if is_set(element, "fullCalcOnLoad") => saver = Saver::Script,
        "calcPr" => saver = Saver::Spreadsheet,
        _ => {}
    })?;
    Ok((package.target(&main, |it| attribute(it, "Id") == id)?, saver))
}

fn is_set(element: &BytesStart<'_>, name: &str) -> bool {
    attribute(element, name).is_some_and(|value| value == "1" || value == "true")
}

pub(super) fn read(workbook: &mut Workbook, sheet: &str, mut lines: Lines<'_>) -> Result<()> {
    let mut reader = library(move || workbook.worksheet_cells_reader(sheet))?;
    let look = |style: &Style| {
        Shown::of_code(style.number_format.as_ref().map_or("", |it| &it.format_code))
    };
    let looks: Vec<_> = reader.styles().iter().map(look).collect();
    while lines.wants_more()
        && let Some((cell, style)) = library(|| reader.next_cell_with_style_id())?
    {
        lines.add(cell.get_position(), &cell.get_value().clone().into(), looks.get(style))?;
    }
    lines.finish()
}
