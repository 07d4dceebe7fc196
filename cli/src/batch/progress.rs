//! What the user sees during a run.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};
use polipage::batch::{Delivery, Outcome};

use super::status::Status;
use super::summary::{Findings, Summary};
use crate::{describe, say};

/// Off a terminal, how often a line tells how far the run is.
const LINE_EVERY: Duration = Duration::from_secs(5);

pub(super) struct Progress {
    /// Hidden off a terminal, where it still estimates the time left.
    pub(super) bar: ProgressBar,
    last_line: Option<Instant>,
    summary: Summary,
}

impl Progress {
    pub(super) fn new(rows: usize) -> Self {
        let bar = ProgressBar::new(rows as u64);
        if io::stderr().is_terminal() {
            let style =
                ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows{left}");
            let left = |state: &ProgressState, text: &mut dyn Write| {
                _ = text.write_str(&time_left(state.eta()))
            };
            bar.set_style(style.expect("the template is valid").with_key("left", left));
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self { bar, last_line: None, summary: Summary::new(rows) }
    }

    pub(super) fn add(&mut self, line: u64, key: &str, outcome: &Outcome, findings: Findings) {
        let (status, replaced_before) = (Status::of(outcome), self.summary.replaced);
        self.summary.add(outcome, findings);
        self.bar.inc(1);
        let tell =
            |what: &str| self.bar.suspend(|| say!(stderr, "line {line}, key {key:?}, {what}"));
        match &outcome.result {
            // These take no time, which would make the rest seem quick too.
            Ok(Delivery::AlreadySaved) => self.bar.reset_eta(),
            Ok(_) if (replaced_before, self.summary.replaced) == (0, 1) => {
                tell(
                    "replaced a PDF from another template, server or ledger. Ctrl-C spares the rest.",
                );
            }
            Err(error) if status != Status::NotStarted => {
                let what = if status == Status::InDoubt { "is in doubt" } else { "failed" };
                tell(&format!("{what}: {}", describe(error)));
            }
            _ => {}
        }
        if self.bar.is_hidden() && self.last_line.is_none_or(|last| last.elapsed() >= LINE_EVERY) {
            let left = self.last_line.replace(Instant::now()).map(|_| time_left(self.bar.eta()));
            say!(
                stderr,
                "{}/{} rows{}",
                self.bar.position(),
                self.summary.rows,
                left.unwrap_or_default()
            );
        }
    }

    pub(super) fn finish(self) -> Summary {
        self.bar.finish_and_clear();
        self.summary
    }
}

/// The estimate is zero until there is one.
fn time_left(estimate: Duration) -> String {
    if estimate.is_zero() { String::new() } else { format!(", {} left", HumanDuration(estimate)) }
}
