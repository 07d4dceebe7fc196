//! A batch's folder: its PDFs' names, and `report.jsonl`. It sends nothing.
//!
//! The report only grows while commands run, and a key's last line counts. The last command to
//! leave the folder rewrites it with one line for each key.

mod book;
mod directory;
pub(crate) mod fields;
mod journal;
mod line;
mod merge;
pub(crate) mod names;
mod note;
mod place;
mod postgres;
mod superseded;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

pub(crate) use book::Book;
pub(crate) use directory::folds_names;
pub(crate) use journal::{Journal, Rewrite};
pub(crate) use line::{Line, Mark, Status, timestamp};
pub(crate) use place::{LedgerAt, Place, SANDBOX};

pub(crate) const REPORT: &str = "report.jsonl";

/// A file's SHA-256, in hex.
pub(crate) fn hash_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), [0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hex::encode(hasher.finalize()))
}
