//! Reads a sheet's lines from .xlsx, .xlsb, .xls or .ods. Calamine reads the first three's values.
//!
//! Values are not all that a sheet shows: a key such as `00007` is often the number 7 with a format.
//! `xlsx`, `xlsb` and `xls` each find the rest in their kind of file, as [`SheetInfo`].

mod datetime;
mod format;
mod guard;
mod info;
mod lines;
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
use crate::values::record::{RawRow, Sink};
use guard::guarded;
use info::SheetInfo;
use lines::Collector;
pub(crate) use lines::{RowRange, View};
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
    /// The metadata by sheet name. An .ods keeps it in its sheets instead.
    info: HashMap<String, SheetInfo>,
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
            let info = xls::info(&file)?;
            file.rewind()?;
            let workbook = guarded(|| Xls::new(BufReader::new(file)))?;
            let info = workbook.sheet_names().into_iter().zip(info).collect();
            return Ok(Self { sheets: listed(&workbook), kind: Kind::Xls(workbook), info });
        }

        let mut package = Package::open(file)?;
        let (sheets, kind) = if package.has(ODS_CONTENT) {
            package.check()?;
            let sheets = ods::sheets(package.part(ODS_CONTENT)?)?;
            (sheets.iter().map(|it| (it.name.clone(), !it.is_hidden)).collect(), Kind::Ods(sheets))
        } else if package.has(xlsb::WORKBOOK) {
            let copy = package.copy()?;
            let workbook = guarded(|| Xlsb::new(copy))?;
            (listed(&workbook), Kind::Xlsb(workbook, package))
        } else {
            let copy = package.copy()?;
            let workbook = guarded(|| Xlsx::new(copy))?;
            let styles = xlsx::styles(&mut package)?;
            (listed(&workbook), Kind::Xlsx(workbook, package, styles))
        };
        Ok(Self { kind, sheets, info: HashMap::new() })
    }

    pub(crate) fn sheet_names(&self) -> Vec<String> {
        self.sheets.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Returns the names of the sheets that are neither hidden nor charts.
    pub(crate) fn visible_sheets(&self) -> Vec<String> {
        self.sheets.iter().filter(|(_, is_visible)| *is_visible).map(|it| it.0.clone()).collect()
    }

    /// Collects the metadata that needs a scan of the entire sheet. Call this before reading its rows.
    pub(crate) fn load_info(&mut self, sheet: &str) -> Result<()> {
        let info = self.info.entry(sheet.to_owned()).or_default();
        match &mut self.kind {
            Kind::Xlsx(workbook, package, styles) => {
                *info = xlsx::info(workbook, package, styles, sheet)?
            }
            Kind::Xlsb(workbook, package) => *info = xlsb::info(workbook, package, sheet)?,
            Kind::Xls(workbook) => {
                info.merged = guarded(|| workbook.merge_cells_by_sheet_name(sheet))?
            }
            Kind::Ods(_) => {}
        }
        Ok(())
    }

    /// Passes the sheet's non-blank lines to `sink`.
    pub(crate) fn lines(&mut self, sheet: &str, view: View, sink: Sink<'_, RawRow>) -> Result<()> {
        let info = &*self.info.entry(sheet.to_owned()).or_default();
        match &mut self.kind {
            Kind::Xlsx(workbook, _, styles) => {
                xlsx::read(workbook, sheet, &styles.formats, Collector::new(info, view, sink))
            }
            Kind::Xlsb(workbook, _) => {
                xlsb::read(workbook, sheet, Collector::new(info, view, sink))
            }
            Kind::Xls(workbook) => xls::read(workbook, sheet, Collector::new(info, view, sink)),
            Kind::Ods(sheets) => {
                let sheet = sheets.iter().find(|it| it.name == sheet);
                sheet.map_or(Ok(()), |sheet| sheet.read(Collector::new(&sheet.info, view, sink)))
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
