//! Step 4: what must hold before any document counts.

pub(crate) mod contract;
pub(crate) mod currencies;
pub(crate) mod repeats;
pub(crate) mod required;
pub(crate) mod sums;
