//! Hands the rows to the library's batch, and writes each outcome into the report.

use std::collections::HashMap;
use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::stream;
use polipage::batch::{Delivery, Job, Outcome};
use polipage::{CancellationToken, Client, Error, ErrorKind};
use serde::Deserialize;

use super::Args;
use super::plan::Plan;
use super::progress::Progress;
use crate::output::{self, Output, describe, say};
use crate::record::{self, Book, Journal, Line, Mark, Place, Status};
use crate::rows::Row;
use crate::signals;

const STOPPING: &str =
    "Stopping after the rows in flight. Ctrl-C again stops at once, and leaves them in doubt.";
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

/// A row that the batch has taken.
struct Started {
    /// Its place among all the rows.
    index: usize,
    line: Line,
    file: String,
    old: Option<Line>,
    /// Whether a PDF of another template, server or ledger has its name.
    would_replace: bool,
}

/// What a run writes to, and keeps count in.
struct Books {
    journal: Journal,
    progress: Progress,
    has_ended: Vec<bool>,
}

impl Run<'_> {
    pub(super) async fn execute(self, mut plan: Plan, mut book: Book) -> Result<bool> {
        let mut journal = Journal::open(&self.args.out)?;
        // A ledger that can't be opened is bad usage, found here with nothing sent.
        self.client.ledger().lookup("").await?;
        self.mark_start(&mut plan, &mut book, &mut journal)?;
        let progress = Progress::new(&plan);
        let bar = progress.bar.clone();
        let (stop, cancel) = signals::watch(move || bar.suspend(|| say!("{STOPPING}")))?;

        let mut books = Books { journal, progress, has_ended: vec![false; plan.is_selected.len()] };
        let (stopped_by, trouble) =
            self.render(&mut plan, &mut book, &mut books, [stop, cancel.clone()]).await;
        let listed = self.list_the_rest(&mut plan, &mut book, &mut books);
        drop(book);
        let keys = plan.rows().map(|rows| rows.map(|row| Ok(row?.key)));
        let closed = keys.and_then(|keys| books.journal.close_in_order(keys));
        let trouble = trouble.and(listed).and(closed).context("the report is not whole");
        let flushed = cancel.run_until_cancelled(self.client.ledger().close().into_future()).await;

        let summary = books.progress.finish();
        let is_done = summary.print(&self.args.out, stopped_by.as_ref(), self.output);
        let problems: Vec<_> = trouble
            .err()
            .into_iter()
            .chain(flushed.and_then(Result::err).map(Into::into))
            .collect();
        problems.iter().for_each(|problem| output::error(problem.as_ref()));
        Ok(is_done && problems.is_empty())
    }

    fn not_started(&self, row: &Row) -> Line {
        Line::new(row.line, &row.key, &self.place, &self.args.template.name())
    }

    fn mark_start(&self, plan: &mut Plan, book: &mut Book, journal: &mut Journal) -> Result<()> {
        let is_known = book.place().is_some_and(|place| place.is(&self.place));
        let Some((_, row)) = plan.selected_rows()?.next().filter(|_| !is_known) else {
            return Ok(());
        };
        let marker = Line { mark: Some(Mark::Started), ..self.not_started(&row?) };
        let old = book.get(&marker.key)?;
        write(journal, marker, old)
    }

    /// Returns the error that stopped the batch, and any trouble with our own files. After such trouble
    /// the run stops gracefully: leaving at once would put the rows in flight in doubt.
    async fn render(
        &self,
        plan: &mut Plan,
        book: &mut Book,
        books: &mut Books,
        [stop, cancel]: [CancellationToken; 2],
    ) -> (Option<Error>, Result<()>) {
        let rows = match plan.selected_rows() {
            Ok(rows) => rows,
            Err(error) => return (None, Err(error)),
        };
        let ((sender, starts), mut read, mut written) = (mpsc::channel(), Ok(()), Ok(()));
        let jobs = rows.enumerate().map(|(number, (index, row))| -> Result<Job> {
            let (job, started) = self.start(index, &row?, book)?;
            _ = sender.send((number, started));
            Ok(job)
        });
        let jobs = jobs.map_while(|job| job.map_err(|error| read = Err(error)).ok());

        let batch = self.client.batch(stream::iter(jobs)).concurrency(self.args.concurrency.into());
        // With one at a time, a user who is looking for a fault expects nothing to overlap.
        let batch = batch.overlap(if self.args.concurrency == 1 { 0 } else { OVERLAP });
        let batch =
            batch.wait_for_api(self.args.wait_for_api).stop_on(stop.clone()).cancel_on(cancel);
        let (mut outcomes, mut under_way) = (batch.run(), HashMap::new());
        loop {
            let outcome = match tokio::time::timeout(TICK, outcomes.next()).await {
                Ok(Some(outcome)) => outcome,
                Ok(None) => break,
                Err(_) => {
                    books.progress.waits_for(outcomes.waiting_for());
                    continue;
                }
            };
            under_way.extend(starts.try_iter());
            let Some(started) = under_way.remove(&outcome.index) else { continue };
            if let Err(error) = self.end(started, &outcome, books) {
                written = Err(error);
                stop.cancel();
            }
        }
        let stopped_by = outcomes.stopped_by().cloned();
        drop(outcomes);
        (stopped_by, read.and(written))
    }

    fn start(&self, index: usize, row: &Row, book: &mut Book) -> Result<(Job, Started)> {
        let (request, file, old) = (self.args.request(row)?, row.file(), book.get(&row.key)?);
        let path = self.args.out.join(&file);
        // With a changed --name, the PDF moves. If that fails, it is downloaded again, which is free.
        if let Some((saved, old)) =
            old.as_ref().and_then(|old| Some((old.pdf(&self.args.out)?, old)))
            && saved != path
            && !path.exists()
            && record::hash_file(&saved)
                .is_ok_and(|hash| old.sha256.as_ref().is_none_or(|it| *it == hash))
        {
            _ = fs::rename(saved, &path);
        }
        let is_reissued = old.as_ref().is_some_and(|old| old.mark == Some(Mark::Reissued));
        let line = Line { locale: request.locale.clone(), ..self.not_started(row) };
        let started =
            Started { index, line, file, old, would_replace: !is_reissued && path.exists() };
        Ok((Job::new(self.args.ledger_key(&row.key), request).save_to(path), started))
    }

    fn end(&self, started: Started, outcome: &Outcome, books: &mut Books) -> Result<()> {
        let Started { index, line, file, old, would_replace } = started;
        let mut line = with_outcome(line, file, outcome);
        let earlier = old.as_ref().filter(|old| old.document_id == line.document_id);
        if let Some(old) = earlier.filter(|_| line.diagnostics.is_empty()) {
            line.diagnostics.clone_from(&old.diagnostics);
        }
        if self.args.deny_diagnostics && line.outcome == Status::Done {
            deny_diagnostics(&mut line);
        }
        let is_rendered = matches!(outcome.result, Ok(Delivery::Rendered));
        books.has_ended[index] = true;
        books.progress.add(&line, &outcome.result, would_replace && is_rendered);
        write(&mut books.journal, line, old)
    }

    /// Gives a line to each row that this run has not reached.
    fn list_the_rest(&self, plan: &mut Plan, book: &mut Book, books: &mut Books) -> Result<()> {
        if !books.has_ended.contains(&false) {
            return Ok(());
        }
        let is_selected = plan.is_selected.clone();
        for (index, row) in plan.rows()?.enumerate().filter(|(index, _)| !books.has_ended[*index]) {
            let row = row?;
            match book.get(&row.key)? {
                Some(old) if old.is_lasting() || !is_selected[index] => {}
                _ => books.journal.append(&self.not_started(&row))?,
            }
        }
        Ok(())
    }
}

