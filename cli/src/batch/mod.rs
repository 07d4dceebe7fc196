//! `polipage batch`.

mod directory;
mod earlier;
mod names;
mod plan;
mod progress;
mod report;
mod status;
mod summary;

use std::collections::HashMap;
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use futures_util::stream;
use polipage::batch::Job;
use polipage::ledger::Ledger;
use polipage::{CancellationToken, Client, Data, Error, Pacing, RetryPolicy};
use serde_json::json;

use crate::args::BatchArgs;
use crate::rows::Row;
use crate::{client_builder, describe, say, signals};
use directory::Directory;
use plan::Plan;
use progress::Progress;
use report::Report;
use summary::Findings;

const STOPPING: &str =
    "Stopping after the rows in flight. Ctrl-C again stops at once, and leaves them in doubt.";

pub(crate) async fn run(args: BatchArgs) -> Result<bool> {
    let mut plan = Plan::check(&args)?;
    if args.dry_run {
        return show(&mut plan);
    }
    let client = client(&args)?;
    ensure!(!args.out.is_file(), "--out must be a directory, and {} is a file", args.out.display());
    let cannot_write = || format!("cannot write to {}", args.out.display());
    let _directory = Directory::enter(&args.out).with_context(cannot_write)?;
    // A ledger that can't be opened is bad usage, found here with nothing sent.
    client.ledger().lookup("").await?;
    let mut report = Report::open(&args.out, plan.len).with_context(cannot_write)?;
    if report.is_of_other_keys(&mut plan)? {
        say!(
            stderr,
            "warning: {} has documents for other keys only. If --key is wrong, press Ctrl-C: every row will be paid for.",
            args.out.display()
        );
    }
    let mut progress = Progress::new(plan.len);
    let bar = progress.bar.clone();
    let (stop, cancel) = signals::watch(move || bar.suspend(|| say!(stderr, "{STOPPING}")))?;

    let run = Run { args: &args, client: &client, report: &mut report, progress: &mut progress };
    let (stopped_by, trouble) = run.render(&mut plan, stop, cancel.clone()).await;
    let path = report.path.clone();
    let trouble = trouble.and(report.finish(&mut plan)).context("the report is not whole");
    let closed =
        cancel.run_until_cancelled(client.ledger().close().into_future()).await.transpose();

    let is_done = progress.finish().print(&path, stopped_by.as_ref());
    let problems: Vec<_> = trouble.err().into_iter().chain(closed.err().map(Into::into)).collect();
    problems.iter().for_each(|problem| say!(stderr, "error: {}", describe(problem.as_ref())));
    Ok(is_done && problems.is_empty())
}

fn client(args: &BatchArgs) -> Result<Client> {
    let ledger = args
        .ledger
        .as_deref()
        .map_or_else(|| Ok(Ledger::sqlite(args.out.join("ledger.sqlite"))), Ledger::open)?;
    let pacing =
        args.rate.map_or(Pacing::learn(), |(requests, period)| Pacing::limit(requests, period));
    // Nobody waits on one row, so it can outlast a publish or a short outage.
    let retry = RetryPolicy::default().max_retries(4);
    let retry = if args.retry_in_doubt { retry } else { retry.at_most_once() };
    Ok(client_builder()?.ledger(ledger).pacing(pacing).retry(retry).build()?)
}

fn show(plan: &mut Plan) -> Result<bool> {
    for row in plan.rows()? {
        let Row { key, data, .. } = row?;
        // In valid JSON, a line break can only be white space.
        let data: String = data.split(['\r', '\n']).map(str::trim).collect();
        say!(
            stdout,
            r#"{{"key":{},"file":{},"data":{data}}}"#,
            json!(key),
            json!(names::file(&key))
        );
    }
    say!(stderr, "The file is in order, and nothing was sent. Rows: {}.", plan.len);
    Ok(true)
}

struct Run<'a> {
    args: &'a BatchArgs,
    client: &'a Client,
    report: &'a mut Report,
    progress: &'a mut Progress,
}

impl Run<'_> {
    /// Returns the error that doomed the run, and any trouble with our own files. After such trouble
    /// the run stops gracefully: leaving at once would put the rows in flight in doubt.
    async fn render(
        self,
        plan: &mut Plan,
        stop: CancellationToken,
        cancel: CancellationToken,
    ) -> (Option<Error>, Result<()>) {
        let Self { args, client, report, progress } = self;
        let rows = match plan.rows() {
            Ok(rows) => rows,
            Err(error) => return (None, Err(error)),
        };
        let ((started, starts), mut read, mut written) = (mpsc::channel(), Ok(()), Ok(()));
        let jobs = rows.enumerate().map(|(index, row)| -> Result<Job> {
            let Row { line, key, data } = row?;
            let job = Job::new(
                names::ledger_key(&args.template, &key),
                args.template.request(Data::from_json(data)?),
            );
            let path = args.out.join(names::file(&key));
            started.send((index, (line, key, path.exists())))?;
            Ok(job.save_to(path))
        });
        let jobs = jobs.map_while(|job| job.map_err(|error| read = Err(error)).ok());

        let batch = client.batch(stream::iter(jobs)).concurrency(args.concurrency.into());
        let (mut outcomes, mut under_way) =
            (batch.stop_on(stop.clone()).cancel_on(cancel).run(), HashMap::new());
        while let Some(outcome) = outcomes.next().await {
            under_way.extend(starts.try_iter());
            let (line, key, had_file) = under_way.remove(&outcome.index).unwrap_or_default();
            let has_diagnostics = report.add(line, &key, &outcome).unwrap_or_else(|error| {
                written = Err(error);
                stop.cancel();
                false
            });
            progress.add(line, &key, &outcome, Findings { has_diagnostics, had_file });
        }
        let stopped_by = outcomes.stopped_by().cloned();
        drop(outcomes);
        (stopped_by, read.and(written))
    }
}
