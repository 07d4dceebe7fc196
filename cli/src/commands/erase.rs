//! `polipage erase`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use polipage::ledger::EntryState;
use polipage::types::ErrorCode;
use serde_json::json;

use super::ledger::source::{Opened, Source};
use crate::output::{self, Consent, Output, say, shell_word};
use crate::record::{Book, Journal, Line, Status, names};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  polipage erase december 1001")]
pub(crate) struct Args {
    /// The batch's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The key, as in your file. That of two columns is FIRST+SECOND
    #[arg(allow_hyphen_values = true)]
    key: String,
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
    let Args { folder, key, ledger, consent } = args;
    Book::check_exists(&folder)?;
    let mut opened = Source { place: folder.to_string_lossy().into_owned(), ledger }.open(true)?;
    let line = opened.line(&key)?.with_context(|| {
        format!("the report has no key {key:?}: `polipage report DIR --format csv` lists the keys")
    })?;
    let count = find(&opened, &line).await?.here.len();
    consent.ask(&format!(
        "delete the PDF of the key {key:?} and its stored documents, {count} of them"
    ))?;
    // A run may have stored another while the question stood.
    let Stored { here, elsewhere, doubts } = find(&opened, &line).await?;

    // The mark comes first, so that no run renders the key meanwhile. It keeps the PDF's name until that is gone.
    let mut journal = Journal::open(&folder)?;
    let mark = erased(line, doubts);
    journal.append(&mark)?;
    remove_pdf(&mark, &folder)?;
    journal.append(&Line { saved_as: None, sha256: None, ..mark })?;
    journal.close()?;

    let (mut deleted, mut failed) = (Vec::new(), Vec::new());
    for id in &here {
        match opened.client.delete_document(id).await {
            Err(error) if error.api_code() != Some(ErrorCode::DocumentGone) => {
                output::error(&error);
                failed.push(id);
            }
            _ => deleted.push(id),
        }
    }
    let others: Vec<_> = elsewhere.iter().map(|(id, _)| id).collect();
    let data = json!({ "key": key, "deleted": deleted, "failed": failed, "elsewhere": others, "doubts": doubts });
    output.data(&data, Vec::from_iter(deleted.iter().map(|id| format!("Deleted {id}"))).join("\n"));

    say!("The key's PDF is gone, and no run in this folder will render it again.");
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

async fn find(opened: &Opened, line: &Line) -> Result<Stored> {
    let (mut stored, environment) = (Stored::default(), opened.client.environment());
    for (id, own) in line.documents() {
        match own.filter(|own| *own != environment) {
            Some(own) => stored.elsewhere.push((id.to_owned(), own.to_owned())),
            None => _ = stored.here.insert(id.to_owned()),
        }
    }
    // Only this folder's templates: in a shared ledger, another may use the same key for someone else.
    let earlier = line.earlier.iter().filter_map(|earlier| earlier.template.as_deref());
    let templates: BTreeSet<_> = earlier.map(Some).chain([line.template.as_deref()]).collect();
    for template in templates {
        for entry in opened.entries(&line.key, template).await? {
            // An old line names no template. Then only its document tells its entry from another folder's.
            let has_other_document = match (&entry.document_id, &line.document_id) {
                (Some(theirs), Some(ours)) => theirs != ours,
                _ => false,
            };
            if template.is_none() && has_other_document {
                continue;
            }
            ensure!(
                entry.state != EntryState::Held,
                "a run is rendering the key {:?}: wait until it has ended",
                line.key
            );
            let history = opened.client.ledger().history(&entry.key).await?;
            stored.here.extend(
                history
                    .into_iter()
                    .filter_map(|record| record.document_id)
                    .chain(entry.document_id),
            );
            stored.doubts += entry.unaccounted;
        }
    }
    stored.doubts = stored.doubts.max(line.doubts());
    Ok(stored)
}

/// The ids stay, as the record of what was deleted. What could quote the data goes.
fn erased(line: Line, doubts: u32) -> Line {
    let mut mark = Line {
        outcome: Status::Erased,
        file: None,
        diagnostics: Vec::new(),
        error_code: None,
        error: None,
        mark: None,
        ..line
    };
    mark.possible_duplicates += doubts.saturating_sub(mark.doubts());
    mark
}

/// A run that was killed may have saved the PDF, under the key's own name, and not yet its line.
fn remove_pdf(line: &Line, folder: &Path) -> Result<()> {
    let path = line.pdf(folder).unwrap_or_else(|| folder.join(names::file(&line.key)));
    match fs::remove_file(&path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot delete {}", path.display()))
        }
        _ => Ok(()),
    }
}
