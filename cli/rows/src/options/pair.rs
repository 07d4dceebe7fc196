//! The value of a flag that names a column.

use crate::words::shell_quote;

/// A flag's `COLUMN=VALUE`.
#[derive(Clone, Debug)]
pub struct Pair {
    /// The column's name, trimmed and never empty.
    pub column: String,
    /// The text after the `=`, trimmed.
    pub value: String,
}

impl Pair {
    /// Parses `COLUMN=VALUE`. The value may be empty, which stands for a blank cell.
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let (column, value) =
            (text.split_once('=').filter(|(column, _)| !column.trim().is_empty()))
                .ok_or("write a column's name, and then =")?;
        Ok(Self { column: column.trim().to_owned(), value: value.trim().to_owned() })
    }

    /// Parses `COLUMN=VALUE`, and rejects an empty value.
    pub fn non_empty(text: &str) -> Result<Self, &'static str> {
        Some(Self::parse(text)?)
            .filter(|pair| !pair.value.is_empty())
            .ok_or("nothing follows the =")
    }

    /// Formats `flag` and this pair as the user would type them.
    pub(crate) fn to_flag(&self, flag: &str) -> String {
        format!("{flag} {}", shell_quote(&format!("{}={}", self.column, self.value)))
    }
}
