//! Values kept in a file, one JSON line each, so that memory stays flat however many there are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The buffer size for reading one line, which is enough for most lines in one read.
const READ_BYTES: usize = 1024;

/// Creates a file with no name, so that nothing is left behind however the process ends.
pub fn temporary_file() -> Result<File> {
    let file = tempfile::tempfile();
    // A container may have no writable folder, so an in-memory file is the fallback.
    #[cfg(target_os = "linux")]
    let file = file.or_else(|error| {
        let in_memory = rustix::fs::memfd_create("polipage", rustix::fs::MemfdFlags::CLOEXEC);
        in_memory.map(File::from).map_err(|_| error)
    });
    file.context("cannot make a temporary file: check TMPDIR")
}

/// Values that can be read back, in order or by their offsets.
#[derive(Debug)]
pub struct Spool<T> {
    file: BufWriter<File>,
    length: u64,
    /// Whether a read has moved the file's position away from its end.
    was_read: bool,
    values: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    /// Creates an empty spool in a temporary file.
    pub fn new() -> Result<Self> {
        let file = BufWriter::new(temporary_file()?);
        Ok(Self { file, length: 0, was_read: false, values: PhantomData })
    }

    /// Appends a value, and returns the offset to pass to [`get`](Self::get).
    pub fn push(&mut self, value: &T) -> Result<u64> {
        if std::mem::take(&mut self.was_read) {
            self.file.seek(SeekFrom::End(0))?;
        }
        let line = serde_json::to_string(value)? + "\n";
        self.file.write_all(line.as_bytes()).context("cannot write a temporary file")?;
        self.length += line.len() as u64;
        Ok(self.length - line.len() as u64)
    }

    /// Reads the value at `offset`.
    pub fn get(&mut self, offset: u64) -> Result<T> {
        Ok(serde_json::from_slice(&line_at(self.for_reading()?, offset)?)?)
    }

    /// Reads all values, in order.
    pub fn iter(&mut self) -> Result<impl Iterator<Item = Result<T>> + Send + '_> {
        let lines = BufReader::new(OffsetReader { file: self.for_reading()?, offset: 0 }).lines();
        Ok(lines.map(|line| Ok(serde_json::from_str(&line?)?)))
    }

    fn for_reading(&mut self) -> Result<&File> {
        self.was_read = true;
        self.file.flush().context("cannot write a temporary file")?;
        Ok(self.file.get_ref())
    }
}

/// Reads the line that starts at `offset`, including its line ending.
pub fn line_at(file: &File, offset: u64) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::with_capacity(READ_BYTES, OffsetReader { file, offset })
        .read_until(b'\n', &mut line)?;
    Ok(line)
}

/// A reader with its own offset, which other reads and writes of the file do not move.
#[derive(Debug)]
pub struct OffsetReader<'a> {
    /// The file to read.
    pub file: &'a File,
    /// The offset of the next read.
    pub offset: u64,
}

impl Read for OffsetReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let length = std::os::unix::fs::FileExt::read_at(self.file, buffer, self.offset)?;
        #[cfg(not(unix))]
        let length =
            self.file.seek(SeekFrom::Start(self.offset)).and_then(|_| self.file.read(buffer))?;
        self.offset += length as u64;
        Ok(length)
    }
}
