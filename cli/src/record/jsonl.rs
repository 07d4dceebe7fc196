//! Reads and writes report lines, and skips the partial writes that a kill or a power cut leaves.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use anyhow::{Context, Result};
use polipage_rows::spool::{self, OffsetReader};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::REPORT;
use super::key::KeyRecord;
use super::line::ReportLine;

/// The bytes that every report line starts with.
const LINE_START: &[u8] = br#"{"line":"#;

/// The part of a report line that is read back.
#[derive(Deserialize)]
pub(super) struct StoredLine {
    #[serde(rename = "key")]
    _key: IgnoredAny,
    /// The record, or `None` if the line is from an older release and needs an upgrade.
    pub(super) record: Option<KeyRecord>,
}

/// How far a report has been read, which is always to the end of a line.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) offset: u64,
    lines: u64,
}

pub(super) fn write(record: &KeyRecord, out: &mut impl Write) -> Result<()> {
    #[derive(Serialize)]
    struct FullLine<'a> {
        #[serde(flatten)]
        line: ReportLine,
        record: &'a KeyRecord,
    }
    serde_json::to_writer(&mut *out, &FullLine { line: ReportLine::of(record), record })?;
    Ok(out.write_all(b"\n")?)
}

/// Calls `visit` with the offset and the content of each line from `position` on.
pub(super) fn scan<T: DeserializeOwned>(
    file: &File,
    position: &mut Position,
    mut visit: impl FnMut(u64, T),
) -> Result<()> {
    let (mut reader, mut text) =
        (BufReader::new(OffsetReader { file, offset: position.offset }), Vec::new());
    loop {
        text.clear();
        reader.read_until(b'\n', &mut text).context("cannot read the report")?;
        let Position { offset, lines } = *position;
        let line = parse(&text).with_context(|| {
            format!("line {} of {REPORT} may record a payment, and cannot be read: fix it, or restore a copy", lines + 1)
        })?;
        line.into_iter().for_each(|line| visit(offset, line));
        if !text.ends_with(b"\n") {
            return Ok(());
        }
        *position = Position { offset: offset + text.len() as u64, lines: lines + 1 };
    }
}

pub(super) fn read_at<T: DeserializeOwned>(file: &File, offset: u64) -> Result<T> {
    let line = parse(&spool::line_at(file, offset)?).ok().flatten();
    line.with_context(|| format!("{REPORT} was changed while this command was reading it"))
}

/// Parses a line, or returns `None` for what a kill or a power cut leaves. A complete line right
/// after a torn one, with no newline between, is still found. Any other damage is an error.
fn parse<T: DeserializeOwned>(text: &[u8]) -> serde_json::Result<Option<T>> {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    serde_json::from_slice(text).map(Some).or_else(|error| {
        match text.windows(LINE_START.len()).rposition(|window| window == LINE_START) {
            Some(start @ 1..) if is_partial_write(&text[..start]) => parse(&text[start..]),
            _ if is_partial_write(text) => Ok(None),
            _ => Err(error),
        }
    })
}

/// Returns whether `text` is only a truncated line, or is not part of a line at all.
fn is_partial_write(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let is_torn =
        |part: &str| serde_json::from_str::<IgnoredAny>(part).is_err_and(|it| it.is_eof());
    // A power cut leaves a run of zero bytes. Single zeros, as in UTF-16, must not hide a line.
    let mut parts = text.split("\0\0").map(|part| part.replace('\0', ""));
    parts.all(|part| !part.contains(r#""outcome""#) || is_torn(&part))
}
