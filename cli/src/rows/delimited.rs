//! CSV, with commas, semicolons or tabs.

use std::io::Read;

use anyhow::{Result, anyhow, bail, ensure};
use csv::{ByteRecord, Reader, ReaderBuilder};
use serde::Serializer;

use super::source::{NOT_UNICODE, Source};
use super::{Row, Visit};

const SEPARATORS: [u8; 4] = *b"|\t;,";
/// How many lines with text may stand above the header.
const TITLE_LINES: usize = 100;

pub(super) struct Header {
    /// Where it starts, in bytes.
    offset: usize,
    separator: u8,
    /// Empty for a column with no name.
    names: Vec<String>,
    key_column: usize,
    /// Whether a space follows each separator, as in `a, b`. It is then no part of a cell.
    is_spaced: bool,
}

impl Header {
    /// The header is the first line that has `key` as a cell, by any separator.
    pub(super) fn find(head: &[u8], key: &str) -> Result<Self> {
        let is_line_end = |byte: &u8| b"\r\n".contains(byte);
        let starts = (0..head.len())
            .filter(|&at| !is_line_end(&head[at]) && (at == 0 || is_line_end(&head[at - 1])));
        let lines: Vec<_> = starts
            .take(TITLE_LINES + 1)
            .flat_map(|offset| {
                SEPARATORS
                    .map(|separator| (offset, separator, first_record(&head[offset..], separator)))
            })
            .collect();
        let headers = lines.iter().filter_map(|(offset, separator, cells)| {
            let names: Vec<_> = cells.iter().map(|cell| cell.trim().to_owned()).collect();
            let key_column = names.iter().position(|name| name == key.trim())?;
            let is_spaced = cells.len() > 1 && cells[1..].iter().all(|cell| cell.starts_with(' '));
            Some(Self { offset: *offset, separator: *separator, names, key_column, is_spaced })
        });
        // A title may be the key's very name, so a line with more cells goes first. With one
        // column, any separator fits: take the last, the comma.
        let rank = |header: &Self| {
            (filled(&header.names) > 1, std::cmp::Reverse(header.offset), header.names.len())
        };
        if let Some(header) = headers.max_by_key(rank) {
            return Ok(header);
        }
        ensure!(!str::from_utf8(head).is_err_and(|error| error.error_len().is_some()), NOT_UNICODE);
        // The likeliest header: one with the key in another letter case, else the fullest near the top.
        let lines = lines.iter().map(|(.., cells)| cells);
        let is_key = |cell: &String| cell.trim().to_lowercase() == key.trim().to_lowercase();
        let widest = lines
            .clone()
            .find(|cells| cells.iter().any(is_key))
            .or_else(|| lines.take(5 * SEPARATORS.len()).rev().max_by_key(|cells| filled(cells)));
        let names: Vec<String> = widest
            .into_iter()
            .flatten()
            .take(30)
            .map(|cell| cell.trim().chars().take(40).collect())
            .collect();
        bail!("no column is called `{key}`: --key must be one of {names:?}")
    }

    fn row(&self, line: u64, cells: &[String]) -> Result<Row> {
        let named = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        ensure!(
            (named..=self.names.len()).contains(&cells.len()),
            "the header has {} cells, but the row has {}",
            self.names.len(),
            cells.len()
        );
        ensure!(
            !cells.iter().map(|cell| cell.trim()).eq(&self.names),
            "the header is repeated here"
        );
        let fields = || self.names.iter().zip(cells);
        if let Some(column) =
            fields().position(|(name, cell)| name.is_empty() && !cell.trim().is_empty())
        {
            bail!("column {} has a value, but no name in the header", column + 1);
        }
        let mut data = Vec::new();
        serde_json::Serializer::new(&mut data)
            .collect_map(fields().filter(|(name, _)| !name.is_empty()))?;
        Ok(Row { line, key: cells[self.key_column].clone(), data: String::from_utf8(data)? })
    }
}

pub(super) fn read(mut source: Source, header: &Header, visit: Visit<'_>) -> Result<()> {
    (0..header.offset).try_for_each(|_| source.skip())?;
    for (column, name) in header.names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        ensure!(
            !header.names[..column].contains(name),
            "line {}: two columns are called `{name}`",
            source.line()
        );
    }
    let (mut reader, mut record, mut end) =
        (parser(source, header.separator), ByteRecord::new(), 0);
    let mut totals_line = None;
    while reader.read_byte_record(&mut record)? {
        let start = std::mem::replace(&mut end, reader.position().byte());
        let (line, text) = reader.get_mut().cut((end - start) as usize)?;
        let cells = cells(&record);
        ensure!(
            is_well_quoted(&text, &cells),
            "line {line}: a quote is not closed, or has text after it: write a quote inside quotes as \"\""
        );

        let has_late_quote = header.is_spaced && cells.iter().any(|cell| cell.starts_with(" \""));
        ensure!(
            !has_late_quote,
            "line {line}: a space stands before an opening quote: remove the spaces after the separators"
        );

        let tidy = |(column, cell): (usize, &String)| {
            cell.strip_prefix(' ')
                .filter(|_| header.is_spaced && column > 0)
                .unwrap_or(cell)
                .replace("\r\n", "\n")
        };
        let cells: Vec<_> = cells.iter().enumerate().map(tidy).collect();
        if start > 0 && filled(&cells) > 0 {
            // One cell below a sheet's totals is a note, such as the date of printing.
            let is_note = filled(&cells) == 1 && filled(&header.names) > 1;
            let is_total = cells.get(header.key_column).is_some_and(|key| means_total(key));
            totals_line = is_total.then_some(line).or(totals_line.filter(|_| is_note));
            visit(header.row(line, &cells).map_err(|problem| anyhow!("line {line}: {problem}")))?;
        }
    }
    if let Some(line) = totals_line {
        bail!(
            "line {line}: the last row looks like a sheet's totals: remove it or, to render it, move it up"
        );
    }
    Ok(())
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// A sheet's last row often adds up the others, and nobody wants to pay for an invoice called "Total".
fn means_total(key: &str) -> bool {
    let word = key.trim().trim_end_matches(':').to_lowercase();
    ["total", "totals", "grand total", "subtotal", "sum"].contains(&word.as_str())
}

/// The csv crate accepts any quoting, so one stray quote would swallow the rows after it in silence.
fn is_well_quoted(mut text: &str, cells: &[String]) -> bool {
    cells.iter().all(|cell| {
        let written = if text.starts_with('"') {
            &format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell
        };
        // One more byte is the separator.
        text.strip_prefix(written).map(|rest| text = rest.get(1..).unwrap_or_default()).is_some()
    })
}

fn parser<R: Read>(text: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

fn first_record(text: &[u8], separator: u8) -> Vec<String> {
    parser(text, separator)
        .byte_records()
        .next()
        .and_then(Result::ok)
        .map(|record| cells(&record))
        .unwrap_or_default()
}

fn cells(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}
