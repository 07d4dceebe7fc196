//! `--accept`. A run prints no warning before it pays: a likely mistake is refused, unless its kind is accepted.

use std::fmt;

use anyhow::{Error, Result, anyhow};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A kind of likely mistake. The manual has a table of them.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Risk {
    /// The reader of the rows finds these.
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
    /// This one and the next show only after a run. Until they are accepted, the month is not whole.
    Diagnostics,
    DroppedRows,
}

impl Risk {
    pub(crate) fn named(name: &str) -> Result<Self, String> {
        Self::from_str(name, false).or(polipage_rows::Risk::from_str(name, false).map(Self::InRows))
    }

    fn parser() -> impl TypedValueParser<Value = Self> {
        let in_rows =
            polipage_rows::Risk::value_variants().iter().map(ValueEnum::to_possible_value);
        let all = in_rows.chain(Self::value_variants().iter().map(Self::to_possible_value));
        PossibleValuesParser::new(all.flatten()).try_map(|name| Self::named(&name))
    }

    /// Whether accepting it pays for a key again. No job file may do that.
    pub(crate) fn pays_again(self) -> bool {
        matches!(self, Self::OtherTemplate | Self::OtherEnvironment | Self::OtherLedger)
    }

    /// `problem` names the cause, and then a cure.
    pub(crate) fn refusal(self, problem: impl fmt::Display) -> Error {
        let price = if self.pays_again() { ", which pays again" } else { "" };
        anyhow!("{problem}, or pass {self}{price}")
    }
}

/// As it is typed.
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

    /// Gives the [`refusal`](Risk::refusal) of a problem that was found, unless its kind is accepted.
    pub(crate) fn or_refuse(&self, risk: Risk, problem: impl fmt::Display) -> Result<()> {
        if self.has(risk) { Ok(()) } else { Err(risk.refusal(problem)) }
    }
}
