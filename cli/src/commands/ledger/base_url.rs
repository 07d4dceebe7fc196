//! `polipage ledger create` and `move`, which take the base URL from POLI_PAGE_BASE_URL.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use polipage::Client;
use serde_json::json;

use super::source::Source;
use crate::connect;
use crate::output::{Confirm, Output};
use crate::record::{Hints, NamedLedger, Report, Target};

/// Returns a client, the source's ledger, which may not exist yet, and the folder's live target.
async fn open(source: &Source) -> Result<(Client, NamedLedger, Option<Target>)> {
    let (folder, url) = source.parts()?;
    let mut target = None;
    if let Some(folder) = folder {
        let report = Report::read(
            folder,
            &Hints { ledger: source.ledger_args.ledger.clone(), template: None },
        )
        .await?;
        target = report.target().filter(|target| target.is_live()).cloned();
    }
    let ledger = NamedLedger::of(target.as_ref(), url, folder.unwrap_or(Path::new(".")))?;
    Ok((connect::builder()?.ledger(ledger.ledger.clone()).build()?, ledger, target))
}

pub(super) async fn create(source: &Source, confirm: &Confirm, output: Output) -> Result<()> {
    let (client, ..) = open(source).await?;
    if let (Some(folder), _) = source.parts()? {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let (base_url, known) = (client.base_url(), client.ledger().base_urls().await?);
    if !known.is_empty() && !known.iter().any(|url| url == base_url) {
        confirm.ask(&format!(
            "treat {base_url} as a different service from {}, so that its keys are paid for as new \
             (if it is the same, use `polipage ledger move`)",
            known.join(" and ")
        ))?;
    }
    let is_new = client.ledger().create().await?;
    let text = if is_new { "is created" } else { "was there already" };
    output.data(
        &json!({ "base_url": base_url, "is_new": is_new }),
        format!("The ledger for {base_url} {text}."),
    );
    Ok(client.ledger().close().await?)
}

pub(super) async fn move_here(source: &Source, from: Option<String>, output: Output) -> Result<()> {
    let (client, ledger, target) = open(source).await?;
    ensure!(
        !ledger.is_missing(),
        "there is no ledger at {}: name the right one, as a URL",
        ledger.name
    );
    let from = from
        .or(target.map(|target| target.base_url))
        .context("name the old base URL with --from")?;
    let (count, to) = (client.ledger().move_from(&from).await?, client.base_url());
    output.data(
        &json!({ "from": from, "to": to, "moved": count }),
        format!("Keys moved from {from} to {to}: {count}. Every folder on this ledger follows automatically."),
    );
    Ok(client.ledger().close().await?)
}
