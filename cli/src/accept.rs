//! The `--accept` flag. A run refuses a likely mistake unless its kind is accepted, and never warns.

use std::fmt;

use anyhow::{Error, Result, anyhow};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A kind of likely mistake. The manual lists them in a table.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Risk {
    /// A mistake that `polipage_rows` finds while it reads the input.
    #[value(skip)]
    InRows(polipage_rows::Risk),
    LargeRequests,
    SimilarKeys,
    TakenNames,
    OtherExport,
    ChangedData,
    OtherTemplate,
    OtherEnvironment,
    OtherLedger,
    /// This risk and `DroppedRows` appear only after a run, and leave it incomplete until accepted.
    Diagnostics,
    DroppedRows,
}

impl Risk {
    pub(crate) fn from_name(name: &str) -> Result<Self, String> {
        Self::from_str(name, false).or(polipage_rows::Risk::from_str(name, false).map(Self::InRows))
    }

    fn parser() -> impl TypedValueParser<Value = Self> {
        let in_rows =
            polipage_rows::Risk::value_variants().iter().map(ValueEnum::to_possible_value);
        let all = in_rows.chain(Self::value_variants().iter().map(Self::to_possible_value));
        PossibleValuesParser::new(all.flatten()).try_map(|name| Self::from_name(&name))
    }

    /// Returns whether accepting this risk pays for a key again, which a job file may not do.
    pub(crate) fn pays_again(self) -> bool {
        matches!(self, Self::OtherTemplate | Self::OtherEnvironment | Self::OtherLedger)
    }

    /// Builds the error that refuses this risk. `problem` must name the cause and then a fix.
    pub(crate) fn refusal(self, problem: impl fmt::Display) -> Error {
        let price = if self.pays_again() { ", which pays again" } else { "" };
        anyhow!("{problem}, or pass {self}{price}")
    }
}

/// Formats the risk as the flag that accepts it.
impl fmt::Display for Risk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::InRows(risk) = self {
            return risk.fmt(formatter);
        }
        let value = self.to_possible_value().ok_or(fmt::Error)?;
        write!(formatter, "--accept {}", value.get_name())
    }
}

#[derive(Clone, Default, clap::Args)]
pub(crate) struct Accepted {
    /// Overrule one kind of refusal, such as hidden-rows. Each refusal names its kind
    #[arg(long, value_name = "KIND", value_parser = Risk::parser(), hide_possible_values = true)]
    accept: Vec<Risk>,
}

impl Accepted {
    pub(crate) fn in_rows(&self) -> polipage_rows::Accepted {
        let in_rows = |risk: &Risk| if let Risk::InRows(risk) = risk { Some(*risk) } else { None };
        polipage_rows::Accepted(self.accept.iter().filter_map(in_rows).collect())
    }

    pub(crate) fn has(&self, risk: Risk) -> bool {
        self.accept.contains(&risk)
    }

    /// Fails with the [`refusal`](Risk::refusal) for `problem`, unless `risk` is accepted.
    pub(crate) fn require(&self, risk: Risk, problem: impl fmt::Display) -> Result<()> {
        if self.has(risk) { Ok(()) } else { Err(risk.refusal(problem)) }
    }
}
