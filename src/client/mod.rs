//! The client. Its methods for the API are in `generated` and `helpers`.

mod base_url;
mod builder;
mod transport;

use std::fmt;
#[cfg(feature = "blocking")]
use std::sync::OnceLock;
use std::sync::{Arc, Mutex};

pub use builder::ClientBuilder;
#[cfg(feature = "blocking")]
use transport::Blocking;
pub(crate) use transport::{Scope, Transport};

use crate::error::Error;
use crate::ledger::Keeper;
use crate::runtime::{ApiKey, CallOptions, lock};

/// A client of the Poli Page API.
///
/// Make one and clone it. Clones are cheap, and share connections, the API key, pacing and the
/// retry budget.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    api_key: Arc<Mutex<ApiKey>>,
    keeper: Option<Arc<Keeper>>,
    call_options: CallOptions,
    transport: Arc<Transport>,
    #[cfg(feature = "blocking")]
    blocking: OnceLock<Blocking>,
}

impl Client {
    /// A client with the default options, from `POLI_PAGE_API_KEY` and, if set, `POLI_PAGE_BASE_URL`.
    ///
    /// To set other options too, start from [`ClientBuilder::from_env`].
    ///
    /// # Errors
    /// `invalid_options` if the key is missing, or either variable is not valid.
    pub fn from_env() -> Result<Self, Error> {
        ClientBuilder::from_env().build()
    }

    /// Starts from the default options, and reads no variable.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// Replaces the API key of this client and its clones. Calls under way use it from their next attempt.
    ///
    /// # Errors
    /// `invalid_options` if the key is not valid or, with a ledger, is for another environment. The
    /// old one then stays.
    pub fn set_api_key(&self, key: impl AsRef<str>) -> Result<(), Error> {
        let key = ApiKey::parse(key.as_ref())?;
        let mut current = lock(&self.0.api_key);
        if self.0.keeper.is_some() && key.environment() != current.environment() {
            return Err(Error::invalid(
                "the new API key is for another environment than the ledger's entries: build another client",
            ));
        }
        *current = key;
        Ok(())
    }

    pub(crate) fn call_options(&self) -> CallOptions {
        self.0.call_options.clone()
    }

    pub(crate) fn keeper(&self) -> Option<&Arc<Keeper>> {
        self.0.keeper.as_ref()
    }

    pub(crate) fn transport(&self) -> &Arc<Transport> {
        &self.0.transport
    }

    #[cfg(feature = "blocking")]
    pub(crate) fn blocking(&self) -> Result<&Blocking, Error> {
        if let Some(blocking) = self.0.blocking.get() {
            return Ok(blocking);
        }
        let blocking = Blocking::start(&self.0.transport)?;
        Ok(self.0.blocking.get_or_init(|| blocking))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("base_url", &self.0.transport.settings.base_url.as_str())
            .field("timeout", &self.0.call_options.timeout)
            .field("retry", &self.0.call_options.retry)
            .finish_non_exhaustive()
    }
}
