//! May an attempt have stored a document?

use std::time::Duration;

use super::codes::CodeFacts;

/// All that is known of an attempt once it is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Outcome {
    /// What became of the request, whatever the user's middleware said of it.
    pub(crate) wire: Wire,
    /// The status of an answer that middleware made up. It may have sent the request another way.
    pub(crate) made_up_status: Option<u16>,
    /// Whether the API takes all of the call's attempts for one: `x-effect: deduplicates`.
    pub(crate) is_deduplicated: bool,
    /// What the caller would get.
    pub(crate) ending: Ending,
}

/// What became of a request on the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Wire {
    /// Its operation stores nothing, so nobody watched.
    Unwatched,
    /// It never left whole, or HTTP/2 turned it away.
    NotSent,
    /// It left whole, and no status came back.
    Unanswered,
    /// It left whole, and this status came back.
    Answered(u16),
}

/// How an attempt ended for its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ending {
    /// A 2xx with its whole body.
    Success,
    /// Any other status, with what the spec says of its error code.
    Status { status: u16, facts: CodeFacts, retry_after: Option<Duration> },
    /// A network error or a timeout.
    Lost,
    /// The call was cancelled or dropped.
    Cancelled,
    /// An answer that is too large, or an error of the user's middleware.
    Faulty,
}

/// What an attempt did on the server. The later ones are the graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Effect {
    /// Its operation stores nothing.
    Harmless,
    NotSent,
    /// The API answered, and the answer shows that it stored nothing.
    Refused,
    Unknown,
    /// A 2xx came. If its body was then lost, the call may retry, and that makes a duplicate.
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
        Wire::Unanswered => Effect::Unknown,
        Wire::Answered(status) => effect_of_status(status, outcome.ending),
    };
    // Middleware can raise a doubt, but never clear one.
    match outcome.made_up_status {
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
        // A gateway says this when it tires of waiting, while the render goes on behind it.
        408 => Effect::Unknown,
        // The 4xx that IANA has registered. Only gateways use the others, such as 444, 460 and 499.
        400..=418 | 421..=426 | 428 | 429 | 431 | 451 => Effect::Refused,
        _ => Effect::Unknown,
    }
}
