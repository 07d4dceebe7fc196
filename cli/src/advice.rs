//! Hints on what to do next after a library error.

use polipage::ledger::Refusal;
use polipage::types::ErrorCode;
use polipage::{Error, ErrorKind};

pub(crate) const IN_DOUBT: &str =
    "see `polipage ledger show`, and decide with `polipage ledger resolve`.";

pub(crate) const DAMAGED: &str = "remove the entry with `polipage ledger forget`. For a batch's folder, `polipage ledger restore` then rewrites it.";

pub(crate) const GATEWAY: &str = "a proxy or a gateway has refused this, and not the API: check POLI_PAGE_BASE_URL and HTTPS_PROXY.";

/// Returns whether a rejection has none of the API's error codes, and so came from a gateway.
pub(crate) fn is_from_gateway(error: &Error) -> bool {
    let is_refusal = error.status().is_some_and(|status| !status.is_server_error());
    is_refusal
        && !error.is_rate_limit_error()
        && ["INTERNAL_ERROR", "unknown_error"].contains(&error.code())
}

/// Returns whether a paid document's fetch is worth retrying, though the library marks it as final.
fn is_retryable_fetch(error: &Error) -> bool {
    let is_busy = error.status().is_some_and(|status| status.is_server_error() || status == 429);
    is_busy && error.document_id().is_some()
}

/// Returns a hint for `error`, or `None` if there is nothing to add to its message.
pub(crate) fn for_error(error: &Error) -> Option<&'static str> {
    Some(match (error.kind(), error.api_code()) {
        (_, Some(ErrorCode::DocumentNotFound)) => {
            "check the id, and that `polipage whoami` names the document's organization and environment."
        }
        (_, Some(ErrorCode::DocumentGone)) => {
            "the document has expired or was deleted: render a new one."
        }
        (
            _,
            Some(
                ErrorCode::ProjectNotFound
                | ErrorCode::ProjectNotInEnvironment
                | ErrorCode::TemplateNotFound,
            ),
        ) => "check --project and --template, or publish them: `polipage publish DIR`.",
        (_, Some(ErrorCode::QuotaExceeded | ErrorCode::OverageCapExceeded)) => {
            "raise the quota with the vendor, or wait until it is reset."
        }
        _ if is_from_gateway(error) => GATEWAY,
        _ if error.to_string().contains("SSL_CERT_FILE") => return None,
        (ErrorKind::Api, _) if error.is_auth_error() => {
            "check POLI_PAGE_API_KEY. `polipage whoami` shows whose it is."
        }
        (ErrorKind::Network | ErrorKind::Timeout | ErrorKind::InvalidResponse, _) => {
            "check POLI_PAGE_BASE_URL and the network, with `polipage whoami`."
        }
        (ErrorKind::Api, _) if error.may_have_stored() && error.document_id().is_none() => {
            "it may have been carried out and billed. Ask the vendor by its request id before you run it again."
        }
        (ErrorKind::Api, _) if error.is_retryable() || is_retryable_fetch(error) => {
            "try again in a moment."
        }
        (ErrorKind::Api, _) => {
            "fix the problem that the API reports. Its support will ask for the request id."
        }
        (ErrorKind::Conflict, _) => {
            "to pay for a corrected document, use `polipage ledger reissue`."
        }
        (ErrorKind::InDoubt, _) => IN_DOUBT,
        (ErrorKind::Download, _) => {
            "fetch it again, which is free: `polipage documents download ID`."
        }
        (ErrorKind::Io, _) => "check the path, its permissions and the free space.",
        (ErrorKind::Erased, _) => {
            "do nothing, unless it was erased by mistake: `polipage ledger forget` undoes that."
        }
        (ErrorKind::Ledger, _) if error.refusal() == Some(Refusal::Damaged) => DAMAGED,
        (ErrorKind::Ledger, _)
            if matches!(error.refusal(), Some(Refusal::NotCreated | Refusal::Unusable)) =>
        {
            return None;
        }
        (ErrorKind::Ledger, _) if error.refusal() == Some(Refusal::Changed) => IN_DOUBT,
        (ErrorKind::Ledger, _) if error.refusal().is_none() => {
            "check that the ledger's database is up and that its URL is right, and run this again."
        }
        (ErrorKind::Ledger, _) => "check the ledger with `polipage ledger list`.",
        _ => return None,
    })
}
