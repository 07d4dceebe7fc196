//! Finds a key that was paid for under another spelling, or that is likely to be some day.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use polipage::Client;

use super::Args;
use super::plan::{FirstLines, Plan};
use crate::connect;
use crate::record::names;
use crate::rows::{self, Problems, key};

/// Far more than are shown. It bounds memory.
const MAX_LOOKALIKES: usize = 10_000;

pub(super) async fn check(args: &Args, plan: &mut Plan, ledger: Option<&Client>) -> Result<()> {
    // The lines whose keys the ledger has, and for others a key of the ledger that looks like theirs.
    let (mut known, mut lookalikes) = (Vec::new(), BTreeMap::new());
    if let Some(client) = ledger {
        let (mut exact, mut alike) = (FirstLines::default(), FirstLines::default());
        for row in plan.rows()? {
            let row = row?;
            exact.add(&args.ledger_key(&row.key), row.line);
            alike.add(&key::after_a_spreadsheet(&row.key), row.line);
        }
        let prefix = args.ledger_key("");
        connect::each_entry(client, |entry| {
            if let Some(line) = exact.get(&entry.key) {
                known.push(line);
            } else if entry.key.starts_with(&prefix)
                && let Some([_, _, paid]) = names::split_ledger_key(&entry.key)
                && let Some(line) = alike.get(&key::after_a_spreadsheet(&paid))
                && lookalikes.len() < MAX_LOOKALIKES
            {
                lookalikes.insert(line, paid);
            }
        })
        .await?;
        known.sort_unstable();
    }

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
