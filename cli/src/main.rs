//! The `polipage` command. It is a thin layer over the library, and decides nothing about a paid call.
//!
//! `commands` has a module for each command except the largest, `batch`. `polipage-rows` reads
//! input files. `record` manages a batch's folder, and `paid` merges its records with the ledger.

mod accept;
mod advice;
mod batch;
mod commands;
mod connect;
mod entries;
mod like;
mod output;
mod paid;
mod preview;
mod record;
mod signals;
mod values;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use polipage::{Error, ErrorKind};

use commands::Cli;
use output::{EXIT_FAILURE, EXIT_USAGE, Output, Stdout, say};

#[tokio::main]
async fn main() -> ExitCode {
    match run().await {
        Ok(code) => code,
        Err(error) => {
            output::error(error.as_ref());
            let failure = error.downcast_ref::<Error>();
            failure.and_then(advice::for_error).inspect(|next| say!("Next: {next}"));
            ExitCode::from(if failure.is_none_or(is_bad_usage) { EXIT_USAGE } else { EXIT_FAILURE })
        }
    }
}

async fn run() -> Result<ExitCode> {
    signals::listen()?;
    let Cli { command, json } =
        match Cli::try_parse_from(batch::job_file::expand(env::args_os().collect())?) {
            Ok(cli) => cli,
            Err(usage) => return Ok(print_usage(&usage)),
        };
    let is_done = command.run(Output { json }).await?;
    if let Some(failure) = Stdout::failure() {
        say!("error: the output is incomplete: {failure}");
        return Ok(ExitCode::from(EXIT_FAILURE));
    }
    Ok(if is_done { ExitCode::SUCCESS } else { ExitCode::from(EXIT_FAILURE) })
}

/// Returns whether `error` is a usage error. A ledger failure, unlike a refusal, may be temporary.
fn is_bad_usage(error: &Error) -> bool {
    let has_ledger_failed = error.kind() == ErrorKind::Ledger && error.refusal().is_none();
    error.attempts() == 0 && error.document_id().is_none() && !has_ledger_failed
}

/// Prints the help, the version or a usage error, and returns the exit code.
fn print_usage(usage: &clap::Error) -> ExitCode {
    if !usage.use_stderr() {
        _ = usage.print();
        return ExitCode::SUCCESS;
    }
    // Clap's message may quote any argument, including a secret.
    say!("{}", output::redact(&usage.to_string()).trim_end());
    ExitCode::from(EXIT_USAGE)
}
