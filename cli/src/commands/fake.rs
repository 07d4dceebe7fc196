//! `polipage fake`.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use polipage::testing::{FakeApi, Fault};
use serde_json::json;

use crate::output::{Output, say};
use crate::{signals, values};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polipage fake --strict --lose-answers 10")]
pub(crate) struct Args {
    /// The port of 127.0.0.1 to listen on [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Refuse what the real API would: unpublished templates, other organizations' documents, and what is over a limit
    #[arg(long)]
    strict: bool,
    /// Refuse requests past this limit, such as 120/min [default with --strict: 120 renders a minute]
    #[arg(long, value_parser = values::rate)]
    rate: Option<(u32, Duration)>,
    /// Refuse renders past this many
    #[arg(long, value_name = "N")]
    quota: Option<u64>,
    /// Lose the response to this share of renders, after storing the document
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = value_parser!(u8).range(..=100))]
    lose_answers: u8,
}

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    let port = args.port.unwrap_or(0);
    let api = FakeApi::start_on(port).with_context(|| {
        format!("cannot listen on port {port} (without --port, a free one is taken)")
    })?;
    api.strict(args.strict);
    if let Some((requests, period)) = args.rate {
        api.rate_limit(requests, period);
    }
    if let Some(renders) = args.quota {
        api.quota(renders);
    }
    api.inject(Fault::lost_answer().on("render").sometimes(f64::from(args.lose_answers) / 100.0));
    let (stopped, _) = signals::watch(|| {});

    let (url, key) = (api.url(), FakeApi::API_KEY);
    let exports = format!("export POLI_PAGE_BASE_URL={url}\nexport POLI_PAGE_API_KEY={key}");
    output.data(&json!({ "base_url": url, "api_key": key }), exports);
    say!("A fake API is listening. Paste the two lines above into another shell. Ctrl-C stops it.");
    say!("It does not render templates: each PDF lists the data that it was sent.");
    stopped.cancelled().await;
    say!("Documents stored: {}", api.documents().len());
    Ok(true)
}
