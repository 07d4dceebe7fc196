//! The progress display during a run.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use polipage::batch::{Delivery, Wait};

use super::check::Plan;
use super::recorder::RowResult;
use super::summary::Summary;
use crate::output::say;
use crate::record::{ReportLine, Status};

/// How often progress is printed when there is no terminal.
const LINE_EVERY: Duration = Duration::from_secs(5);
/// The fewest renders and the shortest time from which the time left is estimated.
const SAMPLE: (u32, Duration) = (20, Duration::from_secs(5));

pub(super) struct Progress {
    /// The progress bar, which is hidden when there is no terminal.
    pub(super) bar: ProgressBar,
    last_line: Option<Instant>,
    wait: Option<Wait>,
    eta: Eta,
    summary: Summary,
}

/// An estimate of the time left, based only on renders. Rows that are already done take no time.
struct Eta {
    renders_left: u32,
    /// When the first sampled render ended, and how many have ended since. A one-off wait resets it.
    since: Option<(Instant, u32)>,
}

impl Eta {
    fn add_render(&mut self, now: Instant) {
        self.renders_left = self.renders_left.saturating_sub(1);
        self.since = Some(self.since.map_or((now, 0), |(start, count)| (start, count + 1)));
    }

    fn time_left(&self, now: Instant) -> Option<Duration> {
        let (start, count) = self.since.filter(|_| self.renders_left > 0)?;
        let elapsed = now - start;
        (count >= SAMPLE.0 && elapsed >= SAMPLE.1).then(|| elapsed / count * self.renders_left)
    }
}

impl Progress {
    pub(super) fn new(plan: &Plan) -> Self {
        let bar = ProgressBar::new(plan.count(|planned| planned.is_included) as u64);
        if io::stderr().is_terminal() {
            let style = ProgressStyle::with_template(
                "{wide_bar} {human_pos}/{human_len} documents{prefix}{msg}",
            );
            bar.set_style(style.expect("the template is valid"));
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        let eta = Eta { renders_left: plan.renders() as u32, since: None };
        Self { bar, last_line: None, wait: None, eta, summary: Summary::new(plan) }
    }

    pub(super) fn set_waiting(&mut self, wait: Option<Wait>) {
        if std::mem::replace(&mut self.wait, wait) == wait {
            return;
        }
        let what = match wait {
            None => return self.bar.set_message(""),
            Some(Wait::Claim) => "another run's claims to end, which takes 10 s if it was killed",
            Some(Wait::RateLimit) => "the rate limit to lift",
            Some(Wait::Download) => "a slow download",
            Some(_) => "the API to respond (--wait-for-api says how long)",
        };
        if wait != Some(Wait::RateLimit) {
            self.eta.since = None;
        }
        self.bar.set_message(format!(", waiting for {what}"));
        if self.bar.is_hidden() {
            say!("Waiting for {what}.");
        }
    }

    pub(super) fn add(&mut self, ended: &RowResult) {
        let RowResult { line, result, .. } = ended;
        self.summary.add(ended);
        self.bar.inc(1);
        if matches!(result, Ok(Delivery::Rendered)) {
            self.set_waiting(None);
            self.eta.add_render(Instant::now());
        }
        let ReportLine { line: number, key, outcome, error, .. } = line;
        let print = |what: &str| self.bar.suspend(|| say!("line {number}, key {key:?}, {what}"));
        match (outcome, error) {
            (Status::InDoubt, Some(error)) => print(&format!("is in doubt: {error}")),
            (Status::Failed, Some(error)) => print(&format!("failed: {error}")),
            (Status::Erased, _) => print("was erased in the ledger, so no PDF of it is kept here."),
            _ => {}
        }
        let left = self.eta.time_left(Instant::now());
        let left = left.map(|it| format!(", about {} left", HumanDuration(it))).unwrap_or_default();
        if !self.bar.is_hidden() {
            self.bar.set_prefix(left);
        } else if self.last_line.is_none_or(|last| last.elapsed() >= LINE_EVERY) {
            self.last_line = Some(Instant::now());
            say!("{}/{} documents{left}", self.bar.position(), self.bar.length().unwrap_or(0));
        }
    }

    pub(super) fn finish(self) -> Summary {
        self.bar.finish_and_clear();
        self.summary
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_left_ignores_a_slow_start_and_needs_a_sample() {
        let mut eta = Eta { renders_left: 501, since: None };
        // The first render ends after a minute's wait, and then two end each second.
        let start = Instant::now() + Duration::from_mins(1);
        let estimates: Vec<_> = (0..=20)
            .map(|count| {
                let now = start + Duration::from_millis(500) * count;
                eta.add_render(now);
                eta.time_left(now)
            })
            .collect();
        assert_eq!(estimates[..20], [None; 20]);
        assert_eq!(estimates[20], Some(Duration::from_mins(4)));
    }
}
