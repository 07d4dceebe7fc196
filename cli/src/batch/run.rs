//! Hands the rows to the library's batch, and has the recorder write down what becomes of them.

use std::fs;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::stream;
use polipage::batch::{Delivery, Job};
use polipage::ledger::Refusal;
use polipage::{CancellationToken, Client, Error};

use super::Args;
use super::plan::{LineIs, Plan};
use super::progress::Progress;
use super::recorder::{Recorder, Started};
use crate::output::{self, Output, say};
use crate::record::{self, Book, Journal, Line, Mark, Place, Status, fields};
use crate::rows::Row;
use crate::signals;

const STOPPING: &str =
    "Stopping after the documents in flight. Ctrl-C again stops at once, and leaves them in doubt.";
/// So many rows may be looked up or saved beside those that render.
const OVERLAP: usize = 24;
/// How often to look at what the batch waits for, while no row ends.
const TICK: Duration = Duration::from_millis(500);

pub(super) struct Run<'a> {
    pub(super) args: &'a Args,
    pub(super) client: &'a Client,
    pub(super) place: Place,
    pub(super) output: Output,
}

/// What the jobs' tasks share with the run.
struct Shared {
    recorder: Mutex<Recorder>,
    /// The first trouble with our own files.
    trouble: Mutex<Result<()>>,
    stop: CancellationToken,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    /// After trouble the run stops gracefully: leaving at once would put the rows in flight in doubt.
    fn stop_if_failed<T>(&self, result: Result<T>) -> Option<T> {
        let keep = |error| {
            self.stop.cancel();
            let mut trouble = lock(&self.trouble);
            *trouble = std::mem::replace(&mut *trouble, Ok(())).and(Err(error));
        };
        result.map_err(keep).ok()
    }
}

