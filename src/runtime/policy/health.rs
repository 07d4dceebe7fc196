//! What does the end of a batch's job show of the API?

use super::codes::CodeFacts;

/// What a job asked of the API. An API that can render can also fetch, but not the other way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// Of a document that is stored already. That is free.
    Fetch,
    Render,
}

/// What is known of a step that failed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failure {
    pub(crate) cause: Cause,
    /// Whether it may pass by itself. It need not be safe to send again.
    pub(crate) is_transient: bool,
    pub(crate) was_attempted: bool,
    pub(crate) may_have_stored: bool,
    pub(crate) has_document: bool,
    /// Without one, the answer was a gateway's and not the API's.
    pub(crate) has_request_id: bool,
    pub(crate) has_json_body: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Status {
        status: u16,
        facts: CodeFacts,
    },
    /// A 2xx that could not be read.
    BadAnswer,
    Download,
    /// The ledger as a whole, and not one entry.
    Ledger,
    FullDisk,
    /// The server's certificate is from a CA that this machine does not trust.
    UnknownCa,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Health {
    Well(Step),
    /// It works, and has refused this job.
    Refusing(Step),
    /// It failed in a way that would hit any job, and that may pass.
    Ill(Step),
    /// The fault is the service's, but a free route cannot show when it is over.
    Poor(Step),
    /// Every job would fail so, however long the batch waits.
    Fatal,
    /// Nothing reached it.
    Unknown,
}

/// The first line that fits decides.
pub(crate) fn health(step: Step, failure: &Failure) -> Health {
    // A render whose key has a document is a replay, and only fetches that.
    let step = if failure.has_document { Step::Fetch } else { step };
    let is_answer = matches!(failure.cause, Cause::Status { .. } | Cause::BadAnswer);
    let is_gateways_doubt =
        is_answer && failure.may_have_stored && !failure.has_document && !failure.has_request_id;
    match failure.cause {
        Cause::Ledger | Cause::FullDisk | Cause::UnknownCa => Health::Fatal,
        Cause::Status { facts, .. } if facts.stops_batch => Health::Fatal,
        Cause::Status { facts, .. } if facts.is_per_document && failure.has_document => {
            Health::Refusing(step)
        }
        Cause::Status { status: 401 | 403, .. } => Health::Fatal,
        _ if (failure.was_attempted || is_answer)
            && (failure.is_transient || is_gateways_doubt) =>
        {
            Health::Ill(step)
        }
        Cause::Status { status: 300..=399, .. } | Cause::BadAnswer | Cause::Download => {
            Health::Poor(step)
        }
        _ if failure.is_transient => Health::Poor(step),
        Cause::Status { .. } => Health::Refusing(step),
        Cause::Other => Health::Unknown,
    }
}

/// Whether a probe that failed still shows that the API is back. A portal's page does not.
pub(crate) fn is_back(failure: &Failure) -> bool {
    !failure.is_transient && failure.has_request_id && failure.has_json_body
}

/// Whether a step that failed is made again once the API is back. A doubt never is.
pub(crate) fn is_repeated(health: Health, may_have_stored: bool) -> bool {
    health == Health::Ill(Step::Fetch) || (health == Health::Ill(Step::Render) && !may_have_stored)
}
