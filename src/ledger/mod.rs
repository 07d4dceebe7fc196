#![doc = include_str!("../../docs/ledger.md")]

mod claim;
mod entries;
mod fingerprint;
mod keeper;
mod layer;
mod memory;
mod rules;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
mod store;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use entries::{Entries, Entry, EntryState};
pub(crate) use keeper::Keeper;
pub(crate) use layer::{Claims, Fence};
use memory::Memory;
use store::Store;

use crate::error::{Error, ErrorKind};

/// Where a client records its keyed renders. Give it to [`ClientBuilder::ledger`](crate::ClientBuilder::ledger).
#[derive(Clone)]
#[must_use]
pub struct Ledger {
    place: Place,
    namespace: String,
    lease: Duration,
}

#[derive(Clone)]
enum Place {
    Memory(Arc<Memory>),
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    Sql(sql::Address),
}

impl Ledger {
    fn new(place: Place) -> Self {
        Self { place, namespace: String::new(), lease: Duration::from_secs(10) }
    }

    /// A ledger that lasts as long as this process. Its clones share the entries.
    pub fn in_memory() -> Self {
        Self::new(Place::Memory(Arc::default()))
    }

    /// A ledger at `sqlite://PATH` (feature `sqlite`) or `postgres://…` (feature `postgres`).
    ///
    /// Nothing is opened until the first use, which also creates the file and the tables.
    ///
    /// # Errors
    /// `invalid_options` if the URL is not valid, or its feature is off. The URL is not shown.
    pub fn open(url: &str) -> Result<Self, Error> {
        match url.trim().split_once(':').map(|(scheme, _)| scheme) {
            #[cfg(feature = "sqlite")]
            Some("sqlite") => Ok(Self::new(Place::Sql(sql::Address::sqlite_url(url.trim())?))),
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => {
                Ok(Self::new(Place::Sql(sql::Address::postgres_url(url.trim())?)))
            }
            Some(scheme) if ["sqlite", "postgres", "postgresql"].contains(&scheme) => {
                Err(Error::invalid(format!(
                    "this ledger needs polipage's feature `{}`",
                    scheme.replace("postgresql", "postgres")
                )))
            }
            _ => Err(Error::invalid("a ledger's URL must start with sqlite:// or postgres://")),
        }
    }

    /// A ledger in the SQLite file at `path`, which unlike a URL may hold any character.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl AsRef<std::path::Path>) -> Self {
        Self::new(Place::Sql(sql::Address::sqlite_path(path.as_ref())))
    }

    /// Keeps these keys apart from others in the same store, such as another organization's.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = namespace.into();
        self
    }

    /// How long a claim outlives a process that died: 10 s by default, and from 100 ms to a day.
    ///
    /// A live process renews its claims four times as often. One that stalls for longer is taken for
    /// dead, which makes no unreported duplicate but may put a key in doubt for a while.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease;
        self
    }

    fn store(&self) -> Box<dyn Store> {
        match &self.place {
            Place::Memory(memory) => Box::new(Arc::clone(memory)),
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            Place::Sql(address) => Box::new(sql::Database::new(address)),
        }
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger")
            .field("namespace", &self.namespace)
            .field("lease", &self.lease)
            .finish_non_exhaustive()
    }
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Ledger, message)
}
