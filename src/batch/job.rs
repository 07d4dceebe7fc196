//! What a batch is asked to do for one key.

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
    /// A job that renders, and downloads nothing. The key must be plain ASCII.
    pub fn new(key: impl Into<String>, request: RenderRequest) -> Self {
        let (path, noted, accepted_doubts) = Default::default();
        Self { key: key.into(), request, path, noted, accepted_doubts, allows_duplicates: false }
    }

    /// Also saves the PDF, as [`Download::save`](crate::Download::save) does.
    ///
    /// The path is checked before the render. Whether its directory takes a new file is not tried
    /// again if the batch's latest save there succeeded.
    ///
    /// A failed download is tried up to five more times, each with a fresh link, and never rendered again.
    pub fn save_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// As [`Call::allow_duplicates`](crate::Call::allow_duplicates): the job renders though its key is in doubt.
    pub fn allow_duplicates(mut self) -> Self {
        self.allows_duplicates = true;
        self
    }

    /// Allows one more render, in spite of the doubts of the entry that you have `seen`.
    ///
    /// Any other doubt stops the job, and so does one that this render raises.
    pub fn retry_in_doubt(mut self, seen: &Entry) -> Self {
        self.accepted_doubts = seen.payments().into_iter().flat_map(|it| it.attempts).collect();
        self
    }

    /// Gives the job your `own` record of its key. That needs a ledger, which merges it into its entry.
    ///
    /// If the ledger has forgotten what the record knows, nothing is sent. The job fails with the
    /// refusal [`Forgotten`](crate::ledger::Refusal::Forgotten), and the batch stops.
    pub fn noted(mut self, own: Entry) -> Self {
        self.noted = Some(own);
        self
    }
}
