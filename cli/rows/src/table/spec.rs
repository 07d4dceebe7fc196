//! The columns and settings that are needed to read a file.

use encoding_rs::Encoding;

use crate::options::accept::Accepted;
use crate::options::pattern::Pattern;
use crate::options::read::ReadOptions;
use crate::values::columns::Columns;

/// What to look for in the main file, or in the file of a `--lookup`.
#[derive(Clone, Default)]
pub(crate) struct TableSpec<'a> {
    /// The columns that identify the header and the sheet. If there are none, the header is guessed.
    pub(crate) key: Vec<&'a str>,
    /// Whether this is the file of a `--lookup`, so that hints name the right flag.
    pub(crate) is_for_a_lookup: bool,
    /// The other columns that a table must have.
    pub(crate) required: Vec<&'a str>,
    /// The columns that are used if the table has them.
    pub(crate) optional: Vec<&'a str>,
    /// Whether every column is used.
    pub(crate) takes_all: bool,
    pub(crate) sheet: Option<&'a str>,
    /// The sheets that lookups read, which are not searched for this table.
    pub(crate) other_sheets: Vec<String>,
    pub(crate) header_line: Option<u64>,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) decimal_mark: Option<char>,
    pub(crate) accepted: Accepted,
}

impl<'a> TableSpec<'a> {
    /// Returns the settings that apply both to the main file and to the files of lookups.
    pub(crate) fn common(options: &'a ReadOptions) -> Self {
        let in_name = options.name.iter().flat_map(Pattern::fields);
        Self {
            optional: options.columns().chain(in_name).collect(),
            takes_all: options.map.is_empty(),
            decimal_mark: options.decimal_mark,
            accepted: options.accepted.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        self.key.iter().chain(&self.required).map(|column| column.trim())
    }

    /// Returns the indexes of the `columns` that are used, in order.
    pub(crate) fn used(&self, columns: &Columns) -> Vec<usize> {
        let names = columns.names();
        if self.takes_all {
            return (0..names.len()).filter(|at| !names[*at].is_empty()).collect();
        }
        let wanted = self.columns().chain(self.optional.iter().copied());
        let mut used: Vec<_> = wanted.filter_map(|column| columns.position(column)).collect();
        used.sort_unstable();
        used.dedup();
        used
    }
}
