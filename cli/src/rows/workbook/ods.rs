//! What an .ods holds beside its values: the text that each number shows, and which cells are merged.

use std::io::{BufReader, Read};

use anyhow::{Result, ensure};
use quick_xml::events::{BytesStart, Event};

use super::value::Shown;
use super::{Notes, unreadable};

/// Calamine holds all of an .ods in memory, and one element can stand for millions of cells.
const MAX_CELLS: u64 = 5_000_000;

/// One for each sheet, in the workbook's order.
pub(super) fn notes(content: impl Read) -> Result<Vec<Notes>> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let (mut scan, mut buffer) = (Scan::default(), Vec::new());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Start(element) => scan.start(&element)?,
            Event::End(element) => scan.end(element.name().as_ref()),
            Event::Text(text) if scan.is_in_paragraph && !scan.is_in_note => {
                scan.shown.iter_mut().for_each(|shown| shown.push_str(&text.xml10_content()));
            }
            Event::Eof => return Ok(scan.sheets),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Scan {
    sheets: Vec<Notes>,
    /// The rows and the columns that the current element stands for.
    rows: std::ops::Range<u32>,
    columns: std::ops::Range<u32>,
    /// How far to the right the sheet has a value.
    width: u32,
    /// The area that this sheet's values span, and that of the sheets before it.
    cells: u64,
    cells_before: u64,
    /// The text so far, if the current cell has a number.
    shown: Option<String>,
    is_in_paragraph: bool,
    is_in_note: bool,
}

impl Scan {
    fn start(&mut self, element: &BytesStart<'_>) -> Result<()> {
        let attribute = |name: &str| element.try_get_attribute(name).ok().flatten();
        let next = |range: &std::ops::Range<u32>, name| {
            let count = attribute(name).and_then(|it| it.value.parse().ok()).unwrap_or(1);
            range.end..range.end.saturating_add(count)
        };
        match element.name().as_ref() {
            "table:table" => {
                self.sheets.push(Notes::default());
                self.cells_before += std::mem::take(&mut self.cells);
                (self.rows, self.width) = (0..0, 0);
            }
            "table:table-row" => {
                (self.rows, self.columns) = (next(&self.rows, "table:number-rows-repeated"), 0..0);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.columns = next(&self.columns, "table:number-columns-repeated");
                self.shown = attribute("office:value").map(|_| String::new());
                if let Some(sheet) = self.sheets.last_mut() {
                    let place = (self.rows.start, self.columns.start);
                    let spanned = next(&(0..self.rows.start), "table:number-rows-spanned");
                    if spanned.len() > 1 {
                        sheet.merged.insert(place, spanned.end - 1);
                    }
                }
                if element.attributes().flatten().any(|it| it.key.as_ref().starts_with("office:")) {
                    self.width = self.width.max(self.columns.end);
                    self.cells = u64::from(self.width) * u64::from(self.rows.end);
                    ensure!(
                        self.cells.saturating_add(self.cells_before) <= MAX_CELLS,
                        "the workbook spans over {MAX_CELLS} cells: save the sheet as CSV or .xlsx"
                    );
                }
            }
            "text:p" => self.is_in_paragraph = true,
            "office:annotation" => self.is_in_note = true,
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, name: &str) {
        match name {
            "text:p" => self.is_in_paragraph = false,
            "office:annotation" => self.is_in_note = false,
            "table:table-cell" | "table:covered-table-cell" => {
                // A column that is too narrow shows `###`, or an exponent, in place of the digits.
                let is_whole = |text: &String| {
                    !text.is_empty() && !text.contains("##") && !text.contains("E+")
                };
                let (Some(shown), Some(sheet)) =
                    (self.shown.take().filter(is_whole), self.sheets.last_mut())
                else {
                    return;
                };
                for row in self.rows.clone() {
                    let cells = self.columns.clone().map(|column| (row, column));
                    sheet
                        .looks
                        .extend(cells.map(|place| (place, Shown::As(shown.trim().to_owned()))));
                }
            }
            _ => {}
        }
    }
}
