//! `polipage ledger`.

mod base_url;
mod decide;
mod forget;
mod restore;
mod show;
pub(super) mod source;

use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use polipage::ledger::Ledger;
use serde_json::json;

use crate::output::{Confirm, Output};
use crate::values::{MoreKeys, duration};
use source::{KeyArgs, Source};

#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  polipage ledger list december --in-doubt")]
pub(crate) enum Command {
    /// Creates a ledger for live documents. No render does that by itself
    #[command(after_help = "It asks first only if the ledger is for another base URL already.

Examples:
  polipage ledger create sqlite://company.sqlite
  polipage ledger create december")]
    Create {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Lists the keys, each with its state and its document
    #[command(after_help = "Example:\n  polipage ledger list december --in-doubt")]
    List {
        #[command(flatten)]
        source: Source,
        /// Only those in doubt
        #[arg(long)]
        in_doubt: bool,
    },
    /// Shows a key's attempts, with the times and request ids that the vendor's support asks for
    #[command(after_help = "Example:\n  polipage ledger show december 1001")]
    Show(KeyArgs),
    /// Resolves a key in doubt, by naming the stored document or stating that there is none
    #[command(after_help = "Examples:
  polipage ledger resolve december 1001 --seen 3fa9c1d2 --document doc_5k2m
  polipage ledger resolve december 1001 --seen 3fa9c1d2 --none")]
    Resolve {
        #[command(flatten)]
        key: KeyArgs,
        /// The id of the document that was stored. It is checked with the API
        #[arg(long, value_name = "ID", required_unless_present = "none", value_parser = NonEmptyStringValueParser::new())]
        document: Option<String>,
        /// Nothing was stored, so the next run renders it
        #[arg(long, conflicts_with = "document")]
        none: bool,
        /// The stamp that `ledger show` printed. If the key has changed since, nothing is decided. Without it, this shows the doubts and asks
        #[arg(long, value_name = "STAMP")]
        seen: Option<String>,
    },
    /// Lets keys that are done be rendered once more, with corrected data
    #[command(after_help = "Example:\n  polipage ledger reissue december 1001 1007")]
    Reissue {
        #[command(flatten)]
        key: KeyArgs,
        #[command(flatten)]
        more: MoreKeys,
        #[command(flatten)]
        kind: decide::ReissueMode,
    },
    /// Keeps the documents that were paid for, where the last run found that their rows have changed
    #[command(after_help = "Example:\n  polipage ledger keep december 1001 1007")]
    Keep {
        #[command(flatten)]
        key: KeyArgs,
        #[command(flatten)]
        more: MoreKeys,
    },
    /// Restores a ledger from a batch's folder, or moves the folder onto another ledger
    Restore(restore::Args),
    /// Records that the API has moved to POLI_PAGE_BASE_URL, and keeps the ledger's live keys
    #[command(
        after_help = "Example:\n  polipage ledger move sqlite://company.sqlite --from https://old.example.com"
    )]
    Move {
        #[command(flatten)]
        source: Source,
        /// The base URL that it had [default: the folder's]
        #[arg(long, value_name = "BASE_URL")]
        from: Option<String>,
    },
    /// Forgets one key, even if its entry is damaged. It could be paid for again
    #[command(after_help = "Example:\n  polipage ledger forget december 1001")]
    Forget {
        #[command(flatten)]
        key: KeyArgs,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Forgets old keys that are done. They would be paid for again
    #[command(
        after_help = "Example:\n  polipage ledger prune sqlite://ledger.sqlite --older-than 400d"
    )]
    Prune {
        #[command(flatten)]
        source: Source,
        /// How long ago a key must have been done, such as 400d
        #[arg(long, value_name = "TIME", value_parser = duration)]
        older_than: Duration,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Prints the SQL that creates or upgrades a ledger in PostgreSQL, for its administrator
    #[command(after_help = "Example:\n  polipage ledger schema | psql --single-transaction ledger")]
    Schema,
}

pub(super) async fn run(command: Command, output: Output) -> Result<bool> {
    match command {
        Command::Create { source, confirm } => base_url::create(&source, &confirm, output).await?,
        Command::Move { source, from } => base_url::move_here(&source, from, output).await?,
        Command::List { source, in_doubt } => {
            show::list(&source.open(false).await?, in_doubt, output).await?
        }
        Command::Show(key) => {
            show::entry(&key.entry(&key.source.open(false).await?, false).await?, output)
        }
        Command::Resolve { key, document, seen, .. } => {
            decide::resolve(&key, document, seen, output).await?
        }
        Command::Reissue { key, more, kind } => {
            decide::reissue(&key.with_more(&more), &kind, output).await?
        }
        Command::Keep { key, more } => decide::keep(&key.with_more(&more), output).await?,
        Command::Restore(args) => return restore::run(&args, output).await,
        Command::Forget { key, confirm } => forget::key(&key, &confirm, output).await?,
        Command::Prune { source, older_than, confirm } => {
            forget::prune(&source, older_than, &confirm, output).await?
        }
        Command::Schema => {
            let sql = Ledger::postgres_schema();
            output.data(&json!({ "sql": sql }), sql.trim_end());
        }
    }
    Ok(true)
}
