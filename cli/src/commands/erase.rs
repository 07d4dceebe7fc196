//! `polipage erase`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use futures_util::{StreamExt, TryStreamExt, stream};
use polipage::ledger::Refusal;
use polipage::types::ErrorCode;
use polipage::{Client, Error};
use serde_json::json;

use super::ledger::source::{Opened, Source};
use crate::connect;
use crate::output::{self, Consent, Output, say, shell_word};
use crate::record::{KeyRecord, Place, Report};
use crate::values::{Login, MoreKeys};

const FETCHES_AT_ONCE: usize = 8;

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
    #[command(flatten)]
    login: Login,
    #[command(flatten)]
    consent: Consent,
}

/// What is known to be stored for a key.
#[derive(Default)]
struct Stored {
    /// With this API key's environment and base URL.
    here: BTreeSet<String>,
    /// Each with its environment.
    elsewhere: Vec<(String, String)>,
    /// How many more there may be.
    doubts: u32,
}

impl Stored {
    fn of(record: &KeyRecord, place: &Place) -> Self {
        let mut stored = Self::default();
        for (account, payment) in record.payments() {
            let Place { environment, base_url, .. } = &account.place;
            match payment.document_id {
                None => stored.doubts += 1,
                Some(id) if (environment, base_url) == (&place.environment, &place.base_url) => {
                    stored.here.insert(id);
                }
                Some(id) => stored.elsewhere.push((id, environment.clone())),
            }
        }
        stored
    }
}

pub(super) async fn run(args: Args, output: Output) -> Result<bool> {
    let Args { folder, key, more, login, consent } = args;
    Report::check_exists(&folder)?;
    let source = Source { place: folder.to_string_lossy().into_owned(), login };
    let (mut opened, client) = (source.open(true).await?, connect::client()?);

    // Every key is found, and its latest document, before any is erased.
    let (keys, mut count, mut documents) = (more.after(&key), 0, Vec::new());
    for key in &keys {
        let record = find(&opened, key).await?;
        count += Stored::of(&record, &opened.reconciler.place).here.len();
        documents.extend(
            record.account.entry.payments().into_iter().rev().find_map(|it| it.document_id),
        );
    }
    let names = Vec::from_iter(keys.iter().map(|key| format!("{key:?}"))).join(", ");
    consent
        .ask(&format!("delete the PDFs of {names} and the stored documents, {count} of them"))?;
    check_are_ours(&client, &documents).await?;

    opened.open_for_writing().await?;
    let mut is_done = Ok(true);
    for key in &keys {
        let Ok(so_far) = is_done else { break };
        is_done = erase(&mut opened, &client, &folder, key, output).await.map(|it| it && so_far);
    }
    // This also drops the keys' older lines, so it comes after a failure too.
    let closed = opened.close();
    is_done.and_then(|is_done| closed.map(|()| is_done))
}

/// The key's record, with all that the ledger knows. Only this folder's templates count: in a shared
/// ledger, another may use the same key for someone else.
async fn find(opened: &Opened, key: &str) -> Result<KeyRecord> {
    let mut record = opened.record(key)?.with_context(|| {
        format!("the report has no key {key:?}: `polipage report DIR --format csv` lists the keys")
    })?;
    record.switch_to(&opened.reconciler.place, &record.account.template.clone());
    let merged = opened.reconciler.merge(record).await?;
    merged.damage.map_or(Ok(merged.record), |error| Err(error.into()))
}

fn is_gone(error: &Error) -> bool {
    error.api_code() == Some(ErrorCode::DocumentGone)
}

/// A ledger does not know the organization. An erasure by another would make every folder on it delete our PDF.
async fn check_are_ours(client: &Client, documents: &[String]) -> Result<()> {
    let fetch = async |id: &String| match client.get_document(id).await {
        Err(error) if !is_gone(&error) => Err(error)
            .with_context(|| format!("nothing was erased, as this API key cannot fetch {id}")),
        _ => Ok(()),
    };
    stream::iter(documents).map(fetch).buffered(FETCHES_AT_ONCE).try_collect().await
}

/// Says whether nothing of the key is left.
async fn erase(
    opened: &mut Opened,
    client: &Client,
    folder: &Path,
    key: &str,
    output: Output,
) -> Result<bool> {
    // The ledger comes first. From then on no run renders the key, or keeps a PDF of it that is on its way.
    let (mut record, place) = (find(opened, key).await?, opened.reconciler.place.clone());
    for account in record.accounts_mut().filter(|it| it.place.is(&place)) {
        opened.entries().restore(&account.entry).await?;
        match opened.entries().erase(&account.entry.key).await {
            Err(error) if error.refusal() == Some(Refusal::Held) => {
                bail!("a run is rendering the key {key:?}: wait until it has ended")
            }
            erased => account.learn(&erased?),
        }
    }
    let report = opened.report.as_mut().context("there is no report")?;
    let record = note_deleted(report, &record, &[])?;

    let Stored { here, elsewhere, doubts } = Stored::of(&record, &place);
    let (mut deleted, mut failed) = (Vec::new(), Vec::new());
    for id in here {
        match client.delete_document(&id).await {
            Err(error) if !is_gone(&error) => {
                output::error(&error);
                failed.push(id);
            }
            _ => deleted.push(id),
        }
    }
    note_deleted(report, &record, &deleted)?;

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
        let (folder, key) = (shell_word(&folder.to_string_lossy()), shell_word(key));
        say!("The key has a doubt, so there may be another document, whose id nobody has.");
        say!("Next: give the vendor's support what `polipage ledger show {folder} {key}` prints.");
    }
    Ok(failed.is_empty() && elsewhere.is_empty() && doubts == 0)
}

/// Gives the report the erasure, which deletes the key's PDFs and values.
fn note_deleted(report: &mut Report, erased: &KeyRecord, ids: &[String]) -> Result<KeyRecord> {
    let mut report = report.lock()?;
    let mut record = report.learn(erased)?;
    record.switch_to(&erased.account.place, &erased.account.template);
    record.deleted.get_or_insert_default().extend(ids.iter().cloned());
    report.put(record.clone())?;
    Ok(record)
}