/// Appends what `line` makes of `old`, unless that is nothing new.
fn write(journal: &mut Journal, line: Line, old: Option<Line>) -> Result<()> {
    let Some(old) = old else { return journal.append(&line) };
    let line = line.after(old.clone());
    if line == old { Ok(()) } else { journal.append(&line) }
}

fn with_outcome(line: Line, file: String, outcome: &Outcome) -> Line {
    /// The API has had no versions of templates since 0.10. Should it name one again, it is recorded.
    #[derive(Deserialize)]
    struct Versioned {
        version: String,
    }
    let (error, response) = (outcome.result.as_ref().err(), outcome.response.as_ref());
    let versioned = response.and_then(|it| serde_json::from_slice::<Versioned>(it.raw_body()).ok());
    let file = error.is_none().then_some(file);
    Line {
        outcome: match error {
            None => Status::Done,
            Some(_) if outcome.document_id.is_some() => Status::Failed,
            Some(error) if error.may_have_stored() => Status::InDoubt,
            Some(error) if error.kind() == ErrorKind::Aborted => Status::NotStarted,
            Some(_) => Status::Failed,
        },
        saved_as: file.clone(),
        file,
        document_id: outcome.document_id.clone(),
        possible_duplicates: outcome.possible_duplicates,
        diagnostics: outcome.diagnostics.clone(),
        error_code: error.map(|error| error.code().to_owned()),
        error: error.map(|error| describe(error)),
        time: outcome.stored_at.map(record::timestamp).or(line.time),
        template_id: response.and_then(|document| document.template_id.clone()),
        template_version: versioned.map(|it| it.version),
        request_id: outcome.request_id.clone(),
        sha256: outcome.pdf_sha256.clone(),
        ..line
    }
}

fn deny_diagnostics(line: &mut Line) {
    let Some(first) = line.diagnostics.first() else { return };
    line.error = Some(format!("the API warns of its PDF: {}: {}", first.kind, first.message));
    (line.outcome, line.file, line.error_code) =
        (Status::Failed, None, Some("diagnostics".to_owned()));
}
