//! Flags and values that several commands take.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use indexmap::IndexSet;
use polipage::Data;
use polipage::types::{Orientation, PageFormat, RenderRequest};

#[derive(Args)]
pub(crate) struct TemplateArgs {
    /// The project's slug
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub(crate) project: String,
    /// The template's slug
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub(crate) template: String,
    /// The paper size
    #[arg(long, value_name = "SIZE", ignore_case = true, value_parser = one_of::<PageFormat>(PageFormat::KNOWN))]
    page_format: Option<PageFormat>,
    /// The page orientation
    #[arg(long, ignore_case = true, value_parser = one_of::<Orientation>(Orientation::KNOWN))]
    orientation: Option<Orientation>,
    /// A language tag, such as fr-FR
    #[arg(long)]
    locale: Option<String>,
}

impl TemplateArgs {
    /// Returns `project/template`.
    pub(crate) fn name(&self) -> String {
        format!("{}/{}", self.project, self.template)
    }

    pub(crate) fn request(&self, data: Data) -> RenderRequest {
        let mut request = RenderRequest::new(&self.project, &self.template, data);
        (request.format, request.orientation, request.locale) =
            (self.page_format.clone(), self.orientation.clone(), self.locale.clone());
        request
    }
}

/// The flags of a command that opens a folder's ledger.
#[derive(Args, Clone)]
pub(crate) struct LedgerArgs {
    /// The URL of the folder's ledger, if it needs a password. The folder stores none
    #[arg(long, value_name = "URL")]
    pub(crate) ledger: Option<String>,
    /// A batch's job file, whose `ledger` is used as --ledger
    #[arg(long, value_name = "FILE")]
    job: Option<PathBuf>,
}

/// The keys after the first. These may not start with `-`, or they would swallow later flags.
#[derive(Args)]
pub(crate) struct MoreKeys {
    /// More keys. One that starts with - goes first, or after --
    #[arg(value_name = "MORE", allow_negative_numbers = true)]
    more: Vec<String>,
}

impl MoreKeys {
    /// Returns `first` followed by these keys, without duplicates.
    pub(crate) fn with_first(&self, first: &str) -> IndexSet<String> {
        std::iter::once(first.to_owned()).chain(self.more.iter().cloned()).collect()
    }
}

/// Returns a parser that converts a value in any letter case to the API's spelling.
pub(crate) fn one_of<T>(known: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: for<'a> From<&'a str> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(known).map(move |typed| {
        T::from(
            known
                .iter()
                .copied()
                .find(|value| value.eq_ignore_ascii_case(&typed))
                .unwrap_or(&typed),
        )
    })
}

/// Parses a duration such as `5m`. A bare number means seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().map(Duration::from_secs);
    seconds.or_else(|_| humantime::parse_duration(text)).map_err(|_| "write it as 90s, 5m or 30d")
}

pub(crate) fn rate(text: &str) -> Result<(u32, Duration), &'static str> {
    let parse = || {
        let (requests, period) = text.split_once('/')?;
        let (count, unit) = period.split_at(period.find(char::is_alphabetic)?);
        let count: u32 = if count.trim().is_empty() { 1 } else { count.trim().parse().ok()? };
        let seconds = match unit.trim() {
            "s" | "sec" | "second" => 1,
            "m" | "min" | "minute" => 60,
            "h" | "hour" => 3600,
            _ => return None,
        };
        Some((requests.trim().parse().ok()?, Duration::from_secs(seconds) * count))
    };
    parse()
        .filter(|(requests, period)| *requests > 0 && !period.is_zero())
        .ok_or("write it as 120/min, 50/s or 120/60s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rate_is_requests_per_period() {
        for (text, requests, seconds) in
            [("120/min", 120, 60), ("50/s", 50, 1), ("120 / 60 s", 120, 60), ("9/2h", 9, 7200)]
        {
            assert_eq!(rate(text), Ok((requests, Duration::from_secs(seconds))));
        }
        for text in ["120", "0/s", "1/0s", "-1/s", "1/ms", "1/", "/s", "1.5/s"] {
            assert!(rate(text).is_err(), "{text}");
        }
    }
}
