//! `polipage whoami`.

use anyhow::Result;

use crate::connect;
use crate::output::{Output, table};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polipage whoami")]
pub(crate) struct Args {}

pub(super) async fn run(output: Output) -> Result<bool> {
    let client = connect::client()?;
    let me = client.get_me().await?.into_inner();
    let text = table(&[
        ("Organization", me.org.iter().map(|org| format!("{} ({})", org.name, org.id)).collect()),
        ("Plan", me.org.iter().map(|org| org.tier.as_str()).collect()),
        ("Environment", me.auth.environment.clone().unwrap_or_default()),
        ("API key", me.key.iter().map(|key| key.name.as_str()).collect()),
        ("Key type", me.auth.key_type.iter().map(ToString::to_string).collect()),
        ("Base URL", client.base_url().to_owned()),
    ]);
    output.data(&me, text);
    Ok(true)
}
