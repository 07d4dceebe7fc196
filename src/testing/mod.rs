//! A fake Poli Page API on loopback, to test your code without an account.
//!
//! ```
//! use polipage::testing::{FakeApi, Fault};
//! use polipage::types::RenderRequest;
//! use polipage::Data;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let api = FakeApi::start()?;
//! api.inject(Fault::lost_answer());
//!
//! let request = RenderRequest::new("billing", "invoice", Data::from_json("{}")?);
//! let error = api.client().render(&request).at_most_once().await.unwrap_err();
//!
//! assert!(error.may_have_stored());
//! assert_eq!(api.documents().len(), 1);
//! # Ok(()) }
//! ```

mod dispatch;
mod fault;
mod handlers;
mod pdf;
mod rate_limit;
mod response;
mod server;
mod spec;
mod state;
mod stubs;

use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, io};

use serde::Serialize;

pub use fault::Fault;
#[doc(hidden)]
pub use spec::compare_with_spec;
pub use spec::sample;
use state::State;
pub use state::{SentRequest, StoredDocument};
use stubs::Stubs;

use crate::background::Background;
use crate::builder::ClientBuilder;
use crate::client::Client;
use crate::runtime::lock;

/// A stateful stand-in for the API and its storage. It stops when dropped.
///
/// It does not render templates: a PDF lists the data that was sent. Unless it is
/// [`strict`](Self::strict), it accepts any project, template and size. It runs on its own thread,
/// so it serves both blocking and async tests.
pub struct FakeApi {
    url: String,
    state: Arc<Mutex<State>>,
    _runtime: Background,
}

impl FakeApi {
    /// The API key that [`builder`](Self::builder) sets. Its environment is `sandbox`.
    pub const API_KEY: &str = "pp_sandbox_00000000000000000000000000000000";

    /// Starts a fake API on a free port.
    ///
    /// # Errors
    /// Fails if the OS cannot provide a port or a thread.
    pub fn start() -> io::Result<Self> {
        Self::start_on(0)
    }

    /// Starts a fake API on `port` of 127.0.0.1.
    ///
    /// # Errors
    /// Fails if the port is in use, or if the OS cannot provide a thread.
    pub fn start_on(port: u16) -> io::Result<Self> {
        let runtime = Background::start("polipage-fake")?;
        let listener = server::listen(&runtime.handle, port)?;
        let url = format!("http://{}", listener.local_addr()?);
        let state = Arc::new(Mutex::new(State::new(url.clone())));
        server::spawn(&runtime.handle, listener, Arc::clone(&state));
        Ok(Self { url, state, _runtime: runtime })
    }

    /// Returns the base URL, in the form that `POLI_PAGE_BASE_URL` takes.
    #[must_use]
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Returns a client builder with this fake's URL and API key set.
    pub fn builder(&self) -> ClientBuilder {
        Client::builder().base_url(&self.url).api_key(Self::API_KEY)
    }

    /// Returns a client for this fake, with the default options.
    ///
    /// # Panics
    /// Panics if the system's TLS roots cannot be loaded.
    #[must_use]
    pub fn client(&self) -> Client {
        self.builder().build().expect("the fake API's own options are valid")
    }

    /// Queues a fault. A request gets the first queued fault that applies to it, plus every latency
    /// and diagnostic that applies.
    ///
    /// # Panics
    /// Panics if [`on`](Fault::on) names an unknown operation, so that a typo cannot pass a test.
    #[track_caller]
    pub fn inject(&self, fault: Fault) -> &Self {
        if let Some(operation) = fault.operation() {
            let known: Vec<_> = spec::operation_ids().chain([fault::DOWNLOAD]).collect();
            assert!(
                known.contains(&operation),
                "unknown operation `{operation}`: expected one of {}",
                known.join(", ")
            );
        }
        lock(&self.state).faults.push(fault);
        self
    }

    /// Removes all remaining faults.
    pub fn clear_faults(&self) -> &Self {
        lock(&self.state).faults.clear();
        self
    }

