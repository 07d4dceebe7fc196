//! The command line's grammar.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, value_parser};
use encoding_rs::Encoding;
use polipage::Data;
use polipage::types::{Orientation, PageFormat, RenderRequest};

/// Renders PDFs with the Poli Page API.
///
/// It reads POLI_PAGE_API_KEY and, if set, POLI_PAGE_BASE_URL. It exits with 0 if all is done, with 1
/// if something failed or is in doubt, and with 2 for bad usage or input, when nothing was sent.
#[derive(Parser)]
#[command(name = "polipage", version)]
pub(crate) enum Command {
    /// Renders one PDF from one JSON object, at most once
    Render(RenderArgs),
    /// Renders a PDF for each row of a file. Safe to kill: run it again to resume
    Batch(BatchArgs),
    /// Serves a fake API on loopback, to try things without an account
    Fake(FakeArgs),
}

#[derive(Args)]
pub(crate) struct RenderArgs {
    /// A file with the template's data, or - for standard input
    #[arg(default_value = "-")]
    pub(crate) data: PathBuf,
    #[command(flatten)]
    pub(crate) template: Template,
    /// The PDF to write
    #[arg(long, short, value_name = "FILE")]
    pub(crate) out: PathBuf,
    /// The input's encoding, if it is not Unicode, such as windows-1252
    #[arg(long, value_parser = encoding)]
    pub(crate) encoding: Option<&'static Encoding>,
}

#[derive(Args)]
pub(crate) struct BatchArgs {
    /// JSON Lines, a JSON array, CSV or tab-separated text, or - for standard input
    pub(crate) rows: PathBuf,
    #[command(flatten)]
    pub(crate) template: Template,
    /// The field that is different in every row. Its value names the PDF and the ledger's entry
    #[arg(long, value_name = "FIELD", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) key: String,
    /// The directory for the PDFs and report.jsonl
    #[arg(long, short, value_name = "DIR")]
    pub(crate) out: PathBuf,
    /// How many rows to work on at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..=1024))]
    pub(crate) concurrency: u16,
    /// The most requests to send, such as 120/min [default: learn the limit]
    #[arg(long, value_parser = rate)]
    pub(crate) rate: Option<(u32, Duration)>,
    /// A ledger to share with other runs: sqlite://PATH or postgres://… [default: DIR/ledger.sqlite]
    #[arg(long, value_name = "URL")]
    pub(crate) ledger: Option<String>,
    /// Render again where an earlier attempt may have been stored. This can pay twice, and the report says where
    #[arg(long)]
    pub(crate) retry_in_doubt: bool,
    /// Check the file and print each row's key, file and data. Needs no key, and writes nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// The file's encoding, if it is not Unicode, such as windows-1252
    #[arg(long, value_parser = encoding)]
    pub(crate) encoding: Option<&'static Encoding>,
}

#[derive(Args)]
pub(crate) struct FakeArgs {
    /// The port of 127.0.0.1 to listen on [default: a free one]
    #[arg(long)]
    pub(crate) port: Option<u16>,
    /// Refuse requests past this limit, such as 120/min
    #[arg(long, value_parser = rate)]
    pub(crate) rate: Option<(u32, Duration)>,
    /// Lose the answer to this share of renders, after storing the document
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = value_parser!(u8).range(..=100))]
    pub(crate) lose_answers: u8,
}

#[derive(Args)]
pub(crate) struct Template {
    /// The project's slug
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub(crate) project: String,
    /// The template's slug
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub(crate) template: String,
    /// The paper size
    #[arg(long, value_name = "SIZE", ignore_case = true, value_parser = one_of::<PageFormat>(PageFormat::KNOWN))]
    page_format: Option<PageFormat>,
    /// Which way up the paper is
    #[arg(long, ignore_case = true, value_parser = one_of::<Orientation>(Orientation::KNOWN))]
    orientation: Option<Orientation>,
    /// A language tag, such as fr-FR
    #[arg(long)]
    locale: Option<String>,
}

impl Template {
    pub(crate) fn request(&self, data: Data) -> RenderRequest {
        let mut request = RenderRequest::new(&self.project, &self.template, data);
        (request.format, request.orientation, request.locale) =
            (self.page_format.clone(), self.orientation.clone(), self.locale.clone());
        request
    }
}

/// Gives the API its own spelling, whatever letter case was typed.
fn one_of<T>(known: &'static [&'static str]) -> impl TypedValueParser<Value = T>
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

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("not known: try windows-1252, macintosh, shift_jis or utf-16le")
}

fn rate(text: &str) -> Result<(u32, Duration), &'static str> {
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
