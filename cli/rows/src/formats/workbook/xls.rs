//! The formats, the hidden rows and the formulas of an .xls, from its records as [MS-XLS] describes them.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use anyhow::Result;

use super::format::Shown;
use super::guard::library;
use super::notes::{Notes, Saver};

const FORMAT: u16 = 0x041e;
/// A cell style, which names a format.
const XF: u16 = 0x00e0;
/// Says where a sheet's records start.
const BOUND_SHEET: u16 = 0x0085;
const END_OF_SHEET: u16 = 0x000a;
/// `Number`, `RK` and `Formula`. Each starts with a row, a column and a style.
const NUMBERS: [u16; 3] = [0x0203, 0x027e, FORMULA];
/// Its value follows those, in eight bytes.
const FORMULA: u16 = 0x0006;
const ROW: u16 = 0x0208;
/// In the thirteenth byte of a row.
const IS_HIDDEN: u16 = 0x20;
/// Names the engine that last computed the workbook.
const RECALC_ID: u16 = 0x01c1;
/// A row and a column, and then six bytes for each number, the first two its style.
const MANY_NUMBERS: u16 = 0x00bd;

/// One for each sheet, in the workbook's order.
pub(super) fn notes(file: &File) -> Result<Vec<Notes>> {
    let mut stream = Vec::new();
    library(|| match cfb::CompoundFile::open(file)?.open_stream("Workbook") {
        Ok(mut workbook) => workbook.read_to_end(&mut stream),
        // Calamine knows what else it may be, and says so.
        Err(_) => Ok(0),
    })?;

    let (mut codes, mut styles, mut starts) = (HashMap::new(), Vec::new(), Vec::new());
    let mut saver = Saver::Unknown;
    for (kind, data) in records(&stream) {
        match kind {
            RECALC_ID => saver = Saver::Spreadsheet,
            FORMAT => _ = codes.insert(word(data, 0), text(data.get(4..).unwrap_or_default())),
            XF => styles.push(word(data, 2)),
            BOUND_SHEET => starts.push(double_word(data, 0) as usize),
            _ => {}
        }
    }
    let styles = Shown::of_ids(styles, &codes);
    let notes = |at| Notes { saver, ..sheet(stream.get(at..).unwrap_or_default(), &styles) };
    Ok(starts.into_iter().map(notes).collect())
}

fn sheet(stream: &[u8], styles: &[Shown]) -> Notes {
    let mut notes = Notes::default();
    for (kind, data) in records(stream) {
        let count = match kind {
            MANY_NUMBERS => data.len().saturating_sub(6) / 6,
            _ => NUMBERS.contains(&kind).into(),
        };
        let (row, first_column) = (u32::from(word(data, 0)), u32::from(word(data, 2)));
        if kind == ROW && word(data, 12) & IS_HIDDEN != 0 {
            notes.hide(row);
        } else if kind == FORMULA {
            let is_empty_text = matches!(data.get(6..14), Some([3, .., 0xff, 0xff]));
            notes.add_formula(
                (row, first_column),
                is_empty_text || data.get(6..14) == Some(&[0; 8]),
            );
        }
        for (column, index) in (first_column..).zip(0..count) {
            if let Some(style @ Shown::By(_)) = styles.get(usize::from(word(data, 4 + index * 6))) {
                notes.looks.insert((row, column), style.clone());
            }
        }
    }
    notes
}

/// The kind and the data of each record, up to the end of a sheet or of the workbook's own part.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let (kind, length) = (word(stream, 0), word(stream, 2));
        let data;
        (data, stream) = stream.get(4..)?.split_at_checked(length.into())?;
        (kind != END_OF_SHEET).then_some((kind, data))
    })
}

pub(super) fn word(data: &[u8], at: usize) -> u16 {
    data.get(at..at + 2).map_or(0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]))
}

pub(super) fn double_word(data: &[u8], at: usize) -> u32 {
    u32::from(word(data, at)) | u32::from(word(data, at + 2)) << 16
}

/// A flag says whether each character has two bytes or one.
fn text(data: &[u8]) -> String {
    match data.split_first() {
        Some((flag, bytes)) if flag & 1 == 1 => encoding_rs::UTF_16LE.decode(bytes).0.into_owned(),
        Some((_, bytes)) => encoding_rs::mem::decode_latin1(bytes).into_owned(),
        None => String::new(),
    }
}
