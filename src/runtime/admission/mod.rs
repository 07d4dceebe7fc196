//! Steps 1 and 2: a call waits for its turn under the rate limit, and then for a slot in flight.

pub(super) mod gate;
pub(super) mod line;
pub(super) mod pacing;
mod queue;
