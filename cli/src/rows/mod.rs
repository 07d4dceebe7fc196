//! From a file as people save it to the documents that it describes. It sends nothing.
//!
//! | Step | From | To | Files |
//! | --- | --- | --- | --- |
//! | Cells | the file | lines of cells | `text`, `delimited`, `workbook/`, `json` |
//! | Records | lines | the cells that count, by column | `header`, `table`, `totals` |
//! | Groups | records | the records of each key | `key`, `groups` |
//! | Typed data | groups | a JSON object | `mapping`, `tree`, `sample`, `number`, `date`, `document` |
//!
//! The checks across rows follow in `batch::plan`.

mod cell;
mod date;
mod delimited;
mod document;
mod groups;
mod header;
mod json;
pub(crate) mod key;
mod mapping;
mod name;
mod number;
mod options;
mod problems;
mod sample;
mod table;
mod text;
mod totals;
mod tree;
mod workbook;

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use document::Assembler;
use groups::Groups;
pub(crate) use options::Reading;
pub(crate) use problems::Problems;
pub(crate) use sample::Mock;
use table::Table;
use text::Text;
pub(crate) use text::{encoding, read_whole};

/// How far into a file its first row or its header may be.
const HEAD_BYTES: u64 = 256 << 10;

/// One document to render.
#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    /// Where it starts, from 1.
    pub(crate) line: u64,
    pub(crate) key: String,
    /// A JSON object.
    pub(crate) data: String,
    /// From `--locale-column`.
    pub(crate) locale: Option<String>,
    /// From `--name`.
    pub(crate) name: Option<String>,
}

/// Takes the result of a step. Its error ends the reading.
type Sink<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// Gives each row of a file to `sink`. What is wrong with one row goes to `problems`.
pub(crate) fn read(
    path: &Path,
    reading: &Reading,
    problems: &Problems,
    sink: Sink<'_, Row>,
) -> Result<()> {
    let mut assembler = Assembler::new(reading)?;
    let mut groups = assembler.has_lists().then(Groups::new).transpose()?;
    let mut take_group = |key: String, records: Vec<cell::Record>| {
        if !reading.as_is {
            problems.note(groups::check_overlap(&records))?;
        }
        problems.note(assembler.row(key, &records))?.map_or(Ok(()), &mut *sink)
    };
    read_records(path, reading, problems, &mut |record| match (
        problems.note(key::of(&record, reading))?,
        &mut groups,
    ) {
        (Some(key), Some(groups)) => groups.add(key, &record),
        (Some(key), None) => take_group(key, vec![record]),
        (None, _) => Ok(()),
    })?;
    groups.map_or(Ok(()), |groups| groups.for_each(&mut take_group))?;
    assembler.warnings().into_iter().for_each(|warning| problems.warn(warning));
    Ok(())
}

fn read_records(
    path: &Path,
    reading: &Reading,
    problems: &Problems,
    sink: Sink<'_, cell::Record>,
) -> Result<()> {
    let (mut bytes, mut start) = (text::open(path)?, Vec::new());
    bytes.by_ref().take(workbook::MAGIC_BYTES).read_to_end(&mut start)?;
    let is_workbook = workbook::has_magic(&start);
    let bytes = Cursor::new(start).chain(bytes);
    if is_workbook {
        return workbook::read(bytes, reading, problems, sink);
    }
    ensure!(reading.sheet.is_none(), "--sheet is for a workbook, and this is text: leave it out");

    let (mut decoded, encoding) = text::decode(bytes, reading.encoding)?;
    let mut head = Vec::new();
    decoded.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    ensure!(
        !head.contains(&0),
        "the file has NUL bytes: if it is UTF-16 with no byte-order mark, pass --encoding utf-16le or utf-16be"
    );
    ensure!(!head.trim_ascii().is_empty(), "there are no rows");

    let layout = if is_json(path, &head) { None } else { Some(delimited::layout(&head, reading)?) };
    let text = Text::new(Box::new(Cursor::new(head).chain(decoded)) as Box<dyn BufRead>, encoding);
    let Some(layout) = layout else { return json::read(text, sink) };
    let mut table = Table::new(layout.header.clone(), reading, problems, sink)?;
    delimited::read(text, &layout, reading.as_is, &mut |line| table.add(line))?;
    table.finish()
}

fn is_json(path: &Path, head: &[u8]) -> bool {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json" | "jsonl" | "ndjson") => true,
        Some("csv" | "tsv" | "tab") => false,
        _ => matches!(head.trim_ascii_start(), [b'{' | b'[', ..]),
    }
}

#[cfg(test)]
mod fuzz;
