//! The keys that a folder has paid for, and that the file now lacks.

use anyhow::Result;

use super::Args;
use super::plan::Plan;
use crate::output::{say, some_of};
use crate::record::{Book, Status};

/// Warns of them, and notes them in `plan`.
pub(super) fn find(args: &Args, plan: &mut Plan, book: &mut Book) -> Result<()> {
    if book.first_paid.is_none() {
        return Ok(());
    }
    // Most runs end here, and need no memory for the file's keys.
    let mut shared = 0;
    for row in plan.rows()? {
        shared += usize::from(book.has(&row?.key));
    }
    if shared == book.len() {
        return Ok(());
    }

    let in_file = plan.first_lines(str::to_owned)?;
    let mut has_a_paid_key = false;
    book.for_each(|line| {
        match in_file.get(&line.key) {
            Some(_) => has_a_paid_key |= line.is_paid(),
            None if line.is_paid() && line.outcome != Status::Erased => plan.missing.push(line.key),
            None => {}
        }
        Ok(())
    })?;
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
