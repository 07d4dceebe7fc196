#![doc = include_str!("../manual/links.md")]
#![doc = include_str!("../../docs/ledger.md")]

mod base_urls;
mod decisions;
mod entries;
mod entry;
mod history;
mod page;

use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

pub use crate::error::Refusal;
// This re-exports `input_hash`. It is a glob because a crate built from another spec lacks that.
pub use crate::render::*;
pub use crate::runtime::policy::Payment;
pub(crate) use entries::entry_after;
pub use entries::{Entries, Section};
pub use entry::{Entry, EntryState};
pub use history::{Record, RecordKind};
pub use page::Page;

use crate::client::BaseUrl;
use crate::error::Error;
use crate::generated::methods::CONVENTIONS;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
use crate::runtime::ledger::sql;
use crate::runtime::ledger::{Memory, Namespace, OpenLedger, Store, Writer};
use crate::runtime::lock;
use crate::runtime::policy::{DEFAULT_LEASE, MAX_LEASE};

/// The minimum lease. A shorter one could expire during the write that renews it.
const MIN_LEASE: Duration = Duration::from_millis(100);

/// A record of keyed renders, for [`ClientBuilder::ledger`](crate::ClientBuilder::ledger).
///
/// Clients built from clones of one ledger share its connections and its thread.
#[derive(Clone)]
#[must_use]
pub struct Ledger {
    backend: Backend,
    namespace: String,
    lease: Duration,
    /// The shared writer, which lives while a client uses it or a result is still unwritten.
    writer: Arc<Mutex<Weak<Writer>>>,
}

#[derive(Clone)]
enum Backend {
    Memory(Arc<Memory>),
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    Sql(sql::Address),
}

impl Ledger {
    fn new(backend: Backend) -> Self {
        Self { backend, namespace: String::new(), lease: DEFAULT_LEASE, writer: Arc::default() }
    }

    /// Creates a ledger that uses a simulation's writer, with its clock and injected faults.
    #[cfg(test)]
    pub(crate) fn written_by(writer: &Arc<Writer>) -> Self {
        Self { writer: Arc::new(Mutex::new(Arc::downgrade(writer))), ..Self::in_memory() }
    }

    /// Creates a ledger that lasts as long as this process. Its clones share the entries.
    pub fn in_memory() -> Self {
        Self::new(Backend::Memory(Arc::default()))
    }

    /// Returns the ledger at `sqlite://PATH` (feature `sqlite`) or `postgres://…` (feature `postgres`).
    ///
    /// Nothing is opened until the first use, which also creates the file and the tables. Outside
    /// the sandbox, a new ledger allows no renders until it is [created](Entries::create).
    ///
    /// # Errors
    /// Returns `invalid_options` if the URL is invalid, requires a security option that the ledger
    /// does not support, or needs a disabled feature. The error does not include the URL.
    pub fn open(url: &str) -> Result<Self, Error> {
        match url.trim().split_once(':').map(|(scheme, _)| scheme) {
            #[cfg(feature = "sqlite")]
            Some("sqlite") => Ok(Self::new(Backend::Sql(sql::Address::sqlite_url(url.trim())?))),
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => {
                Ok(Self::new(Backend::Sql(sql::Address::postgres_url(url.trim())?)))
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

    /// Returns the ledger in the SQLite file at `path`, which unlike a URL may contain any character.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl AsRef<std::path::Path>) -> Self {
        Self::new(Backend::Sql(sql::Address::sqlite_path(path.as_ref())))
    }

    /// Returns the file's path, if this is a SQLite ledger.
    #[cfg(feature = "sqlite")]
    #[doc(hidden)]
    pub fn file(&self) -> Option<&std::path::Path> {
        let Backend::Sql(sql::Address::Sqlite(options)) = &self.backend else { return None };
        Some(options.get_filename())
    }

    /// Keeps these keys apart from others in the same store, such as another organization's.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = namespace.into();
        self
    }

    /// Sets how long a claim outlives a process that died: 10 s by default, and from 100 ms to a day.
    ///
    /// A running process renews its claims four times per lease. One that stalls for longer is
    /// presumed dead, which causes no unreported duplicate but may put a key in doubt for a while.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease;
        self
    }

    /// Returns the SQL that creates a ledger's tables in PostgreSQL, or migrates older ones.
    ///
    /// A client runs it automatically. If the client's role lacks the privileges, give the SQL to
    /// the database's administrator. It is safe to run twice.
    #[cfg(feature = "postgres")]
    #[must_use]
    pub fn postgres_schema() -> &'static str {
        &sql::POSTGRES_SCHEMA
    }

    /// Returns the keys of one base URL and environment, to manage without a client or an API key.
    ///
    /// The arguments are the values that [`Client::base_url`](crate::Client::base_url) and
    /// [`Client::environment`](crate::Client::environment) return.
    ///
    /// # Errors
    /// Returns `invalid_options` if the base URL or the lease is invalid.
    pub fn section(&self, base_url: &str, environment: &str) -> Result<Section, Error> {
        let ledger = self.open_for(BaseUrl::parse(base_url, true, &CONVENTIONS)?.as_str())?;
        Ok(Section::new(&ledger, environment, None))
    }

    pub(crate) fn open_for(&self, base_url: &str) -> Result<Arc<OpenLedger>, Error> {
        if !(MIN_LEASE..=MAX_LEASE).contains(&self.lease) {
            return Err(Error::invalid("a ledger's lease must be from 100 ms to a day"));
        }
        let mut shared = lock(&self.writer);
        let writer = match shared.upgrade() {
            Some(writer) => writer,
            None => Writer::start(|| self.store(), CONVENTIONS.unbilled_environment)?,
        };
        *shared = Arc::downgrade(&writer);
        let namespace = Namespace { base_url: base_url.to_owned(), name: self.namespace.clone() };
        Ok(OpenLedger::new(writer, namespace, self.lease))
    }

    fn store(&self) -> Arc<dyn Store> {
        match &self.backend {
            Backend::Memory(memory) => Arc::clone(memory) as _,
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            Backend::Sql(address) => Arc::new(address.database()),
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