impl Run<'_> {
    pub(super) async fn execute(self, mut plan: Plan, mut book: Book) -> Result<bool> {
        let mut journal = Journal::open(&self.args.out)?;
        // A ledger that can't be opened is bad usage, found here with nothing sent.
        self.client.ledger().lookup("").await?;
        self.list_rows(&mut plan, &mut book, &mut journal).await?;
        let mut progress = Progress::new(&plan);
        let bar = progress.bar.clone();
        let (stop, cancel) = signals::watch(move || bar.suspend(|| say!("{STOPPING}")))?;

        let recorder = Mutex::new(Recorder::new(journal, self.args.deny_diagnostics));
        let shared = Arc::new(Shared { recorder, trouble: Mutex::new(Ok(())), stop });
        let stopped_by =
            self.render(&mut plan, &mut book, &shared, &mut progress, cancel.clone()).await;
        drop(book);
        let keys = plan.rows().map(|rows| rows.map(|row| Ok(row?.key)));
        let closed = keys.and_then(|keys| lock(&shared.recorder).close(keys));
        if let Ok(dropped @ 1..) = closed {
            say!(
                "warning: documents that were not done and are not in this file, and so have left the report: {dropped}."
            );
        }
        let trouble = std::mem::replace(&mut *lock(&shared.trouble), Ok(()));
        let trouble = trouble.and(closed).context("the report is not whole");
        let flushed = cancel.run_until_cancelled(self.client.ledger().close().into_future()).await;

        let is_done = progress.finish().print(&self.args.out, stopped_by.as_ref(), self.output);
        let problems: Vec<_> = trouble
            .err()
            .into_iter()
            .chain(flushed.and_then(Result::err).map(Into::into))
            .collect();
        problems.iter().for_each(|problem| output::error(problem.as_ref()));
        Ok(is_done && problems.is_empty())
    }

    fn not_started(&self, row: &Row) -> Line {
        let line = Line::new(row.line, &row.key, &self.place, &self.args.template.name());
        Line { planned_as: Some(row.file()), carried: row.carried.clone(), ..line }
    }

    /// Gives every row a line before any is sent, so that after a kill the report shows what is left.
    async fn list_rows(
        &self,
        plan: &mut Plan,
        book: &mut Book,
        journal: &mut Journal,
    ) -> Result<()> {
        let (is_selected, lines) = (plan.is_selected.clone(), plan.lines.clone());
        for (index, row) in plan.rows()?.enumerate() {
            // Its line is a lasting one, and need not be read again.
            if lines[index] == LineIs::Note && !book.has_erased {
                continue;
            }
            let row = row?;
            match book.get(&row.key)? {
                Some(old) if old.outcome == Status::Erased => {
                    self.uphold_erasure(&row, old, lines[index], journal).await?
                }
                Some(old) if old.is_lasting() || !is_selected[index] => {}
                _ => journal.append(&self.not_started(&row))?,
            }
        }
        Ok(())
    }

    /// The ledger may not know of it, and a run that was killed may have left its PDF.
    async fn uphold_erasure(
        &self,
        row: &Row,
        line: Line,
        is: LineIs,
        journal: &mut Journal,
    ) -> Result<()> {
        if is == LineIs::Note
            && let Err(error) =
                self.client.ledger().restore(&self.args.ledger_key(&row.key), &line.note()).await
        {
            if error.refusal() != Some(Refusal::Damaged) {
                return Err(error.into());
            }
            say!("warning: {error}");
        }
        // With --as-is, a file of that name may be another key's.
        let left = Some(row.file())
            .filter(|name| !self.args.reading.as_is && self.args.out.join(name).exists());
        let line = Line { planned_as: left.or(line.planned_as), ..line };
        if !line.all_pdfs(&self.args.out).is_empty() {
            say!("line {}, key {:?}, was erased, so its PDF is deleted.", row.line, row.key);
            journal.erase(line)?;
        }
        Ok(())
    }

    /// Returns the error that stopped the batch, if one did.
    async fn render(
        &self,
        plan: &mut Plan,
        book: &mut Book,
        shared: &Arc<Shared>,
        progress: &mut Progress,
        cancel: CancellationToken,
    ) -> Option<Error> {
        let (lines, is_superseded) = (plan.lines.clone(), plan.is_superseded.clone());
        let jobs = shared.stop_if_failed(plan.selected_rows())?.enumerate().map_while(
            |(number, (index, row))| {
                shared.stop_if_failed(row.and_then(|row| {
                    if is_superseded[index]
                        && let Some(line) = book.get(&row.key)?
                    {
                        line.keep_superseded(&self.args.out)?;
                    }
                    self.start(number, &row, lines[index], book, &shared.recorder)
                }))
            },
        );

        let batch = self.client.batch(stream::iter(jobs)).concurrency(self.args.concurrency.into());
        // With one at a time, a user who is looking for a fault expects nothing to overlap.
        let batch = batch.overlap(if self.args.concurrency == 1 { 0 } else { OVERLAP });
        let batch = batch
            .wait_for_api(self.args.wait_for_api)
            .stop_on(shared.stop.clone())
            .cancel_on(cancel);
        let in_tasks = Arc::clone(shared);
        let mut outcomes = batch
            .on_attempt(move |event| {
                _ = in_tasks.stop_if_failed(lock(&in_tasks.recorder).attempt(event))
            })
            .run();
        loop {
            let outcome = match tokio::time::timeout(TICK, outcomes.next()).await {
                Ok(Some(outcome)) => outcome,
                Ok(None) => return outcomes.stopped_by().cloned(),
                Err(_) => {
                    progress.waits_for(outcomes.waiting_for());
                    continue;
                }
            };
            let Some((line, would_replace, written)) = lock(&shared.recorder).end(&outcome) else {
                continue;
            };
            shared.stop_if_failed(written);
            let is_rendered = matches!(outcome.result, Ok(Delivery::Rendered));
            progress.add(&line, &outcome.result, would_replace && is_rendered);
        }
    }

    fn start(
        &self,
        number: usize,
        row: &Row,
        is: LineIs,
        book: &mut Book,
        recorder: &Mutex<Recorder>,
    ) -> Result<Job> {
        let (request, file) = (self.args.request(row)?, row.file());
        let (path, fields) = (self.args.out.join(&file), fields::of(&row.key, &request));
        let blank = Line { locale: request.locale.clone(), fields, ..self.not_started(row) };
        let old = book.get(&row.key)?.filter(Line::is_lasting).unwrap_or_else(|| blank.clone());

        let mut settled = if is == LineIs::SetAside { old.set_aside() } else { old.clone() };
        if settled.saved_as.as_ref() != Some(&file) {
            settled.planned_as = Some(file.clone());
        }
        if settled != old {
            lock(recorder).append(&settled)?;
        }
        // With a changed --name, the PDF moves. If that fails, it is downloaded again, which is free.
        if let Some(saved) = old.possible_pdfs(&self.args.out).into_iter().next()
            && saved != path
            && !path.exists()
            && record::hash_file(&saved)
                .is_ok_and(|hash| old.sha256.as_ref().is_none_or(|it| *it == hash))
        {
            _ = fs::rename(saved, &path);
        }

        let is_own_pdf = old.is_lasting()
            && old.template == blank.template
            && old.place().is_some_and(|place| place.is(&self.place));
        let is_expected = is_own_pdf || is == LineIs::SetAside || old.mark == Some(Mark::Reissued);
        let would_replace = !is_expected && path.exists();
        let job = Job::new(self.args.ledger_key(&row.key), request).save_to(path);
        let job = if self.args.retry_in_doubt { job.allow_duplicates() } else { job };
        lock(recorder).start(
            number,
            Started { blank, file, settled, attempt_in_flight: None, would_replace },
        );
        Ok(match is.note(&old, &self.place, &self.args.template.name()) {
            Some(note) => job.noted(note),
            None => job,
        })
    }
}
