//! What is wrong with a row, and what to do about it.

use std::io::ErrorKind;
use std::path::Path;

use crate::output::shell_word;
use crate::record::{self, Line, Mark, Status};

/// The error code of a row that has changed since it was paid for.
const CONFLICT: &str = "idempotency_conflict";
const REFETCH: &str = "run the batch again, which fetches it for free";

/// What is wrong with a PDF, and what to do.
pub(super) fn of_pdf(pdf: &Path, recorded_hash: Option<&str>) -> Option<(String, String)> {
    let problem = match (record::hash_file(pdf), recorded_hash) {
        (Ok(hash), Some(recorded)) if hash == recorded => return None,
        (Ok(_), Some(_)) => "its PDF differs from its recorded hash",
        (Ok(_), None) => "its PDF has no recorded hash",
        (Err(error), _) if error.kind() == ErrorKind::NotFound => "its PDF is missing",
        (Err(error), _) => {
            return Some((
                format!("its PDF cannot be read: {error}"),
                "mend that, and check again".into(),
            ));
        }
    };
    Some((problem.into(), REFETCH.into()))
}

/// What is wrong with a row, and what to do. `environment` is the folder's.
pub(super) fn of_row(
    line: &Line,
    is_held: bool,
    folder: &Path,
    environment: Option<&String>,
) -> Option<(String, String)> {
    let target = format!("{} {}", shell_word(&folder.to_string_lossy()), shell_word(&line.key));
    let other_environment =
        line.environment.as_ref().filter(|own| environment.is_some_and(|it| it != *own));
    let (problem, next) = match (line.outcome, line.error_code.as_deref(), other_environment) {
        _ if is_held => (
            "a run is rendering it, or was killed in the last seconds".into(),
            "wait, and ask for the report again".into(),
        ),
        (Status::Erased, ..) if line.all_pdfs(folder).iter().any(|path| path.exists()) => (
            "it was erased, and its PDF is still here".into(),
            format!("`polipage erase {target}`, or run the batch again, which deletes it"),
        ),
        (Status::Erased, ..) if !line.carried.is_empty() => (
            "it was erased, and the report still carries its values".into(),
            format!("`polipage erase {target}`"),
        ),
        (Status::Erased, ..) if line.undeleted == Some(true) => (
            "it was erased, and a document of it is still stored".into(),
            format!("`polipage erase {target}`"),
        ),
        (Status::InDoubt, ..) => (
            "it is in doubt".into(),
            format!(
                "`polipage ledger show {target}`, and then `polipage ledger resolve {target}` with --document ID or --none"
            ),
        ),
        _ if line.mark == Some(Mark::Reissued) => (
            "its reissue is not rendered yet".into(),
            format!(
                "run the batch again with the corrected row, or `polipage ledger reissue {target} --cancel`"
            ),
        ),
        (Status::Failed, Some(CONFLICT), _) => (
            "it has changed since it was paid for".into(),
            format!(
                "undo the change, or `polipage ledger reissue {target}`, and run the batch again"
            ),
        ),
        (Status::Failed, ..) => (
            format!("it failed: {}", line.error.as_deref().unwrap_or_default()),
            "mend the cause, and run the batch again".into(),
        ),
        (Status::Done, _, Some(other)) => (
            format!("it has a PDF from `{other}` only"),
            "run the batch again, with this row".into(),
        ),
        _ => return None,
    };
    Some((problem, next))
}
