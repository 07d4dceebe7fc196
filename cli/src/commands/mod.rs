//! The commands. Each defines its flags in its own module, and returns whether everything was done.

mod check_api;
mod completions;
mod documents;
mod erase;
mod fake;
mod init;
mod ledger;
mod publish;
mod render;
mod report;
mod verify;
mod whoami;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::batch;
use crate::output::Output;

/// Renders PDFs with the Poli Page API.
///
/// It reads POLI_PAGE_API_KEY and, if set, POLI_PAGE_BASE_URL. It exits with 0 if all is done, with 1
/// if something failed or is in doubt, and with 2 for bad usage or input, when nothing was billed.
#[derive(Parser)]
#[command(name = "polipage", version, after_help = "Example:\n  polipage whoami")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print JSON, with one value on each line
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Shows whose API key this is, and for which environment
    Whoami(whoami::Args),
    /// Publishes a folder of templates, replacing the environment's entire copy
    Publish(publish::Args),
    /// Renders one PDF from one JSON object, at most once
    Render(render::Args),
    /// Drafts a batch's job file from an export and a template's mock file, and prints it
    Init(init::Args),
    /// Renders a PDF for each document of an export. Safe to kill: run it again to resume
    Batch(Box<batch::Args>),
    /// Shows the totals of batches, and what needs a decision. Exits with 0 only if each is complete
    Report(report::Args),
    /// Inspects a ledger, and records manual decisions
    #[command(subcommand)]
    Ledger(ledger::Command),
    /// Deletes every document of some keys of a batch, their PDFs, and what the report carries of them
    Erase(erase::Args),
    /// Works with a stored document
    #[command(subcommand)]
    Documents(documents::Command),
    /// Asks the API whether it rendered a PDF, byte for byte. Only the hash is sent
    Verify(verify::Args),
    /// Serves a fake API on loopback, to try things without an account
    Fake(fake::Args),
    /// Calls each operation with a sandbox API key, and prints where the responses differ from the spec
    CheckApi(check_api::Args),
    /// Prints the completions for a shell
    Completions(completions::Args),
}

impl Command {
    pub(crate) async fn run(self, output: Output) -> Result<bool> {
        match self {
            Self::Whoami(_) => whoami::run(output).await,
            Self::Publish(args) => publish::run(args, output).await,
            Self::Render(args) => render::run(args, output).await,
            Self::Init(args) => init::run(&args, output),
            Self::Batch(args) => batch::run(*args, output).await,
            Self::Report(args) => report::run(&args, output).await,
            Self::Ledger(command) => ledger::run(command, output).await,
            Self::Erase(args) => erase::run(args, output).await,
            Self::Documents(command) => documents::run(command, output).await,
            Self::Verify(args) => verify::run(args, output).await,
            Self::Fake(args) => fake::run(args, output).await,
            Self::CheckApi(args) => check_api::run(args, output).await,
            Self::Completions(args) => completions::run(&args, Cli::command(), output),
        }
    }
}
