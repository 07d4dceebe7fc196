//! Passes the rows to the library's batch, and their results to the recorder.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{StreamExt, future, stream};
use polipage::batch::Job;
use polipage::ledger::{Entry, EntryState, Refusal, input_hash};
use polipage::{CancellationToken, Client, Error};
use polipage_rows::Row;

use super::Args;
use super::args::pdf_name;
use super::check::{Checked, Plan, RowPlan};
use super::progress::Progress;
use super::recorder::{Recorder, StartedRow};
use crate::accept::Risk;
use crate::output::{self, Output, say};
use crate::record::{
    Absence, KeyRecord, Pdf, Report, RowValues, Staging, Target, fields, hash_file,
};
use crate::signals;

const STOPPING: &str =
    "Stopping after the documents in flight. Ctrl-C again stops at once, and leaves them in doubt.";
/// How many rows may be looked up or saved in addition to those that are rendering.
const OVERLAP: usize = 24;
/// How often to check what the batch is waiting for, while no row finishes.
const TICK: Duration = Duration::from_millis(500);

struct Run<'a> {
    args: &'a Args,
    client: &'a Client,
    target: Target,
    /// The entries to retry, taken from [`Plan::doubts`].
    doubts: HashMap<String, Entry>,
    staging: Staging,
    /// The number of file names assigned in `staging`.
    staged: AtomicUsize,
    progress: Mutex<Progress>,
    shared: Arc<Shared>,
}

/// The state that the jobs' tasks share with the run.
struct Shared {
    recorder: Mutex<Recorder>,
    /// The first error from local files, or from the ledger outside a job.
    failure: Mutex<Result<()>>,
    stop: CancellationToken,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    /// Stops the run gracefully on an error. Exiting at once would leave the rows in flight in doubt.
    fn stop_if_failed<T>(&self, result: Result<T>) -> Option<T> {
        let keep = |error| {
            self.stop.cancel();
            let mut failure = lock(&self.failure);
            *failure = std::mem::replace(&mut *failure, Ok(())).and(Err(error));
        };
        result.map_err(keep).ok()
    }
}

pub(super) async fn execute(
    args: &Args,
    client: &Client,
    target: Target,
    checked: Checked,
    output: Output,
) -> Result<bool> {
    let (mut plan, mut report) = checked.into_parts();
    report.open_for_writing(&args.hints()).await?;
    // This lookup detects a ledger that cannot be opened, before anything is sent.
    client.ledger().lookup("").await?;
    let (staging, droppable) = list_rows(args, &target, &mut plan, &mut report)?;
    let progress = Progress::new(&plan);
    let bar = progress.bar.clone();
    let (stop, cancel) = signals::watch(move || bar.suspend(|| say!("{STOPPING}")));

    let recorder = Mutex::new(Recorder::new(report, args.accepted.has(Risk::Diagnostics)));
    let shared = Arc::new(Shared { recorder, failure: Mutex::new(Ok(())), stop });
    let (doubts, progress) = (std::mem::take(&mut plan.doubts), Mutex::new(progress));
    let run = Run { args, client, target, doubts, staging, staged: 0.into(), progress, shared };
    let stopped_by = run.render(&mut plan, cancel.clone()).await;
    let Run { staging, progress, shared, target, .. } = run;
    drop(staging);

    let closed = close(&mut plan, &mut lock(&shared.recorder).report, &droppable, &target);
    let failure = std::mem::replace(&mut *lock(&shared.failure), Ok(()));
    let failure = failure.and(closed).context("the report is incomplete");
    let flushed = cancel.run_until_cancelled(client.ledger().close().into_future()).await;

    let summary = progress.into_inner().unwrap_or_else(PoisonError::into_inner).finish();
    let is_done = summary.print(&args.out, stopped_by.as_ref(), output);
    let problems: Vec<_> =
        failure.err().into_iter().chain(flushed.and_then(Result::err).map(Into::into)).collect();
    problems.iter().for_each(|problem| output::error(problem.as_ref()));
    Ok(is_done && problems.is_empty())
}

