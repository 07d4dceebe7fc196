//! The client and its calls. Nothing here is specific to an operation.
//!
//! Higher layers add the client's methods: `generated` adds the API's operations, and `helpers`,
//! `download`, `ledger`, `batch` and `builder` add the rest.

mod base_url;
mod call;
#[allow(dead_code, reason = "the spec decides whether it is used")]
mod pages;
#[allow(dead_code, reason = "the spec decides whether it is used")]
mod paging;
mod pending;
mod pools;
mod shutdown;
mod task;
mod tls;
mod transport;

use std::fmt;
use std::sync::Arc;
#[cfg(feature = "blocking")]
use std::sync::OnceLock;

use tokio_util::task::TaskTracker;

pub(crate) use base_url::BaseUrl;
pub use call::Call;
pub use pending::Pending;
pub use shutdown::{Leftovers, Unrecorded};
pub(crate) use task::spawn_call;
#[cfg(feature = "blocking")]
use transport::Blocking;
pub(crate) use transport::{Configure, DownloadLimits, Scope, Settings, Transport};
#[allow(unused_imports, reason = "the spec decides whether it is used")]
pub(crate) use {pages::Page, paging::Paging};

use crate::error::Error;
use crate::runtime::ledger::Keys;
use crate::runtime::{ApiKey, CallOptions, Tenant, Tenants};

/// A client of the Poli Page API.
///
/// Make one and clone it. Clones are cheap, and share connections, the API key, pacing and the
/// retry budget.
#[derive(Clone)]
pub struct Client(Parts);

#[derive(Clone)]
struct Parts {
    shared: Arc<Shared>,
    tenant: Arc<Tenant>,
}

/// The state that a client shares with its tenants.
struct Shared {
    tenants: Tenants,
    call_options: CallOptions,
    /// The calls in progress.
    calls: TaskTracker,
    transport: Arc<Transport>,
    #[cfg(feature = "blocking")]
    blocking: OnceLock<Blocking>,
}

impl Client {
    pub(crate) fn assemble(
        api_key: ApiKey,
        tenants: Tenants,
        call_options: CallOptions,
        settings: Settings,
    ) -> Result<Self, Error> {
        let tenant = tenants.get(None, api_key)?;
        let shared = Shared {
            tenants,
            call_options,
            calls: TaskTracker::new(),
            transport: Transport::new(Arc::new(settings))?,
            #[cfg(feature = "blocking")]
            blocking: OnceLock::new(),
        };
        Ok(Self(Parts { shared: Arc::new(shared), tenant }))
    }

    /// Returns a client for another organization, with the same options. It is cheap enough to create
    /// for each request.
    ///
    /// It shares the connections, the ledger and the limit on calls in flight. Its ledger keys, pacing
    /// and retry budget are scoped by `name`, and are separate from every other tenant's.
    ///
    /// # Errors
    /// `invalid_options` if the API key is not valid, or the name is blank or over 256 bytes.
    pub fn tenant(&self, name: impl AsRef<str>, api_key: impl AsRef<str>) -> Result<Self, Error> {
        let api_key = ApiKey::parse(api_key.as_ref())?;
        let tenant = self.0.shared.tenants.get(Some(name.as_ref()), api_key)?;
        Ok(Self(Parts { shared: Arc::clone(&self.0.shared), tenant }))
    }

    /// Replaces the API key of this client and its clones, from the next attempt of any running call.
    ///
    /// # Errors
    /// `invalid_options` if the API key is not valid or, with a ledger, is for another environment. The
    /// old key then stays in use.
    pub fn set_api_key(&self, key: impl AsRef<str>) -> Result<(), Error> {
        self.0.tenant.set_api_key(ApiKey::parse(key.as_ref())?)
    }

    /// Returns the normalized base URL, which is the form that a ledger stores.
    #[must_use]
    pub fn base_url(&self) -> &str {
        self.0.shared.transport.settings.base_url.as_str()
    }

    /// Returns the API key's environment, such as `sandbox`. It is empty for an unknown key format.
    #[must_use]
    pub fn environment(&self) -> String {
        self.0.tenant.environment()
    }

    pub(crate) fn call_options(&self) -> CallOptions {
        self.0.shared.call_options.clone()
    }

    /// Returns this client's part of the ledger, if it has a ledger.
    pub(crate) fn ledger_keys(&self) -> Option<&Keys> {
        self.0.tenant.keys.as_ref()
    }

    #[cfg(feature = "blocking")]
    pub(crate) fn blocking(&self) -> Result<&Blocking, Error> {
        if let Some(blocking) = self.0.shared.blocking.get() {
            return Ok(blocking);
        }
        let blocking = Blocking::start(&self.0.shared.transport)?;
        Ok(self.0.shared.blocking.get_or_init(|| blocking))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("base_url", &self.base_url())
            .field("tenant", &self.0.tenant.name)
            .field("timeout", &self.0.shared.call_options.timeout)
            .field("retry", &self.0.shared.call_options.retry)
            .field("duplicates", &self.0.shared.call_options.duplicates)
            .finish_non_exhaustive()
    }
}
