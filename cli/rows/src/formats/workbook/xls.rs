//! Reads the formats, hidden rows and formulas of an .xls from the records that [MS-XLS] describes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Result, ensure};
use calamine::{Reader, Xls};

use super::guard::{guarded, unreadable};
use super::info::{Producer, SheetInfo};
use super::lines::Collector;
use super::package::check_size;
use super::value::Style;

const FORMAT: u16 = 0x041e;
/// A cell style, which names a format.
const XF: u16 = 0x00e0;
/// The record that says where a sheet's records start.
const BOUND_SHEET: u16 = 0x0085;
const EOF: u16 = 0x000a;
/// The workbook's first record, which has the version of the file format.
const BOF: u16 = 0x0809;
const EXCEL_97: u16 = 0x0600;
/// The cell records: `Number`, `RK`, `Label` and two more. Each starts with a row, column and style.
const CELLS: [u16; 5] = [0x0203, 0x027e, 0x0204, LABEL_SST, FORMULA];
/// A cell record whose row, column and style are followed by the index of a shared string.
const LABEL_SST: u16 = 0x00fd;
/// The table of shared strings, which continues in the `CONTINUE` records after it.
const SST: u16 = 0x00fc;
const CONTINUE: u16 = 0x003c;
/// A cell record whose row, column and style are followed by the formula's eight-byte value.
const FORMULA: u16 = 0x0006;
const ROW: u16 = 0x0208;
/// A flag in the thirteenth byte of a row record.
const IS_HIDDEN: u16 = 0x20;
/// The record that names the engine that last computed the workbook.
const RECALC_ID: u16 = 0x01c1;
/// A record with a row, a column, and then six bytes for each number, of which two are its style.
const MUL_RK: u16 = 0x00bd;

/// Returns the metadata of each sheet, in the workbook's order.
pub(super) fn info(file: &File) -> Result<Vec<SheetInfo>> {
    let (mut stream, mut file) = (Vec::new(), guarded(|| cfb::CompoundFile::open(file))?);
    if file.exists("Workbook") {
        guarded(|| file.open_stream("Workbook")?.read_to_end(&mut stream))?;
    }
    // Excel 5 and 95 use different records. Any other kind of file is left for calamine to report.
    let is_older = if stream.is_empty() {
        file.exists("Book")
    } else {
        u16_at(&stream, 0) == BOF && u16_at(&stream, 4) != EXCEL_97
    };
    ensure!(!is_older, unreadable("it is from Excel 95 or older"));

    let (mut codes, mut styles, mut starts) = (HashMap::new(), Vec::new(), Vec::new());
    let mut producer = Producer::Unknown;
    for (kind, data) in records(&stream) {
        match kind {
            RECALC_ID => producer = Producer::Spreadsheet,
            FORMAT => _ = codes.insert(u16_at(data, 0), text(data.get(4..).unwrap_or_default())),
            XF => styles.push(u16_at(data, 2)),
            BOUND_SHEET => starts.push(u32_at(data, 0) as usize),
            _ => {}
        }
    }
    // The size is checked first, since calamine copies a shared string for each cell that uses it.
    let lengths = text_lengths(&stream);
    let cells = starts.iter().flat_map(|at| records(stream.get(*at..).unwrap_or_default()));
    let texts = cells.filter(|(kind, _)| *kind == LABEL_SST);
    check_size(texts.filter_map(|(_, data)| lengths.get(u32_at(data, 6) as usize)).sum())?;

    let styles = Style::of_ids(&styles, &codes);
    let info = |at| SheetInfo { producer, ..sheet(stream.get(at..).unwrap_or_default(), &styles) };
    Ok(starts.into_iter().map(info).collect())
}

