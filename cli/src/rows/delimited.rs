//! The lines of CSV, with commas, semicolons, tabs or bars.
//!
//! The csv crate accepts any quoting, so one stray quote would swallow the rows after it in silence.
//! Most of this file holds each record against the text that it was read from.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use csv::{ByteRecord, Reader, ReaderBuilder};

use super::cell::{Cell, Line};
use super::columns::MAX_COLUMNS;
use super::header::{self, Header, TITLE_LINES};
use super::input::{HEAD_BYTES, Wanted};
use super::text::{NOT_UNICODE, Text};
use super::{Sink, key};
use crate::accept::{Accepted, Risk};

/// With one column any fits, and the last is taken.
const SEPARATORS: [u8; 4] = *b"|\t;,";

pub(super) struct Layout {
    pub(super) header: Header,
    /// Where the header starts, in bytes.
    offset: usize,
    separator: u8,
    key_column: usize,
    /// Whether a space follows each separator, as in `a, b`. It is then no part of a cell.
    is_spaced: bool,
}

/// Finds the header in the start of a file. That also tells the separator.
pub(super) fn layout(head: &[u8], wanted: &Wanted<'_>) -> Result<Layout> {
    let (mut lines, mut places) = (Vec::new(), Vec::new());
    for (number, offset) in line_starts(head).take(TITLE_LINES + 1) {
        for separator in SEPARATORS {
            let (mut parser, mut record) = (parser(&head[offset..], separator), ByteRecord::new());
            parser.read_byte_record(&mut record)?;
            // One more than the limit shows that it is over.
            record.truncate(MAX_COLUMNS + 1);
            let cells = cells(&record).into_iter().map(Cell::Text).collect();
            lines.push(Line { number, cells, ..Line::default() });
            let is_cut = offset + parser.position().byte() as usize == HEAD_BYTES;
            places.push((offset, separator, is_cut));
        }
    }
    let found = header::find(&lines, wanted);
    let lacks_a_column = |(_, it): &(_, Header)| wanted.columns().any(|c| it.position(c).is_none());
    let is_unicode = !str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    ensure!(is_unicode || !found.as_ref().map_or(true, lacks_a_column), NOT_UNICODE);

    let is_cut = match &found {
        Ok((index, _)) => places[*index].2,
        Err(_) => places.last().is_some_and(|(.., is_cut)| *is_cut),
    };
    ensure!(
        !is_cut,
        "no header ends within the limit of the file's first {} MiB",
        HEAD_BYTES >> 20
    );

    let (index, header) = found?;
    let ((offset, separator, _), cells) = (places[index], &lines[index].cells);
    let is_spaced = cells.len() > 1 && cells[1..].iter().all(|cell| cell.shown().starts_with(' '));
    let key_column = header.position(wanted.key[0]).unwrap_or_default();
    Ok(Layout { header, offset, separator, key_column, is_spaced })
}

/// The number and the offset of each line that is not empty.
fn line_starts(text: &[u8]) -> impl Iterator<Item = (u64, usize)> {
    let mut number = 1;
    (0..text.len()).filter_map(move |at| {
        let (byte, before) = (text[at], at.checked_sub(1).map_or(b'\n', |before| text[before]));
        number += u64::from(byte == b'\r' || (byte == b'\n' && (at == 0 || before != b'\r')));
        (b"\r\n".contains(&before) && !b"\r\n".contains(&byte)).then_some((number, at))
    })
}

pub(super) fn read(
    mut text: Text,
    layout: &Layout,
    accepted: &Accepted,
    sink: Sink<'_, Line>,
) -> Result<()> {
    (0..layout.offset).try_for_each(|_| text.skip())?;
    let (mut reader, mut record, mut end) = (parser(text, layout.separator), ByteRecord::new(), 0);
    while reader.read_byte_record(&mut record)? {
        let start = std::mem::replace(&mut end, reader.position().byte());
        let (number, written) = reader.get_mut().cut((end - start) as usize)?;
        let cells = cells(&record);
        match unquoted_cells(&written, &cells) {
            Some(unquoted) => {
                if !accepted.has(Risk::Quotes) {
                    layout.check_quotes(number, &written, &unquoted)?;
                }
                sink(layout.line(number, cells))?;
            }
            // Most programs that write tabs quote nothing, so a quote there is only text.
            None if layout.separator == b'\t' => {
                for (number, line) in (number..).zip(physical_lines(&written)) {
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
    fn line(&self, number: u64, cells: Vec<String>) -> Line {
        let cells = cells.into_iter().enumerate().map(|(column, mut cell)| {
            if self.is_spaced && column > 0 && cell.starts_with(' ') {
                cell.remove(0);
            }
            Cell::Text(if cell.contains('\r') { cell.replace("\r\n", "\n") } else { cell })
        });
        Line { number, cells: cells.collect(), ..Line::default() }
    }

    /// Refuses quoting that is valid, but is hardly what was meant.
    fn check_quotes(&self, line: u64, written: &str, unquoted: &[&str]) -> Result<()> {
        ensure!(
            !unquoted
                .iter()
                .any(|cell| cell.starts_with(' ') && cell.trim_start().starts_with('"')),
            Risk::Quotes.refusal(format!("line {line}: a space stands before an opening quote, which would be sent as text: remove it"))
        );
        ensure!(
            !written.contains(['\r', '\n']) || !self.looks_like_rows(written),
            Risk::Quotes.refusal(format!(
                "line {line}: a quote opens a cell that seems to swallow the next rows: remove it"
            ))
        );
        Ok(())
    }

    /// Whether each line of a record would be a whole row but for the quotes, and a later one has a key.
    fn looks_like_rows(&self, written: &str) -> bool {
        let lines = physical_lines(written).into_iter().filter(|line| !line.trim().is_empty());
        let rows: Vec<Vec<String>> = lines
            .map(|line| line.split(char::from(self.separator)).map(String::from).collect())
            .collect();
        let shape = |row: &Vec<String>| key::shape(row[self.key_column].trim_matches('"'));
        let width = self.header.width().max(self.key_column + 1);
        width > 1
            && rows.iter().all(|row| row.len() >= width)
            && rows.iter().skip(1).any(|row| shape(row) == shape(&rows[0]))
    }
}

fn physical_lines(text: &str) -> Vec<String> {
    text.replace("\r\n", "\n").split(['\r', '\n']).map(String::from).collect()
}

/// The cells that `written` has without quotes. `None` if its quotes do not give these cells.
fn unquoted_cells<'a>(mut written: &str, cells: &'a [String]) -> Option<Vec<&'a str>> {
    let mut unquoted = Vec::new();
    for cell in cells {
        let rest = if written.starts_with('"') {
            written.strip_prefix(&in_quotes(cell))?
        } else {
            unquoted.push(cell.as_str());
            written.strip_prefix(cell)?
        };
        // One more byte is the separator.
        written = rest.get(1..).unwrap_or_default();
    }
    Some(unquoted)
}

fn in_quotes(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

/// A cell between tabs as it is written, unless all of it is properly in quotes.
fn literal(written: &str) -> String {
    let inside = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let cell = inside.map(|inside| inside.replace("\"\"", "\""));
    cell.filter(|cell| in_quotes(cell) == written).unwrap_or_else(|| written.to_owned())
}

fn parser<R: Read>(text: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

fn cells(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}
