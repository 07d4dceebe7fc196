//! Reads the cells of an .xlsx one at a time.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;

use anyhow::Result;
use calamine::{DataRef, Xlsx};
use quick_xml::events::BytesStart;

use super::guard::guarded;
use super::info::{Producer, SheetInfo};
use super::lines::Collector;
use super::package::{Package, attribute};
use super::value::Style;

type Workbook = Xlsx<BufReader<File>>;

pub(super) struct Styles {
    /// The format of each cell style.
    pub(super) formats: Vec<Style>,
    /// The indexes of the conditional formatting styles that have a number format.
    conditional_formats: HashSet<usize>,
}

/// Scans a sheet for its metadata. Merged cells and formulas, if present, each take one more pass.
pub(super) fn info(
    workbook: &mut Workbook,
    package: &mut Package,
    styles: &Styles,
    sheet: &str,
) -> Result<SheetInfo> {
    let (part, producer) = find_sheet(package, sheet)?;
    let mut info = SheetInfo { producer, ..SheetInfo::default() };
    let (mut number, mut has_merged_cells, mut has_formulas) = (0_u32, false, false);
    let mut ranges = String::new();
    package.elements(&part, |name, element| match name {
        "conditionalFormatting" => ranges = attribute(element, "sqref").unwrap_or_default(),
        "cfRule" => {
            let style = attribute(element, "dxfId").and_then(|id| id.parse().ok());
            if style.is_some_and(|style| styles.conditional_formats.contains(&style)) {
                info.conditional_columns
                    .extend(std::mem::take(&mut ranges).split(' ').flat_map(columns_of));
            }
        }
        "mergeCell" => has_merged_cells = true,
        "f" => has_formulas = true,
        "row" => {
            let stated = attribute(element, "r").and_then(|number| number.parse().ok());
            number = stated.unwrap_or(number.saturating_add(1));
            let has_no_height = attribute(element, "ht").is_some_and(|it| it.parse() == Ok(0.0));
            if is_set(element, "hidden") || (has_no_height && is_set(element, "customHeight")) {
                info.hide(number.saturating_sub(1));
            }
        }
        _ => {}
    })?;
    if has_merged_cells {
        info.merged = guarded(|| workbook.merge_cells_by_sheet_name(sheet))?;
    }
    if has_formulas {
        add_formulas(workbook, sheet, &mut info)?;
    }
    Ok(info)
}

/// Returns the zero-based columns of a range such as `B2:D9`.
fn columns_of(range: &str) -> Range<u32> {
    let number = |cell: &str| {
        let letters = cell.bytes().filter(u8::is_ascii_uppercase).take(3);
        letters.fold(0, |number, letter| number * 26 + u32::from(letter - b'A') + 1)
    };
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    number(first).saturating_sub(1)..number(last)
}

/// Records the formulas in a separate pass, since calamine returns a formula or a format, not both.
fn add_formulas(workbook: &mut Workbook, sheet: &str, info: &mut SheetInfo) -> Result<()> {
    let mut reader = guarded(move || workbook.worksheet_cells_reader(sheet))?;
    while let Some(cell) = guarded(|| reader.next_cell_with_formula_metadata())? {
        match cell.value {
            _ if cell.formula.is_none() => {}
            DataRef::Empty => _ = info.uncomputed.insert(cell.pos),
            DataRef::Float(value) => info.add_formula(cell.pos, value == 0.0),
            DataRef::DateTime(value) => info.add_formula(cell.pos, value.as_f64() == 0.0),
            DataRef::String(text) => info.add_formula(cell.pos, text.is_empty()),
            _ => info.add_formula(cell.pos, false),
        }
    }
    Ok(())
}

/// Returns the name of the sheet's part, and the kind of program that saved the workbook.
fn find_sheet(package: &mut Package, sheet: &str) -> Result<(String, Producer)> {
    let main = package.target("", is_of_type("/officeDocument"))?;
    let (mut id, mut producer) = (None, Producer::Unknown);
    package.elements(&main, |name, element| match name {
        "sheet" if attribute(element, "name").as_deref() == Some(sheet) => {
            id = attribute(element, "id")
        }
        "calcPr" if is_set(element, "fullCalcOnLoad") => producer = Producer::Script,
        "calcPr" => producer = Producer::Spreadsheet,
        _ => {}
    })?;
    Ok((package.target(&main, |it| attribute(it, "Id") == id)?, producer))
}

fn is_of_type(ending: &str) -> impl Fn(&BytesStart<'_>) -> bool {
    move |relationship| attribute(relationship, "Type").is_some_and(|it| it.ends_with(ending))
}

/// Parses the styles directly, since calamine would substitute its own code for a built-in format.
pub(super) fn styles(package: &mut Package) -> Result<Styles> {
    let main = package.target("", is_of_type("/officeDocument"))?;
    let part = package.target(&main, is_of_type("/styles")).unwrap_or("xl/styles.xml".to_owned());
    let (mut codes, mut ids, mut list) = (HashMap::new(), Vec::new(), String::new());
    let (mut conditional_styles, mut conditional_formats) = (0, HashSet::new());
    if package.has(&part) {
        package.elements(&part, |name, element| {
            let id = || attribute(element, "numFmtId").and_then(|id| id.parse().ok()).unwrap_or(0);
            match (list.as_str(), name) {
                (_, "numFmts" | "cellStyleXfs" | "cellXfs" | "dxfs") => name.clone_into(&mut list),
                ("numFmts", "numFmt") => {
                    codes.extend(attribute(element, "formatCode").map(|it| (id(), it)))
                }
                ("cellXfs", "xf") => ids.push(id()),
                ("dxfs", "dxf") => conditional_styles += 1,
                ("dxfs", "numFmt") => {
                    conditional_formats.extend(usize::checked_sub(conditional_styles, 1))
                }
                _ => {}
            }
        })?;
    }
    Ok(Styles { formats: Style::of_ids(&ids, &codes), conditional_formats })
}

fn is_set(element: &BytesStart<'_>, name: &str) -> bool {
    attribute(element, name).is_some_and(|value| value == "1" || value == "true")
}

pub(super) fn read(
    workbook: &mut Workbook,
    sheet: &str,
    formats: &[Style],
    mut lines: Collector<'_>,
) -> Result<()> {
    let mut reader = guarded(move || workbook.worksheet_cells_reader(sheet))?;
    while lines.wants_more()
        && let Some((cell, style)) = guarded(|| reader.next_cell_with_style_id())?
    {
        lines.add(
            cell.get_position(),
            &cell.get_value().clone().into(),
            formats.get(style).unwrap_or(&Style::Plain),
        )?;
    }
    lines.finish()
}
