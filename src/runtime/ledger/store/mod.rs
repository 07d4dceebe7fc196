//! The storage interface: keeps entries, swaps them atomically and times leases, unaware of calls.

pub(crate) mod memory;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) mod sql;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;

use crate::error::Error;
use crate::runtime::policy::{Entry, Holder};

/// The primary key of an entry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    /// The scope that the key belongs to, as built and parsed by `Namespace`.
    pub(crate) scope: Arc<str>,
    pub(crate) text: String,
}

/// An entry as it was read.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// The entry, or the reason why it cannot be read.
    pub(crate) entry: Result<Entry, String>,
    /// A value that changes with every swap, and never repeats for a key.
    pub(crate) revision: i64,
    /// When the row last changed, in milliseconds since the Unix epoch.
    pub(crate) updated_at: i64,
    /// The time left on the holder's lease. It is zero in a store whose clock cannot be set back.
    pub(crate) lease_left: Duration,
}

/// A compare-and-swap of a key's row, by revision. `None` means no row, before or after.
#[derive(Clone, Debug)]
pub(crate) struct Swap {
    pub(crate) key: Key,
    pub(crate) revision: Option<i64>,
    pub(crate) entry: Option<Entry>,
    /// A new lease for the entry's holder, or `None` to keep the current one.
    pub(crate) lease: Option<Duration>,
}

/// Which rows to list.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    /// The scope to list, or `None` for all scopes.
    pub(crate) scope: Option<Arc<str>>,
    pub(crate) only: Only,
}

/// A prefilter that avoids reading other rows. The caller must still check each row that it gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Only {
    Any,
    /// Rows that have a doubt and no document.
    Doubts,
    /// Rows that have not changed for this long.
    OlderThan(Duration),
    /// Rows that may mention this document id.
    Mentioning(String),
}

/// The substrings that are removed, in this order, to compare similar keys. A database index is
/// built from this list, so changing it requires a new schema version.
pub(super) const IGNORED_IN_KEYS: [&str; 19] = [
    // These are the hyphens and dashes U+2010 to U+2015, the minus sign and the soft hyphen.
    "%e2%80%90",
    "%e2%80%91",
    "%e2%80%92",
    "%e2%80%93",
    "%e2%80%94",
    "%e2%80%95",
    "%e2%88%92",
    "%c2%ad",
    // These are the plain, no-break, narrow and zero-width spaces, and the byte-order mark.
    "%20",
    "%c2%a0",
    "%e2%80%af",
    "%e2%80%8b",
    "%ef%bb%bf",
    // These are the comma and both apostrophes.
    "%2c",
    "%27",
    "%e2%80%99",
    "-",
    ".",
    "0",
];

#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// Returns the timeout of one operation.
    fn timeout(&self) -> Duration {
        super::STORE_TIMEOUT
    }

    /// Returns whether the store is persistent, in which case an empty one may be the wrong one.
    fn needs_creating(&self) -> bool {
        true
    }

    /// Returns the rows that exist for `keys`.
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error>;

    /// Applies the swaps in one durable commit, and returns the keys of those that succeeded.
    ///
    /// The swaps may have been committed even if this returns an error.
    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error>;

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error>;

    /// Returns up to `limit` rows that match the filter.
    ///
    /// The rows are in the store's own order, starting after the key `after`.
    async fn list(
        &self,
        filter: &Filter,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Row)>, Error>;

    /// Returns the scope's keys that equal one of `texts`, ignoring ASCII case and the
    /// [`IGNORED_IN_KEYS`]. A database reads only the matching rows.
    async fn similar_keys(&self, scope: &str, texts: &[String]) -> Result<BTreeSet<String>, Error>;

    /// Closes the connections. A later operation opens new ones.
    async fn disconnect(&self) {}
}

/// The cap on a duration in milliseconds, low enough that adding it to the time cannot overflow.
const MAX_MILLIS: i64 = 1 << 60;

pub(crate) fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX).min(MAX_MILLIS)
}

pub(crate) fn now_in_millis() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}
