//! The lines of a sheet in .xlsx, .xls or .ods. Calamine reads the values.
//!
//! Values are not all that a sheet shows: a key such as `00007` is often the number 7 with a format.
//! `xls`, `ods` and `xlsx` each find the rest in their kind of file, as [`Notes`].

mod lines;
mod ods;
mod value;
mod xls;
mod xlsx;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow, bail, ensure};
use calamine::{Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};
use zip::ZipArchive;

use super::cell::{self, BLANK, Line, Record};
use super::header;
use super::table::Table;
use super::{Problems, Reading, Sink};
use lines::{Lines, Part};
use value::Shown;

pub(super) const MAGIC_BYTES: u64 = 4;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Of .xls, and of any workbook that has a password.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

/// Room for half a million rows of a usual export.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

/// A cell's row and column, from 0.
type Position = (u32, u32);

/// What a sheet shows beyond the values of its cells.
#[derive(Default)]
struct Notes {
    /// How each number is shown. Empty for .xlsx, whose formats come with its cells.
    looks: HashMap<Position, Shown>,
    /// The last row of each merged cell, by its first place.
    merged: HashMap<Position, u32>,
    /// The formulas that were saved with no value, as a script may write them. They would read as blank.
    uncomputed: HashSet<Position>,
}

impl Notes {
    fn merge(&mut self, areas: Vec<Dimensions>) {
        self.merged.extend(areas.into_iter().map(|area| (area.start, area.end.0)));
    }
}

pub(super) fn has_magic(start: &[u8]) -> bool {
    [ZIP_MAGIC, COMPOUND_MAGIC].contains(&start)
}

pub(super) fn read(
    bytes: impl Read,
    reading: &Reading,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<()> {
    // A copy, since the input may be a pipe, and is read more than once.
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    check_size(io::copy(&mut bytes.take(MAX_UNPACKED_BYTES + 1), &mut file)?)?;

    let read = AssertUnwindSafe(|| {
        let mut workbook = Workbook::open(file)?;
        let (sheet, header) = workbook.choose_sheet(reading)?;
        let (width, header_line) = (header.names.len(), header.line);
        workbook.complete_notes(&sheet)?;
        let mut table = Table::new(header, reading, problems, sink)?;
        workbook.lines(&sheet, Part::Below(header_line), &mut |mut line| {
            // A sheet has no short rows, only blank cells.
            line.cells.resize(line.cells.len().max(width), BLANK);
            table.add(line)
        })?;
        table.finish()
    });
    // The libraries that read workbooks index into a damaged one here and there.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(read);
    panic::set_hook(hook);
    outcome.unwrap_or_else(|_| Err(unreadable("it is damaged")))
}

fn unreadable(cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!(
        "the workbook cannot be read ({cause}): save it again, with no password, as .xlsx or CSV"
    )
}

fn check_size(bytes: u64) -> Result<()> {
    let limit = MAX_UNPACKED_BYTES >> 20;
    ensure!(
        bytes <= MAX_UNPACKED_BYTES,
        "the workbook unpacks to over {limit} MiB: save the sheet as CSV"
    );
    Ok(())
}

/// First by what the archive says, which is quick. Then by unpacking, since that may be a lie.
fn check_unpacked_size(archive: &mut ZipArchive<&File>) -> Result<()> {
    check_size(archive.decompressed_size().map_or(0, |size| size.try_into().unwrap_or(u64::MAX)))?;
    let mut total = 0;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(MAX_UNPACKED_BYTES + 1);
        total += io::copy(&mut part, &mut io::sink()).map_err(unreadable)?;
        check_size(total)?;
    }
    Ok(())
}

struct Workbook {
    sheets: Sheets<BufReader<File>>,
    /// By the sheet's name.
    notes: HashMap<String, Notes>,
}

impl Workbook {
    fn open(mut file: File) -> Result<Self> {
        let mut magic = [0; MAGIC_BYTES as usize];
        file.rewind().and_then(|()| file.read_exact(&mut magic))?;
        if magic == COMPOUND_MAGIC {
            let notes = xls::notes(&file).map_err(unreadable)?;
            file.rewind()?;
            let sheets = Sheets::Xls(Xls::new(BufReader::new(file)).map_err(unreadable)?);
            return Ok(Self::with(sheets, notes));
        }

        let mut archive = ZipArchive::new(&file).map_err(unreadable)?;
        check_unpacked_size(&mut archive)?;
        let notes = archive.by_name("content.xml").ok().map(ods::notes).transpose()?;
        let file = BufReader::new(file);
        let sheets = match notes {
            Some(_) => Sheets::Ods(Ods::new(file).map_err(unreadable)?),
            None => Sheets::Xlsx(Xlsx::new(file).map_err(unreadable)?),
        };
        Ok(Self::with(sheets, notes.unwrap_or_default()))
    }

    /// `notes` are in the order of the sheets.
    fn with(sheets: Sheets<BufReader<File>>, notes: Vec<Notes>) -> Self {
        Self { notes: sheets.sheet_names().into_iter().zip(notes).collect(), sheets }
    }

    fn choose_sheet(&mut self, reading: &Reading) -> Result<(String, header::Header)> {
        let all = self.sheets.sheet_names();
        let names: Vec<_> = match &reading.sheet {
            Some(wanted) => {
                let index = cell::position(all.iter().map(String::as_str), wanted);
                let missing =
                    || anyhow!("no sheet is called `{wanted}`: --sheet must be one of {all:?}");
                vec![all[index.ok_or_else(missing)?].clone()]
            }
            None => (self.sheets.sheets_metadata().iter())
                .filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet)
                .map(|sheet| sheet.name.clone())
                .collect(),
        };

        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for name in names {
            let mut head = Vec::new();
            self.lines(&name, Part::Head, &mut |line| {
                head.push(line);
                Ok(())
            })?;
            match header::find(&head, reading) {
                Ok((_, header)) => found.push((name, header)),
                Err(problem) => failures.push(format!("sheet `{name}`: {problem}")),
            }
        }
        if found.len() > 1 {
            let names: Vec<_> = found.iter().map(|(name, _)| name).collect();
            bail!("the sheets {names:?} each have the key's column: choose one with --sheet");
        }
        found.pop().ok_or_else(|| anyhow!("{}", failures.join("\n  ")))
    }

    /// Completes the notes of the one sheet that is read whole.
    fn complete_notes(&mut self, sheet: &str) -> Result<()> {
        let notes = self.notes.entry(sheet.to_owned()).or_default();
        match &mut self.sheets {
            Sheets::Xlsx(workbook) => *notes = xlsx::notes(workbook, sheet).map_err(unreadable)?,
            Sheets::Xls(workbook) => {
                notes.merge(workbook.merge_cells_by_sheet_name(sheet).map_err(unreadable)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives `sink` the lines that are not blank.
    fn lines(&mut self, sheet: &str, part: Part, sink: Sink<'_, Line>) -> Result<()> {
        let notes = &*self.notes.entry(sheet.to_owned()).or_default();
        let mut lines = Lines::new(notes, part, sink);
        if let Sheets::Xlsx(workbook) = &mut self.sheets {
            return xlsx::read(workbook, sheet, lines);
        }
        let range = self.sheets.worksheet_range(sheet).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            let place = (top + u32::try_from(row)?, left + u32::try_from(column)?);
            lines.add(place, value::cell(data, notes.looks.get(&place)))?;
        }
        lines.finish()
    }
}
