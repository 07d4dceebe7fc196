//! `polipage ledger`. A decision on a batch's folder goes into its report too.

mod show;
pub(super) mod source;

use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::NonEmptyStringValueParser;
use polipage::Client;
use serde_json::json;

use crate::connect;
use crate::output::{Consent, Output, say};
use crate::record::{Line, Mark, Status};
use crate::values::duration;
use source::{Key, Source};

#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  polipage ledger list december --in-doubt")]
pub(crate) enum Command {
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
    Show(Key),
    /// Ends a doubt, with the document that was stored or with the word that none was
    #[command(after_help = "Examples:
  polipage ledger resolve december 1001 --document doc_5k2m
  polipage ledger resolve december 1001 --none")]
    Resolve {
        #[command(flatten)]
        key: Key,
        /// The id of the document that was stored. It is checked with the API
        #[arg(long, value_name = "ID", required_unless_present = "none", value_parser = NonEmptyStringValueParser::new())]
        document: Option<String>,
        /// Nothing was stored, so the next run renders the row
        #[arg(long, conflicts_with = "document")]
        none: bool,
    },
    /// Lets a key that is done be rendered once more, with corrected data
    #[command(after_help = "Example:\n  polipage ledger reissue december 1001")]
    Reissue(Key),
    /// Forgets old keys that are done. Their rows would be paid for again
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
        consent: Consent,
    },
}

pub(super) async fn run(command: Command, output: Output) -> Result<bool> {
    match command {
        Command::List { source, in_doubt } => {
            show::list(&source.open(false)?.client, in_doubt, output).await?
        }
        Command::Show(key) => {
            let mut opened = key.source.open(false)?;
            let entry = key.entry(&mut opened).await?;
            show::one(&opened.client, &entry, output).await?;
        }
        Command::Resolve { key, document, .. } => resolve(&key, document, output).await?,
        Command::Reissue(key) => reissue(&key, output).await?,
        Command::Prune { source, older_than, consent } => {
            let client = source.open(false)?.client;
            let age = humantime::format_duration(older_than);
            consent.ask(&format!(
                "forget the keys done over {age} ago, so that their rows would be paid for again"
            ))?;
            let count = client.ledger().prune(older_than).await?;
            output.data(&json!({ "forgotten": count }), format!("Keys forgotten: {count}."));
        }
    }
    Ok(true)
}

async fn resolve(key: &Key, document_id: Option<String>, output: Output) -> Result<()> {
    let mut opened = key.source.open(document_id.is_some())?;
    let entry = key.entry(&mut opened).await?;
    if let Some(id) = &document_id {
        check_is_no_other_keys(&opened.client, id, &entry.key).await?;
    }
    opened.client.ledger().resolve(&entry.key, document_id.as_deref()).await?;

    // A document accounts for one attempt.
    let possible_duplicates =
        if document_id.is_some() { entry.unaccounted.saturating_sub(1) } else { 0 };
    opened.amend(&key.key, &entry, |line| Line {
        outcome: Status::NotStarted,
        document_id: document_id.clone(),
        possible_duplicates,
        error_code: None,
        error: None,
        mark: Some(Mark::Resolved),
        ..line
    })?;
    output.data(&json!({ "key": key.key, "document_id": document_id }), "");
    match document_id {
        Some(id) => say!(
            "The key has the document {id}. Next: run the batch again, which fetches it for free."
        ),
        None => say!("The key is new again. Next: run the batch again, which renders it."),
    }
    Ok(())
}

/// Or one customer would get another's invoice, and erasing the one key would delete both.
async fn check_is_no_other_keys(client: &Client, id: &str, key: &str) -> Result<()> {
    let mut owner = None;
    connect::each_entry(client, |entry| {
        if entry.document_id.as_deref() == Some(id) && entry.key != key {
            owner = Some(entry.key);
        }
        Ok(())
    })
    .await?;
    match owner {
        Some(owner) => bail!(
            "{id} is the document of the key {owner:?}: look for one that `polipage ledger list` does not show"
        ),
        None => Ok(()),
    }
}

async fn reissue(key: &Key, output: Output) -> Result<()> {
    let mut opened = key.source.open(false)?;
    let entry = key.entry(&mut opened).await?;
    opened.client.ledger().reissue(&entry.key).await?;
    opened.amend(&key.key, &entry, |line| {
        let outcome =
            if line.outcome == Status::Erased { Status::NotStarted } else { line.outcome };
        Line { outcome, mark: Some(Mark::Reissued), ..line }
    })?;
    output.data(&json!({ "key": key.key, "replaces": entry.document_id }), "");
    say!("The key may be rendered once more, with other data. Its old document stays stored.");
    say!("Next: correct the row, and run the batch again.");
    Ok(())
}
