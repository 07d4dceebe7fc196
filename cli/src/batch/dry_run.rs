//! `--dry-run`: what a run would do, by the ledger.

use anyhow::Result;
use futures_util::{StreamExt, stream};
use polipage::Client;
use polipage::ledger::EntryState;
use serde::Serialize;
use serde_json::json;

use super::Args;
use super::plan::Plan;
use crate::output::{Stdout, say};
use crate::rows::Row;

/// The ledger answers all that are asked together in one trip.
const LOOKUPS_AT_ONCE: usize = 32;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    New,
    Paid,
    Conflict,
    InDoubt,
}

pub(super) async fn show(args: &Args, plan: &mut Plan, ledger: Option<&Client>) -> Result<bool> {
    let (selected, erased) = (plan.selected(), plan.erased);
    let judge = async |(_, row): (usize, Result<Row>)| -> Result<(Row, Standing)> {
        let row = row?;
        let standing = standing(args, &row, ledger).await?;
        Ok((row, standing))
    };
    let mut judged = stream::iter(plan.selected_rows()?).map(judge).buffered(LOOKUPS_AT_ONCE);
    let mut counts = [0; 4];
    while let Some((row, standing)) = judged.next().await.transpose()? {
        counts[standing as usize] += 1;
        // In valid JSON, a line break can only be white space.
        let data: String = row.data.split(['\r', '\n']).map(str::trim).collect();
        let [key, file, locale, standing] =
            [json!(row.key), json!(row.file()), json!(row.locale), json!(standing)];
        Stdout::line(&format!(
            r#"{{"key":{key},"file":{file},"data":{data},"locale":{locale},"ledger":{standing}}}"#
        ));
    }

    let [new, paid, conflict, in_doubt] = counts;
    let erased = if erased == 0 { String::new() } else { format!(", {erased} erased") };
    say!("The file is in order, and nothing was sent. Rows: {selected}.");
    say!("{new} new, {paid} already paid, {conflict} in conflict, {in_doubt} in doubt{erased}.");
    Ok(true)
}

async fn standing(args: &Args, row: &Row, ledger: Option<&Client>) -> Result<Standing> {
    let Some(client) = ledger else { return Ok(Standing::New) };
    let Some(entry) = client.ledger().lookup(&args.ledger_key(&row.key)).await? else {
        return Ok(Standing::New);
    };
    Ok(match (entry.is_for(&args.request(row)?), entry.state) {
        (false, _) if entry.awaits_reissue() => Standing::New,
        (false, _) => Standing::Conflict,
        (true, EntryState::Done) => Standing::Paid,
        (true, _) => Standing::InDoubt,
    })
}
