//! `--dry-run`: what a run would do, by the report and the ledger.

use std::collections::BTreeMap;

use anyhow::Result;
use futures_util::{StreamExt, stream};
use polipage::ledger::{Note, Prospect, Refusal};
use serde_json::json;

use super::Args;
use super::plan::Plan;
use crate::output::{Stdout, say};
use crate::paid::Reconciler;
use crate::record::Book;
use crate::rows::Row;

/// Each holds its row's data meanwhile.
const LOOKUPS_AT_ONCE: usize = 32;

pub(super) async fn show(
    args: &Args,
    plan: &mut Plan,
    book: &mut Book,
    reconciler: Option<&Reconciler>,
) -> Result<bool> {
    let (selected, lines) = (plan.selected(), plan.lines.clone());
    let mut counts = BTreeMap::from([("erased", plan.erased)]);
    let judge = |(index, row): (usize, Result<Row>)| {
        let noted = row.and_then(|row| {
            let line = book.get(&row.key)?.zip(reconciler);
            let note = line
                .and_then(|(line, it)| lines[index].note(&line, &it.place, &args.template.name()));
            Ok((row, note.unwrap_or_default()))
        });
        async move {
            let (row, note) = noted?;
            anyhow::Ok((prospect(args, &row, &note, reconciler).await?, row))
        }
    };
    let mut judged = stream::iter(plan.selected_rows()?).map(judge).buffered(LOOKUPS_AT_ONCE);
    while let Some((standing, row)) = judged.next().await.transpose()? {
        *counts.entry(standing).or_default() += 1;
        // In valid JSON, a line break can only be white space.
        let data: String = row.data.split(['\r', '\n']).map(str::trim).collect();
        let [key, file, locale, standing] =
            [json!(row.key), json!(row.file()), json!(row.locale), json!(standing)];
        Stdout::line(&format!(
            r#"{{"key":{key},"file":{file},"data":{data},"locale":{locale},"ledger":{standing}}}"#
        ));
    }

    let count = |name| counts.get(name).copied().unwrap_or(0);
    let [new, paid, conflict, in_doubt] = ["new", "paid", "conflict", "in_doubt"].map(count);
    let rare = ["erased", "damaged"].into_iter().filter(|name| count(name) > 0);
    let rare: String = rare.map(|name| format!(", {} {name}", count(name))).collect();
    say!("The file is in order, and nothing was sent. Rows: {selected}.");
    say!("{new} new, {paid} already paid, {conflict} in conflict, {in_doubt} in doubt{rare}.");
    Ok(true)
}

async fn prospect(
    args: &Args,
    row: &Row,
    note: &Note,
    reconciler: Option<&Reconciler>,
) -> Result<&'static str> {
    let Some(reconciler) = reconciler else { return Ok("new") };
    let standing = match reconciler.standing(&args.ledger_key(&row.key), note).await {
        Err(error) if error.refusal() == Some(Refusal::Damaged) => return Ok("damaged"),
        standing => standing?,
    };
    Ok(match standing.prospect(&args.request(row)?) {
        Prospect::New => "new",
        Prospect::Paid => "paid",
        Prospect::Conflict => "conflict",
        Prospect::Erased => "erased",
        _ => "in_doubt",
    })
}
