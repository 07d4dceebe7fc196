//! Reads an export, as people save it, and returns the documents that it describes.
//!
//! This is the reader of the `polipage` command. It knows nothing of the API, sends nothing and prints
//! nothing. Its messages name the flags of [`ReadOptions`]. Its Rust API may change with any release.
//!
//! [`read()`] takes a file through five steps. Each is a folder, and imports only those above it.
//!
//! | Folder | Provides |
//! | --- | --- |
//! | `values`, `options` | What all steps share |
//! | `formats` | The lines of CSV, JSON or a workbook |
//! | `table` | Records: each row's cells, by column |
//! | `selection` | The records to use, grouped by key |
//! | `checks` | Checks of those records, such as the user's totals |
//! | `documents` | A JSON object for each key |
//!
//! `draft` uses these steps to propose the flags for a file.

mod checks;
mod documents;
mod draft;
mod formats;
mod options;
mod problems;
mod read;
mod selection;
pub mod spool;
mod table;
mod values;
pub mod words;

pub use checks::contract::{Contract, Mismatch};
pub use documents::assembler::Row;
pub use draft::{Draft, toml_string};
pub use formats::text::{name, read_to_string};
pub use options::accept::{Accepted, Risk};
pub use options::encoding::encoding;
pub use options::pair::Pair;
pub use options::pattern::Pattern;
pub use options::read::{CHECKS, ReadOptions};
pub use problems::{InvalidFile, Problems};
pub use read::read;
pub use selection::filter::LeftOutKeys;
pub use selection::summary::ReadSummary;
pub use values::columns::fold;
pub use values::spelling;
