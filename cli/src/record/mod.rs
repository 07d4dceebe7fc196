//! A batch's folder: `report.jsonl` and the PDFs that it lists. This module pays for nothing.
//!
//! The report has a [`KeyRecord`] for each key, with a copy of the ledger entry. The two are combined
//! only by `Entry::merge`. A command updates a record by appending it under a lock, so a key's last
//! line wins. Before it exits, the command rewrites the report with one line for each key.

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
