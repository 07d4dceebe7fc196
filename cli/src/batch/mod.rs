//! `polipage batch`. All is checked before anything is paid for: the file, the folder, and the keys.

mod args;
mod dry_run;
mod first_lines;
mod guard;
pub(crate) mod job_file;
mod plan;
mod progress;
mod respelt;
mod run;
mod summary;

use anyhow::{Result, ensure};
use polipage::{Client, Pacing, RetryPolicy};

use crate::connect;
use crate::output::{Output, say};
use crate::record::{Book, LedgerAt, Place};
pub(crate) use args::Args;
use plan::Plan;

/// Nobody waits on one row, so it can outlast a publish.
const MAX_RETRIES: u32 = 4;

pub(crate) async fn run(args: Args, output: Output) -> Result<bool> {
    let mut plan = Plan::check(&args)?;
    ensure!(!args.out.is_file(), "--out must be a directory, and {} is a file", args.out.display());
    let mut book = Book::read(&args.out)?;
    let ledger = LedgerAt::new(args.ledger.as_deref(), &args.out)?;

    let client = match book.place() {
        _ if connect::has_key() || !args.dry_run => Some(client(&args, &ledger)?),
        Some(place) => {
            Some(connect::to_ledger(ledger.ledger.clone(), &place.environment, &place.base_url)?)
        }
        None => None,
    };
    if let Some(client) = client.as_ref().filter(|_| !args.allow_switch) {
        guard::check_place(&args, &book, client, &ledger).await?;
    }
    // A ledger that is not there yet knows nothing, and a refused run should not make one.
    let consulted = client.as_ref().filter(|_| !ledger.is_missing());
    if !args.reading.as_is {
        respelt::check(&args, &mut plan, consulted).await?;
        guard::check_names(&args, &mut plan, &mut book)?;
    }
    plan.select(&args, &mut book)?;
    if guard::is_of_other_keys(&mut plan, &mut book)? {
        say!(
            "warning: {} has documents for other keys only. If --key is wrong, press Ctrl-C: every row will be paid for.",
            args.out.display()
        );
    }

    match &client {
        Some(client) if !args.dry_run => {
            let place = Place::of(client, &ledger);
            run::Run { args: &args, client, place, output }.execute(plan, book).await
        }
        _ => {
            if client.is_none() && !ledger.is_missing() {
                say!(
                    "warning: the ledger was not consulted: set POLI_PAGE_API_KEY, which names the environment."
                );
            }
            dry_run::show(&args, &mut plan, consulted).await
        }
    }
}

fn client(args: &Args, ledger: &LedgerAt) -> Result<Client> {
    let pacing =
        args.rate.map_or(Pacing::learn(), |(requests, period)| Pacing::limit(requests, period));
    let retry = RetryPolicy::default().max_retries(MAX_RETRIES);
    let retry = if args.retry_in_doubt { retry } else { retry.at_most_once() };
    let builder = connect::builder()?.ledger(ledger.ledger.clone()).timeout(args.timeout);
    Ok(builder.pacing(pacing).retry(retry).build()?)
}
