//! The `polipage` command.

mod args;
mod batch;
mod fake;
mod render;
mod rows;
mod signals;

use std::env;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use polipage::ClientBuilder;

use args::Command;

/// Like `println!` and `eprintln!`, but a closed pipe doesn't end a run that is paying for documents.
macro_rules! say {
    ($stream:ident, $($text:tt)+) => {{
        use std::io::Write as _;
        _ = writeln!(std::io::$stream(), $($text)+);
    }};
}
use say;

/// A command returns an error only while it has sent nothing. After that, it says whether all was done.
#[tokio::main]
async fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Render(args) => render::run(args).await,
        Command::Batch(args) => batch::run(args).await,
        Command::Fake(args) => fake::run(args).await,
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            say!(stderr, "error: {}", describe(error.as_ref()));
            ExitCode::from(2)
        }
    }
}

fn client_builder() -> Result<ClientBuilder> {
    ensure!(
        env::var_os("POLI_PAGE_API_KEY").is_some_and(|key| !key.is_empty()),
        "set POLI_PAGE_API_KEY to your API key or, to try things without one, start `polipage fake`"
    );
    Ok(ClientBuilder::from_env())
}

/// An error with those of its causes that add something.
fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let causes =
        std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}
