//! Chooses the rows that a run takes. It stops the run, before anything is sent, if the ledger has
//! forgotten one that the report knows as paid.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use futures_util::{StreamExt, stream};
use polipage::ledger::EntryState;

use super::Args;
use super::plan::{Plan, Turn};
use crate::output::say;
use crate::paid::{self, LOOKUPS_AT_ONCE, Reconciler};
use crate::record::{KeyRecord, Report};

pub(super) async fn check(
    args: &Args,
    plan: &mut Plan,
    report: &Report,
    reconciler: Option<&Reconciler>,
) -> Result<()> {
    let rows = plan.rows()?.map(async |row| {
        let row = row?;
        let Some(reconciler) = reconciler else {
            return anyhow::Ok((report.get(&row.key)?, false, row.key));
        };
        let record = args.record(&row, report, &reconciler.place)?;
        let (was_erased, is_ours) =
            (record.is_erased(), record.account.place.is(&reconciler.place));
        let is_unbacked = is_ours && record.account.is_lasting() && reconciler.entries().is_none();
        if !record.account.is_lasting() && !args.retry_in_doubt {
            return Ok((None, false, row.key));
        }
        let record = args.merged(record, reconciler).await?.record;
        let is_forgotten = record.account.entry.is_forgotten() || is_unbacked;
        // An erasure that is news to the folder is told when the row's turn comes.
        Ok((Some(record).filter(|it| was_erased || !it.is_erased()), is_forgotten, row.key))
    });

    let (mut turns, mut doubts, mut forgotten, mut first) = (Vec::new(), HashMap::new(), 0, None);
    let (mut unseen, mut left) = (BTreeSet::from_iter(&args.only), args.limit.unwrap_or(u64::MAX));
    let mut rows = stream::iter(rows).buffered(LOOKUPS_AT_ONCE);
    while let Some((record, is_forgotten, key)) = rows.next().await.transpose()? {
        let turn = match (unseen.remove(&key) || args.only.is_empty()) && left > 0 {
            false => Turn::LeftOut,
            true if record.as_ref().is_some_and(KeyRecord::is_erased) => Turn::Erased,
            true => Turn::Taken,
        };
        turns.push(turn);
        if turn != Turn::Taken {
            continue;
        }
        left -= 1;
        if is_forgotten {
            forgotten += 1;
            first.get_or_insert_with(|| key.clone());
        }
        // A run that was killed a moment ago still holds its keys.
        let entry = record.map(|record| record.account.entry);
        let entry = entry.filter(|it| matches!(it.state, EntryState::InDoubt | EntryState::Held));
        doubts.extend(
            entry.filter(|_| args.retry_in_doubt || is_forgotten).map(|entry| (key, entry)),
        );
    }
    drop(rows);
    (plan.turns, plan.doubts) = (turns, doubts);

    if let Some(key) = unseen.first() {
        bail!("--only: no document has the key {key:?}: --dry-run lists the keys");
    }
    let Some(first) = first else { return Ok(()) };
    if args.render_forgotten {
        say!(
            "warning: documents that the ledger has forgotten, and that are paid for again: {forgotten}."
        );
        return Ok(());
    }
    bail!(
        "the report knows documents as paid or in doubt that the ledger has forgotten: {forgotten}, the first with the key {first:?}. \
         The ledger may be an older backup, a new database or in another schema. Nothing was sent. \
         Put the right one back, or give it what the folder knows: {}. \
         If the keys were pruned or forgotten on purpose, --render-forgotten pays for them again",
        paid::restore_command(&args.out)
    )
}