/// Writes a line for every row before any is sent, so that the report shows what is left after a
/// kill, and marks the keys that have no row. Returns the staging directory and the absent keys
/// that may be dropped from the report. None may be while another run is active.
fn list_rows(
    args: &Args,
    target: &Target,
    plan: &mut Plan,
    report: &mut Report,
) -> Result<(Staging, HashSet<String>)> {
    let (mut report, in_file) = (report.lock()?, plan.first_lines()?);
    let is_alone = !report.remove_stale();
    let absent = report.keys().filter(|key| in_file.get(key).is_none());
    let absent: Vec<_> = absent.map(str::to_owned).collect();
    let mut droppable = HashSet::new();
    for key in absent {
        let Some(mut record) = report.get(&key)? else { continue };
        record.is_waived = !record.is_required() || plan.may_drop(&key, args);
        let is_left_out = plan.left_out_keys.contains_key(key.as_str());
        record.absence = Some(if is_left_out { Absence::LeftOut } else { Absence::Missing });
        if args.accepted.has(Risk::Diagnostics) && args.only.is_empty() {
            record.accept_diagnostics();
        }
        droppable.extend((is_alone && record.is_waived).then_some(key));
        report.put(record)?;
    }
    for row in plan.planned_rows()? {
        let (row, planned) = row?;
        match report.get(&row.key)? {
            Some(old) if old.has_history() || !planned.is_included => {
                if old.absence.is_some() {
                    report.put(KeyRecord { absence: None, ..old })?;
                }
            }
            _ => {
                let record = args.record(&row, &report, target)?;
                let mut record = KeyRecord { failure: None, absence: None, ..record };
                record.add_row(RowValues { carried: row.carried, ..RowValues::default() });
                report.put(record)?;
            }
        }
    }
    Ok((report.staging()?, droppable))
}

/// Rewrites the report in the order of the input. It drops the `droppable` keys that were never paid
/// for, and deletes their sandbox PDFs.
fn close(
    plan: &mut Plan,
    report: &mut Report,
    droppable: &HashSet<String>,
    target: &Target,
) -> Result<()> {
    let (report, mut sandbox_pdfs) = (report.lock()?, Vec::new());
    let (is_alone, folder) = (!report.remove_stale(), report.folder.clone());
    report.rewrite(plan.rows()?.map(|row| Ok(row?.key)), |record| {
        let is_dropped = is_alone && droppable.contains(&record.key) && !record.is_required();
        if !is_dropped || record.is_erased() || record.is_paid_in(target) {
            return Some(record);
        }
        sandbox_pdfs.extend(record.pdf.and_then(|pdf| pdf.path(&folder)).filter(|it| it.exists()));
        None
    })?;
    Ok(sandbox_pdfs.into_iter().try_for_each(std::fs::remove_file)?)
}

