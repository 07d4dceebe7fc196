//! What the user sees during a run.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};
use polipage::batch::{Delivery, Wait};

use super::plan::{Plan, Turn};
use super::recorder::Ended;
use super::summary::Summary;
use crate::output::say;
use crate::record::{Line, Status};

/// Off a terminal, how often a line tells how far the run is.
const LINE_EVERY: Duration = Duration::from_secs(5);

pub(super) struct Progress {
    /// Hidden off a terminal, where it still estimates the time left.
    pub(super) bar: ProgressBar,
    last_line: Option<Instant>,
    wait: Option<Wait>,
    summary: Summary,
}

impl Progress {
    pub(super) fn new(plan: &Plan) -> Self {
        let bar = ProgressBar::new(plan.count(Turn::Taken) as u64);
        if io::stderr().is_terminal() {
            let style = ProgressStyle::with_template(
                "{wide_bar} {human_pos}/{human_len} documents{left}{msg}",
            );
            let left = |state: &ProgressState, text: &mut dyn Write| {
                _ = text.write_str(&time_left(state.eta()))
            };
            bar.set_style(style.expect("the template is valid").with_key("left", left));
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self { bar, last_line: None, wait: None, summary: Summary::new(plan) }
    }

    pub(super) fn waits_for(&mut self, wait: Option<Wait>) {
        if std::mem::replace(&mut self.wait, wait) == wait {
            return;
        }
        let what = match wait {
            None => return self.bar.set_message(""),
            Some(Wait::Claim) => "another run's claims to end, which takes 10 s if it was killed",
            Some(Wait::RateLimit) => "the rate limit to lift",
            Some(Wait::Download) => "a slow download",
            Some(_) => "the API to answer (--wait-for-api says how long)",
        };
        self.bar.set_message(format!(", waiting for {what}"));
        if self.bar.is_hidden() {
            say!("Waiting for {what}.");
        }
    }

    pub(super) fn add(&mut self, ended: &Ended) {
        let Ended { line, result, has_replaced, .. } = ended;
        self.summary.add(ended);
        self.bar.inc(1);
        if matches!(result, Ok(Delivery::Rendered)) {
            self.waits_for(None);
        }
        let Line { line: number, key, outcome, error, .. } = line;
        let tell = |what: &str| self.bar.suspend(|| say!("line {number}, key {key:?}, {what}"));
        match (outcome, error) {
            (Status::InDoubt, Some(error)) => tell(&format!("is in doubt: {error}")),
            (Status::Failed, Some(error)) => tell(&format!("failed: {error}")),
            (Status::Erased, _) => tell("was erased in the ledger, so no PDF of it is kept here."),
            _ if *has_replaced && self.summary.replaced == 1 => {
                tell(
                    "replaced a PDF from another template, server or ledger. Ctrl-C spares the rest.",
                );
            }
            // These take no time, which would make the rest seem quick too.
            _ if matches!(result, Ok(Delivery::AlreadySaved)) => self.bar.reset_eta(),
            _ => {}
        }
        if self.bar.is_hidden() && self.last_line.is_none_or(|last| last.elapsed() >= LINE_EVERY) {
            let left = self.last_line.replace(Instant::now()).map(|_| time_left(self.bar.eta()));
            say!(
                "{}/{} documents{}",
                self.bar.position(),
                self.bar.length().unwrap_or(0),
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
