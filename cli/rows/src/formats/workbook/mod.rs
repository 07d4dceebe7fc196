//! Reads a sheet's lines from .xlsx, .xlsb, .xls or .ods. Calamine reads the first three's values.
//!
//! Values are not all that a sheet shows: a key such as `00007` is often the number 7 with a format.
//! `xlsx`, `xlsb` and `xls` each find the rest in their kind of file, as [`Notes`].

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
use calamine::{Reader, SheetType, SheetVisible, Xls, Xlsb, Xlsx};

use crate::spool::temporary_file;
use crate::values::record::{Line, Sink};
use guard::library;
use lines::Lines;
pub(crate) use lines::{Part, View};
use notes::Notes;
use ods::Sheet;
use package::{MAX_UNPACKED_BYTES, ODS_CONTENT, Package, check_size};
use xlsx::Styles;

pub(crate) const MAGIC_BYTES: u64 = 4;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// The signature of an .xls, and of any workbook that has a password.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

pub(crate) fn has_magic(start: &[u8]) -> bool {
    [ZIP_MAGIC, COMPOUND_MAGIC].contains(&start)
}

pub(crate) struct Workbook {
    kind: Kind,
    /// Each sheet's name, and whether it is a visible sheet of cells.
    sheets: Vec<(String, bool)>,
    /// The notes by sheet name. An .ods keeps its notes in its sheets instead.
    notes: HashMap<String, Notes>,
}

enum Kind {
    Xlsx(Xlsx<BufReader<File>>, Package, Styles),
    Xlsb(Xlsb<BufReader<File>>, Package),
    Xls(Xls<BufReader<File>>),
    Ods(Vec<Sheet>),
}

impl Workbook {
    pub(crate) fn open(bytes: impl Read) -> Result<Self> {
        // The input is copied because it may be a pipe, and is read more than once.
        let mut file = temporary_file()?;
        check_size(io::copy(&mut bytes.take(MAX_UNPACKED_BYTES + 1), &mut file)?)?;
        let mut magic = [0; MAGIC_BYTES as usize];
        file.rewind().and_then(|()| file.read_exact(&mut magic))?;
        if magic == COMPOUND_MAGIC {
            let notes = xls::notes(&file)?;
            file.rewind()?;
            let workbook = library(|| Xls::new(BufReader::new(file)))?;
            let notes = workbook.sheet_names().into_iter().zip(notes).collect();
            return Ok(Self { sheets: listed(&workbook), kind: Kind::Xls(workbook), notes });
        }

        let mut package = Package::open(file)?;
        let (sheets, kind) = if package.has(ODS_CONTENT) {
            package.check()?;
            let sheets = ods::sheets(package.part(ODS_CONTENT)?)?;
            (sheets.iter().map(|it| (it.name.clone(), !it.is_hidden)).collect(), Kind::Ods(sheets))
        } else if package.has(xlsb::WORKBOOK) {
            let copy = package.copy()?;
            let workbook = library(|| Xlsb::new(copy))?;
            (listed(&workbook), Kind::Xlsb(workbook, package))
        } else {
            let copy = package.copy()?;
            let workbook = library(|| Xlsx::new(copy))?;
            let styles = xlsx::styles(&mut package)?;
            (listed(&workbook), Kind::Xlsx(workbook, package, styles))
        };
        Ok(Self { kind, sheets, notes: HashMap::new() })
    }

    pub(crate) fn sheet_names(&self) -> Vec<String> {
        self.sheets.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Returns the names of the sheets that are neither hidden nor charts.
    pub(crate) fn visible_sheets(&self) -> Vec<String> {
        self.sheets.iter().filter(|(_, is_visible)| *is_visible).map(|it| it.0.clone()).collect()
    }

    /// Collects the notes that need a scan of the entire sheet. Call this before reading its rows.
    pub(crate) fn complete_notes(&mut self, sheet: &str) -> Result<()> {
        let notes = self.notes.entry(sheet.to_owned()).or_default();
        match &mut self.kind {
            Kind::Xlsx(workbook, package, styles) => {
                *notes = xlsx::notes(workbook, package, styles, sheet)?
            }
            Kind::Xlsb(workbook, package) => *notes = xlsb::notes(workbook, package, sheet)?,
            Kind::Xls(workbook) => {
                notes.merged = library(|| workbook.merge_cells_by_sheet_name(sheet))?
            }
            Kind::Ods(_) => {}
        }
        Ok(())
    }

    /// Passes the sheet's non-blank lines to `sink`.
    pub(crate) fn lines(&mut self, sheet: &str, view: View, sink: Sink<'_, Line>) -> Result<()> {
        let notes = &*self.notes.entry(sheet.to_owned()).or_default();
        match &mut self.kind {
            Kind::Xlsx(workbook, _, styles) => {
                xlsx::read(workbook, sheet, &styles.looks, Lines::new(notes, view, sink))
            }
            Kind::Xlsb(workbook, _) => xlsb::read(workbook, sheet, Lines::new(notes, view, sink)),
            Kind::Xls(workbook) => xls::read(workbook, sheet, Lines::new(notes, view, sink)),
            Kind::Ods(sheets) => {
                let sheet = sheets.iter().find(|it| it.name == sheet);
                sheet.map_or(Ok(()), |sheet| sheet.read(Lines::new(&sheet.notes, view, sink)))
            }
        }
    }
}

fn listed(workbook: &impl Reader<BufReader<File>>) -> Vec<(String, bool)> {
    let sheets = workbook.sheets_metadata().iter().map(|sheet| {
        let is_visible =
            sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet;
        (sheet.name.clone(), is_visible)
    });
    sheets.collect()
}
