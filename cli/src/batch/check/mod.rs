//! The checks that run before anything is paid for, on the file, the folder and the keys.
//!
//! A check can pass or refuse, and has no way to warn. A run and a dry run both start from a
//! [`Checked`], which only [`Checked::new`] can create, so they refuse the same things.

mod first_lines;
mod folder;
mod keys;
mod plan;
mod states;

use anyhow::{Result, ensure};

use super::Args;
use crate::paid::Reconciler;
use crate::record::{NamedLedger, Report, Target};
pub(super) use plan::{KeyState, Plan, RowPlan};

/// A batch that no check has refused.
pub(super) struct Checked {
    plan: Plan,
    report: Report,
}

impl Checked {
    /// Runs every check. `target` is the API key's. A dry run without a key uses the folder's.
    pub(super) async fn new(
        args: &Args,
        ledger: &NamedLedger,
        target: Option<Target>,
    ) -> Result<Self> {
        let mut plan = Plan::read(args)?;
        ensure!(
            !args.out.is_file(),
            "--out must be a directory, and {} is a file",
            args.out.display()
        );
        let report = Report::read(&args.out, &args.hints()).await?;
        let remembered = |target: &Target| Target { ledger: ledger.name.clone(), ..target.clone() };
        plan.target = target.or(report.target().map(remembered));
        ensure!(
            plan.target.is_some() || ledger.is_missing(),
            "the ledger cannot be consulted: set POLI_PAGE_API_KEY, which names the environment"
        );
        // Without a ledger to query, the target does not matter.
        let target = plan.target.clone().unwrap_or_default();

        folder::check_target(args, &report, &target)?;
        folder::check_template(args, &mut plan, &report, &target)?;
        let reconciler = Reconciler::new(ledger, target.clone())?;
        states::check(args, &mut plan, &report, &reconciler).await?;
        keys::check(args, &mut plan, reconciler.entries()).await?;
        folder::check_export(args, &mut plan, &report, &target)?;
        folder::check_data(args, &plan)?;
        folder::check_names(args, &mut plan, &report)?;
        if plan.target.is_some() {
            reconciler.check_is_created(&args.out).await?;
        }
        Ok(Self { plan, report })
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.plan
    }

    pub(super) fn into_parts(self) -> (Plan, Report) {
        (self.plan, self.report)
    }
}
