//! `polipage ledger resolve`, `reissue` and `keep`. A decision on a batch's folder goes into its report too.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use polipage::ledger::{Entry, EntryState};
use serde_json::json;

use super::show;
use super::source::{KeyArgs, OpenLedger};
use crate::output::{self, Output, say};

/// The flags that choose which data a reissue allows, or cancel it.
#[derive(clap::Args)]
#[group(multiple = false)]
pub(crate) struct ReissueMode {
    /// Render the same data once more, as after a fix of the template
    #[arg(long)]
    unchanged: bool,
    /// Render the data from before a correction, which the folder's last run refused
    #[arg(long)]
    revert: bool,
    /// Cancel a reissue that has not been used
    #[arg(long)]
    cancel: bool,
}

pub(super) async fn resolve(
    key: &KeyArgs,
    document_id: Option<String>,
    seen: Option<String>,
    output: Output,
) -> Result<()> {
    let mut opened = key.source.open(document_id.is_some()).await?;
    let entry = key.entry(&opened, true).await?;
    let is_in_doubt = entry.document_id.is_none()
        && entry.possible_duplicates > 0
        && entry.state != EntryState::Held;
    if seen.is_none() && is_in_doubt {
        ask(&entry, document_id.as_deref())?;
    }
    opened.open_for_writing().await?;
    let stamp = seen.unwrap_or_else(|| entry.stamp());
    opened.entries().resolve_seen(&entry.key, &stamp, document_id.as_deref()).await?;
    opened.update_report(&key.key).await?;
    opened.close()?;

    output.data(&json!({ "key": key.key, "document_id": document_id }), "");
    match document_id {
        _ if entry.state == EntryState::Erased => {
            say!("The key stays erased. Next: run `polipage erase` again.")
        }
        Some(id) => say!(
            "The key has the document {id}. Next: run the batch again, which fetches it for free."
        ),
        None => say!(
            "The key is new again. Attempts resolved: {}. Next: run the batch again, which renders it.",
            entry.possible_duplicates
        ),
    }
    Ok(())
}

/// Shows the attempts in doubt that the decision will cover, and asks for confirmation.
fn ask(entry: &Entry, document_id: Option<&str>) -> Result<()> {
    say!("{}", show::history_of(entry).1);
    ensure!(
        io::stdin().is_terminal(),
        "a decision covers only the attempts that you have seen: if it is about those above, add --seen {}",
        entry.stamp()
    );
    let action = match document_id {
        Some(id) => format!("record that one of these attempts stored {id}"),
        None => "record that none of these attempts stored a document".to_owned(),
    };
    ensure!(output::prompt(&action)?, "nothing was decided");
    Ok(())
}

pub(super) async fn reissue(keys: &[KeyArgs], kind: &ReissueMode, output: Output) -> Result<()> {
    let mut opened = keys[0].source.open(false).await?;
    let mut decisions = Vec::new();
    for key in keys {
        let entry = key.entry(&opened, true).await?;
        let document = entry.payments().into_iter().find(|it| !it.is_replaced);
        let input_hash = match kind {
            ReissueMode { revert: true, .. } => Some(conflicting_hash(&opened, &key.key)?),
            ReissueMode { unchanged: true, .. } => document.and_then(|it| it.input_hash),
            _ => None,
        };
        decisions.push((&key.key, entry, input_hash));
    }
    // A key that the ledger will refuse goes first, so that a mistake leaves all keys unchanged.
    decisions.sort_by_key(
        |(_, it, _)| if kind.cancel { it.awaits_reissue() } else { it.document_id.is_some() },
    );

    opened.open_for_writing().await?;
    for (key, entry, input_hash) in decisions {
        match &input_hash {
            _ if kind.cancel => opened.entries().cancel_reissue(&entry.key).await?,
            Some(input_hash) => opened.entries().reissue_for(&entry.key, input_hash).await?,
            None => opened.entries().reissue(&entry.key).await?,
        }
        opened.update_report(key).await?;
        if kind.cancel {
            output.data(&json!({ "key": key, "document_id": entry.document_id }), "");
            say!("The reissue is cancelled, and the key {key:?} keeps its document.");
        } else {
            let data = if kind.unchanged { "the same" } else { "other" };
            output.data(&json!({ "key": key, "replaces": entry.document_id }), "");
            say!(
                "The key {key:?} may be rendered once more, with {data} data. Its old document stays stored."
            );
        }
    }
    if kind.unchanged || kind.revert {
        say!("Next: run the batch again.");
    } else if !kind.cancel {
        say!("Next: correct the export, and run the batch again.");
    }
    opened.close()
}

pub(super) async fn keep(keys: &[KeyArgs], output: Output) -> Result<()> {
    let mut opened = keys[0].source.open(false).await?;
    let mut decisions = Vec::new();
    for key in keys {
        decisions.push((
            &key.key,
            key.entry(&opened, true).await?,
            conflicting_hash(&opened, &key.key)?,
        ));
    }
    // A key that the ledger will refuse goes first, so that a mistake leaves all keys unchanged.
    decisions.sort_by_key(|(_, it, _)| it.state == EntryState::Done && !it.awaits_reissue());

    opened.open_for_writing().await?;
    for (key, entry, input_hash) in decisions {
        opened.entries().keep(&entry.key, &input_hash).await?;
        opened.update_report(key).await?;
        output.data(&json!({ "key": key, "document_id": entry.document_id }), "");
        say!(
            "The key {key:?} keeps its document, and its changed row is no longer a conflict. A further change will be one."
        );
    }
    opened.close()
}

/// Returns the input hash of the row that the folder's last run found in conflict.
fn conflicting_hash(opened: &OpenLedger, key: &str) -> Result<String> {
    let failure = opened.record(key)?.and_then(|record| record.failure);
    failure.and_then(|failure| failure.input_hash).with_context(|| {
        format!("the key {key:?} had no conflict in the last run: name the batch's folder, and run the batch first")
    })
}
