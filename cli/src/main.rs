//! The `polipage` command. It is a thin layer over the library, and decides nothing about a paid call.
//!
//! `commands` has a file for each command, and `batch` the largest. `rows` reads users' files.
//! `record` keeps a batch's folder, and `paid` merges that with the ledger.

mod advice;
mod batch;
mod commands;
mod connect;
mod output;
mod paid;
mod preview;
mod record;
mod rows;
mod signals;
mod spool;
mod values;

use std::env;
use std::process::ExitCode;

use clap::Parser;

use commands::Cli;
use output::{Output, Stdout, say};

/// Something failed, or is in doubt.
const NOT_DONE: u8 = 1;
/// Bad usage or input. Nothing was sent that could be billed.
const BAD_USAGE: u8 = 2;

#[tokio::main]
async fn main() -> ExitCode {
    let outcome = match batch::job_file::expand(env::args_os().collect()).map(Cli::try_parse_from) {
        Ok(Ok(Cli { command, json })) => command.run(Output { json }).await,
        Ok(Err(usage)) => return explain(&usage),
        Err(error) => Err(error),
    };
    if let (Ok(_), Some(failure)) = (&outcome, Stdout::failure()) {
        say!("error: the output is not whole: {failure}");
        return ExitCode::from(NOT_DONE);
    }
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(NOT_DONE),
        Err(error) => {
            output::error(error.as_ref());
            let failure = error.downcast_ref::<polipage::Error>();
            failure.and_then(advice::after).inspect(|next| say!("Next: {next}"));
            let was_sent =
                |error: &polipage::Error| error.attempts() > 0 || error.document_id().is_some();
            ExitCode::from(if failure.is_some_and(was_sent) { NOT_DONE } else { BAD_USAGE })
        }
    }
}

/// Prints the help, the version or a mistake in the arguments.
fn explain(usage: &clap::Error) -> ExitCode {
    let text = usage.to_string();
    match output::without_secrets(&text) {
        hidden if hidden != text => say!("{}", hidden.trim_end()),
        _ => _ = usage.print(),
    }
    if usage.use_stderr() { ExitCode::from(BAD_USAGE) } else { ExitCode::SUCCESS }
}
