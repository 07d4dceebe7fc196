//! The lines of a sheet in .xlsx, .xlsb, .xls or .ods. Calamine reads the values.
//!
//! Values are not all that a sheet shows: a key such as `00007` is often the number 7 with a format.
//! `xlsx`, `xlsb`, `xls` and `ods` each find the rest in their kind of file, as [`Notes`].

mod format;
mod guard;
mod lines;
mod moment;
mod notes;
mod ods;
mod package;
mod value;
mod xls;
mod xlsb;
mod xlsx;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use anyhow::Result;
use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};

use crate::spool::temporary_file;
use crate::values::record::{Line, Sink};
use guard::library;
use lines::Lines;
pub(crate) use lines::{Part, View};
use notes::Notes;
use package::{MAX_UNPACKED_BYTES, ODS_CONTENT, Package, check_size};

pub(crate) const MAGIC_BYTES: u64 = 4;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Of .xls, and of any workbook that has a password.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

pub(crate) fn has_magic(start: &[u8]) -> bool {
    [ZIP_MAGIC, COMPOUND_MAGIC].contains(&start)
}

pub(crate) struct Workbook {
    sheets: Sheets<BufReader<File>>,
    /// `None` for an .xls.
    package: Option<Package>,
    /// By the sheet's name.
    notes: HashMap<String, Notes>,
}

impl Workbook {
    pub(crate) fn open(bytes: impl Read) -> Result<Self> {
        // A copy, since the input may be a pipe, and is read more than once.
        let mut file = temporary_file()?;
        check_size(io::copy(&mut bytes.take(MAX_UNPACKED_BYTES + 1), &mut file)?)?;
        let mut magic = [0; MAGIC_BYTES as usize];
        file.rewind().and_then(|()| file.read_exact(&mut magic))?;
        if magic == COMPOUND_MAGIC {
            let notes = xls::notes(&file)?;
            file.rewind()?;
            let sheets = Sheets::Xls(library(|| Xls::new(BufReader::new(file)))?);
            return Ok(Self::with(sheets, None, notes));
        }

        let (mut package, mut copy) = Package::open(file)?;
        copy.rewind()?;
        let (copy, mut notes) = (BufReader::new(copy), Vec::new());
        let sheets = if package.has(ODS_CONTENT) {
            notes = ods::notes(package.part(ODS_CONTENT)?)?;
            Sheets::Ods(library(|| Ods::new(copy))?)
        } else if package.has(xlsb::WORKBOOK) {
            Sheets::Xlsb(library(|| Xlsb::new(copy))?)
        } else {
            Sheets::Xlsx(library(|| Xlsx::new(copy))?)
        };
        Ok(Self::with(sheets, Some(package), notes))
    }

    /// `notes` are in the order of the sheets.
    fn with(sheets: Sheets<BufReader<File>>, package: Option<Package>, notes: Vec<Notes>) -> Self {
        Self { notes: sheets.sheet_names().into_iter().zip(notes).collect(), package, sheets }
    }

    pub(crate) fn sheet_names(&self) -> Vec<String> {
        self.sheets.sheet_names()
    }

    /// Those that are neither hidden nor charts.
    pub(crate) fn visible_sheets(&self) -> Vec<String> {
        (self.sheets.sheets_metadata().iter())
            .filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet)
            .map(|sheet| sheet.name.clone())
            .collect()
    }

    /// Completes the notes of a sheet that is read whole.
    fn complete_notes(&mut self, sheet: &str) -> Result<()> {
        let notes = self.notes.entry(sheet.to_owned()).or_default();
        match (&mut self.sheets, &mut self.package) {
            (Sheets::Xlsx(workbook), Some(package)) => {
                *notes = xlsx::notes(workbook, package, sheet)?
            }
            (Sheets::Xlsb(workbook), Some(package)) => {
                *notes = xlsb::notes(workbook, package, sheet)?
            }
            (Sheets::Xls(workbook), _) => {
                notes.merge(library(|| workbook.merge_cells_by_sheet_name(sheet))?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives `sink` the lines that are not blank.
    pub(crate) fn lines(&mut self, sheet: &str, view: View, sink: Sink<'_, Line>) -> Result<()> {
        if matches!(view.part, Part::Below { .. }) {
            self.complete_notes(sheet)?;
        }
        let notes = &*self.notes.entry(sheet.to_owned()).or_default();
        let mut lines = Lines::new(notes, view, sink);
        let range = match &mut self.sheets {
            Sheets::Xlsx(workbook) => return xlsx::read(workbook, sheet, lines),
            Sheets::Xlsb(workbook) => return xlsb::read(workbook, sheet, lines),
            in_memory => library(|| in_memory.worksheet_range(sheet))?,
        };
        // A formula with no value is not among the cells.
        let mut faults = notes.faults.keys().copied().peekable();
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            let place = (top + u32::try_from(row)?, left + u32::try_from(column)?);
            while let Some(fault) = faults.next_if(|fault| *fault <= place) {
                lines.add(fault, &Data::Empty, None)?;
            }
            lines.add(place, data, notes.looks.get(&place))?;
        }
        faults.try_for_each(|fault| lines.add(fault, &Data::Empty, None))?;
        lines.finish()
    }
}
