//! Parses the sheets of an .ods.
//!
//! Calamine is not used: it would read a text box as cell text, and copy each repeat of a cell.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;

use anyhow::{Result, ensure};
use calamine::{Data, Dimensions};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::guard::unreadable;
use super::info::{SheetInfo, UNCOMPUTED};
use super::lines::Collector;
use super::package::check_size;
use super::value::{self, Style};
use crate::formats::text::MAX_ROW_BYTES;
use crate::values::cell::{Cell, Unit};
use crate::values::number::Percent;

/// A limit on cells, needed because one XML element can stand for millions of them.
const MAX_CELLS: u64 = 5_000_000;

pub(super) struct Sheet {
    pub(super) name: String,
    pub(super) is_hidden: bool,
    pub(super) info: SheetInfo,
    /// The rows, with only their non-blank cells.
    rows: Vec<Run<Vec<Run<Content>>>>,
}

/// A range of identical rows or columns, and their content.
type Run<T> = (Range<u32>, T);

enum Content {
    Value(Data, Style),
    Error(Cell),
}

impl Sheet {
    pub(super) fn read(&self, mut lines: Collector<'_>) -> Result<()> {
        let rows =
            self.rows.iter().flat_map(|(rows, cells)| rows.clone().map(move |row| (row, cells)));
        for (row, cells) in rows {
            if !lines.wants_more() {
                break;
            }
            for (columns, content) in cells {
                columns.clone().try_for_each(|column| match content {
                    Content::Value(data, format) => lines.add((row, column), data, format),
                    Content::Error(cell) => lines.add_cell((row, column), cell.clone()),
                })?;
            }
        }
        lines.finish()
    }
}

pub(super) fn sheets(content: impl Read) -> Result<Vec<Sheet>> {
    let mut reader = Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut parser = Parser { reader, cells: 0, bytes: 0, has_formats: false };
    let (mut sheets, mut buffer) = (Vec::new(), Vec::new());
    let (mut style, mut hidden_styles) = (None, Vec::new());
    loop {
        let element = match parser.next(&mut buffer)? {
            Event::Start(element) => element,
            Event::Eof => return Ok(sheets),
            _ => continue,
        };
        match element.name().as_ref() {
            "style:style" => style = value_of(&element, "style:name"),
            "style:table-properties"
                if value_of(&element, "table:display").as_deref() == Some("false") =>
            {
                hidden_styles.push(style.take());
            }
            "table:table" => {
                let name = value_of(&element, "table:name").unwrap_or_default();
                let is_hidden = hidden_styles.contains(&value_of(&element, "table:style-name"));
                sheets.push(parser.sheet(name, is_hidden)?);
            }
            // This element contains a copy of another file's cells.
            "table:dde-links" => parser.skip(&element)?,
            name => parser.has_formats |= name.starts_with("number:"),
        }
    }
}

struct Parser<R> {
    reader: Reader<R>,
    /// The number of cells with a value so far, counting every repeat.
    cells: u64,
    /// The size of the text stored so far. [`Collector`] counts its repeats.
    bytes: u64,
    has_formats: bool,
}

impl<R: BufRead> Parser<R> {
    fn next<'a>(&mut self, buffer: &'a mut Vec<u8>) -> Result<Event<'a>> {
        buffer.clear();
        self.reader.read_event_into(buffer).map_err(unreadable)
    }

    fn skip(&mut self, element: &BytesStart<'_>) -> Result<()> {
        self.reader.read_to_end_into(element.name(), &mut Vec::new()).map(drop).map_err(unreadable)
    }

    fn sheet(&mut self, name: String, is_hidden: bool) -> Result<Sheet> {
        let mut sheet = Sheet { name, is_hidden, info: SheetInfo::default(), rows: Vec::new() };
        let (mut rows, mut columns, mut cells, mut buffer) = (0..0, 0..0, Vec::new(), Vec::new());
        loop {
            let element = match self.next(&mut buffer)? {
                Event::Start(element) => element,
                Event::End(end) if end.name().as_ref() == "table:table" => return Ok(sheet),
                Event::End(end)
                    if end.name().as_ref() == "table:table-row" && !cells.is_empty() =>
                {
                    sheet.rows.push((rows.clone(), std::mem::take(&mut cells)));
                    continue;
                }
                Event::Eof => return Err(unreadable("it is truncated")),
                _ => continue,
            };
            match element.name().as_ref() {
                "table:table-row" => {
                    rows = run_from(rows.end, &element, "table:number-rows-repeated");
                    columns = 0..0;
                    if value_of(&element, "table:visibility").is_some_and(|it| it != "visible") {
                        sheet.info.hidden.push(rows.clone());
                    }
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    columns = run_from(columns.end, &element, "table:number-columns-repeated");
                    let down = run_from(rows.start, &element, "table:number-rows-spanned");
                    let across = run_from(columns.start, &element, "table:number-columns-spanned");
                    if down.len() > 1 || across.len() > 1 {
                        let (start, end) =
                            ((down.start, across.start), (down.end - 1, across.end - 1));
                        sheet.info.merged.push(Dimensions::new(start, end));
                    }
                    let repeats = rows.len() as u64 * columns.len() as u64;
                    cells.extend(self.cell(&element, repeats)?.map(|it| (columns.clone(), it)));
                }
                "table:shapes" => self.skip(&element)?,
                _ => {}
            }
        }
    }

    fn cell(&mut self, element: &BytesStart<'_>, repeats: u64) -> Result<Option<Content>> {
        let text = self.paragraphs()?;
        // The text is limited too, since one element can stand for millions of spaces.
        self.bytes += text.as_ref().map_or(0, String::len) as u64;
        check_size(self.bytes)?;
        let content = content(element, text, self.has_formats)?;
        if content.is_some() {
            self.cells = self.cells.saturating_add(repeats);
            ensure!(
                self.cells <= MAX_CELLS,
                "the workbook has over {MAX_CELLS} cells: save the sheet as CSV or .xlsx"
            );
        }
        Ok(content)
    }

    /// Reads a cell's text up to the cell's end, skipping comments, text boxes and pictures.
    fn paragraphs(&mut self) -> Result<Option<String>> {
        let (mut text, mut depth, mut buffer) = (None::<String>, 0, Vec::new());
        loop {
            let piece = match self.next(&mut buffer)? {
                Event::Start(element) if !element.name().as_ref().starts_with("text:") => {
                    self.skip(&element)?;
                    continue;
                }
                Event::Start(element) => {
                    depth += 1;
                    match element.name().as_ref() {
                        "text:p" | "text:h" if text.is_some() => "\n".to_owned(),
                        "text:line-break" => "\n".to_owned(),
                        "text:tab" => "\t".to_owned(),
                        "text:s" => {
                            " ".repeat(run_from(0, &element, "text:c").len().min(MAX_ROW_BYTES + 1))
                        }
                        _ => String::new(),
                    }
                }
                Event::Text(piece) if depth > 0 => piece.xml10_content().into_owned(),
                Event::CData(piece) if depth > 0 => piece.xml10_content().into_owned(),
                Event::GeneralRef(name) if depth > 0 => {
                    unescape(&format!("&{};", name.as_ref())).map_err(unreadable)?.into_owned()
                }
                Event::End(_) if depth > 0 => {
                    depth -= 1;
                    continue;
                }
                Event::End(_) => return Ok(text),
                Event::Eof => return Err(unreadable("it is truncated")),
                _ => continue,
            };
            let text = text.get_or_insert_default();
            *text += &piece;
            ensure!(
                text.len() <= MAX_ROW_BYTES,
                "a cell is over the limit of {} MiB",
                MAX_ROW_BYTES >> 20
            );
        }
    }
}

