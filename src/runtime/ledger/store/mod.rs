//! What a store has to do: hold entries, swap them atomically, and time leases. It knows no calls.

pub(crate) mod memory;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) mod sql;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;

use crate::error::Error;
use crate::runtime::policy::{Entry, Holder};

/// Names an entry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    /// Whose key it is. `Namespace` makes and reads these.
    pub(crate) scope: Arc<str>,
    pub(crate) text: String,
}

/// An entry as it was read.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// Or what is wrong with it, if it cannot be read.
    pub(crate) entry: Result<Entry, String>,
    /// New with every swap, and never one that the key has had.
    pub(crate) revision: i64,
    /// In milliseconds since 1970.
    pub(crate) updated_at: i64,
    /// What is left of its holder's lease. Zero in a store whose clock cannot be set back.
    pub(crate) lease_left: Duration,
}

/// Replaces a key's row, if that still has the revision. `None` is no row, on either side.
#[derive(Clone, Debug)]
pub(crate) struct Swap {
    pub(crate) key: Key,
    pub(crate) revision: Option<i64>,
    pub(crate) entry: Option<Entry>,
    /// A new lease for the entry's holder. Without one, the old lease runs on.
    pub(crate) lease: Option<Duration>,
}

/// Which rows to list.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    /// Only those of this scope.
    pub(crate) scope: Option<Arc<str>>,
    pub(crate) only: Only,
}

/// It saves reading the other rows. The caller still judges each row that it gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Only {
    Any,
    /// Those that have a doubt and no document.
    Doubts,
    /// Those that have not changed for this long.
    OlderThan(Duration),
    /// Those that may know this document.
    Mentioning(String),
}

/// What two similar keys may differ in, in the order that it is removed. A database's index is built
/// from this list, so a change here needs a new format.
pub(super) const IGNORED_IN_KEYS: [&str; 19] = [
    // The hyphens and dashes from U+2010 to U+2015, the minus sign and the soft hyphen.
    "%e2%80%90",
    "%e2%80%91",
    "%e2%80%92",
    "%e2%80%93",
    "%e2%80%94",
    "%e2%80%95",
    "%e2%88%92",
    "%c2%ad",
    // A space that is plain, unbreakable, narrow or of no width, and the byte-order mark.
    "%20",
    "%c2%a0",
    "%e2%80%af",
    "%e2%80%8b",
    "%ef%bb%bf",
    // The comma and both apostrophes.
    "%2c",
    "%27",
    "%e2%80%99",
    "-",
    ".",
    "0",
];

#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// How long it may take over one step.
    fn patience(&self) -> Duration {
        super::PATIENCE
    }

    /// Whether it outlasts the process, so that an empty one may be the wrong one.
    fn needs_creating(&self) -> bool {
        true
    }

    /// The rows of those keys that have one.
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error>;

    /// Makes the swaps durably, in one commit, and says which of them it made.
    ///
    /// After an error, they may have been made all the same.
    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error>;

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error>;

    /// Up to `limit` rows that pass the filter.
    ///
    /// They come in an order of the store's own, from behind the key `after`.
    async fn list(
        &self,
        filter: &Filter,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Row)>, Error>;

    /// The keys of the scope that equal one of `texts` once both are in ASCII lower case and without
    /// the [`IGNORED_IN_KEYS`]. It reads no other rows of a database.
    async fn similar_keys(&self, scope: &str, texts: &[String]) -> Result<BTreeSet<String>, Error>;

    /// Closes the connections. A later step opens new ones.
    async fn disconnect(&self) {}
}

/// Far from overflow, since stores add a duration to the time.
const MAX_MILLIS: i64 = 1 << 60;

pub(crate) fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX).min(MAX_MILLIS)
}

pub(crate) fn now_in_millis() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}
