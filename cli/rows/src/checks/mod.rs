//! Step 4: the checks that must pass before any document is used.

pub(crate) mod contract;
pub(crate) mod currencies;
pub(crate) mod repeats;
pub(crate) mod required;
pub(crate) mod sums;
