//! The work that a batch does for one key.

use std::path::PathBuf;

use crate::ledger::Entry;
use crate::runtime::policy::Id;
use crate::types::RenderRequest;

/// A render with its idempotency key.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Job {
    pub(super) key: String,
    pub(super) request: RenderRequest,
    pub(super) path: Option<PathBuf>,
    pub(super) noted: Option<Entry>,
    pub(super) accepted_doubts: Vec<Id>,
    pub(super) allows_duplicates: bool,
}

impl Job {
    /// Creates a job that renders but does not download. The key must be plain ASCII.
    pub fn new(key: impl Into<String>, request: RenderRequest) -> Self {
        let (path, noted, accepted_doubts) = Default::default();
        Self { key: key.into(), request, path, noted, accepted_doubts, allows_duplicates: false }
    }

    /// Also saves the PDF, as [`Download::save`](crate::Download::save) does.
    ///
    /// The path is checked before the render. The test that a file can be created in its directory is
    /// skipped if the batch's latest save was to that directory and succeeded.
    ///
    /// A failed download is retried up to five times, each with a fresh link, and never rendered again.
    pub fn save_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Renders even a key in doubt, like [`Call::allow_duplicates`](crate::Call::allow_duplicates).
    pub fn allow_duplicates(mut self) -> Self {
        self.allows_duplicates = true;
        self
    }

    /// Allows one more render, despite the attempts that are in doubt in the entry `seen`.
    ///
    /// Any other attempt in doubt stops the job, including this render if it ends in doubt.
    pub fn retry_in_doubt(mut self, seen: &Entry) -> Self {
        self.accepted_doubts = seen.payments().into_iter().flat_map(|it| it.attempts).collect();
        self
    }

    /// Attaches your `own` record of the key. This requires a ledger, which merges it into its entry.
    ///
    /// If the ledger has lost what the record contains, nothing is sent. The job fails with the
    /// refusal [`Forgotten`](crate::ledger::Refusal::Forgotten), and the batch stops.
    pub fn noted(mut self, own: Entry) -> Self {
        self.noted = Some(own);
        self
    }
}
