//! Erases keys: in the ledger, in their folder, and at the API.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use futures_util::{StreamExt, TryStreamExt, stream};
use polipage::ledger::Refusal;
use polipage::types::ErrorCode;
use polipage::{Client, Error};
use polipage_rows::words::shell_word;
use serde_json::json;

use super::select::Folder;
use crate::commands::ledger::source::Opened;
use crate::output::{self, Output, say};
use crate::record::{KeyRecord, Place, Report};

const FETCHES_AT_ONCE: usize = 8;

/// What is known to be stored for a key.
#[derive(Default)]
pub(super) struct Stored {
    /// With this API key's environment and base URL.
    pub(super) here: BTreeSet<String>,
    /// Each with its environment.
    elsewhere: Vec<(String, String)>,
    /// How many more there may be.
    doubts: u32,
}

impl Stored {
    pub(super) fn of(record: &KeyRecord, place: &Place) -> Self {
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

/// The key's record, with all that the ledger knows. Only this folder's templates count: in a shared
/// ledger, another may use the same key for someone else.
pub(super) async fn find(opened: &Opened, key: &str) -> Result<KeyRecord> {
    let mut record =
        opened.record(key)?.with_context(|| format!("the report has no key {key:?}"))?;
    record.switch_to(&opened.reconciler.place, &record.account.template.clone());
    let merged = opened.reconciler.merge(record).await?;
    merged.damage.map_or(Ok(merged.record), |error| Err(error.into()))
}

fn is_gone(error: &Error) -> bool {
    error.api_code() == Some(ErrorCode::DocumentGone)
}

/// A ledger does not know the organization. An erasure by another would make every folder on it delete our PDF.
pub(super) async fn check_are_ours(client: &Client, documents: &[String]) -> Result<()> {
    let fetch = async |id: &String| match client.get_document(id).await {
        Err(error) if !is_gone(&error) => Err(error)
            .with_context(|| format!("nothing was erased, as this API key cannot fetch {id}")),
        _ => Ok(()),
    };
    stream::iter(documents).map(fetch).buffered(FETCHES_AT_ONCE).try_collect().await
}

pub(super) struct Eraser {
    client: Client,
    output: Output,
    /// Two folders may have one document.
    deleted: BTreeSet<String>,
}

impl Eraser {
    pub(super) fn new(client: Client, output: Output) -> Self {
        Self { client, output, deleted: BTreeSet::new() }
    }

    /// Says whether nothing of the folder's keys is left.
    pub(super) async fn erase_all(&mut self, folder: Folder) -> Result<bool> {
        let (Folder { name, mut opened, keys }, mut is_done) = (folder, Ok(true));
        for key in &keys {
            let Ok(so_far) = is_done else { break };
            is_done = self.erase(&mut opened, &name, key).await.map(|it| it && so_far);
        }
        // This also drops the keys' older lines, so it comes after a failure too.
        let closed = opened.close();
        is_done.and_then(|is_done| closed.map(|()| is_done))
    }

    async fn erase(&mut self, opened: &mut Opened, folder: &str, key: &str) -> Result<bool> {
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
        for id in here.difference(&self.deleted).cloned() {
            match self.client.delete_document(&id).await {
                Err(error) if !is_gone(&error) => {
                    output::error(&error);
                    failed.push(id);
                }
                _ => deleted.push(id),
            }
        }
        self.deleted.extend(deleted.iter().cloned());
        note_deleted(report, &record, &Vec::from_iter(here.intersection(&self.deleted).cloned()))?;

        let others: Vec<_> = elsewhere.iter().map(|(id, _)| id).collect();
        let data = json!({ "folder": folder, "key": key, "deleted": deleted, "failed": failed, "elsewhere": others, "doubts": doubts });
        self.output.data(
            &data,
            Vec::from_iter(deleted.iter().map(|id| format!("Deleted {id}"))).join("\n"),
        );

        say!(
            "The PDF of the key {key:?} in {folder} is gone, and no run on this ledger will render it again."
        );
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
            let (folder, key) = (shell_word(folder), shell_word(key));
            say!("The key has a doubt, so there may be another document, whose id nobody has.");
            say!(
                "Next: give the vendor's support what `polipage ledger show {folder} {key}` prints."
            );
        }
        Ok(failed.is_empty() && elsewhere.is_empty() && doubts == 0)
    }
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
