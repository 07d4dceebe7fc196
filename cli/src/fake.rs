//! `polipage fake`.

use anyhow::{Context, Result};
use polipage::testing::{FakeApi, Fault};

use crate::args::FakeArgs;
use crate::say;

pub(crate) async fn run(args: FakeArgs) -> Result<bool> {
    let port = args.port.unwrap_or(0);
    let api = FakeApi::start_on(port).with_context(|| format!("cannot listen on port {port}"))?;
    if let Some((requests, period)) = args.rate {
        api.rate_limit(requests, period);
    }
    api.inject(Fault::lost_answer().on("render").sometimes(f64::from(args.lose_answers) / 100.0));

    say!(
        stdout,
        "export POLI_PAGE_BASE_URL={}\nexport POLI_PAGE_API_KEY={}",
        api.url(),
        FakeApi::API_KEY
    );
    say!(
        stderr,
        "A fake API is listening. Paste the two lines above into another shell. Ctrl-C stops it."
    );
    tokio::signal::ctrl_c().await?;
    say!(stderr, "Documents stored: {}", api.documents().len());
    Ok(true)
}
