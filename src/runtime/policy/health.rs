//! Classifies the result of a batch's job by what it says about the API's health.

use super::codes::CodeFacts;

/// The kind of request that a job made. A working render implies a working fetch, but not vice versa.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// A fetch of a document that is already stored, which is free.
    Fetch,
    Render,
}

/// The details of a failed step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failure {
    pub(crate) cause: Cause,
    /// Whether the failure may clear up by itself. This does not mean that a retry is safe.
    pub(crate) is_transient: bool,
    pub(crate) was_attempted: bool,
    pub(crate) may_have_stored: bool,
    pub(crate) has_document: bool,
    /// Whether the response had a request id. A response without one came from a gateway, not the API.
    pub(crate) has_request_id: bool,
    pub(crate) has_json_body: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Status {
        status: u16,
        facts: CodeFacts,
    },
    /// A 2xx response that could not be read.
    InvalidResponse,
    Download,
    /// A failure of the entire ledger, as opposed to one entry.
    Ledger,
    FullDisk,
    /// The server's certificate is from a CA that this machine does not trust.
    UnknownCa,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Health {
    Healthy(Step),
    /// The API works, but rejected this job.
    Rejected(Step),
    /// The API failed in a way that would affect any job, and that may be temporary.
    Down(Step),
    /// The service is at fault, but probing a free route cannot show when it has recovered.
    Degraded(Step),
    /// Every job would fail the same way, however long the batch waits.
    Fatal,
    /// No request reached the API.
    Unknown,
}

/// Classifies a failed step. The first matching arm wins.
pub(crate) fn health(step: Step, failure: &Failure) -> Health {
    // A render whose key has a document is a replay, and only fetches the document.
    let step = if failure.has_document { Step::Fetch } else { step };
    let has_response = matches!(failure.cause, Cause::Status { .. } | Cause::InvalidResponse);
    let is_gateway_doubt =
        has_response && failure.may_have_stored && !failure.has_document && !failure.has_request_id;
    match failure.cause {
        Cause::Ledger | Cause::FullDisk | Cause::UnknownCa => Health::Fatal,
        Cause::Status { facts, .. } if facts.stops_batch => Health::Fatal,
        Cause::Status { facts, .. } if facts.is_per_document && failure.has_document => {
            Health::Rejected(step)
        }
        Cause::Status { status: 401 | 403, .. } => Health::Fatal,
        _ if (failure.was_attempted || has_response)
            && (failure.is_transient || is_gateway_doubt) =>
        {
            Health::Down(step)
        }
        Cause::Status { status: 300..=399, .. } | Cause::InvalidResponse | Cause::Download => {
            Health::Degraded(step)
        }
        _ if failure.is_transient => Health::Degraded(step),
        Cause::Status { .. } => Health::Rejected(step),
        Cause::Other => Health::Unknown,
    }
}

/// Returns whether a failed probe still shows that the API is back. A captive portal's page does not.
pub(crate) fn has_recovered(failure: &Failure) -> bool {
    !failure.is_transient && failure.has_request_id && failure.has_json_body
}

/// Returns whether a failed step is repeated once the API is back. A render in doubt never is.
pub(crate) fn should_repeat(health: Health, may_have_stored: bool) -> bool {
    health == Health::Down(Step::Fetch)
        || (health == Health::Down(Step::Render) && !may_have_stored)
}
