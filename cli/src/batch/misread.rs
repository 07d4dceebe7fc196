//! A key that an earlier release has misread, and paid for, keeps that spelling. The right one would pay again.

use anyhow::{Result, bail};
use polipage::ledger::Entries;

use super::Args;
use super::first_lines::FirstLines;
use super::plan::Plan;
use crate::output::say;
use crate::record::Report;
use crate::spool::Spool;

pub(super) async fn keep_keys(
    args: &Args,
    plan: &mut Plan,
    report: &Report,
    ledger: Option<Entries<'_>>,
) -> Result<()> {
    if !plan.has_former_keys {
        return Ok(());
    }
    let is_known = async |key: &str| -> Result<bool> {
        Ok(match ledger {
            _ if report.get(key)?.is_some_and(|record| record.is_lasting()) => true,
            Some(entries) => entries.lookup(&args.ledger_key(key)).await?.is_some(),
            None => false,
        })
    };

    let (mut rows, mut lines) = (Spool::new()?, FirstLines::default());
    let (mut count, mut first) = (0, None);
    for row in plan.rows()? {
        let mut row = row?;
        if let Some(former) = row.former_key.take()
            && is_known(&former).await?
            && !is_known(&row.key).await?
        {
            count += 1;
            first.get_or_insert_with(|| format!("{former:?} for {:?}", row.key));
            row.key = former;
        }
        if let Some(other) = lines.add(&row.key, row.line) {
            bail!(
                "an earlier release has paid for the key {:?}, and read both line {other} and line {} so: \
                 write the key that is not yet paid for as text",
                row.key,
                row.line
            );
        }
        rows.push(&row)?;
    }
    if let Some(first) = first {
        say!(
            "warning: keys that stay as an earlier release misread them, so that they are not paid for again: {count}, such as {first}."
        );
    }
    plan.replace_rows(rows);
    Ok(())
}
