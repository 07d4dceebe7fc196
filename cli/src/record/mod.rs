//! A batch's folder: `report.jsonl`, and the PDFs that follow from it. It pays for nothing.
//!
//! The report has a [`KeyRecord`] for each key. That holds a copy of the ledger's entry, and the two
//! come together only by `Entry::merge`. A command changes a record by appending it anew under a lock,
//! so a key's last line counts. At its end it rewrites the report with one line for each key.

mod directory;
pub(crate) mod fields;
mod key;
mod line;
mod lines;
pub(crate) mod names;
mod pdfs;
mod place;
mod report;
mod upgrade;

pub(crate) use directory::{Staging, folds_names};
pub(crate) use key::{Absence, Answer, CONFLICT, Failure, KeyRecord, Pdf, Values};
pub(crate) use line::{Line, Status, timestamp};
pub(crate) use pdfs::hash_file;
pub(crate) use place::{LedgerAt, Place, SANDBOX, path_in_a_url};
pub(crate) use report::Report;
pub(crate) use upgrade::Hints;

pub(crate) const REPORT: &str = "report.jsonl";
