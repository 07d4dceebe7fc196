//! The lines of a sheet in .xlsx, .xls or .ods. Calamine reads the values.
//!
//! A key such as `00007` is often the number 7 with a format. Calamine gives the formats of .xlsx
//! only, so `xls` and `ods` find out what the other two show.

mod ods;
mod value;
mod xls;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow, bail, ensure};
use calamine::{DataRef, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};
use zip::ZipArchive;

use super::cell::{self, BLANK, Cell, Line, Record};
use super::header::{self, TITLE_LINES};
use super::table::Table;
use super::{Problems, Reading, Sink};
use value::Shown;

pub(super) const MAGIC_BYTES: u64 = 4;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Of .xls, and of any workbook that has a password.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

/// Room for half a million rows of a usual export.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;
/// As many as Excel has.
const MAX_COLUMNS: u32 = 16_384;

/// How each cell that has a number is shown, by its row and column from 0.
type Looks = HashMap<(u32, u32), Shown>;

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
        let width = header.names.len();
        let mut table = Table::new(header, reading, problems, sink)?;
        let uncomputed = workbook.uncomputed(&sheet)?;
        workbook.lines(&sheet, usize::MAX, &uncomputed, &mut |mut line| {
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
    /// By sheet. Empty for .xlsx.
    looks: Vec<Looks>,
}

impl Workbook {
    fn open(mut file: File) -> Result<Self> {
        let mut magic = [0; MAGIC_BYTES as usize];
        file.rewind().and_then(|()| file.read_exact(&mut magic))?;
        if magic == COMPOUND_MAGIC {
            let looks = xls::looks(&file).map_err(unreadable)?;
            file.rewind()?;
            let sheets = Sheets::Xls(Xls::new(BufReader::new(file)).map_err(unreadable)?);
            return Ok(Self { sheets, looks });
        }

        let mut archive = ZipArchive::new(&file).map_err(unreadable)?;
        check_unpacked_size(&mut archive)?;
        let looks = archive.by_name("content.xml").ok().map(ods::looks).transpose()?;
        let file = BufReader::new(file);
        let sheets = match looks {
            Some(_) => Sheets::Ods(Ods::new(file).map_err(unreadable)?),
            None => Sheets::Xlsx(Xlsx::new(file).map_err(unreadable)?),
        };
        Ok(Self { sheets, looks: looks.unwrap_or_default() })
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
            self.lines(&name, TITLE_LINES + 1, &HashSet::new(), &mut |line| {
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

    /// The formulas that were saved with no value, as a script may write them. They would read as blank.
    fn uncomputed(&mut self, sheet: &str) -> Result<HashSet<(u32, u32)>> {
        let mut places = HashSet::new();
        if let Sheets::Xlsx(workbook) = &mut self.sheets {
            let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
            while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(unreadable)? {
                if cell.formula.is_some() && cell.value == DataRef::Empty {
                    places.insert(cell.pos);
                }
            }
        }
        Ok(places)
    }

    /// Gives `sink` the first `limit` lines that are not blank.
    fn lines(
        &mut self,
        sheet: &str,
        limit: usize,
        uncomputed: &HashSet<(u32, u32)>,
        sink: Sink<'_, Line>,
    ) -> Result<()> {
        let mut lines = Lines { line: None, left: limit, sink };
        if let Sheets::Xlsx(workbook) = &mut self.sheets {
            let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
            let looks: Vec<_> = reader.styles().iter().map(Shown::of_style).collect();
            while lines.left > 0
                && let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)?
            {
                let value = if uncomputed.contains(&cell.get_position()) {
                    Cell::Fault("no value until a spreadsheet saves the workbook".to_owned())
                } else {
                    value::cell(&cell.get_value().clone().into(), looks.get(style))
                };
                lines.add(cell.get_position(), value)?;
            }
        } else {
            let range = self.sheets.worksheet_range(sheet).map_err(unreadable)?;
            let index = self.sheets.sheet_names().iter().position(|name| name == sheet);
            let looks = index.and_then(|index| self.looks.get(index));
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                let place = (top + u32::try_from(row)?, left + u32::try_from(column)?);
                lines.add(place, value::cell(data, looks.and_then(|looks| looks.get(&place))))?;
            }
        }
        lines.flush()
    }
}

/// Gathers cells, which come row by row, into lines.
struct Lines<'a> {
    line: Option<Line>,
    left: usize,
    sink: Sink<'a, Line>,
}

impl Lines<'_> {
    fn add(&mut self, (row, column): (u32, u32), cell: Cell) -> Result<()> {
        if cell.is_blank() {
            return Ok(());
        }
        ensure!(column < MAX_COLUMNS, unreadable("it has too many columns"));
        let (number, column) = (u64::from(row) + 1, column as usize);
        if self.line.as_ref().is_some_and(|line| line.number != number) {
            self.flush()?;
        }
        let cells = &mut self.line.get_or_insert(Line { number, cells: Vec::new() }).cells;
        cells.resize(cells.len().max(column + 1), BLANK);
        cells[column] = cell;
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let Some(line) = self.line.take().filter(|_| self.left > 0) else { return Ok(()) };
        self.left -= 1;
        (self.sink)(line)
    }
}
