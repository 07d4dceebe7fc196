//! `polipage ledger`. A decision on a batch's folder goes into its report too.

mod restore;
mod show;
pub(super) mod source;

use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use polipage::ledger::EntryState;
use serde_json::json;

use crate::output::{Consent, Output, say};
use crate::record::Mark;
use crate::values::{MoreKeys, duration};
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
  polipage ledger resolve december 1001 --seen 3fa9c1d2 --document doc_5k2m
  polipage ledger resolve december 1001 --seen 3fa9c1d2 --none")]
    Resolve {
        #[command(flatten)]
        key: Key,
        /// The id of the document that was stored. It is checked with the API
        #[arg(long, value_name = "ID", required_unless_present = "none", value_parser = NonEmptyStringValueParser::new())]
        document: Option<String>,
        /// Nothing was stored, so the next run renders it
        #[arg(long, conflicts_with = "document")]
        none: bool,
        /// The stamp that `ledger show` printed. If the key has changed since, nothing is decided
        #[arg(long, value_name = "STAMP")]
        seen: Option<String>,
    },
    /// Lets keys that are done be rendered once more, with corrected data
    #[command(after_help = "Example:\n  polipage ledger reissue december 1001 1007")]
    Reissue {
        #[command(flatten)]
        key: Key,
        #[command(flatten)]
        more: MoreKeys,
        /// Take back a reissue that has not been used
        #[arg(long)]
        cancel: bool,
    },
    /// Gives a ledger what a batch's folder knows, or moves the folder onto another ledger
    Restore(restore::Args),
    /// Forgets one key, even if its entry is damaged. It could be paid for again
    #[command(after_help = "Example:\n  polipage ledger forget december 1001")]
    Forget {
        #[command(flatten)]
        key: Key,
        #[command(flatten)]
        consent: Consent,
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
        consent: Consent,
    },
}

pub(super) async fn run(command: Command, output: Output) -> Result<bool> {
    match command {
        Command::List { source, in_doubt } => {
            show::list(&source.open(false)?, in_doubt, output).await?
        }
        Command::Show(key) => {
            let mut opened = key.source.open(false)?;
            let entry = key.entry(&mut opened, false).await?;
            show::one(opened.entries(), &entry, output).await?;
        }
        Command::Resolve { key, document, seen, .. } => {
            resolve(&key, document, seen, output).await?
        }
        Command::Reissue { key, more, cancel } => reissue(&key.and(&more), cancel, output).await?,
        Command::Restore(args) => return restore::run(&args, output).await,
        Command::Forget { key, consent } => forget(&key, &consent, output).await?,
        Command::Prune { source, older_than, consent } => {
            let mut opened = source.open(false)?;
            let age = humantime::format_duration(older_than);
            consent.ask(&format!(
                "forget the keys done over {age} ago, so that they would be paid for again"
            ))?;
            let count = opened.entries().prune(older_than).await?;
            output.data(&json!({ "forgotten": count }), format!("Keys forgotten: {count}."));
            opened.mark_pruned(None).await?;
        }
    }
    Ok(true)
}

async fn resolve(
    key: &Key,
    document_id: Option<String>,
    seen: Option<String>,
    output: Output,
) -> Result<()> {
    let mut opened = key.source.open(document_id.is_some())?;
    let entry = key.entry(&mut opened, true).await?;
    let stamp = seen.unwrap_or_else(|| entry.stamp());
    opened.entries().resolve_seen(&entry.key, &stamp, document_id.as_deref()).await?;
    opened.amend(&key.key, &entry.key, Some(Mark::Resolved)).await?;

    output.data(&json!({ "key": key.key, "document_id": document_id }), "");
    match document_id {
        _ if entry.state == EntryState::Erased => {
            say!("The key stays erased. Next: run `polipage erase` again.")
        }
        Some(id) => say!(
            "The key has the document {id}. Next: run the batch again, which fetches it for free."
        ),
        None => say!(
            "The key is new again. Doubts ended: {}. Next: run the batch again, which renders it.",
            entry.unaccounted
        ),
    }
    Ok(())
}

async fn reissue(keys: &[Key], is_cancel: bool, output: Output) -> Result<()> {
    let mut opened = keys[0].source.open(false)?;
    let mut entries = Vec::new();
    for key in keys {
        entries.push((&key.key, key.entry(&mut opened, true).await?));
    }
    // One that the ledger will refuse goes first, so that a slip leaves all keys as they were.
    entries.sort_by_key(
        |(_, it)| if is_cancel { it.awaits_reissue() } else { it.state == EntryState::Done },
    );

    for (key, entry) in entries {
        if is_cancel {
            opened.entries().cancel_reissue(&entry.key).await?;
            opened.amend(key, &entry.key, None).await?;
            output.data(&json!({ "key": key, "document_id": entry.document_id }), "");
            say!("The reissue is taken back, and the key {key:?} keeps its document.");
        } else {
            opened.entries().reissue(&entry.key).await?;
            opened.amend(key, &entry.key, Some(Mark::Reissued)).await?;
            output.data(&json!({ "key": key, "replaces": entry.document_id }), "");
            say!(
                "The key {key:?} may be rendered once more, with other data. Its old document stays stored."
            );
        }
    }
    if !is_cancel {
        say!("Next: correct the export, and run the batch again.");
    }
    Ok(())
}

async fn forget(key: &Key, consent: &Consent, output: Output) -> Result<()> {
    let mut opened = key.source.open(false)?;
    let ledger_key = key.ledger_key(&mut opened).await?;
    consent.ask(&format!(
        "forget the key {:?} and its history, so that it could be paid for again",
        key.key
    ))?;
    let was_known = opened.entries().forget(&ledger_key).await?;
    output.data(
        &json!({ "forgotten": u8::from(was_known) }),
        format!("Keys forgotten: {}.", u8::from(was_known)),
    );
    opened.mark_pruned(Some(&key.key)).await
}
