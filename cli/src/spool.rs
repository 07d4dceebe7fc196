//! Values kept in a file, one JSON line each, so that memory stays flat however many there are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Enough for most lines in one read.
const READ_BYTES: usize = 1024;

/// Its file has no name, so nothing is left behind however the process ends.
pub(crate) struct Spool<T> {
    file: BufWriter<File>,
    length: u64,
    values: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub(crate) fn new() -> Result<Self> {
        let file = tempfile::Builder::new().append(true).tempfile();
        let file = file.context("cannot make a temporary file: check TMPDIR")?.into_file();
        Ok(Self { file: BufWriter::new(file), length: 0, values: PhantomData })
    }

    /// Returns the offset to [`get`](Self::get) it by.
    pub(crate) fn push(&mut self, value: &T) -> Result<u64> {
        let line = serde_json::to_string(value)? + "\n";
        self.file.write_all(line.as_bytes()).context("cannot write a temporary file")?;
        self.length += line.len() as u64;
        Ok(self.length - line.len() as u64)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub(crate) fn get(&mut self, offset: u64) -> Result<T> {
        self.file.flush()?;
        Ok(serde_json::from_slice(&line_at(self.file.get_ref(), offset)?)?)
    }

    pub(crate) fn iter(&mut self) -> Result<impl Iterator<Item = Result<T>> + Send + '_> {
        self.file.flush()?;
        let lines = BufReader::new(At { file: self.file.get_ref(), offset: 0 }).lines();
        Ok(lines.map(|line| Ok(serde_json::from_str(&line?)?)))
    }
}

pub(crate) fn line_at(file: &File, offset: u64) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::with_capacity(READ_BYTES, At { file, offset }).read_until(b'\n', &mut line)?;
    Ok(line)
}

/// Reads on from a place of its own, whatever else is done with the file meanwhile.
pub(crate) struct At<'a> {
    pub(crate) file: &'a File,
    pub(crate) offset: u64,
}

impl Read for At<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.offset))?;
        let length = self.file.read(buffer)?;
        self.offset += length as u64;
        Ok(length)
    }
}
