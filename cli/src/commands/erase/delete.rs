//! Erases keys: in the ledger, in their folder, and at the API.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use futures_util::{StreamExt, TryStreamExt, stream};
use polipage::ledger::Refusal;
use polipage::types::ErrorCode;
use polipage::{Client, Error};
use polipage_rows::words::shell_quote;
use serde_json::json;

use super::select::Folder;
use crate::commands::ledger::source::OpenLedger;
use crate::output::{self, Output, say};
use crate::record::{KeyRecord, Report, Target};

const CONCURRENT_FETCHES: usize = 8;

/// The documents that are known to be stored for a key.
#[derive(Default)]
pub(super) struct Documents {
    /// The ids of the documents in this API key's environment and base URL.
    pub(super) here: BTreeSet<String>,
    /// The ids of the other documents, each with its environment.
    elsewhere: Vec<(String, String)>,
    /// The number of attempts in doubt, each of which may have stored another document.
    doubts: u32,
}

impl Documents {
    pub(super) fn of(record: &KeyRecord, target: &Target) -> Self {
        let mut stored = Self::default();
        for (account, payment) in record.payments() {
            let Target { environment, base_url, .. } = &account.target;
            match payment.document_id {
                None => stored.doubts += 1,
                Some(id) if (environment, base_url) == (&target.environment, &target.base_url) => {
                    stored.here.insert(id);
                }
                Some(id) => stored.elsewhere.push((id, environment.clone())),
            }
        }
        stored
    }
}

/// Returns the key's record, merged with the ledger. Only this folder's templates count, because in
/// a shared ledger another template may use the same key for another customer.
pub(super) async fn find(opened: &OpenLedger, key: &str) -> Result<KeyRecord> {
    let mut record =
        opened.record(key)?.with_context(|| format!("the report has no key {key:?}"))?;
    record.switch_to(&opened.reconciler.target, &record.account.template.clone());
    let merged = opened.reconciler.merge(record).await?;
    merged.damage.map_or(Ok(merged.record), |error| Err(error.into()))
}

fn is_gone(error: &Error) -> bool {
    error.api_code() == Some(ErrorCode::DocumentGone)
}

/// Fails unless the API key can fetch the documents. A ledger does not record the organization, so
/// an erasure by the wrong one would make every folder on that ledger delete its PDF.
pub(super) async fn check_access(client: &Client, documents: &[String]) -> Result<()> {
    let fetch = async |id: &String| match client.get_document(id).await {
        Err(error) if !is_gone(&error) => Err(error)
            .with_context(|| format!("nothing was erased, as this API key cannot fetch {id}")),
        _ => Ok(()),
    };
    stream::iter(documents).map(fetch).buffered(CONCURRENT_FETCHES).try_collect().await
}

pub(super) struct Eraser {
    client: Client,
    output: Output,
    /// The ids deleted so far, since two folders may have the same document.
    deleted: BTreeSet<String>,
}

impl Eraser {
    pub(super) fn new(client: Client, output: Output) -> Self {
        Self { client, output, deleted: BTreeSet::new() }
    }

    /// Erases the folder's selected keys, and returns whether nothing of them is left.
    pub(super) async fn erase_all(&mut self, folder: Folder) -> Result<bool> {
        let (Folder { name, mut opened, keys }, mut is_done) = (folder, Ok(true));
        for key in &keys {
            let Ok(so_far) = is_done else { break };
            is_done = self.erase(&mut opened, &name, key).await.map(|it| it && so_far);
        }
        // Closing also drops the keys' older lines, so it runs after a failure too.
        let closed = opened.close();
        is_done.and_then(|is_done| closed.map(|()| is_done))
    }

    async fn erase(&mut self, opened: &mut OpenLedger, folder: &str, key: &str) -> Result<bool> {
        // The ledger is updated first, so that no run renders the key or keeps a PDF that is in flight.
        let (mut record, target) = (find(opened, key).await?, opened.reconciler.target.clone());
        for account in record.accounts_mut().filter(|it| it.target.matches(&target)) {
            opened.entries().restore(&account.entry).await?;
            match opened.entries().erase(&account.entry.key).await {
                Err(error) if error.refusal() == Some(Refusal::Held) => {
                    bail!("a run is rendering the key {key:?}: wait until it has ended")
                }
                erased => account.merge(&erased?),
            }
        }
        let report = opened.report.as_mut().context("there is no report")?;
        let record = mark_deleted(report, &record, &[])?;

        let Documents { here, elsewhere, doubts } = Documents::of(&record, &target);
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
        mark_deleted(report, &record, &Vec::from_iter(here.intersection(&self.deleted).cloned()))?;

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
            say!("Not deleted: {failed:?}. Next: fix the errors above, and run this again.");
        }
        for (id, environment) in &elsewhere {
            say!(
                "{id} is in `{environment}`. Next, with an API key for that: `polipage documents delete {}`.",
                shell_quote(id)
            );
        }
        if doubts > 0 {
            let (folder, key) = (shell_quote(folder), shell_quote(key));
            say!(
                "The key has an attempt in doubt, so there may be another document, whose id nobody has."
            );
            say!(
                "Next: give the vendor's support what `polipage ledger show {folder} {key}` prints."
            );
        }
        Ok(failed.is_empty() && elsewhere.is_empty() && doubts == 0)
    }
}

/// Records the erasure and the deleted `ids` in the report, which deletes the key's PDFs and values.
fn mark_deleted(report: &mut Report, erased: &KeyRecord, ids: &[String]) -> Result<KeyRecord> {
    let mut report = report.lock()?;
    let mut record = report.merge(erased)?;
    record.switch_to(&erased.account.target, &erased.account.template);
    record.deleted.get_or_insert_default().extend(ids.iter().cloned());
    report.put(record.clone())?;
    Ok(record)
}
