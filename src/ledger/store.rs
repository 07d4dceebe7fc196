//! What a store has to do: hold rows, swap them atomically, and tell the time. The rest is in `rules`.

use std::time::Duration;

use async_trait::async_trait;

use crate::error::Error;

/// Names one call's claim. Random, so no two processes share one.
pub(super) type Holder = i64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Row {
    pub(super) input_hash: String,
    pub(super) document_id: Option<String>,
    pub(super) pdf_sha256: Option<String>,
    /// How many attempts may have stored a document whose id nobody has.
    pub(super) doubts: u32,
    pub(super) holder: Option<Holder>,
}

/// A row as it was read.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub(super) row: Row,
    /// Random, and new with every write.
    pub(super) revision: i64,
    /// Whether the holder's lease still runs, by the store's clock.
    pub(super) is_leased: bool,
    /// In milliseconds since 1970.
    pub(super) updated_at: i64,
}

#[async_trait]
pub(super) trait Store: Send + Sync {
    async fn read(&self, scope: &str, key: &str) -> Result<Option<Found>, Error>;

    /// Durably replaces the row if it still has that revision, and says whether it did. `None` is
    /// no row, on either side. A row with a holder gets a new lease.
    async fn swap(
        &self,
        scope: &str,
        key: &str,
        revision: Option<i64>,
        row: Option<&Row>,
        lease: Duration,
    ) -> Result<bool, Error>;

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error>;

    /// The rows that have no document, in order of their keys.
    async fn unfinished(&self, scope: &str) -> Result<Vec<(String, Found)>, Error>;

    /// Removes some of the rows that are this old and neither held nor in doubt. Returns how many.
    async fn prune(&self, scope: &str, age: Duration) -> Result<u64, Error>;

    async fn close(&self) {}
}

/// Kept far from overflow, since stores add it to the time.
pub(super) fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX).min(1 << 60)
}
