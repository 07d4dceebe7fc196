//! Writes a report. Several commands may do so at once.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::book::Book;
use super::directory::{self, Directory};
use super::line::Line;
use super::{REPORT, superseded};
use crate::output::say;

pub(crate) struct Journal {
    folder: PathBuf,
    directory: Directory,
    file: File,
    /// From here on, the lines are of this command or of one that ran beside it.
    fresh_from: u64,
}

impl Journal {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let (directory, is_alone) = Directory::enter(folder)?;
            let file =
                File::options().read(true).append(true).create(true).open(folder.join(REPORT))?;
            let fresh_from = if is_alone { file.metadata()?.len() } else { 0 };
            Ok(Self { folder: folder.to_owned(), directory, file, fresh_from })
        };
        open().with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// A line that cannot be written is printed, so that its document's id is not lost.
    pub(crate) fn append(&mut self, line: &Line) -> Result<()> {
        let text = serde_json::to_string(line)?;
        let line_end = if self.ends_a_line() { "" } else { "\n" };
        // In one write, so that no other command's line gets into it.
        let written = self.file.write_all(format!("{line_end}{text}\n").as_bytes());
        if written.is_err() && line.is_paid() {
            say!("This line is missing from the report. Keep it: {text}");
        }
        written.with_context(|| format!("cannot write to {}", self.folder.join(REPORT).display()))
    }

    /// Marks a key as erased, and deletes its PDFs. The mark has the file's name until that is gone.
    pub(crate) fn erase(&mut self, line: Line) -> Result<()> {
        let line = line.erased();
        self.append(&line)?;
        for path in line.all_pdfs(&self.folder) {
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(error).with_context(|| format!("cannot delete {}", path.display()));
                }
                _ => {}
            }
        }
        // It stays if it has others.
        _ = fs::remove_dir(self.folder.join(superseded::FOLDER));
        self.append(&Line { saved_as: None, sha256: None, planned_as: None, ..line })
    }

    /// It does not after a kill or a full disk, which can tear the last line.
    fn ends_a_line(&mut self) -> bool {
        let mut last = [b'\n'];
        _ = self.file.seek(SeekFrom::End(-1)).and_then(|_| self.file.read_exact(&mut last));
        last == *b"\n"
    }

    /// After a command that is no batch. Every line stays, and in its order.
    pub(crate) fn close(mut self) -> Result<()> {
        self.fresh_from = 0;
        self.leave(std::iter::empty(), false).map(drop)
    }

    /// After a batch. Its `keys` come first. Any other key stays if it was paid for, or if its line is fresh.
    ///
    /// Gives how many keys have left the report.
    pub(crate) fn close_in_order(
        self,
        keys: impl Iterator<Item = Result<String>>,
    ) -> Result<usize> {
        self.leave(keys, true)
    }

    /// If no other command is in the folder, the report gets one line for each key.
    fn leave(
        self,
        keys: impl Iterator<Item = Result<String>>,
        has_listed_all_rows: bool,
    ) -> Result<usize> {
        let Self { folder, directory, file, fresh_from } = self;
        file.sync_all()?;
        drop(file);
        let Some(alone) = directory.leave() else { return Ok(0) };

        let (mut book, mut written) = (Book::read(&folder)?, BTreeSet::new());
        let mut rewrite = Rewrite::start(folder, alone)?;
        if let Some(marker) = book.unfinished.as_ref().filter(|_| !has_listed_all_rows) {
            rewrite.add(marker)?;
        }
        // It gives how many keys are written by then.
        let mut copy = |book: &mut Book, key: &str, is_wanted: bool| -> Result<usize> {
            if let (slot, Some(line)) = book.find(key)?
                && (is_wanted || line.is_lasting())
                && written.insert(slot)
            {
                rewrite.add(&line)?;
            }
            Ok(written.len())
        };
        let mut count = 0;
        for key in keys {
            count = copy(&mut book, &key?, true)?;
        }
        if count < book.len() {
            book.scan(|book, offset, line| copy(book, &line.key, offset >= fresh_from).map(drop))?;
        }

        let dropped = book.len() - written.len();
        drop(book);
        rewrite.finish().map(|()| dropped)
    }
}

/// A new report, which takes the old one's place whole or not at all. No other command enters meanwhile.
pub(crate) struct Rewrite {
    folder: PathBuf,
    file: BufWriter<NamedTempFile>,
    _alone: Directory,
}

impl Rewrite {
    pub(crate) fn of(folder: &Path) -> Result<Self> {
        let alone = Journal::open(folder)?.directory.leave();
        let alone = alone.with_context(|| {
            format!("another command is at work in {}: wait until it has ended", folder.display())
        })?;
        Self::start(folder.to_owned(), alone)
    }

    fn start(folder: PathBuf, alone: Directory) -> Result<Self> {
        Ok(Self { file: BufWriter::new(directory::temporary(&folder)?), folder, _alone: alone })
    }

    pub(crate) fn add(&mut self, line: &Line) -> Result<()> {
        Ok(writeln!(self.file, "{}", serde_json::to_string(line)?)?)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let file = self.file.into_inner()?;
        file.as_file().sync_all()?;
        file.persist(self.folder.join(REPORT))?;
        Ok(())
    }
}
