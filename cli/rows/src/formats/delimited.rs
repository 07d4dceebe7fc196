//! Reads CSV that is separated by commas, semicolons, tabs or vertical bars.
//!
//! The csv crate accepts any quoting, so one stray quote would silently swallow the rows after it.
//! Most of this file compares each record with the text that it was parsed from.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use csv::{ByteRecord, Reader, ReaderBuilder};

use super::text::{HEAD_BYTES, RowBuffer};
use crate::options::accept::{Accepted, Risk};
use crate::values::cell::Cell;
use crate::values::columns::MAX_COLUMNS;
use crate::values::record::{RawRow, Sink};
use crate::values::spelling;

/// The separators to try. A file with one column matches them all, and the last one is chosen.
const SEPARATORS: [u8; 4] = *b"|\t;,";

/// One way to read one of a file's first lines.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    /// The line's offset in bytes.
    offset: usize,
    separator: u8,
    /// Whether the line may continue past the bytes that were read.
    pub(crate) is_truncated: bool,
}

/// The layout of a file's rows, as inferred from its header.
pub(crate) struct Layout {
    pub(crate) start: Start,
    /// The number of columns that have a name.
    pub(crate) width: usize,
    pub(crate) key_column: usize,
    /// Whether a space follows each separator, as in `a, b`. Such a space is not part of the cell.
    pub(crate) is_spaced: bool,
}

/// Parses each of the first `count` lines once with each separator.
pub(crate) fn first_lines(head: &[u8], count: usize) -> Result<(Vec<RawRow>, Vec<Start>)> {
    let (mut lines, mut starts) = (Vec::new(), Vec::new());
    for (number, offset) in line_starts(head).take(count) {
        for separator in SEPARATORS {
            let (mut parser, mut record) = (parser(&head[offset..], separator), ByteRecord::new());
            parser.read_byte_record(&mut record)?;
            // One extra column is kept, so that a header over the limit can be detected.
            record.truncate(MAX_COLUMNS + 1);
            let cells = cells(&record).into_iter().map(Cell::Text).collect();
            lines.push(RawRow { number, cells, ..RawRow::default() });
            let is_truncated = offset + parser.position().byte() as usize == HEAD_BYTES;
            starts.push(Start { offset, separator, is_truncated });
        }
    }
    Ok((lines, starts))
}

/// Returns the number and the offset of each line that is not empty.
fn line_starts(text: &[u8]) -> impl Iterator<Item = (u64, usize)> {
    let mut number = 1;
    (0..text.len()).filter_map(move |at| {
        let (byte, before) = (text[at], at.checked_sub(1).map_or(b'\n', |before| text[before]));
        number += u64::from(byte == b'\r' || (byte == b'\n' && (at == 0 || before != b'\r')));
        (b"\r\n".contains(&before) && !b"\r\n".contains(&byte)).then_some((number, at))
    })
}

pub(crate) fn read(
    mut text: RowBuffer,
    layout: &Layout,
    accepted: &Accepted,
    sink: Sink<'_, RawRow>,
) -> Result<()> {
    (0..layout.start.offset).try_for_each(|_| text.skip())?;
    let (mut reader, mut record, mut end) =
        (parser(text, layout.start.separator), ByteRecord::new(), 0);
    while reader.read_byte_record(&mut record)? {
        let start = std::mem::replace(&mut end, reader.position().byte());
        let (number, raw) = reader.get_mut().take_row((end - start) as usize)?;
        let cells = cells(&record);
        match unquoted_cells(&raw, &cells) {
            Some(unquoted) => {
                if !accepted.has(Risk::Quotes) {
                    layout.check_quotes(number, &raw, &unquoted)?;
                }
                sink(layout.line(number, cells))?;
            }
            // Most programs that write tabs quote nothing, so a quote there is only text.
            None if layout.start.separator == b'\t' => {
                for (number, line) in (number..).zip(physical_lines(&raw)) {
                    sink(layout.line(number, line.split('\t').map(literal).collect()))?;
                }
            }
            None => bail!(
                "line {number}: a quote is not closed, or has text after it: write a quote inside quotes as \"\""
            ),
        }
    }
    Ok(())
}

impl Layout {
    fn line(&self, number: u64, cells: Vec<String>) -> RawRow {
        let cells = cells.into_iter().enumerate().map(|(column, mut cell)| {
            if self.is_spaced && column > 0 && cell.starts_with(' ') {
                cell.remove(0);
            }
            Cell::Text(if cell.contains('\r') { cell.replace("\r\n", "\n") } else { cell })
        });
        RawRow { number, cells: cells.collect(), ..RawRow::default() }
    }

    /// Rejects quoting that is valid but probably unintended.
    fn check_quotes(&self, line: u64, raw: &str, unquoted: &[&str]) -> Result<()> {
        ensure!(
            !unquoted
                .iter()
                .any(|cell| cell.starts_with(' ') && cell.trim_start().starts_with('"')),
            Risk::Quotes.refusal(format!("line {line}: there is a space before an opening quote, which would be sent as text: remove it"))
        );
        ensure!(
            !raw.contains(['\r', '\n']) || !self.looks_like_rows(raw),
            Risk::Quotes.refusal(format!(
                "line {line}: a quote opens a cell that seems to swallow the next rows: remove it"
            ))
        );
        Ok(())
    }

    /// Returns whether each line of a record would be a complete row without the quotes, and a
    /// later line has a key shaped like the first.
    fn looks_like_rows(&self, raw: &str) -> bool {
        let lines = physical_lines(raw).into_iter().filter(|line| !line.trim().is_empty());
        let rows: Vec<Vec<String>> = lines
            .map(|line| line.split(char::from(self.start.separator)).map(String::from).collect())
            .collect();
        let shape =
            |row: &Vec<String>| spelling::char_classes(row[self.key_column].trim_matches('"'));
        let width = self.width.max(self.key_column + 1);
        width > 1
            && rows.iter().all(|row| row.len() >= width)
            && rows.iter().skip(1).any(|row| shape(row) == shape(&rows[0]))
    }
}

fn physical_lines(text: &str) -> Vec<String> {
    text.replace("\r\n", "\n").split(['\r', '\n']).map(String::from).collect()
}

/// Returns the cells that are unquoted in `raw`, or `None` if its quoting does not yield `cells`.
fn unquoted_cells<'a>(mut raw: &str, cells: &'a [String]) -> Option<Vec<&'a str>> {
    let mut unquoted = Vec::new();
    for cell in cells {
        let rest = if raw.starts_with('"') {
            raw.strip_prefix(&in_quotes(cell))?
        } else {
            unquoted.push(cell.as_str());
            raw.strip_prefix(cell)?
        };
        // The next byte is the separator, so it is skipped.
        raw = rest.get(1..).unwrap_or_default();
    }
    Some(unquoted)
}

fn in_quotes(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

/// Returns a tab-separated cell as written, or unquotes it if it is correctly quoted throughout.
fn literal(raw: &str) -> String {
    let inside = raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let cell = inside.map(|inside| inside.replace("\"\"", "\""));
    cell.filter(|cell| in_quotes(cell) == raw).unwrap_or_else(|| raw.to_owned())
}

fn parser<R: Read>(text: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

fn cells(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}
