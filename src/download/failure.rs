//! The errors of a download that fails, times out or is cancelled.

use crate::error::{Error, ErrorKind};
use crate::runtime::{CallState, Cutoff};

/// Runs file I/O until the call's deadline, or until it is cancelled.
pub(super) async fn on_disk<T>(
    call: &CallState,
    step: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    call.finishing(step).await.map_err(cutoff_error)?
}

pub(super) fn cutoff_error(cutoff: Cutoff) -> Error {
    match cutoff {
        Cutoff::TimedOut(_) => failed("timeout"),
        Cutoff::Cancelled => Error::aborted(),
    }
}

pub(super) fn failed(reason: &str) -> Error {
    Error::new(ErrorKind::Download, format!("Failed to download PDF: {reason}"))
}
