//! The keys that a folder has paid for, and that the file now lacks.

use anyhow::Result;

use super::Args;
use super::plan::Plan;
use crate::output::{say, some_of};
use crate::record::Report;

/// Warns of them, and notes them in `plan`.
pub(super) fn find(args: &Args, plan: &mut Plan, report: &Report) -> Result<()> {
    if report.place().is_none() {
        return Ok(());
    }
    let (in_file, mut has_a_paid_key) = (plan.first_lines(str::to_owned)?, false);
    for key in report.keys() {
        let is_in_file = in_file.get(key).is_some();
        if is_in_file && has_a_paid_key {
            continue;
        }
        match report.get(key)?.filter(|record| record.is_lasting()) {
            Some(_) if is_in_file => has_a_paid_key = true,
            Some(record) if !record.is_erased() => plan.missing.push(record.key),
            _ => {}
        }
    }
    if !has_a_paid_key {
        say!(
            "warning: {} has documents for other keys only. If --key is wrong, press Ctrl-C: every document will be paid for.",
            args.out.display()
        );
    }
    if !plan.missing.is_empty() {
        let keys = some_of(plan.missing.iter().map(|key| format!("{key:?}")));
        say!(
            "warning: keys that were paid for, and that this file lacks: {keys}. Their documents stay."
        );
    }
    Ok(())
}