fn sheet(stream: &[u8], styles: &[Style]) -> SheetInfo {
    let mut info = SheetInfo::default();
    for (kind, data) in records(stream) {
        let count = match kind {
            MUL_RK => data.len().saturating_sub(6) / 6,
            _ => CELLS.contains(&kind).into(),
        };
        let (row, first_column) = (u32::from(u16_at(data, 0)), u32::from(u16_at(data, 2)));
        if kind == ROW && u16_at(data, 12) & IS_HIDDEN != 0 {
            info.hide(row);
        } else if kind == FORMULA {
            let is_empty_text = matches!(data.get(6..14), Some([3, .., 0xff, 0xff]));
            info.add_formula(
                (row, first_column),
                is_empty_text || data.get(6..14) == Some(&[0; 8]),
            );
        }
        for (column, index) in (first_column..).zip(0..count) {
            if let Some(style @ Style::Format(_)) =
                styles.get(usize::from(u16_at(data, 4 + index * 6)))
            {
                info.formats.insert((row, column), style.clone());
            }
        }
    }
    info
}

pub(super) fn read(
    workbook: &mut Xls<BufReader<File>>,
    sheet: &str,
    mut lines: Collector<'_>,
) -> Result<()> {
    let (range, info) = (guarded(|| workbook.worksheet_range(sheet))?, lines.info);
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, data) in range.used_cells() {
        let pos = (top + u32::try_from(row)?, left + u32::try_from(column)?);
        lines.add(pos, data, info.format(pos))?;
    }
    lines.finish()
}

/// Returns the number of characters in each shared string.
fn text_lengths(stream: &[u8]) -> Vec<u64> {
    let from_first = records(stream).skip_while(|(kind, _)| *kind != SST).enumerate();
    let parts = from_first.take_while(|(index, (kind, _))| *index == 0 || *kind == CONTINUE);
    // The counters are the current string's remaining characters and bytes of formatting.
    let (mut lengths, mut characters, mut formatting) = (Vec::new(), 0, 0);
    for (index, (_, data)) in parts {
        // The first part starts with two counts. A continued string starts with its flags again.
        let (mut at, mut flags) =
            if index == 0 { (8, 0) } else { (usize::from(characters > 0), u16_at(data, 0)) };
        while at < data.len() {
            if characters == 0 && formatting == 0 {
                (characters, flags) = (usize::from(u16_at(data, at)), u16_at(data, at + 2));
                lengths.push(characters as u64);
                let (runs, phonetics) = (usize::from(flags & 8 != 0), usize::from(flags & 4 != 0));
                formatting = runs * 4 * usize::from(u16_at(data, at + 3))
                    + phonetics * u32_at(data, at + 3 + runs * 2) as usize;
                at += 3 + runs * 2 + phonetics * 4;
            }
            let width = 1 + usize::from(flags & 1);
            let taken = characters.min(data.len().saturating_sub(at).div_ceil(width));
            (characters, at) = (characters - taken, at + taken * width);
            let skipped = formatting.min(data.len().saturating_sub(at));
            (formatting, at) = (formatting - skipped, at + skipped);
        }
    }
    lengths
}

/// Returns each record's kind and data, up to the end of a sheet or of the workbook's global records.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let (kind, length) = (u16_at(stream, 0), u16_at(stream, 2));
        let data;
        (data, stream) = stream.get(4..)?.split_at_checked(length.into())?;
        (kind != EOF).then_some((kind, data))
    })
}

pub(super) fn u16_at(data: &[u8], at: usize) -> u16 {
    data.get(at..at + 2).map_or(0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]))
}

pub(super) fn u32_at(data: &[u8], at: usize) -> u32 {
    u32::from(u16_at(data, at)) | u32::from(u16_at(data, at + 2)) << 16
}

/// Decodes a string whose leading flag says whether each character has two bytes or one.
fn text(data: &[u8]) -> String {
    match data.split_first() {
        Some((flag, bytes)) if flag & 1 == 1 => encoding_rs::UTF_16LE.decode(bytes).0.into_owned(),
        Some((_, bytes)) => encoding_rs::mem::decode_latin1(bytes).into_owned(),
        None => String::new(),
    }
}
