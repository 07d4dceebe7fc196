//! The summary after a run: the counts and the next steps.

use std::collections::BTreeSet;
use std::path::Path;

use polipage::batch::Delivery;
use polipage::ledger::Refusal;
use polipage::types::ErrorCode;
use polipage::{Error, ErrorKind};
use polipage_rows::ReadSummary;
use polipage_rows::words::shell_quote;
use serde::Serialize;
use serde_json::json;

use super::check::Plan;
use super::recorder::RowResult;
use crate::accept::Risk;
use crate::advice;
use crate::output::{Output, describe, short_list};
use crate::record::{REPORT, Status};

#[derive(Default, Serialize)]
pub(super) struct Summary {
    /// The number of rows that this run processes.
    rows: usize,
    done: usize,
    rendered: usize,
    failed: usize,
    in_doubt: usize,
    erased: usize,
    /// The number of rows that `--limit` or `--only` excludes.
    left_out: usize,
    /// The number of files that a new document replaced.
    replaced: usize,
    corrected_elsewhere: usize,
    with_diagnostics: usize,
    possible_duplicates: usize,
    file: ReadSummary,
    /// The keys that the folder has paid for, and that the file lacks.
    missing: Vec<String>,
    /// The number of unpaid rows of earlier runs that the file lacks.
    dropped: usize,
    #[serde(skip)]
    steps: BTreeSet<Step>,
}

/// A suggested next step. Steps are printed in the order of these variants.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    NameFolder,
    CheckKey,
    CheckGateway,
    CheckTemplate,
    Restore,
    FixEntry,
    Fix,
    Resume,
    RenderRest,
    ReviewDiagnostics,
    UndoChange,
    UseCorrection,
    ReplaceGone,
    DecideDoubt,
    DecideDropped,
}

impl Summary {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            rows: plan.count(|planned| planned.is_included),
            erased: plan.count(|planned| planned.is_selected && !planned.is_included),
            left_out: plan.count(|planned| !planned.is_selected),
            file: plan.summary.clone(),
            missing: plan.missing.clone(),
            dropped: plan.dropped,
            steps: BTreeSet::from_iter((plan.dropped > 0).then_some(Step::DecideDropped)),
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, ended: &RowResult) {
        let RowResult { line, result, has_replaced, is_outdated } = ended;
        if line.outcome == Status::Erased {
            (self.rows, self.erased) = (self.rows - 1, self.erased + 1);
            return;
        }
        self.done += usize::from(line.outcome == Status::Done);
        self.failed += usize::from(line.outcome == Status::Failed);
        self.in_doubt += usize::from(line.outcome == Status::InDoubt);
        self.rendered += usize::from(matches!(result, Ok(Delivery::Rendered)));
        self.replaced += usize::from(*has_replaced && matches!(result, Ok(Delivery::Rendered)));
        self.corrected_elsewhere += usize::from(line.corrected_by.is_some());
        self.with_diagnostics += usize::from(!line.diagnostics.is_empty());
        self.possible_duplicates += line.possible_duplicates as usize;
        self.steps.extend(match (line.outcome, result) {
            (Status::Failed, Err(error)) if *is_outdated && error.kind() == ErrorKind::Conflict => {
                Some(Step::UseCorrection)
            }
            (Status::Failed, Err(error)) => Some(Step::for_error(error)),
            (Status::Done, _) if line.needs_acceptance() => Some(Step::ReviewDiagnostics),
            (Status::InDoubt, _) => Some(Step::DecideDoubt),
            _ => None,
        });
    }

    /// Prints the summary, and returns whether everything is done.
    pub(super) fn print(
        mut self,
        folder: &Path,
        stopped_by: Option<&Error>,
        output: Output,
    ) -> bool {
        let Self { rows, done, rendered, failed, in_doubt, .. } = self;
        let (not_started, report) = (rows - done - failed - in_doubt, folder.join(REPORT));
        let mut text = format!(
            "{done} of {rows} documents done ({rendered} rendered now), {failed} failed, {in_doubt} in doubt, {not_started} not started.\nReport: {}",
            report.display()
        );
        for (what, count) in [
            ("Documents left out by --limit or --only", self.left_out),
            ("Documents that were erased, and are not rendered again", self.erased),
            (
                "Documents that were corrected through another folder, which has the new PDF",
                self.corrected_elsewhere,
            ),
            ("Documents with diagnostics, such as clipped text", self.with_diagnostics),
            ("Possible duplicates, which may have been paid for too", self.possible_duplicates),
            ("PDFs of another template, environment or ledger that were replaced", self.replaced),
        ] {
            if count > 0 {
                text += &format!("\n{what}: {count}.");
            }
        }
        text += &absent_rows(&self.missing, self.dropped);

        if !report.exists() {
            self.steps = BTreeSet::from([Step::NameFolder]);
        } else if let Some(error) = stopped_by {
            text +=
                &format!("\nStopped early, since the others would fail too: {}", describe(error));
            self.steps.insert(Step::for_error(error));
        } else if not_started > 0 && !self.steps.contains(&Step::Fix) {
            self.steps.insert(Step::Resume);
        } else if self.left_out > 0 && done == rows {
            self.steps.insert(Step::RenderRest);
        }
        let folder = shell_quote(&folder.to_string_lossy());
        let steps: Vec<_> = self.steps.iter().map(|step| step.text(&folder)).collect();
        steps.iter().for_each(|step| text += &format!("\nNext: {step}"));

        let mut data = json!(self);
        data["not_started"] = json!(not_started);
        data["report"] = json!(report.to_string_lossy());
        data["stopped_by"] = json!(stopped_by);
        data["next"] = json!(steps);
        output.data(&data, text);
        done == rows && !self.steps.contains(&Step::ReviewDiagnostics)
    }
}

