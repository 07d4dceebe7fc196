//! A batch's folder: `report.jsonl` and the PDFs that it lists. This module pays for nothing.
//!
//! The report has a [`KeyRecord`] for each key, with a copy of the ledger entry. The two are combined
//! only by `Entry::merge`. A command updates a record by appending it under a lock, so a key's last
//! line wins. Before it exits, the command rewrites the report with one line for each key.

mod directory;
pub(crate) mod fields;
mod jsonl;
mod key;
mod line;
pub(crate) mod names;
mod pdfs;
mod report;
mod target;
mod upgrade;

pub(crate) use directory::{Staging, ignores_case};
pub(crate) use key::{Absence, CONFLICT, Failure, KeyRecord, Pdf, ResponseInfo, RowValues};
pub(crate) use line::{ReportLine, Status, timestamp};
pub(crate) use pdfs::hash_file;
pub(crate) use report::Report;
pub(crate) use target::{NamedLedger, SANDBOX, Target, url_escape};
pub(crate) use upgrade::Hints;

pub(crate) const REPORT: &str = "report.jsonl";
