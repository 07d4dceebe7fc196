//! Steps 1 and 2: a call waits for the rate limit, and then for a concurrency slot.

pub(super) mod fair_queue;
pub(super) mod gate;
pub(super) mod pacing;
mod queue;
