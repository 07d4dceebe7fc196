//! The value of `--lookup`.

use std::path::PathBuf;

use encoding_rs::Encoding;

use super::encoding;
use super::pair::Pair;

#[derive(Clone, Debug)]
pub(crate) struct LookupFlag {
    /// The main file's column, and all the text after the `=`.
    pub(crate) pair: Pair,
    /// A file, a sheet, or a file and then a sheet.
    pub(crate) source: PathBuf,
    /// The lookup table's column, which has the same values.
    pub(crate) source_column: String,
    /// The prefix for the lookup table's column names, such as `Buyer.`.
    pub(crate) prefix: String,
    pub(crate) encoding: Option<&'static Encoding>,
}

impl LookupFlag {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let pair = Pair::non_empty(text)?;
        let (mut source_column, mut prefix, mut stated) =
            (pair.column.as_str(), String::new(), None);
        let mut source = pair.value.as_str();
        while let Some((rest, name, value)) = last_setting(source) {
            match name {
                _ if value.is_empty() => return Err("nothing follows a ="),
                "column" => source_column = value,
                "as" => prefix = format!("{value}."),
                "encoding" => stated = Some(encoding::encoding(value)?),
                _ => return Err("only ,column= ,as= and ,encoding= may follow the file"),
            }
            source = rest;
        }
        let (source, source_column) = (source.trim().into(), source_column.to_owned());
        Ok(Self { pair, source, source_column, prefix, encoding: stated })
    }

    /// Strips the prefix from a column that a flag names, to get its name in the lookup table.
    pub(crate) fn without_prefix<'a>(&self, column: &'a str) -> Option<&'a str> {
        let (start, rest) = column.split_at_checked(self.prefix.len())?;
        (start.to_lowercase() == self.prefix.to_lowercase()).then_some(rest)
    }
}

/// Splits off the last `,name=value` setting, and returns the text before it, its name and its value.
fn last_setting(text: &str) -> Option<(&str, &str, &str)> {
    text.rmatch_indices(',').find_map(|(at, _)| {
        let (name, value) = text[at + 1..].split_once('=')?;
        let is_a_name = name.trim().chars().all(|c| c.is_ascii_lowercase() || c == '-');
        is_a_name.then_some((&text[..at], name.trim(), value.trim()))
    })
}
