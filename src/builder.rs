//! The options of a client.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use reqwest_middleware::Middleware;

use crate::client::{BaseUrl, Client, Configure, DownloadLimits, Settings};
use crate::error::Error;
use crate::generated::methods::{CONVENTIONS, DEFAULT_BASE_URL, ERROR_CODES};
use crate::ledger::Ledger;
use crate::render::count_diagnostics;
use crate::runtime::policy::Duplicates;
use crate::runtime::{
    ApiKey, CallOptions, Dispatch, Driver, FinishEvent, Gate, Hooks, Pacing, Random, RequestEvent,
    ResponseEvent, RetryEvent, RetryPolicy, Setup, Tenants, header_map,
};

/// Half of the 1,024 open files that a process is often limited to.
const DEFAULT_MAX_IN_FLIGHT: usize = 512;
/// Enough for thumbnails of 200 pages at their largest size.
const DEFAULT_MAX_RESPONSE_BYTES: usize = 256 << 20;
/// Far more than any PDF of 200 pages. The limit guards against a body that never ends.
const DEFAULT_MAX_PDF_BYTES: usize = 1 << 30;
/// The size limit for a download to a file, so that an endless body cannot fill the disk.
const DEFAULT_MAX_FILE_BYTES: u64 = 2 << 30;
/// The minimum rate in bytes per second. Any working connection is faster.
const DEFAULT_MIN_DOWNLOAD_RATE: u32 = 1024;

impl Client {
    /// Creates a client with this API key and the default options. Reads no environment variables.
    ///
    /// # Errors
    /// `invalid_options` if the API key is empty, or cannot be sent in a header.
    pub fn new(api_key: impl Into<String>) -> Result<Self, Error> {
        Self::builder().api_key(api_key).build()
    }

    /// Returns a builder with the default options. Reads no environment variables.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }
}

/// The options of a [`Client`]. Only the API key is required, and [`build`](Self::build) checks them all.
#[must_use]
pub struct ClientBuilder {
    api_key: String,
    /// The environment variable that the API key was read from, for the hint if the key is missing.
    pub(crate) key_variable: Option<&'static str>,
    base_url: String,
    allow_http: bool,
    call_options: CallOptions,
    retry_budget: Option<u32>,
    pacing: Option<Pacing>,
    ledger: Option<Ledger>,
    max_in_flight: usize,
    max_response_bytes: usize,
    downloads: DownloadLimits,
    headers: Vec<(String, String)>,
    hooks: Hooks,
    middleware: Vec<Arc<dyn Middleware>>,
    configure: Vec<Box<Configure>>,
}

impl Default for ClientBuilder {
    fn default() -> Self {
        Self {
            api_key: String::new(),
            key_variable: None,
            base_url: DEFAULT_BASE_URL.to_owned(),
            allow_http: false,
            call_options: CallOptions::default(),
            retry_budget: None,
            pacing: None,
            ledger: None,
            max_in_flight: DEFAULT_MAX_IN_FLIGHT,
            max_response_bytes: DEFAULT_MAX_RESPONSE_BYTES,
            downloads: DownloadLimits {
                max_pdf_bytes: DEFAULT_MAX_PDF_BYTES,
                max_file_bytes: DEFAULT_MAX_FILE_BYTES,
                min_rate: DEFAULT_MIN_DOWNLOAD_RATE,
            },
            headers: Vec::new(),
            hooks: Hooks { count_diagnostics: Some(count_diagnostics), ..Hooks::default() },
            middleware: Vec::new(),
            configure: Vec::new(),
        }
    }
}

