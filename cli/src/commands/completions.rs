//! `polipage completions`.

use anyhow::Result;
use clap_complete::Shell;
use serde_json::json;

use crate::output::{Output, Stdout};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(polipage completions bash)")]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(super) fn run(args: &Args, mut command: clap::Command, output: Output) -> Result<bool> {
    // The script is buffered, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "polipage", &mut script);
    let script = String::from_utf8(script)?;
    if output.json {
        output.data(&json!({ "script": script }), "");
    } else {
        Stdout::line(&script);
    }
    Ok(true)
}
