//! What the report of earlier runs says was paid for, or may have been.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use polipage::types::Diagnostic;
use serde::Deserialize;

use super::status::Status;

/// Where a line is in a file, without its line end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) offset: u64,
    pub(super) length: u64,
}

impl Place {
    pub(super) fn copy(self, mut from: &File, to: &mut impl Write) -> io::Result<()> {
        from.seek(SeekFrom::Start(self.offset))?;
        io::copy(&mut from.take(self.length).chain(&b"\n"[..]), to).map(drop)
    }
}

#[derive(Default)]
pub(super) struct Earlier {
    /// Where the last such line of each key is.
    pub(super) places: HashMap<Box<str>, Place>,
    /// By document id. The API gives diagnostics only once, with the render.
    pub(super) diagnostics: HashMap<String, Vec<Diagnostic>>,
}

#[derive(Deserialize)]
struct Line {
    key: Box<str>,
    outcome: Status,
    document_id: Option<String>,
    diagnostics: Vec<Diagnostic>,
}

impl Earlier {
    /// Passes over what is not a line of a report, such as one that a kill cut short.
    pub(super) fn read(report: &File) -> Self {
        let (mut this, mut offset) = (Self::default(), 0);
        for text in BufReader::new(report).split(b'\n').map_while(Result::ok) {
            let place = Place { offset, length: text.len() as u64 };
            offset += place.length + 1;
            let Ok(line) = serde_json::from_slice::<Line>(&text) else { continue };
            if line.document_id.is_some() || line.outcome == Status::InDoubt {
                this.places.insert(line.key, place);
            }
            if let Some(id) = line.document_id.filter(|_| !line.diagnostics.is_empty()) {
                this.diagnostics.insert(id, line.diagnostics);
            }
        }
        this
    }
}
