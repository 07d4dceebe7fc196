//! The flags that say how a file is read.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use encoding_rs::Encoding;

use super::accept::Accepted;
use super::mapping::{Field, Mapping};
use super::pair::Pair;
use super::pattern::Pattern;
use crate::values::columns::Columns;
use crate::values::date;

/// How a file is read.
#[derive(Args, Debug)]
#[command(about = None, next_help_heading = "Reading the rows")]
pub struct Reading {
    /// The column that tells documents apart. Give it twice for a key of two columns
    #[arg(long, required = true, value_name = "COLUMN", value_parser = NonEmptyStringValueParser::new())]
    pub key: Vec<String>,
    /// Add this to every key, such as 2027-01, so that each period's reminder is a document of its own
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) period: Option<String>,
    /// Send a column to a field, and send no unmapped column. With [], rows with one key are one document
    #[arg(long, value_name = "COLUMN=FIELD", value_parser = Mapping::parse)]
    pub(crate) map: Vec<Mapping>,
    /// A JSON object that is added to every document
    #[arg(long, value_name = "FILE")]
    pub(crate) with: Option<PathBuf>,
    /// Add the columns of the row with the same COLUMN in another file, or in another sheet
    #[arg(long, value_name = "COLUMN=FILE|SHEET", value_parser = Pair::whole)]
    pub(crate) lookup: Vec<Pair>,
    /// Keep a column in the report, for a mailing list or a register
    #[arg(long, value_name = "COLUMN", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) carry: Vec<String>,
    /// What stands before the decimals of a number
    #[arg(long, value_name = "MARK", value_parser = decimal_mark)]
    pub(crate) decimal_mark: Option<char>,
    /// How dates are written, for --like, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", value_parser = date::format)]
    pub(crate) date_format: Option<String>,
    /// The column with each document's language tag. Where it is blank, --locale applies
    #[arg(long, value_name = "COLUMN")]
    pub(crate) locale_column: Option<String>,
    /// The PDF's name, from fields or columns, such as '{number} {customer.name}' [default: the key]
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::parse)]
    pub name: Option<Pattern>,
    /// The sheet of a workbook [default: the one that has the key's column]
    #[arg(long, value_name = "NAME")]
    pub(crate) sheet: Option<String>,
    /// The file's encoding, if it is not Unicode, such as windows-1252
    #[arg(long, value_parser = encoding)]
    pub(crate) encoding: Option<&'static Encoding>,
    /// The line that holds the header [default: the first that has the key's column]
    #[arg(long, value_name = "N")]
    pub(crate) header_line: Option<u64>,

    /// Leave out the rows that have this value. Letter case does not count
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = Pair::parse, help_heading = LEAVING_OUT)]
    pub(crate) skip: Vec<Pair>,
    /// Leave out the rows that lack this value. Of several for one column, one is enough
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = Pair::parse, help_heading = LEAVING_OUT)]
    pub(crate) r#where: Vec<Pair>,
    /// Leave out a sheet's hidden rows, as in a filtered view
    #[arg(long, help_heading = LEAVING_OUT)]
    pub(crate) skip_hidden: bool,
    /// Leave out the rows that look like totals, or like notes under the table
    #[arg(long, help_heading = LEAVING_OUT)]
    pub(crate) skip_totals: bool,

    /// The column must add up to this. One that is mapped outside the items counts once for each document
    #[arg(long, value_name = "COLUMN=AMOUNT", value_parser = Pair::whole, help_heading = CHECKS)]
    pub(crate) total: Vec<Pair>,
    /// In each document, the first column must add up to the second, as in 'Amount=Invoice total'
    #[arg(long, value_name = "COLUMN=COLUMN", value_parser = Pair::whole, help_heading = CHECKS)]
    pub(crate) sum: Vec<Pair>,
    /// Every document must have a value for the field, such as customer.name or 'items[].price'
    #[arg(long, value_name = "FIELD", value_parser = Field::parse, help_heading = CHECKS)]
    pub(crate) require: Vec<Field>,
    /// The likely mistakes that the user has overruled.
    #[arg(skip)]
    pub accepted: Accepted,
}

const LEAVING_OUT: &str = "Leaving rows out";
/// The heading in `--help` of the flags that check.
pub const CHECKS: &str = "Checks before anything is sent";

/// What a column's cells are about.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// Each is about its own row.
    Item,
    /// A document's rows have one value, which they may repeat or leave blank.
    Document,
    /// No flag says.
    Unknown,
}

impl Reading {
    /// Whether records with the same key make one document.
    pub(crate) fn has_lists(&self) -> bool {
        self.map.iter().any(|mapping| mapping.field.in_element.is_some())
    }

    /// The columns that a table must have, beside the key's, unless a lookup adds them.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        let mapped = self.map.iter().map(|mapping| &mapping.column).chain(&self.locale_column);
        mapped.map(String::as_str).chain(self.declared_columns())
    }

    /// Those that rules, checks, lookups and `--carry` name.
    pub(crate) fn declared_columns(&self) -> impl Iterator<Item = &str> {
        let pairs = [&self.skip, &self.r#where, &self.total, &self.sum, &self.lookup];
        let columns = pairs.into_iter().flatten().map(|pair| &pair.column);
        columns
            .chain(self.sum.iter().map(|pair| &pair.value))
            .chain(&self.carry)
            .map(|it| it.trim())
    }

    /// One for each of `columns`.
    pub(crate) fn scopes(&self, columns: &Columns) -> Vec<Scope> {
        if !self.has_lists() {
            return vec![Scope::Item; columns.names().len()];
        }
        let mut scopes = vec![Scope::Unknown; columns.names().len()];
        let mut set =
            |column: &String, scope| columns.position(column).map(|at| scopes[at] = scope);
        let (in_items, outside): (Vec<_>, Vec<_>) =
            self.map.iter().partition(|mapping| mapping.field.in_element.is_some());
        let added_up = self.sum.iter().map(|pair| &pair.column);
        for column in in_items.iter().map(|mapping| &mapping.column).chain(added_up) {
            set(column, Scope::Item);
        }
        let own_totals = self.sum.iter().map(|pair| &pair.value);
        let outside = outside.iter().map(|mapping| &mapping.column).chain(own_totals);
        for column in outside.chain(&self.locale_column).chain(&self.carry) {
            set(column, Scope::Document);
        }
        scopes
    }

    pub(crate) fn scope(&self, column: &str) -> Scope {
        self.scopes(&Columns::new(vec![column.to_owned()]))[0]
    }
}

fn decimal_mark(text: &str) -> Result<char, &'static str> {
    text.parse().ok().filter(|mark| ".,".contains(*mark)).ok_or("write . or ,")
}

/// The value of `--encoding`.
pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("not known: try windows-1252, macintosh, shift_jis or utf-16le")
}
