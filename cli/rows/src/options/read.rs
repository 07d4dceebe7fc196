//! The flags that say how a file is read.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use encoding_rs::Encoding;
use indexmap::IndexMap;

use super::accept::Accepted;
use super::encoding;
use super::lookup::LookupFlag;
use super::mapping::{Field, Mapping};
use super::pair::Pair;
use super::pattern::Pattern;
use crate::values::columns::Columns;
use crate::values::date;
use crate::values::number::{Notation, Percent};

/// How a file is read.
#[derive(Args, Debug, Default)]
#[command(about = None, next_help_heading = "Reading the rows")]
pub struct ReadOptions {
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
    /// Add the columns of the row with the same COLUMN in another file or sheet. ,column=NAME ,as=PREFIX and ,encoding=NAME may follow
    #[arg(long, value_name = "COLUMN=FILE|SHEET", value_parser = LookupFlag::parse)]
    pub(crate) lookup: Vec<LookupFlag>,
    /// Keep a column in the report, for a mailing list or a register
    #[arg(long, value_name = "COLUMN", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) carry: Vec<String>,
    /// The character before the decimals of a number
    #[arg(long, value_name = "MARK", value_parser = decimal_mark)]
    pub(crate) decimal_mark: Option<char>,
    /// The number that a cell which shows 19% is sent as
    #[arg(long, value_name = "NUMBER")]
    pub(crate) percent: Option<Percent>,
    /// How dates are written, for --like, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", value_parser = date::format)]
    pub(crate) date_format: Option<String>,
    /// The column with each document's language tag. Where it is blank, --locale applies
    #[arg(long, value_name = "COLUMN")]
    pub(crate) locale_column: Option<String>,
    /// The column with each document's currency, such as EUR
    #[arg(long, value_name = "COLUMN")]
    pub(crate) currency_column: Option<String>,
    /// The PDF's name, from fields or columns, such as '{number} {customer.name}' [default: the key]
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::parse)]
    pub name: Option<Pattern>,
    /// The sheet of a workbook [default: the one that has the key's column]
    #[arg(long, value_name = "NAME")]
    pub(crate) sheet: Option<String>,
    /// The file's encoding, if it is not Unicode, such as windows-1252
    #[arg(long, value_parser = encoding::encoding)]
    pub(crate) encoding: Option<&'static Encoding>,
    /// The line number of the header [default: the first that has the key's column]
    #[arg(long, value_name = "N")]
    pub(crate) header_line: Option<u64>,

    /// Leave out the rows that have this value. Letter case is ignored
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = Pair::parse, help_heading = FILTERS)]
    pub(crate) skip: Vec<Pair>,
    /// Leave out the rows that lack this value. Of several for one column, one is enough
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = Pair::parse, help_heading = FILTERS)]
    pub(crate) r#where: Vec<Pair>,
    /// Leave out a sheet's hidden rows, as in a filtered view
    #[arg(long, help_heading = FILTERS)]
    pub(crate) skip_hidden: bool,
    /// Leave out the rows that look like totals, or like notes under the table
    #[arg(long, help_heading = FILTERS)]
    pub(crate) skip_totals: bool,

    /// The column must add up to this. With several currencies, give one for each, as in 'Amount=90 USD'
    #[arg(long, value_name = "COLUMN=AMOUNT", value_parser = Pair::non_empty, help_heading = CHECKS)]
    pub(crate) total: Vec<Pair>,
    /// In each document, the first column must add up to the second, as in 'Amount=Invoice total'
    #[arg(long, value_name = "COLUMN=COLUMN", value_parser = Pair::non_empty, help_heading = CHECKS)]
    pub(crate) sum: Vec<Pair>,
    /// Every document must have a value for the field, such as customer.name or 'items[].price'
    #[arg(long, value_name = "FIELD", value_parser = Field::parse, help_heading = CHECKS)]
    pub(crate) require: Vec<Field>,
    /// The likely mistakes that the user has allowed with `--accept`.
    #[arg(skip)]
    pub accepted: Accepted,
}

const FILTERS: &str = "Leaving rows out";
/// The `--help` heading of the flags that check the data.
pub const CHECKS: &str = "Checks before anything is sent";

/// Whether a column describes one item or the entire document.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// Each cell describes its own row.
    Item,
    /// A document's rows have one value, which they may repeat or leave blank.
    Document,
    /// No flag determines the column's scope.
    Unknown,
}

impl ReadOptions {
    pub(crate) fn notation(&self) -> Notation {
        Notation { decimal_mark: self.decimal_mark, percent: self.percent }
    }

    /// Returns whether any mapping fills a list, so that records with the same key form one document.
    pub(crate) fn has_lists(&self) -> bool {
        self.list_mappings().next().is_some()
    }

    fn list_mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.map.iter().filter(|mapping| mapping.field.in_element.is_some())
    }

    /// Returns the columns that a file must have besides the key's, unless a lookup adds them.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        let mapped = self.list_mappings().map(|it| &it.column);
        let added_up = self.total.iter().chain(&self.sum).map(|pair| &pair.column);
        mapped.chain(added_up).map(|it| it.trim()).chain(self.single_columns())
    }

    /// Returns the columns that must have a single value in each row, rather than a list.
    pub(crate) fn single_columns(&self) -> impl Iterator<Item = &str> {
        let looked_up = self.lookup.iter().map(|lookup| &lookup.pair);
        let pairs = self.skip.iter().chain(&self.r#where).chain(looked_up);
        pairs.map(|pair| &pair.column).chain(self.document_columns()).map(|it| it.trim())
    }

    /// Returns the columns that have one value for an entire document.
    pub(crate) fn document_columns(&self) -> impl Iterator<Item = &String> {
        let outside_items = self.map.iter().filter(|it| it.field.in_element.is_none());
        let own_totals = self.sum.iter().map(|pair| &pair.value);
        let named = self.locale_column.iter().chain(&self.currency_column).chain(&self.carry);
        outside_items.map(|mapping| &mapping.column).chain(own_totals).chain(named)
    }

    /// Returns the mappings into list elements, grouped by the list's path.
    pub(crate) fn lists(&self) -> IndexMap<&[String], Vec<&Mapping>> {
        let mut lists = IndexMap::<_, Vec<_>>::new();
        for mapping in self.list_mappings() {
            lists.entry(&mapping.field.path[..]).or_default().push(mapping);
        }
        lists
    }

    /// Returns the scope of each of `columns`.
    pub(crate) fn scopes(&self, columns: &Columns) -> Vec<Scope> {
        if !self.has_lists() {
            return vec![Scope::Item; columns.names().len()];
        }
        let mut scopes = vec![Scope::Unknown; columns.names().len()];
        let mut set =
            |column: &String, scope| columns.position(column).map(|at| scopes[at] = scope);
        let added_up = self.sum.iter().map(|pair| &pair.column);
        for column in self.list_mappings().map(|mapping| &mapping.column).chain(added_up) {
            set(column, Scope::Item);
        }
        for column in self.document_columns() {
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