impl Run<'_> {
    /// Returns the error that stopped the batch, if one did.
    async fn render(&self, plan: &mut Plan, cancel: CancellationToken) -> Option<Error> {
        let Self { args, shared, .. } = self;
        // A user who debugs with `--concurrency 1` expects nothing to overlap.
        let overlap = if args.concurrency == 1 { 0 } else { OVERLAP };
        let rows = shared.stop_if_failed(plan.planned_rows())?;
        let prepared = stream::iter(rows).map(|row| self.prepare(row)).buffered(overlap + 1);
        let jobs = prepared.filter_map(|job| future::ready(shared.stop_if_failed(job).flatten()));
        let jobs = jobs.enumerate().map(|(index, (job, row))| {
            lock(&shared.recorder).start(index, row);
            job
        });

        let batch = self.client.batch(jobs).concurrency(args.concurrency.into()).overlap(overlap);
        let batch =
            batch.wait_for_api(args.wait_for_api).stop_on(shared.stop.clone()).cancel_on(cancel);
        let in_tasks = Arc::clone(shared);
        let mut outcomes = batch
            .on_attempt(move |event| {
                _ = in_tasks.stop_if_failed(lock(&in_tasks.recorder).attempt(event))
            })
            .run();
        loop {
            match tokio::time::timeout(TICK, outcomes.next()).await {
                Ok(Some(outcome)) => {
                    let ended = lock(&shared.recorder).end(outcome);
                    shared
                        .stop_if_failed(ended)
                        .flatten()
                        .inspect(|it| lock(&self.progress).add(it));
                }
                Ok(None) => return outcomes.stopped_by().cloned(),
                Err(_) => lock(&self.progress).set_waiting(outcomes.waiting_for()),
            }
        }
    }

    /// Builds the row's job, or finishes the row here if it is erased or its PDF is in the folder.
    async fn prepare(&self, row: Result<(Row, RowPlan)>) -> Result<Option<(Job, StartedRow)>> {
        let (Self { args, shared, .. }, (row, planned)) = (self, row?);
        if !planned.is_selected {
            return Ok(None);
        }
        let (request, file) = (args.request(&row)?, pdf_name(&row));
        let input_hash = input_hash(&request);
        let mut record = args.record(&row, &lock(&shared.recorder).report, &self.target)?;
        if record.is_erased() && !record.account.matches(&self.target, &args.template.name()) {
            // If the erasure was lifted elsewhere, the row goes to this run's account after all.
            if record.account.target.matches(&self.target) {
                record.account.entry =
                    self.update_ledger(&record.account.entry, &input_hash).await?;
            }
            let report = &mut lock(&shared.recorder).report;
            report.lock()?.merge(&record)?;
            record = args.record(&row, report, &self.target)?;
        }
        let mut is_known = record.account.has_history() || args.out.join(&file).exists();
        if is_known && record.account.target.matches(&self.target) {
            match self.update_ledger(&record.account.entry, &input_hash).await {
                // The job will hit the same error, and report it for this key alone.
                Err(error) if error.refusal() == Some(Refusal::Damaged) => is_known = false,
                Ok(entry) if record.account.has_history() || entry.is_for(&request) => {
                    record.account.entry = entry
                }
                other => _ = other?,
            }
        }

        let (locale, fields) = (request.locale.clone(), fields::of(&row.key, &request));
        let (hash, file) = (Some(input_hash.clone()), Some(file));
        let values = RowValues { input_hash: hash, file, locale, carried: row.carried, fields };
        let number = self.staged.fetch_add(1, Ordering::Relaxed);
        let staged = self.staging.directory.path().join(format!("{number}.pdf"));
        let started = StartedRow { record, input_hash, values, staged };
        let entry = &started.record.account.entry;
        let mut saved = None;
        if is_known && !entry.is_forgotten() {
            saved = started.find_saved(&started.record, &args.out);
            if saved.is_none() {
                saved = self.fetch_if_replaced(&started).await;
            }
        }
        if saved.is_some() || started.record.is_erased() {
            let ended = lock(&shared.recorder).skip_job(&started, saved)?;
            if planned.is_included {
                lock(&self.progress).add(&ended);
            }
            return Ok(None);
        }

        let job = Job::new(&entry.key, request).save_to(&started.staged).noted(entry.clone());
        let job = match self.doubts.get(&row.key) {
            Some(seen) => job.retry_in_doubt(seen),
            None => job,
        };
        Ok(Some((job, started)))
    }

    /// Fetches a document corrected via another folder, which no job replays. The job reports errors.
    async fn fetch_if_replaced(&self, row: &StartedRow) -> Option<(PathBuf, Pdf)> {
        let own = row.record.document_for(&row.input_hash).ok()?.filter(|it| it.is_replaced)?;
        let document = self.client.get_document(own.document_id.as_ref()?).await.ok()?;
        self.client.download(&document).save(&row.staged).await.ok()?;
        Some((row.staged.clone(), row.pdf(&row.record, own, hash_file(&row.staged).ok())?))
    }

    /// Writes the facts that only the folder has to the ledger, and returns the merged entry.
    async fn update_ledger(&self, own: &Entry, input_hash: &str) -> Result<Entry, Error> {
        let (entries, key) = (self.client.ledger(), &own.key);
        let entry = entries.reconcile(own).await?;
        let document = entry.document_for(input_hash).ok().flatten();
        let is_unhashed = document.is_some_and(|it| it.input_hash.is_none());
        // An erasure can only prevent a payment, so restoring it needs no permission.
        let is_forgotten = entry.is_forgotten() && entry.state != EntryState::Erased;
        if is_forgotten && self.args.render_forgotten {
            // Paying again is a reissue like any other, so the old document stays in the key's history.
            let alone = entries.reconcile(&Entry::new(key)).await?;
            entries.restore(&entry).await?;
            if entry.document_id.is_some() && matches!(alone.document_for(input_hash), Ok(None)) {
                entries.reissue_for(key, input_hash).await?;
            }
        } else if is_forgotten || !(entry.is_ahead_of_the_ledger() || is_unhashed) {
            return Ok(entry);
        } else {
            entries.restore(&entry).await?;
            // The restored report had no input hash. Recording one makes any later change a conflict.
            if is_unhashed {
                entries.keep(key, input_hash).await?;
            }
        }
        entries.reconcile(&entry).await
    }
}
