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

use anyhow::{Context, Result, anyhow, bail, ensure};
use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};

use super::cell::{BLANK, Line, Record};
use super::columns::Columns;
use super::header::{self, Header};
use super::input::Wanted;
use super::table::{PassedOver, Table};
use super::{Problems, Sink};
use crate::spool::temporary_file;
use guard::library;
use lines::Lines;
use notes::Notes;
use package::{ODS_CONTENT, Package};

pub(super) const MAGIC_BYTES: u64 = 4;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Of .xls, and of any workbook that has a password.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

/// Room for half a million rows of a usual export.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

pub(super) fn has_magic(start: &[u8]) -> bool {
    [ZIP_MAGIC, COMPOUND_MAGIC].contains(&start)
}

fn check_size(bytes: u64) -> Result<()> {
    let limit = MAX_UNPACKED_BYTES >> 20;
    ensure!(
        bytes <= MAX_UNPACKED_BYTES,
        "the workbook unpacks to over {limit} MiB: save the sheet as CSV"
    );
    Ok(())
}

pub(super) struct Workbook {
    sheets: Sheets<BufReader<File>>,
    /// `None` for an .xls.
    package: Option<Package>,
    /// By the sheet's name.
    notes: HashMap<String, Notes>,
}

impl Workbook {
    pub(super) fn open(bytes: impl Read) -> Result<Self> {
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

    /// The sheet's own spelling of `name`.
    pub(super) fn sheet_called(&self, name: &str, wanted: &Wanted<'_>) -> Result<String> {
        let all = Columns::new(self.sheets.sheet_names());
        let flag = if wanted.is_for_a_lookup { "the sheet of --lookup" } else { "--sheet" };
        let index = all.position(name).with_context(|| {
            format!("no sheet is called `{name}`: {flag} must be one of {}", all.listed())
        })?;
        Ok(all.names()[index].clone())
    }

    pub(super) fn read(
        &mut self,
        wanted: &Wanted<'_>,
        problems: &Problems,
        sink: Sink<'_, Record>,
    ) -> Result<PassedOver> {
        let (sheet, header) = self.choose_sheet(wanted)?;
        self.complete_notes(&sheet)?;
        let mut table = Table::new(header.clone(), wanted, problems, sink)?;
        self.lines(&sheet, wanted, Some(&header), &mut |mut line| {
            // A sheet has no short rows, only blank cells.
            line.cells.resize(line.cells.len().max(header.columns.names().len()), BLANK);
            table.add(line)
        })?;
        Ok(table.finish())
    }

    fn choose_sheet(&mut self, wanted: &Wanted<'_>) -> Result<(String, Header)> {
        let names: Vec<_> = match wanted.sheet {
            Some(name) => vec![self.sheet_called(name, wanted)?],
            None => (self.sheets.sheets_metadata().iter())
                .filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet)
                .map(|sheet| sheet.name.clone())
                .filter(|name| !wanted.other_sheets.contains(name))
                .collect(),
        };
        ensure!(!names.is_empty(), "the workbook has no sheet that could hold the rows");

        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for name in names {
            let mut head = Vec::new();
            self.lines(&name, wanted, None, &mut |line| {
                head.push(line);
                Ok(())
            })?;
            match header::find(&head, wanted) {
                Ok((_, header)) => found.push((name, header)),
                Err(problem) => failures.push(format!("sheet `{name}`: {problem}")),
            }
        }
        if found.len() > 1 {
            let names: Vec<_> = found.iter().map(|(name, _)| name).collect();
            let how = if wanted.is_for_a_lookup { "as FILE/SHEET" } else { "with --sheet" };
            bail!(
                "the sheets {names:?} each have the column `{}`: choose one {how}",
                wanted.key[0]
            );
        }
        found.pop().ok_or_else(|| anyhow!("{}", failures.join("\n  ")))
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

    /// Gives `sink` the lines that are not blank. Without a header, only the first few.
    fn lines(
        &mut self,
        sheet: &str,
        wanted: &Wanted<'_>,
        header: Option<&Header>,
        sink: Sink<'_, Line>,
    ) -> Result<()> {
        let notes = &*self.notes.entry(sheet.to_owned()).or_default();
        let mut lines = Lines::new(notes, wanted, header, sink);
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
