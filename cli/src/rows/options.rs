//! The flags that say how a file is read.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use encoding_rs::Encoding;

use super::mapping::Mapping;
use super::name::Pattern;
use super::{date, text};

#[derive(Args)]
#[command(next_help_heading = "Reading the rows")]
pub(crate) struct Reading {
    /// The column that tells documents apart. Give it twice for a key of two columns
    #[arg(long, required = true, value_name = "COLUMN", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) key: Vec<String>,
    /// Send a column to a field, and send no unmapped column. With [], rows with one key are one document
    #[arg(long, value_name = "COLUMN=FIELD", value_parser = Mapping::parse)]
    pub(super) map: Vec<Mapping>,
    /// The template's mock file. A cell becomes a number, a boolean or a date where that has one
    #[arg(long, value_name = "FILE")]
    pub(super) like: Option<PathBuf>,
    /// A JSON object that is added to every document
    #[arg(long, value_name = "FILE")]
    pub(super) with: Option<PathBuf>,
    /// What stands before the decimals of a number, for --like
    #[arg(long, value_name = "MARK", value_parser = decimal_mark, requires = "like")]
    pub(super) decimal_mark: Option<char>,
    /// How dates are written, for --like, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", value_parser = date::format, requires = "like")]
    pub(super) date_format: Option<String>,
    /// The column with each document's language tag. Where it is blank, --locale applies
    #[arg(long, value_name = "COLUMN")]
    pub(super) locale_column: Option<String>,
    /// The PDF's name, from fields or columns, such as '{number} {customer.name}' [default: the key]
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::parse)]
    pub(crate) name: Option<Pattern>,
    /// The sheet of a workbook [default: the one that has the key's column]
    #[arg(long, value_name = "NAME")]
    pub(super) sheet: Option<String>,
    /// The file's encoding, if it is not Unicode, such as windows-1252
    #[arg(long, value_parser = text::encoding)]
    pub(super) encoding: Option<&'static Encoding>,
    /// The line that holds the header [default: the first that has the key's column]
    #[arg(long, value_name = "N")]
    pub(super) header_line: Option<u64>,
    /// Leave out the rows that look like totals, and do not refuse the file
    #[arg(long)]
    pub(super) skip_totals: bool,
    /// Take the file as it is, though a row looks like a total, or a key or a quote like a mistake
    #[arg(long)]
    pub(crate) as_is: bool,
}

impl Reading {
    /// The columns that the file must have.
    pub(super) fn columns(&self) -> impl Iterator<Item = &str> {
        let mapped = self.map.iter().map(|mapping| &mapping.column);
        self.key.iter().chain(mapped).chain(&self.locale_column).map(String::as_str)
    }
}

fn decimal_mark(text: &str) -> Result<char, &'static str> {
    text.parse().ok().filter(|mark| ".,".contains(*mark)).ok_or("write . or ,")
}
