//! Keeps a run from paying again for what its folder holds, and from writing over it.

use anyhow::{Result, bail};

use super::Args;
use super::plan::Plan;
use crate::record::{Place, Report};

/// A folder of live documents stays with its environment, base URL and ledger.
pub(super) fn check_place(args: &Args, report: &Report, place: &Place) -> Result<()> {
    let live = report.place().filter(|remembered| remembered.is_live());
    if let Some(difference) = live.and_then(|remembered| remembered.difference(place)) {
        bail!(
            "{} holds live documents of {difference}. To go on all the same, which renders every document anew, pass --allow-switch",
            args.out.display()
        );
    }
    Ok(())
}

/// With `--name`, one key's file could take the place of another's from an earlier run.
pub(super) fn check_names(plan: &mut Plan, report: &Report) -> Result<()> {
    for row in plan.rows()? {
        let row = row?;
        let file = row.file();
        if let Some(owner) = report.owner(&file)?.filter(|owner| owner.key != row.key) {
            bail!(
                "line {}: its file would be {file:?}, which is the PDF of the key {:?}: put the key into --name, or pass --as-is to replace it",
                row.line,
                owner.key
            );
        }
    }
    Ok(())
}
