//! Reads an .xlsb. Formats and hidden rows come from the records that [MS-XLSB] describes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::Result;
use calamine::Xlsb;

use super::guard::{guarded, unreadable};
use super::info::SheetInfo;
use super::lines::Collector;
use super::package::{Package, attribute};
use super::value::Style;
use super::xls::{u16_at, u32_at};

/// The part that only an .xlsb has.
pub(super) const WORKBOOK: &str = "xl/workbook.bin";
const STYLES: &str = "xl/styles.bin";

/// A record with two numbers, the id of the sheet's part, and the sheet's name.
const SHEET: u32 = 0x9c;
const FORMAT: u32 = 0x2c;
/// The record that starts the cell styles. The styles before it are named styles.
const START_OF_CELL_STYLES: u32 = 0x269;
const END_OF_CELL_STYLES: u32 = 0x26a;
const STYLE: u32 = 0x2f;
const ROW: u32 = 0x00;
/// A flag in the twelfth byte of a row record.
const IS_HIDDEN: u8 = 0x10;

type Workbook = Xlsb<BufReader<File>>;

pub(super) fn info(
    workbook: &mut Workbook,
    package: &mut Package,
    sheet: &str,
) -> Result<SheetInfo> {
    let merged = guarded(|| workbook.merge_cells_by_sheet_name(sheet))?;
    let mut info = SheetInfo { merged, ..SheetInfo::default() };
    let styles =
        if package.has(STYLES) { styles(&read_part(package, STYLES)?) } else { Vec::new() };

    let id =
        records(&read_part(package, WORKBOOK)?).filter(|it| it.0 == SHEET).find_map(|(_, data)| {
            let (id, rest) = text(data.get(8..)?)?;
            (text(rest)?.0 == sheet).then_some(id)
        });
    let part = package.target(WORKBOOK, |it| attribute(it, "Id") == id)?;

    let (mut row, mut next_column) = (0, 0);
    for (kind, data) in records(&read_part(package, &part)?) {
        // A cell starts with its column and style. A short cell omits the column, and uses the next.
        let (column, style) = match kind {
            0x01..=0x0b => (u32_at(data, 0), u32_at(data, 4)),
            0x0c..=0x12 => (next_column, u32_at(data, 0)),
            ROW => {
                (row, next_column) = (u32_at(data, 0), 0);
                if data.get(11).is_some_and(|flags| flags & IS_HIDDEN != 0) {
                    info.hide(row);
                }
                continue;
            }
            _ => continue,
        };
        next_column = column.saturating_add(1);
        if let Some(style @ Style::Format(_)) = styles.get((style & 0xff_ffff) as usize) {
            info.formats.insert((row, column), style.clone());
        }
    }
    Ok(info)
}

fn styles(part: &[u8]) -> Vec<Style> {
    let (mut codes, mut formats) = (HashMap::new(), Vec::new());
    for (kind, data) in records(part) {
        match kind {
            FORMAT => codes.extend(data.get(2..).and_then(text).map(|it| (u16_at(data, 0), it.0))),
            START_OF_CELL_STYLES => formats.clear(),
            STYLE => formats.push(u16_at(data, 2)),
            END_OF_CELL_STYLES => break,
            _ => {}
        }
    }
    Style::of_ids(&formats, &codes)
}

pub(super) fn read(workbook: &mut Workbook, sheet: &str, mut lines: Collector<'_>) -> Result<()> {
    let (mut reader, info) = (guarded(move || workbook.worksheet_cells_reader(sheet))?, lines.info);
    while lines.wants_more()
        && let Some(cell) = guarded(|| reader.next_cell())?
    {
        let pos = cell.get_position();
        lines.add(pos, &cell.get_value().clone().into(), info.format(pos))?;
    }
    lines.finish()
}

fn read_part(package: &mut Package, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    package.part(name)?.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Returns the kind and the data of each record.
fn records(mut part: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    /// Reads a varint: seven bits a byte, lowest first, with the eighth set if another byte follows.
    fn take_number(bytes: &mut &[u8]) -> Option<u32> {
        let length = bytes.iter().take(4).position(|byte| byte & 0x80 == 0)? + 1;
        let digits = bytes.split_off(..length)?.iter().rev();
        Some(digits.fold(0, |number, byte| number << 7 | u32::from(byte & 0x7f)))
    }
    std::iter::from_fn(move || {
        let (kind, length) = (take_number(&mut part)?, take_number(&mut part)?);
        Some((kind, part.split_off(..length as usize)?))
    })
}

/// Decodes a length-prefixed UTF-16 string, and returns it with the remaining bytes.
fn text(data: &[u8]) -> Option<(String, &[u8])> {
    let length = (u32_at(data, 0) as usize).checked_mul(2)?;
    let (units, rest) = data.get(4..)?.split_at_checked(length)?;
    Some((encoding_rs::UTF_16LE.decode_without_bom_handling(units).0.into_owned(), rest))
}