/// Returns a cell's content, or `None` if it is blank. `text` is what the cell shows.
fn content(
    element: &BytesStart<'_>,
    text: Option<String>,
    has_formats: bool,
) -> Result<Option<Content>> {
    let stored = |name| value_of(element, name);
    let kind = stored("office:value-type").unwrap_or_default();
    let data = if let Some(number) = stored("office:value") {
        Data::Float(number.trim().parse().map_err(unreadable)?)
    } else if let Some(date) = stored("office:date-value") {
        Data::DateTimeIso(date)
    } else if let Some(time) = stored("office:time-value") {
        Data::DurationIso(time)
    } else if let Some(value) = stored("office:boolean-value") {
        Data::Bool(value.eq_ignore_ascii_case("true"))
    } else {
        stored("office:string-value").or(text.clone()).map_or(Data::Empty, Data::String)
    };

    let shown = text.as_deref().unwrap_or_default().trim();
    let is_marked_as_an_error =
        kind == "error" || stored("calcext:value-type").as_deref() == Some("error");
    if is_marked_as_an_error || (matches!(data, Data::Float(_)) && is_an_error(shown)) {
        return Ok(Some(Content::Error(value::error(shown))));
    }
    if stored("table:formula").is_some()
        && text.is_none()
        && [Data::Empty, Data::Float(0.0)].contains(&data)
    {
        return Ok(Some(Content::Error(Cell::Error(UNCOMPUTED.to_owned()))));
    }

    let unit = match stored("office:currency") {
        _ if kind == "percentage" => Unit::Percent(Percent::Fraction),
        Some(code) if !code.is_empty() => Unit::Currency(code),
        _ => Unit::from_text(shown),
    };
    let saved = |shown| Style::Saved { shown, unit: unit.clone() };
    let format = match &data {
        Data::Empty => return Ok(None),
        Data::String(stored) if text.as_ref().is_none_or(|text| text == stored) => Style::Plain,
        Data::String(_) => saved(Ok(shown.to_owned())),
        _ if shown.contains("##") => saved(Err("a column that is too narrow".to_owned())),
        _ if text.is_none() && (has_formats || kind == "percentage") => {
            saved(Err("a format whose text was not saved".to_owned()))
        }
        // A narrow column also shows a long number with an exponent.
        _ if text.is_none() || shown.contains("E+") => Style::Plain,
        _ => saved(Ok(shown.to_owned())),
    };
    Ok(Some(Content::Value(data, format)))
}

/// Matches errors in any language (`#DIV/0!`, `#N/A`, `#NV`, `Err:502`), but not `#INV-7` or `#1001`.
fn is_an_error(text: &str) -> bool {
    let name = text.strip_prefix('#').filter(|name| name.contains(char::is_alphabetic));
    let is_named =
        name.is_some_and(|it| it.ends_with(['!', '?']) || !it.contains(char::is_numeric));
    let coded = text.split_once(':').filter(|(word, _)| ["Err", "Fehler"].contains(&word.trim()));
    is_named || coded.is_some()
}

/// Returns an attribute by qualified name, since `office:` and `calcext:` both have a `value-type`.
fn value_of(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = element.try_get_attribute(name).ok()??;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

/// Returns the range from `start` whose length is the attribute `count`, or 1 by default.
fn run_from(start: u32, element: &BytesStart<'_>, count: &str) -> Range<u32> {
    let count = value_of(element, count).and_then(|count| count.parse().ok()).unwrap_or(1);
    start..start.saturating_add(u32::max(count, 1))
}
