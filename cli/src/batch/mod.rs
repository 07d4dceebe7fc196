//! `polipage batch`. All is checked before anything is paid for: the file, the folder, and the keys.

mod args;
mod dry_run;
mod first_lines;
mod guard;
pub(crate) mod job_file;
mod misread;
mod missing;
mod plan;
mod progress;
mod recorder;
mod respelt;
mod run;
mod summary;
mod survey;

use anyhow::{Result, ensure};
use polipage::{Client, Pacing, RetryPolicy};

use crate::connect;
use crate::output::{Output, say};
use crate::paid::Reconciler;
use crate::record::{LedgerAt, Place, Report};
pub(crate) use args::Args;
use plan::Plan;

/// Nobody waits on one row, so it can outlast a publish.
const MAX_RETRIES: u32 = 4;

pub(crate) async fn run(args: Args, output: Output) -> Result<bool> {
    let is_check = args.check;
    let outcome = check_and_run(args, output).await;
    if let Some(error) = outcome.as_ref().err().filter(|_| is_check) {
        dry_run::print_refusal(error, output);
    }
    outcome
}

async fn check_and_run(args: Args, output: Output) -> Result<bool> {
    let mut plan = Plan::check(&args)?;
    ensure!(!args.out.is_file(), "--out must be a directory, and {} is a file", args.out.display());
    let ledger = LedgerAt::new(args.ledger.as_deref(), &args.out)?;
    let report = Report::read(&args.out, &args.hints()).await?;

    let client = (connect::has_key() || !args.sends_nothing())
        .then(|| client(&args, &ledger))
        .transpose()?;
    if let Some(client) = client.as_ref().filter(|_| !args.allow_switch) {
        guard::check_place(&args, &report, &Place::of(client, &ledger))?;
    }
    let place = match &client {
        Some(client) => Some(Place::of(client, &ledger)),
        None => report.place().map(|place| Place { ledger: ledger.name.clone(), ..place.clone() }),
    };
    let reconciler = place.map(|place| Reconciler::new(&ledger, place)).transpose()?;
    let consulted = reconciler.as_ref().and_then(Reconciler::entries);
    misread::keep_keys(&args, &mut plan, &report, consulted).await?;
    if !args.reading.as_is {
        respelt::check(&args, &mut plan, consulted).await?;
        guard::check_names(&mut plan, &report)?;
    }
    survey::check(&args, &mut plan, &report, reconciler.as_ref()).await?;
    missing::find(&args, &mut plan, &report)?;
    if let Some(reconciler) = &reconciler {
        reconciler.check_is_created(&args.out).await?;
    }

    match &client {
        Some(client) if !args.sends_nothing() => {
            let place = Place::of(client, &ledger);
            run::execute(&args, client, place, plan, report, output).await
        }
        _ => {
            if reconciler.is_none() && !ledger.is_missing() {
                let problem = "the ledger was not consulted: set POLI_PAGE_API_KEY, which names the environment";
                ensure!(!args.check, problem);
                say!("warning: {problem}.");
            }
            dry_run::show(&args, &mut plan, &report, reconciler.as_ref(), output).await
        }
    }
}

fn client(args: &Args, ledger: &LedgerAt) -> Result<Client> {
    let pacing =
        args.rate.map_or(Pacing::learn(), |(requests, period)| Pacing::limit(requests, period));
    let retry = RetryPolicy::default().max_retries(MAX_RETRIES);
    let builder = connect::builder()?.ledger(ledger.ledger.clone()).timeout(args.timeout);
    Ok(builder.pacing(pacing).retry(retry).build()?)
}
