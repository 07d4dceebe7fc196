//! What the user sees during a run, and after it.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use polipage::batch::{Delivery, Outcome};
use polipage::{Error, ErrorKind};

use super::report::Status;
use crate::{describe, say};

/// Off a terminal, how often a line tells how far the run is.
const LINE_EVERY: Duration = Duration::from_secs(5);

pub(super) struct Progress {
    /// Hidden off a terminal, where it still estimates the time left.
    pub(super) bar: ProgressBar,
    last_line: Option<Instant>,
    rows: usize,
    counts: HashMap<Status, usize>,
    rendered: usize,
    conflicts: usize,
    with_diagnostics: usize,
    possible_duplicates: u64,
}

impl Progress {
    pub(super) fn new(rows: usize) -> Self {
        let bar = ProgressBar::new(rows as u64);
        if io::stderr().is_terminal() {
            bar.set_style(
                ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows, {eta} left")
                    .expect("the template is valid"),
            );
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self {
            bar,
            last_line: None,
            rows,
            counts: HashMap::new(),
            rendered: 0,
            conflicts: 0,
            with_diagnostics: 0,
            possible_duplicates: 0,
        }
    }

    pub(super) fn add(&mut self, line: u64, key: &str, outcome: &Outcome, has_diagnostics: bool) {
        let status = Status::of(outcome);
        *self.counts.entry(status).or_default() += 1;
        self.with_diagnostics += usize::from(has_diagnostics);
        self.possible_duplicates += u64::from(outcome.possible_duplicates);
        self.bar.inc(1);
        match &outcome.result {
            Ok(Delivery::Rendered) => self.rendered += 1,
            // These take no time, which would make the rest seem quick too.
            Ok(Delivery::AlreadySaved) => self.bar.reset_eta(),
            Err(error) if status != Status::NotStarted => {
                self.conflicts += usize::from(error.kind() == ErrorKind::Conflict);
                let what = if status == Status::InDoubt { "is in doubt" } else { "failed" };
                self.bar.suspend(|| {
                    say!(stderr, "line {line}, key {key:?}, {what}: {}", describe(error))
                });
            }
            _ => {}
        }
        if self.bar.is_hidden() && self.last_line.is_none_or(|last| last.elapsed() >= LINE_EVERY) {
            let left = self
                .last_line
                .replace(Instant::now())
                .map(|_| format!(", {} left", HumanDuration(self.bar.eta())));
            say!(stderr, "{}/{} rows{}", self.bar.position(), self.rows, left.unwrap_or_default());
        }
    }

    /// Prints the summary and the next steps, and says whether all is done.
    pub(super) fn finish(self, report: &Path, stopped_by: Option<&Error>) -> bool {
        self.bar.finish_and_clear();
        let [done, failed, in_doubt] = [Status::Done, Status::Failed, Status::InDoubt]
            .map(|status| self.counts.get(&status).copied().unwrap_or(0));
        let (rows, rendered, not_started) =
            (self.rows, self.rendered, self.rows - done - failed - in_doubt);
        say!(
            stdout,
            "{done} of {rows} rows done ({rendered} rendered now), {failed} failed, {in_doubt} in doubt, {not_started} not started."
        );
        say!(stdout, "Report: {}", report.display());
        if self.with_diagnostics > 0 {
            say!(stdout, "Rows with diagnostics, such as clipped text: {}.", self.with_diagnostics);
        }
        if self.possible_duplicates > 0 {
            say!(
                stdout,
                "Possible duplicates, which may have been paid for too: {}.",
                self.possible_duplicates
            );
        }

        if let Some(error) = stopped_by {
            say!(stdout, "Stopped early, since the other rows would fail too: {}", describe(error));
        }
        if failed > self.conflicts || stopped_by.is_some() {
            say!(
                stdout,
                "Next: mend the cause and run the same command again. Nothing is paid for twice."
            );
        } else if not_started > 0 {
            say!(stdout, "Next: run the same command again to resume.");
        }
        if self.conflicts > 0 {
            say!(
                stdout,
                "Next: a conflict is a row that changed after it was sent. Restore it, or give it a new key to pay for a new document."
            );
        }
        if in_doubt > 0 {
            say!(
                stdout,
                "Next: a row in doubt may have been stored and billed. To render those again, at the risk of paying twice, add --retry-in-doubt."
            );
        }
        done == rows
    }
}