    /// Makes the given operation respond with `response` instead of doing its work.
    ///
    /// `response` is what the operation's method returns, such as a modified [`sample`]. Pass a `str` or
    /// bytes for HTML, text or a file, and `()` for no body. An operation's stubs are used once each,
    /// in order, and the last one repeats. Requests are still validated, and faults still apply.
    ///
    /// ```
    /// use polipage::testing::{FakeApi, sample};
    /// use polipage::types::{KeyType, Me};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let api = FakeApi::start()?;
    /// let mut me: Me = sample();
    /// me.auth.key_type = Some(KeyType::Service);
    /// api.stub("get_me", &me);
    /// assert_eq!(*api.client().get_me().await?, me);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    /// Panics if the operation is unknown, or if `response` is not one of its response types.
    #[track_caller]
    pub fn stub(&self, operation: &str, response: &(impl Serialize + ?Sized)) -> &Self {
        let Some(route) = spec::route(operation) else {
            let known: Vec<_> = spec::operation_ids().collect();
            panic!("unknown operation `{operation}`: expected one of {}", known.join(", "));
        };
        let json = serde_json::to_value(response).map_err(|error| error.to_string());
        match json.and_then(|json| route.response_with(&json)) {
            Ok(response) => lock(&self.state).stubs.add(&route.id, response),
            Err(reason) => panic!("`{operation}` cannot respond with this value: {reason}"),
        }
        self
    }

    /// Removes all stubs, so that the operations do their work again.
    pub fn clear_stubs(&self) -> &Self {
        lock(&self.state).stubs = Stubs::default();
        self
    }

    /// Responds 429 with `Retry-After` beyond `requests` in any `period`. Downloads do not count.
    pub fn rate_limit(&self, requests: u32, period: Duration) -> &Self {
        let mut state = lock(&self.state);
        state.rate_limit = Some((requests, period));
        state.reset_rate_limits();
        self
    }

    /// Makes the fake reject what the real API would reject. Call this before the first request.
    ///
    /// - Only published projects and templates exist, and `getting-started/welcome` in the sandbox.
    /// - A publish must satisfy the API's rules and limits.
    /// - Each API key is an organization, with its own projects, documents, rate limit and quota.
    ///   Requesting another organization's document returns 403 `FORBIDDEN`.
    /// - A render is limited to 2 MiB and 200 pages. An API key may send 120 renders a minute, unless
    ///   [`rate_limit`](Self::rate_limit) says otherwise.
    /// - Links expire.
    pub fn strict(&self, enabled: bool) -> &Self {
        lock(&self.state).is_strict = enabled;
        self
    }

    /// Responds with `QUOTA_EXCEEDED` once an organization has rendered `renders` documents.
    pub fn quota(&self, renders: u64) -> &Self {
        lock(&self.state).quota = Some(renders);
        self
    }

    /// Sets the lifetime of new links, which is 15 minutes by default. Only a strict fake enforces it.
    pub fn link_lifetime(&self, lifetime: Duration) -> &Self {
        // The lifetime is capped at a year, so that adding it to a date cannot overflow.
        const A_YEAR: Duration = Duration::from_hours(365 * 24);
        lock(&self.state).link_lifetime = lifetime.min(A_YEAR);
        self
    }

    /// Makes a render that repeats an `Idempotency-Key` return that key's first document.
    ///
    /// This is off by default, because the real API does not deduplicate.
    pub fn deduplicate(&self, enabled: bool) -> &Self {
        lock(&self.state).deduplicates = enabled;
        self
    }

    /// Makes every link issued so far respond with 403, as if it had expired.
    pub fn expire_links(&self) -> &Self {
        lock(&self.state).link_generation += 1;
        self
    }

    /// Returns every request so far, including downloads, in order of arrival.
    #[must_use]
    pub fn requests(&self) -> Vec<SentRequest> {
        lock(&self.state).requests.clone()
    }

    /// Returns every rendered document, even if deleted. The real API would have billed for these.
    #[must_use]
    pub fn documents(&self) -> Vec<StoredDocument> {
        lock(&self.state).documents.clone()
    }
}

impl fmt::Debug for FakeApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeApi").field("url", &self.url).finish_non_exhaustive()
    }
}
