//! The likely mistakes in a file. Each is refused, unless `--accept` names its kind.

use std::fmt;

use anyhow::{Error, Result, anyhow};
use clap::ValueEnum;

/// A kind of likely mistake.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[allow(missing_docs, reason = "the manual has a table of them")]
pub enum Risk {
    Totals,
    RepeatedRows,
    HiddenRows,
    PartialDocuments,
    Quotes,
    FirstHeader,
    ZeroFormulas,
    OddKeys,
    BlankKeys,
    TextMarks,
    MixedCurrencies,
}

impl Risk {
    /// Builds the error for `problem`, which must name the cause and then a fix.
    pub(crate) fn refusal(self, problem: impl fmt::Display) -> Error {
        anyhow!("{problem}, or pass {self}")
    }
}

/// Formats the risk as the flag that accepts it.
impl fmt::Display for Risk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().ok_or(fmt::Error)?;
        write!(formatter, "--accept {}", value.get_name())
    }
}

/// The kinds of likely mistake that the user has allowed with `--accept`.
#[derive(Clone, Debug, Default)]
pub struct Accepted(pub Vec<Risk>);

impl Accepted {
    pub(crate) fn has(&self, risk: Risk) -> bool {
        self.0.contains(&risk)
    }

    /// Returns an error for a problem that was found, unless its kind is accepted.
    pub(crate) fn require(&self, risk: Risk, problem: impl fmt::Display) -> Result<()> {
        if self.has(risk) { Ok(()) } else { Err(risk.refusal(problem)) }
    }
}
