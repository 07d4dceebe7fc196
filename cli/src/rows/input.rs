//! A file of any kind that is read, and what is wanted of it.

use std::io::{BufRead, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use encoding_rs::Encoding;

use super::cell::Record;
use super::columns::Columns;
use super::table::{PassedOver, Table};
use super::text::{self, MAX_ROW_BYTES, Text};
use super::workbook::{self, Workbook};
use super::{Problems, Sink, delimited, json};
use crate::accept::Accepted;

/// How far into a file its header must have ended.
pub(super) const HEAD_BYTES: usize = MAX_ROW_BYTES;
/// How far into a file its first tags are looked for.
const MARKUP_BYTES: usize = 4096;

/// What to look for in the rows' file, or in that of a `--lookup`.
#[derive(Default)]
pub(super) struct Wanted<'a> {
    /// The columns by which its header and its sheet are found. There is at least one.
    pub(super) key: Vec<&'a str>,
    /// Whether it is the file of a `--lookup`, so that advice names the right flag.
    pub(super) is_for_a_lookup: bool,
    /// The other columns that a table must have.
    pub(super) required: Vec<&'a str>,
    /// Those that are used if it has them.
    pub(super) optional: Vec<&'a str>,
    /// Whether every column is used.
    pub(super) takes_all: bool,
    pub(super) sheet: Option<&'a str>,
    /// The sheets that hold something else.
    pub(super) other_sheets: Vec<String>,
    pub(super) header_line: Option<u64>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) decimal_mark: Option<char>,
    pub(super) accepted: Accepted,
}

impl Wanted<'_> {
    pub(super) fn columns(&self) -> impl Iterator<Item = &str> {
        self.key.iter().chain(&self.required).map(|column| column.trim())
    }

    /// Which of `columns` are used, in their order.
    pub(super) fn used(&self, columns: &Columns) -> Vec<usize> {
        let names = columns.names();
        if self.takes_all {
            return (0..names.len()).filter(|at| !names[*at].is_empty()).collect();
        }
        let wanted = self.columns().chain(self.optional.iter().copied());
        let mut used: Vec<_> = wanted.filter_map(|column| columns.position(column)).collect();
        used.sort_unstable();
        used.dedup();
        used
    }
}

pub(super) enum Input {
    Workbook(Box<Workbook>),
    Text(PathBuf, Box<dyn Read>),
}

impl Input {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let (mut bytes, mut start) = (text::open(path)?, Vec::new());
        bytes.by_ref().take(workbook::MAGIC_BYTES).read_to_end(&mut start)?;
        let is_workbook = workbook::has_magic(&start);
        let bytes = Cursor::new(start).chain(bytes);
        Ok(if is_workbook {
            Self::Workbook(Box::new(Workbook::open(bytes)?))
        } else {
            Self::Text(path.to_owned(), Box::new(bytes))
        })
    }

    /// Gives `sink` each record, with all of its columns.
    pub(super) fn read(
        self,
        wanted: &Wanted<'_>,
        problems: &Problems,
        sink: Sink<'_, Record>,
    ) -> Result<PassedOver> {
        match self {
            Self::Workbook(mut workbook) => workbook.read(wanted, problems, sink),
            Self::Text(path, bytes) => read_text(&path, bytes, wanted, problems, sink),
        }
    }
}

fn read_text(
    path: &Path,
    bytes: Box<dyn Read>,
    wanted: &Wanted<'_>,
    problems: &Problems,
    sink: Sink<'_, Record>,
) -> Result<PassedOver> {
    let (mut decoded, encoding) = text::decode(bytes, wanted.encoding)?;
    let mut head = Vec::new();
    decoded.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    refuse_markup(&head)?;
    ensure!(wanted.sheet.is_none(), "--sheet is for a workbook, and this is text: leave it out");
    ensure!(
        !head.contains(&0),
        "the file has NUL bytes: if it is UTF-16 with no byte-order mark, pass --encoding utf-16le or utf-16be"
    );
    ensure!(!head.trim_ascii().is_empty(), "there are no rows");

    let layout = if is_json(path, &head) { None } else { Some(delimited::layout(&head, wanted)?) };
    let text = Text::new(Box::new(Cursor::new(head).chain(decoded)) as Box<dyn BufRead>, encoding);
    let Some(layout) = layout else {
        return json::read(text, sink).map(|()| PassedOver::default());
    };
    let mut table = Table::new(layout.header.clone(), wanted, problems, sink)?;
    delimited::read(text, &layout, &wanted.accepted, &mut |line| table.add(line))?;
    Ok(table.finish())
}

/// Many web applications name a page, or Excel's XML of 2003, `.xls`.
fn refuse_markup(head: &[u8]) -> Result<()> {
    let start = String::from_utf8_lossy(&head[..head.len().min(MARKUP_BYTES)]).to_lowercase();
    let start = start.trim_start();
    let has_a_page =
        ["<html", "<table>", "<table ", "<!doctype html"].iter().any(|tag| start.contains(tag));
    let kind = if start.starts_with("<?xml") && !start.contains("<html") {
        "XML"
    } else if has_a_page && (start.starts_with('<') || start.starts_with("mime-version:")) {
        "HTML"
    } else {
        return Ok(());
    };
    bail!(
        "the file is {kind}, whatever its name says: open it in a spreadsheet, and save it as .xlsx or CSV"
    )
}

fn is_json(path: &Path, head: &[u8]) -> bool {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json" | "jsonl" | "ndjson") => true,
        Some("csv" | "tsv" | "tab") => false,
        _ => matches!(head.trim_ascii_start(), [b'{' | b'[', ..]),
    }
}
