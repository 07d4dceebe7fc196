//! A file's text, with line numbers and a limit on the size of a row.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

use super::decode::{self, ENCODING_FLAG};

/// A row's size limit. It is twice what the API accepts today, so the API still enforces its own.
pub(crate) const MAX_ROW_BYTES: usize = 4 << 20;
/// The number of bytes at the start of a file within which its header must end.
pub(crate) const HEAD_BYTES: usize = MAX_ROW_BYTES;
/// The number of bytes that a parser may read past the end of a row.
const READ_AHEAD: usize = 16 << 10;

/// Returns a file's name for use in a message.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Reads an entire file, under the same size limit as a row.
pub fn read_to_string(path: &Path, stated: Option<&'static Encoding>) -> Result<String> {
    let read = || -> Result<String> {
        let mut text = Vec::new();
        decode::to_utf8(open(path)?, stated, ENCODING_FLAG)
            .take(MAX_ROW_BYTES as u64 + 1)
            .read_to_end(&mut text)?;
        ensure!(text.len() <= MAX_ROW_BYTES, "it is over the limit of {} MiB", MAX_ROW_BYTES >> 20);
        Ok(String::from_utf8(text)?)
    };
    read().with_context(|| name(path))
}

/// A reader that buffers what a parser reads from it, until those bytes are taken as a row.
pub(crate) struct RowBuffer {
    text: Box<dyn BufRead>,
    buffered: Vec<u8>,
    /// The line on which `buffered` starts.
    line: u64,
    follows_cr: bool,
}

impl RowBuffer {
    pub(crate) fn new(text: Box<dyn BufRead>) -> Self {
        Self { text, buffered: Vec::new(), line: 1, follows_cr: false }
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    pub(crate) fn buffered(&self) -> usize {
        self.buffered.len()
    }

    pub(crate) fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.text.fill_buf()?.first().copied())
    }

    /// Skips one byte that is not part of a row. `buffered` must be empty.
    pub(crate) fn skip(&mut self) -> io::Result<()> {
        if let Some(byte) = self.peek()? {
            self.text.consume(1);
            self.count(byte);
        }
        Ok(())
    }

    /// Takes `length` buffered bytes, and returns their line number and text without outer newlines.
    pub(crate) fn take_row(&mut self, length: usize) -> Result<(u64, String)> {
        let mut bytes: Vec<_> = self.buffered.drain(..length).collect();
        let line = self.start_row(&mut bytes);
        bytes.iter().for_each(|&byte| self.count(byte));
        if bytes.trim_ascii_end().len() > MAX_ROW_BYTES {
            return Err(too_large(line).into());
        }
        while bytes.pop_if(|byte| b"\r\n".contains(byte)).is_some() {}
        Ok((line, String::from_utf8(bytes)?))
    }

    /// Skips the line endings before a row, and returns the row's line number.
    fn start_row(&mut self, bytes: &mut Vec<u8>) -> u64 {
        let blank = bytes.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        bytes.drain(..blank).for_each(|byte| self.count(byte));
        self.line
    }

    fn count(&mut self, byte: u8) {
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.follows_cr));
        self.follows_cr = byte == b'\r';
    }
}

impl Read for RowBuffer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.buffered.len() > MAX_ROW_BYTES + READ_AHEAD {
            let mut row = std::mem::take(&mut self.buffered);
            return Err(too_large(self.start_row(&mut row)));
        }
        let length = self.text.read(buffer)?;
        self.buffered.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}

fn too_large(line: u64) -> io::Error {
    io::Error::other(format!(
        "line {line}: the row is over the limit of {} MiB, or a quote in it is not closed",
        MAX_ROW_BYTES >> 20
    ))
}
