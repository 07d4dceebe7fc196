//! `polipage erase`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use polipage::ledger::{Note, Refusal};
use polipage::types::ErrorCode;
use serde_json::json;

use super::ledger::source::{Opened, Source};
use crate::connect;
use crate::output::{self, Consent, Output, say, shell_word};
use crate::record::{Book, Journal, Line, Status, names};
use crate::values::MoreKeys;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polipage erase december 1001 1007")]
pub(crate) struct Args {
    /// The batch's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The key, as in your file. That of two columns is FIRST+SECOND
    #[arg(allow_hyphen_values = true)]
    key: String,
    #[command(flatten)]
    more: MoreKeys,
    /// The URL of the folder's ledger, if it needs a password. The folder remembers none
    #[arg(long, value_name = "URL")]
    ledger: Option<String>,
    #[command(flatten)]
    consent: Consent,
}

/// What the report and the ledger know to be stored for a key.
#[derive(Default)]
struct Stored {
    /// In this key's environment, as far as is known.
    here: BTreeSet<String>,
    /// Each with its environment.
    elsewhere: Vec<(String, String)>,
    /// How many more there may be.
    doubts: u32,
}

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    let Args { folder, key, more, ledger, consent } = args;
    Book::check_exists(&folder)?;
    let source = Source { place: folder.to_string_lossy().into_owned(), ledger };
    let mut opened = source.open(true)?;

    // Every key is found before any is erased.
    let (mut found, mut count) = (Vec::new(), 0);
    for key in more.after(&key) {
        let line = opened.line(&key)?.with_context(|| {
            format!(
                "the report has no key {key:?}: `polipage report DIR --format csv` lists the keys"
            )
        })?;
        let ledger_keys = ledger_keys(&opened, &line).await?;
        count += find(&opened, &line, &ledger_keys).await?.here.len();
        found.push((line, ledger_keys));
    }
    let keys = Vec::from_iter(found.iter().map(|(line, _)| format!("{:?}", line.key))).join(", ");
    consent.ask(&format!("delete the PDFs of {keys} and the stored documents, {count} of them"))?;

    let mut is_done = true;
    for (line, ledger_keys) in found {
        is_done &= erase(&source, &opened, line, ledger_keys, output).await?;
    }
    Ok(is_done)
}

/// Says whether nothing of the key is left.
async fn erase(
    source: &Source,
    opened: &Opened,
    line: Line,
    ledger_keys: Vec<String>,
    output: Output,
) -> Result<bool> {
    let (folder, key) = (Path::new(&source.place), line.key.clone());
    // The ledger comes first. From then on no run renders the key, or keeps a PDF of it that is on its way.
    for ledger_key in &ledger_keys {
        match opened.entries().erase(ledger_key).await {
            Err(error) if error.refusal() == Some(Refusal::Held) => {
                bail!("a run is rendering the key {key:?}: wait until it has ended")
            }
            erased => drop(erased?),
        }
    }
    // A run may have stored another document while the question stood.
    let mut journal = Journal::open(folder)?;
    let mut opened = source.open(true)?;
    let mut line = opened.line(&key)?.unwrap_or(line);
    let was_erased = line.outcome == Status::Erased;
    for ledger_key in &ledger_keys {
        if let Some((own, standing)) = opened.own_line(&key, ledger_key).await? {
            opened.entries().restore(ledger_key, &own.note()).await?;
            line = own.with_note(&standing.note());
        }
    }
    // A run of an older release that was killed may have saved the PDF, and not yet its name.
    if !was_erased && line.possible_pdfs(folder).is_empty() {
        line.planned_as = Some(names::file(&key));
    }
    let Stored { here, elsewhere, doubts } = find(&opened, &line, &ledger_keys).await?;
    line.possible_duplicates += doubts.saturating_sub(line.doubts());
    journal.erase(Line { undeleted: Some(true), ..line.clone() })?;

    let client = connect::client()?;
    let (mut deleted, mut failed) = (Vec::new(), Vec::new());
    for id in &here {
        match client.delete_document(id).await {
            Err(error) if error.api_code() != Some(ErrorCode::DocumentGone) => {
                output::error(&error);
                failed.push(id);
            }
            _ => deleted.push(id),
        }
    }
    let (saved_as, sha256, planned_as) = (None, None, None);
    let undeleted = Some(!failed.is_empty());
    journal.append(&Line { saved_as, sha256, planned_as, undeleted, ..line.erased() })?;
    journal.close()?;

    let others: Vec<_> = elsewhere.iter().map(|(id, _)| id).collect();
    let data = json!({ "key": key, "deleted": deleted, "failed": failed, "elsewhere": others, "doubts": doubts });
    output.data(&data, Vec::from_iter(deleted.iter().map(|id| format!("Deleted {id}"))).join("\n"));

    say!("The PDF of the key {key:?} is gone, and no run on this ledger will render it again.");
    if !failed.is_empty() {
        say!("Not deleted: {failed:?}. Next: mend the errors above, and run this again.");
    }
    for (id, environment) in &elsewhere {
        say!(
            "{id} is in `{environment}`. Next, with an API key for that: `polipage documents delete {}`.",
            shell_word(id)
        );
    }
    if doubts > 0 {
        let (folder, key) = (shell_word(&folder.to_string_lossy()), shell_word(&key));
        say!("The key has a doubt, so there may be another document, whose id nobody has.");
        say!("Next: give the vendor's support what `polipage ledger show {folder} {key}` prints.");
    }
    Ok(failed.is_empty() && elsewhere.is_empty() && doubts == 0)
}

/// Only this folder's templates: in a shared ledger, another may use the same key for someone else.
async fn ledger_keys(opened: &Opened, line: &Line) -> Result<Vec<String>> {
    let earlier = line.earlier.iter().filter_map(|earlier| earlier.template.as_deref());
    let templates: BTreeSet<_> = earlier.map(Some).chain([line.template.as_deref()]).collect();
    let mut found = Vec::new();
    for template in templates {
        for ledger_key in opened.ledger_keys(&line.key, template).await? {
            // An old line names no template. Then only its document tells its entry from another folder's.
            let theirs =
                opened.entries().lookup(&ledger_key).await?.and_then(|entry| entry.document_id);
            let has_other_document =
                theirs.zip(line.document_id.as_ref()).is_some_and(|(theirs, ours)| theirs != *ours);
            if template.is_some() || !has_other_document {
                found.push(ledger_key);
            }
        }
    }
    Ok(found)
}

async fn find(opened: &Opened, line: &Line, ledger_keys: &[String]) -> Result<Stored> {
    let (mut stored, environment) = (Stored::default(), &opened.reconciler.place.environment);
    for (id, own) in line.documents() {
        match own.filter(|own| own != environment) {
            Some(own) => stored.elsewhere.push((id.to_owned(), own.to_owned())),
            None => _ = stored.here.insert(id.to_owned()),
        }
    }
    for ledger_key in ledger_keys {
        let standing = opened.reconciler.standing(ledger_key, &Note::default()).await?;
        stored.here.extend(standing.document_ids());
        stored.doubts += standing.note().doubts;
    }
    stored.doubts = stored.doubts.max(line.doubts());
    Ok(stored)
}
