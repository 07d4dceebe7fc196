//! `polipage batch`. It checks the input, announces where it will pay, and then runs or dry-runs.

mod args;
mod check;
mod dry_run;
pub(crate) mod job_file;
mod progress;
mod recorder;
mod run;
mod summary;

use anyhow::Result;
use polipage::{Client, Pacing, RetryPolicy};
use polipage_rows::words::counted;

use crate::connect;
use crate::output::{Output, say};
use crate::record::{NamedLedger, Target};
pub(crate) use args::Args;
use check::{Checked, KeyState, Plan};

/// Enough retries to outlast a publish, which is affordable because nobody waits on a single row.
const MAX_RETRIES: u32 = 4;

pub(crate) async fn run(mut args: Args, output: Output) -> Result<bool> {
    args.reading.accepted = args.accepted.in_rows();
    let is_check = args.check;
    let outcome = check_and_run(args, output).await;
    if let Some(error) = outcome.as_ref().err().filter(|_| is_check) {
        dry_run::print_refusal(error, output);
    }
    outcome
}

async fn check_and_run(args: Args, output: Output) -> Result<bool> {
    let ledger = NamedLedger::new(args.ledger.as_deref(), &args.out)?;
    let needs_client = connect::has_key() || !args.is_dry_run();
    let client = needs_client.then(|| client(&args, &ledger)).transpose()?;
    let target = client.as_ref().map(|client| Target::of(client, &ledger));
    let checked = Checked::new(&args, &ledger, target.clone()).await?;

    say!("{}", announcement(&args, checked.plan(), &ledger));
    say!("{}", checked.plan().summary.text(&polipage_rows::name(&args.rows)));
    match client.zip(target).filter(|_| !args.is_dry_run()) {
        Some((client, target)) => run::execute(&args, &client, target, checked, output).await,
        None => dry_run::show(&args, checked, output),
    }
}

/// Describes where the run pays, and for how many documents.
fn announcement(args: &Args, plan: &Plan, ledger: &NamedLedger) -> String {
    let verb = if args.is_dry_run() { "A run would pay" } else { "This run pays" };
    let new = counted(plan.included(KeyState::New) as u64, "new document");
    let retried = match plan.included(KeyState::InDoubt) {
        count @ 1.. if args.retry_in_doubt => format!(", and again for {count} in doubt"),
        _ => String::new(),
    };
    let environment = match &plan.target {
        None => "the environment of its API key".to_owned(),
        Some(target) => format!("{} at {}", target.environment_name(), target.base_url),
    };
    let (template, ledger) = (args.template.name(), ledger.shown(&args.out));
    format!("{verb} for {new} of {template}{retried}, in {environment}.\nLedger: {ledger}")
}

fn client(args: &Args, ledger: &NamedLedger) -> Result<Client> {
    let pacing =
        args.rate.map_or(Pacing::learn(), |(requests, period)| Pacing::limit(requests, period));
    let retry = RetryPolicy::default().max_retries(MAX_RETRIES);
    let builder = connect::builder()?.ledger(ledger.ledger.clone()).timeout(args.timeout);
    Ok(builder.pacing(pacing).retry(retry).build()?)
}
