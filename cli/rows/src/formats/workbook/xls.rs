//! The formats, the hidden rows and the formulas of an .xls, from its records as [MS-XLS] describes them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Result, ensure};
use calamine::{Reader, Xls};

use super::guard::{library, unreadable};
use super::lines::Lines;
use super::notes::{Notes, Saver};
use super::package::check_size;
use super::value::Look;

const FORMAT: u16 = 0x041e;
/// A cell style, which names a format.
const XF: u16 = 0x00e0;
/// Says where a sheet's records start.
const BOUND_SHEET: u16 = 0x0085;
const END_OF_SHEET: u16 = 0x000a;
/// It starts the workbook, with the version of its records.
const START: u16 = 0x0809;
const EXCEL_97: u16 = 0x0600;
/// `Number`, `RK`, `Label` and two more. Each starts with a row, a column and a style.
const CELLS: [u16; 5] = [0x0203, 0x027e, 0x0204, SHARED_TEXT, FORMULA];
/// The index of its text follows those.
const SHARED_TEXT: u16 = 0x00fd;
/// The texts that cells share. They go on in the `CONTINUE` records after it.
const TEXTS: u16 = 0x00fc;
const CONTINUE: u16 = 0x003c;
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
    let (mut stream, mut file) = (Vec::new(), library(|| cfb::CompoundFile::open(file))?);
    if file.exists("Workbook") {
        library(|| file.open_stream("Workbook")?.read_to_end(&mut stream))?;
    }
    // The records of Excel 5 and 95 are others. Of any other file, calamine says what it is.
    let is_older = if stream.is_empty() {
        file.exists("Book")
    } else {
        word(&stream, 0) == START && word(&stream, 4) != EXCEL_97
    };
    ensure!(!is_older, unreadable("it is of Excel 95 or older"));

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
    // Calamine copies a shared text for each cell that has it.
    let lengths = text_lengths(&stream);
    let cells = starts.iter().flat_map(|at| records(stream.get(*at..).unwrap_or_default()));
    let texts = cells.filter(|(kind, _)| *kind == SHARED_TEXT);
    check_size(texts.filter_map(|(_, data)| lengths.get(double_word(data, 6) as usize)).sum())?;

    let styles = Look::of_ids(&styles, &codes);
    let notes = |at| Notes { saver, ..sheet(stream.get(at..).unwrap_or_default(), &styles) };
    Ok(starts.into_iter().map(notes).collect())
}

fn sheet(stream: &[u8], styles: &[Look]) -> Notes {
    let mut notes = Notes::default();
    for (kind, data) in records(stream) {
        let count = match kind {
            MANY_NUMBERS => data.len().saturating_sub(6) / 6,
            _ => CELLS.contains(&kind).into(),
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
            if let Some(style @ Look::Format(_)) =
                styles.get(usize::from(word(data, 4 + index * 6)))
            {
                notes.looks.insert((row, column), style.clone());
            }
        }
    }
    notes
}

pub(super) fn read(
    workbook: &mut Xls<BufReader<File>>,
    sheet: &str,
    mut lines: Lines<'_>,
) -> Result<()> {
    let (range, notes) = (library(|| workbook.worksheet_range(sheet))?, lines.notes);
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, data) in range.used_cells() {
        let place = (top + u32::try_from(row)?, left + u32::try_from(column)?);
        lines.add(place, data, notes.look(place))?;
    }
    lines.finish()
}

/// How many characters each shared text has.
fn text_lengths(stream: &[u8]) -> Vec<u64> {
    let from_first = records(stream).skip_while(|(kind, _)| *kind != TEXTS).enumerate();
    let parts = from_first.take_while(|(index, (kind, _))| *index == 0 || *kind == CONTINUE);
    // What is left of the latest text: its characters, and then its bytes of formatting.
    let (mut lengths, mut characters, mut formatting) = (Vec::new(), 0, 0);
    for (index, (_, data)) in parts {
        // The first part starts with two counts. Characters that go on start with their flags again.
        let (mut at, mut flags) =
            if index == 0 { (8, 0) } else { (usize::from(characters > 0), word(data, 0)) };
        while at < data.len() {
            if characters == 0 && formatting == 0 {
                (characters, flags) = (usize::from(word(data, at)), word(data, at + 2));
                lengths.push(characters as u64);
                let (runs, phonetics) = (usize::from(flags & 8 != 0), usize::from(flags & 4 != 0));
                formatting = runs * 4 * usize::from(word(data, at + 3))
                    + phonetics * double_word(data, at + 3 + runs * 2) as usize;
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
