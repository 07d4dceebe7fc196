//! Opens an input file of any supported kind.

use std::io::{BufRead, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::text::{self, HEAD_BYTES, RowBuffer};
use super::workbook::{self, Workbook};

/// The number of bytes at the start of a file that are searched for HTML or XML tags.
const MARKUP_BYTES: usize = 4096;

pub(crate) enum Input {
    Workbook(Box<Workbook>),
    Text(PathBuf, Box<dyn Read>),
}

impl Input {
    pub(crate) fn open(path: &Path) -> Result<Self> {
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
}

/// A text file whose start has been read.
pub(crate) struct TextFile {
    /// The start of the file, up to `HEAD_BYTES`.
    pub(crate) head: Vec<u8>,
    pub(crate) is_json: bool,
    rest: Box<dyn BufRead>,
}

impl TextFile {
    pub(crate) fn start(path: &Path, mut rest: Box<dyn BufRead>, flag: &str) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        refuse_markup(&head)?;
        ensure!(
            !head.contains(&0),
            "the file has NUL bytes: save it as UTF-8 or, if it is UTF-16 with no byte-order mark, name its encoding, as in {flag}utf-16le"
        );
        ensure!(!head.trim_ascii().is_empty(), "there are no rows");
        Ok(Self { is_json: is_json(path, &head), head, rest })
    }

    /// Returns the entire text, including the head that was already read.
    pub(crate) fn into_buffer(self) -> RowBuffer {
        RowBuffer::new(Box::new(Cursor::new(self.head).chain(self.rest)))
    }
}

/// Rejects HTML and Excel 2003 XML, which many web applications export under the name `.xls`.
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
