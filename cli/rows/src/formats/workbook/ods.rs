//! What an .ods holds beside its values: the text that each number shows, merged cells and hidden rows.

use std::io::{BufReader, Read};
use std::rc::Rc;

use anyhow::{Result, ensure};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::format::Shown;
use super::guard::unreadable;
use super::notes::{Notes, UNCOMPUTED};
use super::value;

/// Calamine holds all of an .ods in memory, and one element can stand for millions of cells.
const MAX_CELLS: u64 = 5_000_000;
/// One element can stand for as many spaces. No number is shown with more.
const MAX_SPACES: usize = 255;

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
            Event::Text(text) => scan.add_text(&text.xml10_content()),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", name.as_ref());
                scan.add_text(&unescape(&entity).map_err(unreadable)?);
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
    /// The text so far, if that of the current cell matters.
    shown: Option<String>,
    /// Whether the current cell is a formula with no value but a 0, and no text so far.
    is_uncomputed: bool,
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
                let is_hidden =
                    attribute("table:visibility").is_some_and(|it| it.value != "visible");
                if let Some(sheet) = self.sheets.last_mut().filter(|_| is_hidden) {
                    sheet.hidden.push(self.rows.clone());
                }
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.columns = next(&self.columns, "table:number-columns-repeated");
                let number = attribute("office:value");
                let is_late = attribute("office:date-value")
                    .is_some_and(|it| it.value.contains("T23:59:59."));
                self.shown = (number.is_some() || is_late).then(String::new);
                let is_a_value = |key: &str| key.starts_with("office:") && key.ends_with("-value");
                self.is_uncomputed = attribute("table:formula").is_some()
                    && number.is_none_or(|it| it.value.parse() == Ok(0.0))
                    && !element.attributes().flatten().any(|it| is_a_value(it.key.as_ref()));
                if let Some(sheet) = self.sheets.last_mut() {
                    let place = (self.rows.start, self.columns.start);
                    let spanned = next(&(0..self.rows.start), "table:number-rows-spanned");
                    if spanned.len() > 1 {
                        sheet.merged.insert(place, spanned.end - 1);
                    }
                }
                if self.is_uncomputed
                    || element
                        .attributes()
                        .flatten()
                        .any(|it| it.key.as_ref().starts_with("office:"))
                {
                    self.width = self.width.max(self.columns.end);
                    self.cells = u64::from(self.width) * u64::from(self.rows.end);
                    ensure!(
                        self.cells.saturating_add(self.cells_before) <= MAX_CELLS,
                        "the workbook spans over {MAX_CELLS} cells: save the sheet as CSV or .xlsx"
                    );
                }
            }
            "text:p" => {
                self.is_in_paragraph = true;
                self.is_uncomputed &= self.is_in_note;
            }
            "text:s" => {
                let count = attribute("text:c").and_then(|it| it.value.parse().ok()).unwrap_or(1);
                self.add_text(&" ".repeat(MAX_SPACES.min(count)));
            }
            "office:annotation" => self.is_in_note = true,
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        if let Some(shown) =
            self.shown.as_mut().filter(|_| self.is_in_paragraph && !self.is_in_note)
        {
            *shown += text;
        }
    }

    fn end(&mut self, name: &str) {
        match name {
            "text:p" => self.is_in_paragraph = false,
            "office:annotation" => self.is_in_note = false,
            "table:table-cell" | "table:covered-table-cell" => self.end_cell(),
            _ => {}
        }
    }

    fn end_cell(&mut self) {
        let (shown, Some(sheet)) = (self.shown.take(), self.sheets.last_mut()) else { return };
        let places =
            self.rows.clone().flat_map(|row| self.columns.clone().map(move |it| (row, it)));
        let text = shown.as_ref().map_or("", |shown| shown.trim());
        if std::mem::take(&mut self.is_uncomputed) {
            sheet.faults.extend(places.map(|place| (place, UNCOMPUTED.to_owned())));
        } else if is_an_error(text) {
            sheet.faults.extend(places.map(|place| (place, value::fault(text))));
        // A column that is too narrow shows `###`, or an exponent, in place of the digits.
        } else if !text.is_empty() && !text.contains("##") && !text.contains("E+") {
            let shown = Shown::As(Rc::from(shown.unwrap_or_default()));
            sheet.looks.extend(places.map(|place| (place, shown.clone())));
        }
    }
}

/// As `#DIV/0!`, `#N/A`, `#NV` or `Err:502`, in any language. `#INV-7` and `#1001` are numbers with a format.
fn is_an_error(text: &str) -> bool {
    let name = text.strip_prefix('#').filter(|name| name.contains(char::is_alphabetic));
    let is_named =
        name.is_some_and(|it| it.ends_with(['!', '?']) || !it.contains(char::is_numeric));
    let coded = text.split_once(':').filter(|(word, _)| ["Err", "Fehler"].contains(&word.trim()));
    is_named || coded.is_some()
}
