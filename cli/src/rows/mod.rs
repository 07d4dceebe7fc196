//! Reading rows from files as people save them.

mod delimited;
mod json;
mod source;

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use source::Source;

/// How far into a file its first row or its header may be.
const HEAD_BYTES: u64 = 256 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    /// Where it starts, from 1.
    pub(crate) line: u64,
    pub(crate) key: String,
    /// A JSON object.
    pub(crate) data: String,
}

/// Takes a row, or what is wrong with one where reading can go on.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(Result<Row>) -> Result<()>;

pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// Goes through the rows of a file, one in memory at a time.
pub(crate) fn read(
    path: &Path,
    encoding: Option<&'static Encoding>,
    key: &str,
    visit: Visit<'_>,
) -> Result<()> {
    let (mut text, mut head) = (source::open(path, encoding)?, Vec::new());
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let is_workbook = head.starts_with(b"PK\x03\x04") || head.starts_with(b"\xd0\xcf\x11\xe0");
    ensure!(!is_workbook, "this is a workbook or an archive, not text: save it as CSV");
    ensure!(
        !head.contains(&0),
        "the file has NUL bytes: if it is UTF-16 with no byte-order mark, pass --encoding utf-16le or utf-16be"
    );
    ensure!(!head.trim_ascii().is_empty(), "there are no rows");

    let starts_as_json = matches!(head.trim_ascii_start(), [b'{' | b'[', ..]);
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_json = match extension.to_str() {
        Some("json" | "jsonl" | "ndjson") => true,
        Some("csv" | "tsv" | "tab") => false,
        _ => starts_as_json,
    };
    let header = if is_json { None } else { Some(delimited::Header::find(&head, key)?) };
    let source = Source::new(Box::new(Cursor::new(head).chain(text)) as Box<dyn BufRead>, encoding);
    match header {
        Some(header) => delimited::read(source, &header, visit),
        None => json::read(source, key, visit),
    }
}

/// A whole file, under the same limit as a row.
pub(crate) fn read_whole(path: &Path, encoding: Option<&'static Encoding>) -> Result<String> {
    let mut source = Source::new(source::open(path, encoding)?, encoding);
    let length = std::io::copy(&mut source, &mut std::io::sink())?;
    Ok(source.cut(length as usize)?.1)
}
