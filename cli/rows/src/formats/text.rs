//! A file's text, with line numbers and a limit on the size of a row.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Twice what the API takes today, so that its limit stays its own to enforce.
pub(crate) const MAX_ROW_BYTES: usize = 4 << 20;
/// How far into a file its header must have ended.
pub(crate) const HEAD_BYTES: usize = MAX_ROW_BYTES;
/// How far past the end of a row a parser may read.
const READ_AHEAD: usize = 16 << 10;

/// The longest byte-order mark is that of UTF-8.
const MARK_BYTES: u64 = 3;

type Known = Option<&'static Encoding>;

/// A file, as a message names it.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// The text as UTF-8, and the encoding that it had. A byte-order mark wins over `stated`.
///
/// UTF-8 itself is passed through unchecked, so that `cut` can name a bad line.
pub(crate) fn decode(
    mut bytes: impl Read + 'static,
    stated: Known,
) -> io::Result<(Box<dyn BufRead>, Known)> {
    let mut start = Vec::new();
    bytes.by_ref().take(MARK_BYTES).read_to_end(&mut start)?;
    let encoding = Encoding::for_bom(&start).map(|(marked, _)| marked).or(stated);
    let encoding = encoding.filter(|encoding| *encoding != UTF_8);
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(start).chain(bytes));
    Ok((Box::new(BufReader::new(text)), encoding))
}

/// A whole file, under the same limit as a row.
pub fn read_whole(path: &Path, stated: Known) -> Result<String> {
    let read = || -> Result<String> {
        let (decoded, encoding) = decode(open(path)?, stated)?;
        let mut text = Text::new(decoded, encoding);
        let length = io::copy(&mut text, &mut io::sink())?;
        let (first_line, rest) = text.cut(length as usize)?;
        // So that a parser counts the lines as an editor does.
        Ok("\n".repeat(first_line as usize - 1) + &rest)
    };
    read().with_context(|| name(path))
}

/// Keeps what a parser reads from it, until that is cut off as a row.
pub(crate) struct Text {
    text: Box<dyn BufRead>,
    encoding: Known,
    kept: Vec<u8>,
    /// The line on which `kept` starts.
    line: u64,
    follows_cr: bool,
}

impl Text {
    pub(crate) fn new(text: Box<dyn BufRead>, encoding: Known) -> Self {
        Self { text, encoding, kept: Vec::new(), line: 1, follows_cr: false }
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    pub(crate) fn kept(&self) -> usize {
        self.kept.len()
    }

    pub(crate) fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.text.fill_buf()?.first().copied())
    }

    /// Passes over one byte that is no part of a row. Nothing may be kept.
    pub(crate) fn skip(&mut self) -> io::Result<()> {
        if let Some(byte) = self.peek()? {
            self.text.consume(1);
            self.count(byte);
        }
        Ok(())
    }

    /// The next `length` bytes that were read, without line ends around them, and the line that they start on.
    pub(crate) fn cut(&mut self, length: usize) -> Result<(u64, String)> {
        let mut bytes: Vec<_> = self.kept.drain(..length).collect();
        let line = self.start_row(&mut bytes);
        bytes.iter().for_each(|&byte| self.count(byte));
        if bytes.trim_ascii_end().len() > MAX_ROW_BYTES {
            return Err(too_large(line).into());
        }
        match (String::from_utf8(bytes), self.encoding) {
            (Ok(text), Some(encoding)) if text.contains(char::REPLACEMENT_CHARACTER) => bail!(
                "line {line}: the text is not {}: save the file again, or try another --encoding",
                encoding.name()
            ),
            (Ok(text), _) => Ok((line, text.trim_end_matches(['\r', '\n']).to_owned())),
            (Err(_), _) => bail!("line {line}: {NOT_UNICODE}"),
        }
    }

    /// Passes over the line ends before a row, and returns the row's line.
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

pub(crate) const NOT_UNICODE: &str = "the text is not Unicode: save it as UTF-8, or name its encoding, as in --encoding windows-1252";

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.kept.len() > MAX_ROW_BYTES + READ_AHEAD {
            let mut row = std::mem::take(&mut self.kept);
            return Err(too_large(self.start_row(&mut row)));
        }
        let length = self.text.read(buffer)?;
        self.kept.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}

fn too_large(line: u64) -> io::Error {
    io::Error::other(format!(
        "line {line}: the row is over the limit of {} MiB, or a quote in it is not closed",
        MAX_ROW_BYTES >> 20
    ))
}
