//! Diagnoses a row's problem, and suggests the next step.

use std::io::ErrorKind;
use std::path::Path;

use polipage::ledger::EntryState;
use polipage_rows::words::shell_quote;

use crate::accept::Risk;
use crate::record::{self, CONFLICT, KeyRecord, Report, ReportLine, Status};

const REFETCH: &str = "run the batch again, which fetches it for free";

/// Returns the problem with a PDF and the next step, if it is not intact.
pub(super) fn for_pdf(pdf: &Path, line: &ReportLine) -> Option<(String, String)> {
    let problem = match (record::hash_file(pdf), line.sha256.as_deref()) {
        (Ok(hash), Some(recorded)) if hash == recorded => return None,
        (Ok(_), Some(_)) => "its PDF differs from its recorded hash",
        (Ok(_), None) => "its PDF has no recorded hash",
        (Err(error), _) if error.kind() == ErrorKind::NotFound => "its PDF is missing",
        (Err(error), _) => {
            return Some((
                format!("its PDF cannot be read: {error}"),
                "fix that, and check again".into(),
            ));
        }
    };
    // No run fetches a PDF whose row it does not have.
    let next =
        line.document_id.as_ref().filter(|_| line.absent.is_some()).map_or(REFETCH.into(), |id| {
            let [id, file] = [id.as_str(), &pdf.to_string_lossy()].map(shell_quote);
            format!("`polipage documents download {id} --out {file}`, which is free")
        });
    Some((problem.into(), next))
}

/// Returns the problem with a row and the next step, if it needs a decision.
pub(super) fn for_row(
    record: &KeyRecord,
    line: &ReportLine,
    report: &Report,
) -> Option<(String, String)> {
    let (folder, entry) = (&report.folder, &record.account.entry);
    let environment = report.target().map(|target| &target.environment);
    let is_outdated = record
        .open_failure()
        .and_then(|it| it.input_hash.as_ref())
        .is_some_and(|it| record.is_outdated(it));
    let operands = format!("{} {}", shell_quote(&folder.to_string_lossy()), shell_quote(&line.key));
    let other_environment =
        line.environment.as_ref().filter(|own| environment.is_some_and(|it| it != *own));
    let (problem, next) = match (line.outcome, line.error_code.as_deref(), other_environment) {
        _ if entry.state == EntryState::Held => (
            "a run is rendering it, or was killed in the last seconds".into(),
            "wait, and ask for the report again".into(),
        ),
        _ if !record.erased_pdfs(folder).is_empty() => (
            "it was erased, and its PDF is still here".into(),
            format!("`polipage erase {operands}`, or run the batch again, which deletes it"),
        ),
        (Status::Erased, ..)
            if record.values.iter().any(|it| !it.carried.is_empty())
                || record.pdf.is_some()
                || report.is_unscrubbed(&record.key) =>
        {
            (
                "it was erased, and the report still carries its values".into(),
                format!("`polipage erase {operands}`"),
            )
        }
        (Status::Erased, ..) if line.undeleted == Some(true) => (
            "it was erased, and a document of it is still stored".into(),
            format!("`polipage erase {operands}`"),
        ),
        (Status::InDoubt, ..) => (
            "it is in doubt".into(),
            format!(
                "`polipage ledger show {operands}`, and then `polipage ledger resolve {operands}` with --document ID or --none"
            ),
        ),
        _ if entry.awaits_reissue() => (
            "its reissue is not rendered yet".into(),
            format!(
                "run the batch again with the corrected row, or `polipage ledger reissue {operands} --cancel`"
            ),
        ),
        (Status::Failed | Status::NotStarted, ..) if !record.is_required() => return None,
        (Status::Failed, ..) if is_outdated => (
            "its row has the data from before its correction".into(),
            "run the batch again, with the corrected export".into(),
        ),
        (Status::Failed, Some(CONFLICT), _) => (
            "it has changed since it was paid for".into(),
            format!(
                "undo the change, or `polipage ledger reissue {operands}`, and run the batch again. If the old document is still right, `polipage ledger keep {operands}`"
            ),
        ),
        (Status::Failed | Status::NotStarted, ..) | (Status::Done, _, Some(_))
            if line.absent.is_some() =>
        {
            (
                "it is not done, and the latest run did not have its row".into(),
                format!(
                    "run the batch with an export and rules that have it or, if it is not needed, with {}",
                    Risk::DroppedRows
                ),
            )
        }
        (Status::Failed, ..) => (
            format!("it failed: {}", line.error.as_deref().unwrap_or_default()),
            "fix the cause, and run the batch again".into(),
        ),
        (Status::Done, _, Some(other)) => (
            format!("it has a PDF from `{other}` only"),
            "run the batch again, with this row".into(),
        ),
        (Status::Done, ..) if line.needs_acceptance() => (
            format!("the API warns of its PDF: {}", line.diagnostics_text()),
            format!(
                "look at the PDF. If it is good, run the batch again with {}. If not, `polipage ledger reissue {operands}`",
                Risk::Diagnostics
            ),
        ),
        _ => return None,
    };
    Some((problem, next))
}
