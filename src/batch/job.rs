//! What a batch is asked to do for one key.

use std::path::PathBuf;

use crate::ledger::Note;
use crate::types::RenderRequest;

/// A render with its idempotency key.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Job {
    pub(super) key: String,
    pub(super) request: RenderRequest,
    pub(super) path: Option<PathBuf>,
    pub(super) note: Option<Note>,
    pub(super) allows_duplicates: bool,
}

impl Job {
    /// A job that renders, and downloads nothing. The key must be plain ASCII.
    pub fn new(key: impl Into<String>, request: RenderRequest) -> Self {
        Self { key: key.into(), request, path: None, note: None, allows_duplicates: false }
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

    /// Gives the job what your own record says of its key. That needs a ledger, which catches up with it.
    ///
    /// If the ledger has forgotten what the note knows, nothing is sent. The job fails with the
    /// refusal [`Forgotten`](crate::ledger::Refusal::Forgotten), and the batch stops.
    pub fn noted(mut self, note: Note) -> Self {
        self.note = Some(note);
        self
    }
}
