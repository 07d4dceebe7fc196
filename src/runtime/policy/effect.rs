//! Decides whether an attempt may have stored a document.

use std::time::Duration;

use super::codes::CodeFacts;

/// Everything that is known about a finished attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Outcome {
    /// What happened to the request, regardless of what the user's middleware reported.
    pub(crate) wire: Wire,
    /// The status of a response made by middleware, which may have sent the request another way.
    pub(crate) synthetic_status: Option<u16>,
    /// Whether the API treats all of the call's attempts as one: `x-effect: deduplicates`.
    pub(crate) is_deduplicated: bool,
    /// What the caller would get.
    pub(crate) ending: Ending,
}

/// What happened to a request on the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Wire {
    /// The operation stores nothing, so the request was not tracked.
    Unwatched,
    /// The request was never sent completely, or HTTP/2 refused its stream.
    NotSent,
    /// The complete request was sent, and no status was received.
    NoResponse,
    /// The complete request was sent, and this status was received.
    Responded(u16),
}

/// How an attempt ended for its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ending {
    /// A 2xx response with its complete body.
    Success,
    /// A status other than 2xx, with the spec's properties for its error code.
    Status { status: u16, facts: CodeFacts, retry_after: Option<Duration> },
    /// A network error or a timeout.
    Lost,
    /// The call was cancelled or dropped.
    Cancelled,
    /// A response that is too large, or an error of the user's middleware.
    Faulty,
}

/// What an attempt did on the server. The variants are in order of increasing severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Effect {
    /// The operation stores nothing.
    Harmless,
    NotSent,
    /// The API's response shows that it stored nothing.
    Refused,
    Unknown,
    /// A 2xx arrived. If its body was then lost, the call may retry, which stores a duplicate.
    Done,
}

impl Effect {
    pub(crate) fn may_have_stored(self) -> bool {
        matches!(self, Self::Unknown | Self::Done)
    }
}

pub(crate) fn effect(outcome: &Outcome) -> Effect {
    let on_the_wire = match outcome.wire {
        Wire::Unwatched => return Effect::Harmless,
        Wire::NotSent => Effect::NotSent,
        Wire::NoResponse => Effect::Unknown,
        Wire::Responded(status) => effect_of_status(status, outcome.ending),
    };
    // Middleware can put an attempt in doubt, but can never clear one.
    match outcome.synthetic_status {
        Some(status) => on_the_wire.max(effect_of_status(status, outcome.ending)),
        None => on_the_wire,
    }
}

fn effect_of_status(status: u16, ending: Ending) -> Effect {
    let came_before_any_work = matches!(
        ending,
        Ending::Status { status: own, facts, .. } if own == status && facts.before_any_work.contains(&status)
    );
    match status {
        200..=299 => Effect::Done,
        _ if came_before_any_work => Effect::Refused,
        // A gateway returns this when it times out, while the render continues behind it.
        408 => Effect::Unknown,
        // These are the 4xx codes that IANA lists. Only gateways use others, such as 444, 460 and 499.
        400..=418 | 421..=426 | 428 | 429 | 431 | 451 => Effect::Refused,
        _ => Effect::Unknown,
    }
}
