//! `polipage verify`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::connect;
use crate::output::{Output, say};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polipage verify december/1001.pdf")]
pub(crate) struct Args {
    /// The PDF
    file: PathBuf,
}

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    let found = connect::client()?.verify_file(&args.file).await?.into_inner();
    let lines: Vec<_> = found.matches.iter().map(|it| json!(it).to_string()).collect();
    output.data(&found, lines.join("\n"));
    if lines.is_empty() {
        say!("No stored document is this file. It was changed, or its document was deleted.");
        say!("Next: check that `polipage whoami` names the organization that rendered it.");
    } else {
        say!("The API rendered this file, byte for byte.");
    }
    Ok(!lines.is_empty())
}
