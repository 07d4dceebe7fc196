//! `polipage ledger forget` and `prune`. A folder marks dropped keys, so they don't look rolled back.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::StreamExt;
use serde_json::json;

use super::source::{KeyArgs, OpenLedger, Source};
use crate::output::{Confirm, Output};
use crate::paid;

pub(super) async fn key(key: &KeyArgs, confirm: &Confirm, output: Output) -> Result<()> {
    let mut opened = key.source.open(false).await?;
    let ledger_key = key.ledger_key(&opened).await?;
    confirm.ask(&format!(
        "forget the key {:?} and its history, so that it could be paid for again",
        key.key
    ))?;
    opened.open_for_writing().await?;
    let is_lost = match opened.record(&key.key)? {
        Some(record) => opened
            .reconciler
            .merge(record)
            .await
            .map(|it| it.is_forgotten || it.damage.is_some())?,
        None => true,
    };
    let count = u8::from(opened.entries().forget(&ledger_key).await?);
    output.data(&json!({ "forgotten": count }), format!("Keys forgotten: {count}."));
    mark_pruned(opened, Vec::from_iter((!is_lost).then(|| key.key.clone()))).await
}

pub(super) async fn prune(
    source: &Source,
    age: Duration,
    confirm: &Confirm,
    output: Output,
) -> Result<()> {
    let mut opened = source.open(false).await?;
    if let (Some(report), Some(key)) = (&opened.report, forgotten(&opened).await?.first()) {
        let restore = paid::restore_command(&report.folder);
        bail!(
            "the ledger has forgotten the key {key:?} already, as after a rollback: run {restore} first"
        );
    }
    let text = humantime::format_duration(age);
    confirm.ask(&format!(
        "forget the keys done over {text} ago, so that they would be paid for again"
    ))?;
    opened.open_for_writing().await?;
    let count = opened.entries().prune(age).await?;
    output.data(&json!({ "forgotten": count }), format!("Keys forgotten: {count}."));
    let keys = forgotten(&opened).await?;
    mark_pruned(opened, keys).await
}

/// Returns the folder's keys that the ledger has lost, except those that are marked as pruned.
async fn forgotten(opened: &OpenLedger) -> Result<Vec<String>> {
    let records = opened.report.iter().flat_map(|report| report.records());
    let (mut merged, mut keys) = (pin!(opened.reconciler.merge_all(records)), Vec::new());
    while let Some(merged) = merged.next().await.transpose()? {
        keys.extend(merged.is_forgotten.then_some(merged.record.key));
    }
    Ok(keys)
}

async fn mark_pruned(mut opened: OpenLedger, keys: Vec<String>) -> Result<()> {
    for key in keys {
        let (Some(record), Some(report)) = (opened.record(&key)?, &mut opened.report) else {
            continue;
        };
        let merged = opened.reconciler.merge(record).await?.record;
        let mut report = report.lock()?;
        let mut record = report.merge(&merged)?;
        for own in record.accounts_mut() {
            own.is_pruned = merged
                .accounts()
                .any(|it| it.matches(&own.target, &own.template) && it.entry.is_forgotten());
        }
        report.put(record)?;
    }
    opened.close()
}
