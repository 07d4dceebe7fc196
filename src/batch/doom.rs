//! Stops a batch once every further job would fail too.

use std::error::Error as _;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio_util::sync::CancellationToken;

use super::outcome::Delivery;
use crate::error::{Error, ErrorKind};
use crate::types::ErrorCode;

/// So many failures with no success between them are an outage. It is about three times the default
/// concurrency, so a fault that hits only the jobs in flight stops nothing.
const OUTAGE: u32 = 25;

pub(super) struct Doom {
    stop: CancellationToken,
    cause: OnceLock<Error>,
    /// How many failures in a row stop the batch.
    limit: u32,
    /// Failures in a row. Apart, since stored documents may be served while no render works.
    failed_renders: AtomicU32,
    failed_fetches: AtomicU32,
}

impl Doom {
    /// `spared` jobs may fail on top of the usual number: those in flight when an outage begins.
    pub(super) fn new(stop: CancellationToken, spared: usize) -> Self {
        let limit = OUTAGE.saturating_add(spared.try_into().unwrap_or(u32::MAX));
        let (cause, failed_renders, failed_fetches) = Default::default();
        Self { stop, cause, limit, failed_renders, failed_fetches }
    }

    pub(super) fn cause(&self) -> Option<&Error> {
        self.cause.get()
    }

    pub(super) fn observe(&self, result: &Result<Delivery, Error>) {
        let error = match result {
            Ok(Delivery::AlreadySaved) => return,
            Ok(Delivery::Replayed) => return self.failed_fetches.store(0, Ordering::Relaxed),
            Ok(Delivery::Rendered) => {
                self.failed_renders.store(0, Ordering::Relaxed);
                return self.failed_fetches.store(0, Ordering::Relaxed);
            }
            Err(error) => error,
        };
        let failures = error.document_id().map_or(&self.failed_renders, |_| &self.failed_fetches);
        let is_outage =
            is_the_servers(error) && failures.fetch_add(1, Ordering::Relaxed) + 1 >= self.limit;
        if is_outage || dooms_every_job(error) {
            self.stop(error.clone());
        }
    }

    /// For the error of a render. Others are judged by `observe`, once they name their document.
    pub(super) fn stop_if_doomed_by(&self, error: &Error) {
        if dooms_every_job(error) {
            self.stop(error.clone());
        }
    }

    /// Gracefully: cutting off the renders in flight would put them in doubt.
    pub(super) fn stop(&self, cause: Error) {
        self.cause.get_or_init(|| cause);
        self.stop.cancel();
    }
}

fn is_the_servers(error: &Error) -> bool {
    let is_redirect = error.status().is_some_and(|status| status.is_redirection());
    error.is_retryable()
        || is_redirect
        || matches!(error.kind(), ErrorKind::InvalidResponse | ErrorKind::Download)
}

fn dooms_every_job(error: &Error) -> bool {
    match error.api_code() {
        Some(
            ErrorCode::QuotaExceeded
            | ErrorCode::OverageCapExceeded
            | ErrorCode::StorageAccessDenied
            | ErrorCode::TemplateNotFound
            | ErrorCode::TemplateHtmlMissing
            | ErrorCode::TemplateUnsafe
            | ErrorCode::MissingTemplateSlug
            | ErrorCode::ProjectNotFound
            | ErrorCode::ProjectNotInEnvironment
            | ErrorCode::ProjectRequiredForDocument
            | ErrorCode::EnvironmentNotFound
            | ErrorCode::EnvironmentMismatch
            | ErrorCode::MissingOrgContext
            | ErrorCode::OrganizationPurged
            | ErrorCode::ClientVersionUnsupported
            | ErrorCode::NotFound,
        ) => true,
        // Being refused one stored document says nothing of the others.
        Some(ErrorCode::Forbidden) => error.document_id().is_none(),
        Some(_) => error.is_auth_error(),
        None => {
            let cause = error
                .source()
                .and_then(|cause| cause.downcast_ref::<io::Error>())
                .map(io::Error::kind);
            error.kind() == ErrorKind::Ledger
                || matches!(cause, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
        }
    }
}