/// Describes the keys that the folder has and the file lacks. Each line starts with a newline.
pub(super) fn absent_rows(missing: &[String], dropped: usize) -> String {
    let mut text = String::new();
    if !missing.is_empty() {
        let keys = short_list(missing.iter().map(|key| format!("{key:?}")));
        text += &format!(
            "\nKeys that were paid for, and that this file lacks: {keys}. Their documents stay."
        );
    }
    if dropped > 0 {
        text += &format!(
            "\nDocuments of an earlier run that are not done, and not in this one: {dropped}."
        );
    }
    text
}

impl Step {
    fn for_error(error: &Error) -> Self {
        match error.api_code() {
            Some(ErrorCode::DocumentGone | ErrorCode::DocumentNotFound) => Self::ReplaceGone,
            Some(ErrorCode::ProjectNotFound | ErrorCode::TemplateNotFound) => Self::CheckTemplate,
            _ if advice::is_from_gateway(error) => Self::CheckGateway,
            _ if error.status().is_some_and(|status| status == 401) => Self::CheckKey,
            _ if error.kind() == ErrorKind::Conflict => Self::UndoChange,
            _ if error.refusal() == Some(Refusal::Forgotten) => Self::Restore,
            _ if error.refusal() == Some(Refusal::Damaged) => Self::FixEntry,
            _ => Self::Fix,
        }
    }

    fn text(&self, folder: &str) -> String {
        match self {
            Self::NameFolder => {
                "the folder is no longer there. Find it, and run the command with its new path as --out.".into()
            }
            Self::CheckKey => "check POLI_PAGE_API_KEY, and run the same command again.".into(),
            Self::CheckGateway => advice::GATEWAY.into(),
            Self::CheckTemplate => {
                "check --project and --template, or publish them: `polipage publish DIR`.".into()
            }
            Self::Restore => {
                format!("run `polipage ledger restore {folder}`, and then the same command again.")
            }
            Self::FixEntry => advice::DAMAGED.into(),
            Self::Fix => {
                "fix the cause and run the same command again. Nothing is paid for twice.".into()
            }
            Self::Resume => "run the same command again to resume.".into(),
            Self::RenderRest => {
                "look at the PDFs, and run the command without --limit and --only.".into()
            }
            Self::ReviewDiagnostics => format!(
                "look at the PDFs that the API warns about. `polipage report {folder}` lists them. If they are good, \
                 run the same command with {}, which pays for nothing.",
                Risk::Diagnostics
            ),
            Self::UndoChange => format!(
                "a conflict is a document that changed after it was sent, or that had another --locale, \
                 --page-format or --orientation then. Its PDF is still the old one. Undo the change or, \
                 to pay for a corrected document, run `polipage ledger reissue {folder} KEY`. \
                 If the old one is still right, run `polipage ledger keep {folder} KEY`. \
                 If both are meant, as two reminders are, use --period and a new folder."
            ),
            Self::UseCorrection => format!(
                "a row has the data that a correction has replaced. Use the corrected export or, \
                 to pay for going back, run `polipage ledger reissue {folder} KEY --revert`."
            ),
            Self::ReplaceGone => format!(
                "a document that is gone has expired or was deleted. Unless it was erased on purpose, \
                 you can pay for a new one: `polipage ledger reissue {folder} KEY --unchanged`."
            ),
            Self::DecideDropped => format!(
                "run the batch with an export that has the documents which are not done. `polipage report {folder}` \
                 lists them. If they are not needed, add {}.",
                Risk::DroppedRows
            ),
            Self::DecideDoubt => format!(
                "a document in doubt may have been stored and billed. `polipage report {folder}` lists them, and \
                 says how to decide each. To render each once more, at the risk of paying twice, add --retry-in-doubt."
            ),
        }
    }
}
