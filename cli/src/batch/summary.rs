//! What the user sees after a run: the counts, and the next steps.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use polipage::batch::{Delivery, Outcome};
use polipage::types::ErrorCode;
use polipage::{Error, ErrorKind};

use super::status::Status;
use crate::{describe, say};

/// What the output directory adds to a row's outcome.
#[derive(Clone, Copy)]
pub(super) struct Findings {
    pub(super) has_diagnostics: bool,
    /// Whether a file had the row's name before the row started.
    pub(super) had_file: bool,
}

#[derive(Default)]
pub(super) struct Summary {
    pub(super) rows: usize,
    /// Files that gave way to a new document.
    pub(super) replaced: usize,
    counts: HashMap<Status, usize>,
    rendered: usize,
    with_diagnostics: usize,
    possible_duplicates: usize,
    steps: BTreeSet<Step>,
}

/// What to do next, in the order that it is printed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    CheckKey,
    CheckTemplate,
    Mend,
    Resume,
    UndoChange,
    ReplaceGone,
    DecideDoubt,
}

impl Summary {
    pub(super) fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub(super) fn add(&mut self, outcome: &Outcome, findings: Findings) {
        let (status, is_rendered) =
            (Status::of(outcome), matches!(outcome.result, Ok(Delivery::Rendered)));
        *self.counts.entry(status).or_default() += 1;
        self.rendered += usize::from(is_rendered);
        self.replaced += usize::from(is_rendered && findings.had_file);
        self.with_diagnostics += usize::from(findings.has_diagnostics);
        self.possible_duplicates += outcome.possible_duplicates as usize;
        self.steps.extend(match (status, &outcome.result) {
            (Status::Failed, Err(error)) => Some(Step::after(error)),
            (Status::InDoubt, _) => Some(Step::DecideDoubt),
            _ => None,
        });
    }

    /// Says whether all is done.
    pub(super) fn print(mut self, report: &Path, stopped_by: Option<&Error>) -> bool {
        let [done, failed, in_doubt] = [Status::Done, Status::Failed, Status::InDoubt]
            .map(|status| self.counts.get(&status).copied().unwrap_or(0));
        let (rows, rendered, not_started) =
            (self.rows, self.rendered, self.rows - done - failed - in_doubt);
        say!(
            stdout,
            "{done} of {rows} rows done ({rendered} rendered now), {failed} failed, {in_doubt} in doubt, {not_started} not started."
        );
        say!(stdout, "Report: {}", report.display());
        for (what, count) in [
            ("Rows with diagnostics, such as clipped text", self.with_diagnostics),
            ("Possible duplicates, which may have been paid for too", self.possible_duplicates),
            ("PDFs from another template, server or ledger that were replaced", self.replaced),
        ] {
            if count > 0 {
                say!(stdout, "{what}: {count}.");
            }
        }

        if let Some(error) = stopped_by {
            say!(stdout, "Stopped early, since the other rows would fail too: {}", describe(error));
            self.steps.insert(Step::after(error));
        } else if not_started > 0 && !self.steps.contains(&Step::Mend) {
            self.steps.insert(Step::Resume);
        }
        self.steps.iter().for_each(|step| say!(stdout, "Next: {}", step.text()));
        done == rows
    }
}

impl Step {
    fn after(error: &Error) -> Self {
        match error.api_code() {
            Some(ErrorCode::DocumentGone | ErrorCode::DocumentNotFound) => Self::ReplaceGone,
            Some(ErrorCode::ProjectNotFound | ErrorCode::TemplateNotFound) => Self::CheckTemplate,
            _ if error.status().is_some_and(|status| status == 401) => Self::CheckKey,
            _ if error.kind() == ErrorKind::Conflict => Self::UndoChange,
            _ => Self::Mend,
        }
    }

    fn text(&self) -> &'static str {
        match self {
            Self::CheckKey => "check POLI_PAGE_API_KEY, and run the same command again.",
            Self::CheckTemplate => "check --project and --template, and that they are published.",
            Self::Mend => {
                "mend the cause and run the same command again. Nothing is paid for twice."
            }
            Self::Resume => "run the same command again to resume.",
            Self::UndoChange => {
                "a conflict is a row that changed after it was sent, or that had another --locale, \
                 --page-format or --orientation then. Its PDF is still the old one. Undo the change, \
                 or give the row a new key to pay for a new document."
            }
            Self::ReplaceGone => {
                "a document that is gone has expired or was deleted. To pay for a new one, run its \
                 row alone, with a new --out and no --ledger."
            }
            Self::DecideDoubt => {
                "a row in doubt may have been stored and billed. To render those again, at the risk \
                 of paying twice, add --retry-in-doubt."
            }
        }
    }
}
