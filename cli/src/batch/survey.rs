//! Stops a run, before it sends anything, if its ledger has forgotten rows that the report knows as paid.

use anyhow::{Result, bail};
use futures_util::{StreamExt, stream};

use super::Args;
use super::plan::{LineIs, Plan};
use crate::output::say;
use crate::paid::{self, Finding, LOOKUPS_AT_ONCE, Reconciler};
use crate::record::{Book, Line, Status};

/// It also notes in `plan` what each row's line counts for.
pub(super) async fn check(
    args: &Args,
    plan: &mut Plan,
    book: &mut Book,
    reconciler: &Reconciler,
    may_pay_again: bool,
) -> Result<()> {
    if book.is_empty() {
        return Ok(());
    }
    let (template, is_selected, mut lines) =
        (&args.template.name(), plan.is_selected.clone(), plan.lines.clone());
    let mut is_superseded = plan.is_superseded.clone();
    let rows = plan.rows()?.enumerate().map(|(index, row)| {
        let line = row.and_then(|row| book.get(&row.key));
        let matters = is_selected[index];
        async move {
            let line =
                line?.filter(|it| it.outcome == Status::Erased || (matters && it.is_lasting()));
            let Some(line) = line else { return anyhow::Ok(None) };
            Ok(Some((index, reconciler.find(template, &line).await?, line)))
        }
    });

    let (mut count, mut first) = (0, None::<Line>);
    let mut findings = stream::iter(rows).buffered(LOOKUPS_AT_ONCE);
    while let Some(found) = findings.next().await {
        let Some((index, finding, line)) = found? else { continue };
        // The correction may have been allowed, or even rendered, through another folder.
        is_superseded[index] = matches!(&finding, Finding::Stands(standing)
            if standing.awaits_reissue() || standing.note().document_id != line.document_id);
        lines[index] = match finding {
            Finding::Elsewhere => LineIs::NoNote,
            Finding::Stands(ref standing) | Finding::Earlier(ref standing)
                if standing.is_forgotten() =>
            {
                count += 1;
                first.get_or_insert(line);
                if matches!(finding, Finding::Stands(_)) {
                    LineIs::SetAside
                } else {
                    LineIs::NoNote
                }
            }
            // A damaged entry fails its own row, when its turn comes.
            Finding::Stands(_) | Finding::Earlier(_) | Finding::Damaged(_) => LineIs::Note,
        };
    }
    drop(findings);
    (plan.lines, plan.is_superseded) = (lines, is_superseded);

    let Some(first) = first else { return Ok(()) };
    if may_pay_again {
        say!(
            "warning: documents that the ledger has forgotten, and that are paid for again: {count}."
        );
        return Ok(());
    }
    bail!(
        "the report knows documents as paid or in doubt that the ledger has forgotten: {count}, the first with the key {:?}. \
         The ledger may be an older backup, a new database or in another schema. Nothing was sent. \
         Put the right one back, or give it what the folder knows: {}. \
         If the keys were pruned or forgotten on purpose, --render-forgotten pays for them again",
        first.key,
        paid::restore_command(&args.out, first.template.is_none().then_some(template))
    )
}