impl ClientBuilder {
    /// Sets the API key. Surrounding whitespace is trimmed.
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.api_key = key.into();
        self
    }

    /// Sets the base URL, `https://api.poli.page` by default. It may have a path, as behind a gateway.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = url.into();
        self
    }

    /// Allows a plain `http` base URL for a non-loopback host, which sends the API key unencrypted.
    pub fn allow_http(mut self, allow: bool) -> Self {
        self.allow_http = allow;
        self
    }

    /// Limits each attempt, from connecting to the last byte, and each download. The default is 60 s.
    ///
    /// A render that times out may still be stored and billed, so a short timeout causes duplicates.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.call_options.timeout = timeout;
        self
    }

    /// Sets the time limit of each call, including retries, waits and download. The default is none.
    ///
    /// If a wait would pass the deadline, the call returns its last error immediately instead.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.call_options.deadline = Some(deadline);
        self
    }

    /// Sets which failures are retried, how often, and after what delay.
    pub fn retry(mut self, policy: RetryPolicy) -> Self {
        self.call_options.retry = policy;
        self
    }

    /// Makes every call of this client and of its tenants [at most once](crate::Call::at_most_once),
    /// so that no retry can bill twice. Only a call's [`allow_duplicates`](crate::Call::allow_duplicates) lifts this.
    pub fn at_most_once(mut self) -> Self {
        self.call_options.duplicates = Duplicates::Forbidden;
        self
    }

    /// Limits the total retries of all calls, so that an outage does not triple the load.
    ///
    /// Five successes earn one retry back. 100 suits most services; by default there is no budget.
    pub fn retry_budget(mut self, retries: u32) -> Self {
        self.retry_budget = Some(retries);
        self
    }

    /// Makes calls wait for the API's rate limit rather than fail on it. By default they are not paced.
    pub fn pacing(mut self, pacing: Pacing) -> Self {
        self.pacing = Some(pacing);
        self
    }

    /// Makes renders with the same idempotency key and input return the same document, and be billed
    /// [at most once](crate::Call::at_most_once). See [`ledger`](crate::ledger).
    pub fn ledger(mut self, ledger: Ledger) -> Self {
        self.ledger = Some(ledger);
        self
    }

    /// Sets how many attempts may be in flight at once, for this client and its tenants together.
    ///
    /// The default is 512. Further calls wait, and claim no key until they can be sent. This limits
    /// the open sockets and the keys that a crash can leave in doubt. With a ledger, an attempt counts
    /// until its result is written, or that write has failed. Downloads don't count.
    ///
    /// Tenants with waiting calls take turns, and each tenant's calls are sent in order of arrival.
    pub fn max_in_flight(mut self, attempts: usize) -> Self {
        self.max_in_flight = attempts;
        self
    }

    /// Sets the maximum size of an API response, 256 MiB by default.
    pub fn max_response_bytes(mut self, limit: usize) -> Self {
        self.max_response_bytes = limit;
        self
    }

    /// Sets the maximum size of a PDF read into memory, 1 GiB by default. A stream has no limit.
    pub fn max_pdf_bytes(mut self, limit: usize) -> Self {
        self.downloads.max_pdf_bytes = limit;
        self
    }

    /// Sets the size limit of a saved PDF, 2 GiB by default. A larger size stated by the API wins.
    pub fn max_file_bytes(mut self, limit: u64) -> Self {
        self.downloads.max_file_bytes = limit;
        self
    }

    /// Sets the rate below which a download to a file or a stream fails, 1,024 bytes/s by default.
    ///
    /// The rate is averaged over one [`timeout`](Self::timeout), but at least 5 s, of waiting for the
    /// server. Time spent in a stream's reader does not count.
    pub fn min_download_rate(mut self, bytes_per_second: u32) -> Self {
        self.downloads.min_rate = bytes_per_second;
        self
    }

    /// Adds a header to every request to the API. It is not sent with downloads.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Calls `hook` before each attempt on the API. If it panics, the call goes on.
    pub fn on_request(mut self, hook: impl Fn(&RequestEvent<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.on_request.push(Box::new(hook));
        self
    }

    /// Calls `hook` before each wait for a retry. If it panics, the call goes on.
    pub fn on_retry(mut self, hook: impl Fn(&RetryEvent<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.on_retry.push(Box::new(hook));
        self
    }

    /// Calls `hook` after each API attempt, with or without a response. If it panics, the call goes on.
    pub fn on_response(
        mut self,
        hook: impl Fn(&ResponseEvent<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.hooks.on_response.push(Box::new(hook));
        self
    }

    /// Calls `hook` once for each call of the API, however it ends. If it panics, the call goes on.
    pub fn on_finish(mut self, hook: impl Fn(&FinishEvent<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.on_finish.push(Box::new(hook));
        self
    }

    /// Runs `middleware` inside each attempt on the API, after any that was added before.
    ///
    /// It sees the request as it will be sent, API key included. It may send a POST only once.
    ///
    /// It must send through `next`. The SDK cannot see a render that middleware sends with its own
    /// HTTP client, so a failure of that render is not reported as in doubt.
    pub fn middleware(mut self, middleware: impl Middleware) -> Self {
        self.middleware.push(Arc::new(middleware));
        self
    }

    /// Adjusts the HTTP client, for a proxy or other root certificates. This applies to downloads too.
    ///
    /// Reqwest's own retries and redirects stay off, since either can resend a render. `configure`
    /// runs once per connection pool. There is one pool for every 100 concurrent requests, and blocking
    /// calls have their own.
    pub fn configure_http(
        mut self,
        configure: impl Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        self.configure.push(Box::new(configure));
        self
    }

    /// Validates the options and builds the client, without sending any request.
    ///
    /// # Errors
    /// `invalid_options`, naming the option at fault.
    pub fn build(self) -> Result<Client, Error> {
        self.build_over(None, Random::from_os())
    }

    /// Builds the client with `network` in place of reqwest, so a simulation can run the layers above.
    pub(crate) fn build_over(
        self,
        network: Option<Arc<dyn Middleware>>,
        random: Random,
    ) -> Result<Client, Error> {
        let api_key = ApiKey::parse(&self.api_key).map_err(|error| match self.key_variable {
            _ if !self.api_key.trim().is_empty() => error,
            Some(variable) => error.hint(format!("set {variable}")),
            None => error.hint("pass one to `api_key`"),
        })?;
        let base_url = BaseUrl::parse(&self.base_url, self.allow_http, &CONVENTIONS)?;
        let headers = header_map(&self.headers)?;
        self.call_options.check()?;
        let pacing = self.pacing.map(Pacing::check).transpose()?;
        if self.max_in_flight == 0 {
            return Err(Error::invalid("a `max_in_flight` of zero would block every call"));
        }
        let ledger = self.ledger.map(|ledger| ledger.open_for(base_url.as_str())).transpose()?;

        let driver = Driver(Setup {
            base_url: base_url.as_str().to_owned(),
            headers,
            hooks: Arc::new(self.hooks),
            max_body: self.max_response_bytes,
            codes: ERROR_CODES,
            gate: Arc::new(Gate::new(self.max_in_flight)),
            random,
            needs_contiguous_bodies: !self.middleware.is_empty(),
            has_warned_about_key: AtomicBool::new(false),
        });
        let mut middleware: Vec<Arc<dyn Middleware>> = vec![Arc::new(driver)];
        middleware.extend(self.middleware);
        middleware.push(Arc::new(Dispatch));
        middleware.extend(network);

        let settings =
            Settings { base_url, downloads: self.downloads, configure: self.configure, middleware };
        let tenants = Tenants::new(pacing, self.retry_budget, ledger, &CONVENTIONS);
        Client::assemble(api_key, tenants, self.call_options, settings)
    }
}

// The base URL is omitted like the API key: it is not validated yet, so it may contain a secret.
impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("timeout", &self.call_options.timeout)
            .field("retry", &self.call_options.retry)
            .field("duplicates", &self.call_options.duplicates)
            .finish_non_exhaustive()
    }
}
