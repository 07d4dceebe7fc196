//! `polipage ledger restore`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, stream};
use polipage::ledger::{Entries, Refusal};
use serde::Serialize;

use crate::advice;
use crate::entries::CONCURRENT_LOOKUPS;
use crate::output::{self, Output, say};
use crate::paid::Reconciler;
use crate::record::{Hints, KeyRecord, NamedLedger, Report, Target};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  polipage ledger restore december
  polipage ledger restore december january --ledger postgres://billing@db/ledger")]
pub(crate) struct Args {
    /// A batch's folder, or several
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The ledger to write to, which the folder uses from then on [default: the folder's]
    #[arg(long, value_name = "URL")]
    ledger: Option<String>,
    /// What the rows were rendered with, if the report is too old to say
    #[arg(long, value_name = "PROJECT/TEMPLATE")]
    template: Option<String>,
}

#[derive(Default, Serialize)]
struct Counts {
    /// The number of keys for which the ledger lacked some facts.
    restored: usize,
    unchanged: usize,
    /// The number of restored keys that have no input hash.
    without_input_hash: usize,
    unused_reissues: usize,
    /// The number of keys that were paid for in another environment, or through another ledger.
    elsewhere: usize,
    damaged: usize,
}

pub(super) async fn run(args: &Args, output: Output) -> Result<bool> {
    args.folders.iter().try_for_each(|folder| Report::check_exists(folder))?;
    let mut is_done = true;
    for folder in &args.folders {
        if args.folders.len() > 1 {
            say!("{}:", folder.display());
        }
        is_done &= restore_folder(folder, args, output).await?;
    }
    Ok(is_done)
}

async fn restore_folder(folder: &Path, args: &Args, output: Output) -> Result<bool> {
    let Args { ledger, template, .. } = args;
    let hints = Hints { ledger: ledger.clone(), template: template.clone() };
    let mut report = Report::read(folder, &hints).await?;
    report.open_for_writing(&hints).await?;
    let is_in_use = report.lock()?.remove_stale();
    ensure!(!is_in_use, "a run is active in {}: wait until it has ended", folder.display());
    let old_target = report.likely_target().context("the report is empty")?.clone();
    let to = NamedLedger::of(Some(&old_target), ledger.as_deref(), folder)?;
    let target = Target { ledger: to.name.clone(), ..old_target.clone() };
    let section = to.ledger.section(&target.base_url, &target.environment)?;
    section.entries().lookup("").await?;
    if target.is_live() {
        section.entries().create().await?;
    }

    // When the folder moves, its old ledger may have facts that the report lacks.
    let is_move = !target.matches(&old_target);
    let source = if is_move { NamedLedger::of(Some(&old_target), None, folder)? } else { to };
    let (source, problem) = Reconciler::or_report_only(&source, Some(old_target.clone())).await?;
    problem.inspect(|problem| say!("warning: only the report is used: {problem}"));
    let mut counts = Counts::default();
    {
        // Writing needs a second handle, because `report` is being read meanwhile.
        let mut writer = Report::read(folder, &hints).await?;
        writer.open_for_writing(&hints).await?;
        let restore =
            async |record: Result<KeyRecord>| restore(record?, &source, section.entries()).await;
        let mut restored =
            stream::iter(source.records(&report).await?).map(restore).buffered(CONCURRENT_LOOKUPS);
        while let Some((record, own)) = restored.next().await.transpose()? {
            counts.add(&own);
            writer.lock()?.merge(&record)?;
        }
        // The other keys of the folder's templates move too, so that none is paid for again.
        if is_move && !old_target.has_own_ledger() {
            let blank = |(key, template): (String, String)| {
                Ok(KeyRecord::new(0, &key, &old_target, &template))
            };
            let others = source.unlisted(&report).await?.into_iter().map(blank);
            let mut restored = stream::iter(others).map(restore).buffered(CONCURRENT_LOOKUPS);
            while let Some((_, own)) = restored.next().await.transpose()? {
                counts.add(&own);
            }
        }
    }
    section.entries().close().await?;

    let moved = report.lock()?.rewrite(std::iter::empty(), |mut record| {
        for account in record.accounts_mut().filter(|it| it.target.matches(&old_target)) {
            (account.target, account.is_pruned) = (target.clone(), false);
        }
        Some(record)
    });
    moved.context("the ledger has the keys, but the report does not name it yet")?;
    counts.print(&target, output);
    Ok(counts.damaged == 0)
}

/// Writes a key's facts from `record` and `source` to `to`. Returns the merged record and counts.
async fn restore(
    record: KeyRecord,
    source: &Reconciler,
    to: Entries<'_>,
) -> Result<(KeyRecord, Counts)> {
    let (record, mut counts) = (source.merge(record).await?.record, Counts::default());
    for account in record.accounts() {
        if !account.target.matches(&source.target) {
            counts.elsewhere += usize::from(account.has_history());
            continue;
        }
        let payments = account.entry.payments();
        let lacks_hash =
            payments.iter().any(|it| it.input_hash.is_none() && !it.is_replaced && !it.is_erased);
        match to.restore(&account.entry).await {
            Ok(_) if !account.has_history() => {}
            Ok(true) => {
                counts.restored += 1;
                counts.without_input_hash += usize::from(lacks_hash);
                counts.unused_reissues += usize::from(account.entry.awaits_reissue());
            }
            Ok(false) => counts.unchanged += 1,
            Err(error) if error.refusal() == Some(Refusal::Damaged) => {
                output::error(&error);
                counts.damaged += 1;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok((record, counts))
}

impl Counts {
    fn add(&mut self, other: &Self) {
        self.restored += other.restored;
        self.unchanged += other.unchanged;
        self.without_input_hash += other.without_input_hash;
        self.unused_reissues += other.unused_reissues;
        self.elsewhere += other.elsewhere;
        self.damaged += other.damaged;
    }

    fn print(&self, target: &Target, output: Output) {
        let Self { restored, unchanged, without_input_hash, unused_reissues, elsewhere, damaged } =
            self;
        output
            .data(self, format!("Keys restored: {restored}. The ledger had {unchanged} already."));
        if *without_input_hash > 0 {
            say!(
                "warning: the report lacks the input's hash of {without_input_hash} of them. \
                 The next batch takes their data as unchanged, so run it with the file that was paid for."
            );
        }
        if *unused_reissues > 0 {
            say!("Of them, with a reissue that this folder knows as unused: {unused_reissues}.");
        }
        if *elsewhere > 0 {
            say!("Left out, as they were paid for in another environment or ledger: {elsewhere}.");
        }
        if *damaged > 0 {
            say!("Next: {}", advice::DAMAGED);
        } else if target.has_own_ledger() {
            say!("Next: run the batch again.");
        } else {
            say!(
                "Next: restore every other folder on this ledger. Then run the batch again, with --ledger {}.",
                polipage_rows::words::shell_quote(&target.ledger)
            );
        }
    }
}
