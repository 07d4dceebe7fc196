//! Finds a key that was paid for under another spelling, or that is likely to be some day.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use polipage::ledger::Entries;

use super::Args;
use super::plan::Plan;
use crate::paid;
use crate::record::names;
use crate::rows::{self, Problems, key};
use crate::spool::Spool;

/// Far more than are shown. It bounds memory.
const MAX_LOOKALIKES: usize = 10_000;

/// What the ledger says of a file's keys.
#[derive(Default)]
struct Findings {
    /// The lines whose keys it has, in order.
    known: Vec<u64>,
    /// By line: a key that it has, that the file has not, and that looks like the line's.
    lookalikes: BTreeMap<u64, String>,
}

pub(super) async fn check(args: &Args, plan: &mut Plan, ledger: Option<Entries<'_>>) -> Result<()> {
    let Findings { known, lookalikes } = match ledger {
        Some(entries) => consult(args, plan, entries).await?,
        None => Findings::default(),
    };

    let problems = Problems::default();
    let checked = plan.rows()?.try_for_each(|row| {
        let rows::Row { line, key, .. } = row?;
        let problem = match (lookalikes.get(&line), key::flaw(&key)) {
            _ if known.binary_search(&line).is_ok() => return Ok(()),
            (Some(paid), _) => {
                format!("looks like {paid:?}, which an earlier run has sent: spell it so")
            }
            (None, Some(flaw)) => {
                format!("{flaw}, so another spelling would be paid for again: retype it")
            }
            (None, None) => return Ok(()),
        };
        let problem = anyhow!("line {line}: the key {key:?} {problem}, or pass --as-is");
        problems.note::<()>(Err(problem)).map(drop)
    });
    problems.finish(&rows::name(&args.rows), checked.err()).map(drop)
}

/// It holds one map of the file's keys at a time, so that memory stays small.
async fn consult(args: &Args, plan: &mut Plan, entries: Entries<'_>) -> Result<Findings> {
    let mut findings = Findings::default();
    let (mut others, prefix) = (Spool::new()?, args.ledger_key(""));

    let lines = plan.first_lines(|key| args.ledger_key(key))?;
    paid::each_entry(entries, |entry| {
        if let Some(line) = lines.get(&entry.key) {
            findings.known.push(line);
        } else if entry.key.starts_with(&prefix)
            && let Some([_, _, key]) = names::split_ledger_key(&entry.key)
        {
            others.push(&key)?;
        }
        Ok(())
    })
    .await?;
    drop(lines);
    findings.known.sort_unstable();
    if others.is_empty() {
        return Ok(findings);
    }

    let lines = plan.first_lines(key::after_a_spreadsheet)?;
    for other in others.iter()? {
        let other = other?;
        if let Some(line) = lines.get(&key::after_a_spreadsheet(&other))
            && findings.known.binary_search(&line).is_err()
            && findings.lookalikes.len() < MAX_LOOKALIKES
        {
            findings.lookalikes.insert(line, other);
        }
    }
    Ok(findings)
}
