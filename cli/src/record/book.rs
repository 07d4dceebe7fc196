//! Reads a report, and gives each key's one line. Memory holds only where that is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::REPORT;
use super::line::{Line, Mark, Status};
use super::place::Place;
use crate::spool::{self, At, Spool};

/// How every line of a report starts.
const LINE_START: &[u8] = br#"{"line":"#;

#[derive(Clone, Copy)]
enum Offset {
    InReport(u64),
    /// Of a key that has several lines.
    InMerged(u64),
}

pub(crate) struct Book {
    report: Option<File>,
    merged: Spool<Line>,
    hasher: RandomState,
    /// By the key's hash. A key whose hash is taken has the next that is free.
    offsets: BTreeMap<u64, Offset>,
    /// The place that the folder remembers, and its rank: live goes first, and then the latest.
    place: Option<(Place, (bool, Option<String>))>,
    /// The first line that was paid for. It may be too old to name its place.
    pub(crate) first_paid: Option<Line>,
    /// Of the last line that names one, paid for or not.
    last_place: Option<Place>,
    pub(crate) templates: BTreeSet<String>,
    pub(crate) has_erased: bool,
    /// Of a run of an older release that began and did not end. Its rows that were to come are not listed.
    pub(crate) unfinished: Option<Line>,
}

impl Book {
    /// Of a folder that a batch has written to.
    pub(crate) fn of_a_batch(folder: &Path) -> Result<Self> {
        Self::check_exists(folder)?;
        Self::read(folder)
    }

    pub(crate) fn check_exists(folder: &Path) -> Result<()> {
        let cure = "name the folder that `polipage batch` had as --out";
        ensure!(folder.join(REPORT).is_file(), "{} has no {REPORT}: {cure}", folder.display());
        Ok(())
    }

    /// It is empty if the folder has no report.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(REPORT);
        let report = match File::open(&path) {
            Err(error)
                if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) =>
            {
                None
            }
            opened => Some(opened.with_context(|| format!("cannot read {}", path.display()))?),
        };
        let (hasher, offsets, place, first_paid, last_place, templates, has_erased, unfinished) =
            Default::default();
        let merged = Spool::new()?;
        let mut book = Self {
            report,
            merged,
            hasher,
            offsets,
            place,
            first_paid,
            last_place,
            templates,
            has_erased,
            unfinished,
        };
        let mut markers = Vec::new();
        book.scan(|book, offset, line| {
            if line.mark == Some(Mark::Started) {
                markers.push(line.key.clone());
                book.unfinished = Some(line.clone());
            } else if line.is_paid() {
                book.remember(&line);
                book.first_paid.get_or_insert_with(|| line.clone());
            }
            book.last_place = line.place().or(book.last_place.take());
            book.templates.extend(line.template.clone());
            book.has_erased |= line.outcome == Status::Erased;
            let (slot, old) = book.find(&line.key)?;
            let offset = match old {
                Some(old) => Offset::InMerged(book.merged.push(&line.after(old))?),
                None => Offset::InReport(offset),
            };
            book.offsets.insert(slot, offset);
            Ok(())
        })?;
        // A marker counts only until its row has ended.
        for key in markers {
            book.get(&key)?
                .filter(|line| line.mark == Some(Mark::Started))
                .inspect(|it| book.remember(it));
        }
        Ok(book)
    }

    pub(crate) fn len(&self) -> usize {
        self.offsets.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.place.as_ref().map(|(place, _)| place)
    }

    /// Where to look for its keys, even if it knows of no payment yet.
    pub(crate) fn likely_place(&self) -> Option<&Place> {
        self.place().or(self.last_place.as_ref())
    }

    fn remember(&mut self, line: &Line) {
        let Some(place) = line.place() else { return };
        let rank = (place.is_live(), line.time.clone());
        if self.place.as_ref().is_none_or(|(_, best)| rank >= *best) {
            self.place = Some((place, rank));
        }
    }

    /// Without reading its line. It goes by 64 bits of the key.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.offsets.contains_key(&self.hasher.hash_one(key))
    }

    pub(crate) fn get(&mut self, key: &str) -> Result<Option<Line>> {
        Ok(self.find(key)?.1)
    }

    /// The key's slot in `offsets`, and its line.
    pub(super) fn find(&mut self, key: &str) -> Result<(u64, Option<Line>)> {
        let mut slot = self.hasher.hash_one(key);
        loop {
            let line = match (self.offsets.get(&slot), &self.report) {
                (Some(Offset::InMerged(offset)), _) => Some(self.merged.get(*offset)?),
                (Some(Offset::InReport(offset)), Some(file)) => {
                    parse(&spool::line_at(file, *offset)?)?
                }
                _ => return Ok((slot, None)),
            };
            if line.as_ref().is_some_and(|line| line.key == key) {
                return Ok((slot, line));
            }
            slot = slot.wrapping_add(1);
        }
    }

    /// Gives each key's line, in the order of the report.
    pub(crate) fn for_each(&mut self, mut visit: impl FnMut(Line) -> Result<()>) -> Result<()> {
        let mut seen = BTreeSet::new();
        self.scan(|book, _, line| match book.find(&line.key)? {
            (slot, Some(line)) if seen.insert(slot) => visit(line),
            _ => Ok(()),
        })
    }

    /// Gives each line of the file as it stands there, with its offset.
    pub(super) fn scan(
        &mut self,
        mut visit: impl FnMut(&mut Self, u64, Line) -> Result<()>,
    ) -> Result<()> {
        let Some(file) = self.report.as_ref().map(File::try_clone).transpose()? else {
            return Ok(());
        };
        let mut offset = 0;
        for (number, text) in (1_u64..).zip(BufReader::new(At { file: &file, offset }).split(b'\n'))
        {
            let text = text.context("cannot read the report")?;
            let line = parse(&text).with_context(|| {
                format!("line {number} of {REPORT} may tell of a payment, and cannot be read: mend it, or put back a copy")
            })?;
            if let Some(line) = line {
                visit(self, offset, line)?;
            }
            offset += text.len() as u64 + 1;
        }
        Ok(())
    }
}

/// `None` for what a kill or a power cut leaves, such as a torn line. A whole line that follows a
/// torn one with no line end between is still found. A line that was damaged otherwise is an error.
fn parse(text: &[u8]) -> serde_json::Result<Option<Line>> {
    let mut line: Line = match serde_json::from_slice(text) {
        Ok(line) => line,
        Err(error) => match text.windows(LINE_START.len()).rposition(|window| window == LINE_START)
        {
            Some(start @ 1..) if is_debris(&text[..start]) => return parse(&text[start..]),
            _ if is_debris(text) => return Ok(None),
            _ => return Err(error),
        },
    };
    line.saved_as = line.saved_as.or(line.file.clone());
    Ok(Some(line))
}

/// Whether it is the start of a line and no more, or is no part of one.
fn is_debris(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let is_torn =
        |part: &str| serde_json::from_str::<Line>(part).is_err_and(|error| error.is_eof());
    // A power cut leaves a run of zero bytes. Single ones must not hide a line, as UTF-16's would.
    let mut parts = text.split("\0\0").map(|part| part.replace('\0', ""));
    parts.all(|part| !part.contains(r#""outcome""#) || is_torn(&part))
}
