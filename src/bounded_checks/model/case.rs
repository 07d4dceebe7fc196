//! The ways an attempt can end. `stores` is what really happened, not what the policy concludes.

use crate::runtime::policy::{CodeFacts, Ending, Outcome, Wire};

pub(super) struct Case {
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

const fn harmless(wire: Wire, ending: Ending) -> Case {
    let outcome = Outcome { wire, synthetic_status: None, is_deduplicated: false, ending };
    Case { stores: false, is_doubtful: false, outcome }
}

const fn stored(wire: Wire, synthetic_status: Option<u16>, ending: Ending) -> Case {
    Case {
        stores: true,
        is_doubtful: true,
        outcome: Outcome { wire, synthetic_status, is_deduplicated: false, ending },
    }
}

/// How many leading `CASES` affect an entry differently. The rest test how responses are classified.
pub(super) const DISTINCT_CASES: usize = 4;

pub(super) const CASES: [Case; 15] = [
    harmless(Wire::NotSent, Ending::Lost),
    // The request is lost on its way.
    Case { stores: false, ..stored(Wire::NoResponse, None, Ending::Lost) },
    stored(Wire::Responded(200), None, Ending::Success),
    stored(Wire::NoResponse, None, Ending::Lost),
    harmless(Wire::NotSent, Ending::Cancelled),
    harmless(Wire::Responded(400), status(400)),
    harmless(Wire::Responded(429), status(429)),
    stored(Wire::Responded(200), None, Ending::Lost),
    stored(Wire::NoResponse, None, Ending::Cancelled),
    stored(Wire::Responded(500), None, status(500)),
    harmless(Wire::Responded(503), early_code(503)),
    stored(Wire::Responded(500), None, early_code(500)),
    // A gateway times out, and the render continues behind it.
    stored(Wire::Responded(408), None, status(408)),
    stored(Wire::Responded(499), None, status(499)),
    // Middleware returns a 429 after the request was sent.
    stored(Wire::NoResponse, Some(429), status(429)),
];
