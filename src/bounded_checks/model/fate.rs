//! The ways an attempt can end. `stores` is what really happened, not what the policy concludes.

use crate::runtime::policy::{CodeFacts, Ending, Outcome, Wire};

pub(super) struct Fate {
    pub(super) stores: bool,
    /// Whether a client cannot know that nothing was stored.
    pub(super) is_doubtful: bool,
    pub(super) outcome: Outcome,
}

const fn status(status: u16) -> Ending {
    Ending::Status { status, facts: CodeFacts::NONE, retry_after: None }
}

/// Returns an error whose code shows that nothing was stored, but only if the status is 503.
const fn early_code(status: u16) -> Ending {
    let facts = CodeFacts { before_any_work: &[503], ..CodeFacts::NONE };
    Ending::Status { status, facts, retry_after: None }
}

const fn harmless(wire: Wire, ending: Ending) -> Fate {
    let outcome = Outcome { wire, made_up_status: None, is_deduplicated: false, ending };
    Fate { stores: false, is_doubtful: false, outcome }
}

const fn stored(wire: Wire, made_up_status: Option<u16>, ending: Ending) -> Fate {
    Fate {
        stores: true,
        is_doubtful: true,
        outcome: Outcome { wire, made_up_status, is_deduplicated: false, ending },
    }
}

/// How many leading `FATES` affect an entry differently. The rest test how responses are classified.
pub(super) const DISTINCT_FATES: usize = 4;

pub(super) const FATES: [Fate; 15] = [
    harmless(Wire::NotSent, Ending::Lost),
    // The request is lost on its way.
    Fate { stores: false, ..stored(Wire::Unanswered, None, Ending::Lost) },
    stored(Wire::Answered(200), None, Ending::Success),
    stored(Wire::Unanswered, None, Ending::Lost),
    harmless(Wire::NotSent, Ending::Cancelled),
    harmless(Wire::Answered(400), status(400)),
    harmless(Wire::Answered(429), status(429)),
    stored(Wire::Answered(200), None, Ending::Lost),
    stored(Wire::Unanswered, None, Ending::Cancelled),
    stored(Wire::Answered(500), None, status(500)),
    harmless(Wire::Answered(503), early_code(503)),
    stored(Wire::Answered(500), None, early_code(500)),
    // A gateway times out, and the render continues behind it.
    stored(Wire::Answered(408), None, status(408)),
    stored(Wire::Answered(499), None, status(499)),
    // Middleware returns a 429 after the request was sent.
    stored(Wire::Unanswered, Some(429), status(429)),
];
