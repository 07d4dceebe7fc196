//! A call of the API, and its options.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::pending::Task;
use super::{Client, Scope};
use crate::error::Error;
use crate::response::Response;
use crate::runtime::RetryPolicy;
use crate::runtime::policy::Duplicates;
use crate::wire::to_plain;

/// A call of the API that has not been sent. Await it, or set its options first.
///
/// Dropping its future starts no further attempt. If a [ledger](crate::ledger) covers the call, it runs
/// as a tokio task, so the attempt in flight finishes and is recorded. Any other call is cut off.
///
/// `Op` identifies the operation, as one of the [`operations`](crate::operations), so that the setter
/// of an optional parameter is only available on calls of that operation.
#[must_use = "nothing is sent until the call is awaited"]
pub struct Call<'a, T, Op = ()>(
    pub(super) Task<'a, Response<T>>,
    pub(super) PhantomData<fn() -> Op>,
);

impl<'a, T: 'a, Op> Call<'a, T, Op> {
    pub(crate) fn new<F>(
        client: &'a Client,
        name: &'static str,
        work: impl FnOnce(Scope) -> F + Send + 'a,
    ) -> Self
    where
        F: Future<Output = Result<Response<T>, Error>> + Send + 'a,
    {
        Self(Task::new(client, name, client.call_options(), work), PhantomData)
    }

    /// Sets an optional parameter or body, by the name of its generated setter.
    #[allow(dead_code, reason = "the spec decides whether it is used")]
    pub(crate) fn set<V: Serialize>(self, setter: &'static str, value: V) -> Self {
        self.give(setter, to_plain(&value))
    }

    pub(crate) fn give(
        mut self,
        setter: &'static str,
        value: serde_json::Result<impl Into<Bytes>>,
    ) -> Self {
        let refuse = |error| Error::invalid(format!("`{setter}` got no valid JSON: {error}"));
        let given = &mut self.0.options.extras.given;
        given.retain(|(earlier, _)| *earlier != setter);
        given.push((setter, value.map(Into::into).map_err(refuse)));
        self
    }

    /// Sends `key` as the `Idempotency-Key` of a POST, in place of a random one. It must be plain ASCII.
    ///
    /// **The API does not deduplicate on it**: two calls with one key are two renders, unless the
    /// client has a [ledger](crate::ledger). A client logs a warning for the first key that no
    /// ledger covers.
    pub fn idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.0.options.idempotency_key = Some(key.into());
        self
    }

    /// Adds a header to this call's requests, overriding the client's. It is not sent with downloads.
    ///
    /// Headers that the client sets, such as `Authorization` and `Host`, fail with `invalid_options`.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.options.extras.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a parameter to the query of this call's requests. Both parts are percent-encoded.
    ///
    /// A [ledger](crate::ledger) treats the parameter as part of the input.
    pub fn query(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.0.options.extras.query.push((name.into(), value.to_string()));
        self
    }

    /// Replaces the client's [`timeout`](crate::ClientBuilder::timeout) for each attempt of this call.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.options.timeout = timeout;
        self
    }

    /// Replaces the client's [`deadline`](crate::ClientBuilder::deadline) for this call.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.0.options.deadline = Some(deadline);
        self
    }

    /// Replaces the client's entire retry policy for this call.
    pub fn retry(mut self, policy: RetryPolicy) -> Self {
        self.0.options.retry = policy;
        self
    }

    /// Retries a storing operation only if the attempt provably did nothing: it was unsent or rejected.
    ///
    /// The call then never stores a duplicate, at the price of failing where the vendor's policy would
    /// have tried again. Other operations are retried as usual. A call that a [ledger](crate::ledger)
    /// covers is at most once without this.
    pub fn at_most_once(mut self) -> Self {
        self.0.options.duplicates = Duplicates::Forbidden;
        self
    }

    /// Lifts [at most once](Self::at_most_once) for this call, whether that comes from a ledger or from the client.
    ///
    /// The call retries after a lost response, and renders a key that is in doubt. That can bill twice,
    /// as [`Response::possible_duplicates`] reports. A key that has a document is still replayed.
    pub fn allow_duplicates(mut self) -> Self {
        self.0.options.duplicates = Duplicates::Allowed;
        self
    }

    /// Ends the call with `aborted` as soon as `token` is cancelled, during an attempt or a wait.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.0.options.cancel = Some(token);
        self
    }

    /// Lets the attempt in flight finish once `token` is cancelled, and starts no other.
    ///
    /// A call that would have to wait or retry ends with `aborted`. Stopping leaves nothing in doubt.
    pub fn stop_on(mut self, token: CancellationToken) -> Self {
        self.0.options.stop = Some(token);
        self
    }

    /// Keeps the call running if its future is dropped, including retries and a download to a file.
    ///
    /// It starts when it is first polled, and then runs as a tokio task. [`Client::shutdown`] waits for it.
    pub fn detach(mut self) -> Self {
        self.0.options.is_detached = true;
        self
    }

    /// Blocks this thread until the call is done. It needs no runtime, and does not panic inside one.
    #[cfg(feature = "blocking")]
    pub fn wait(self) -> Result<Response<T>, Error> {
        self.0.wait()
    }

    /// Runs as a step of a larger call, under that call's options.
    pub(crate) fn within(self, scope: &Scope) -> BoxFuture<'a, Result<Response<T>, Error>> {
        (self.0.work)(scope.clone())
    }
}

impl<'a, T: 'a, Op> IntoFuture for Call<'a, T, Op> {
    type Output = Result<Response<T>, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.0.start()
    }
}

impl<T, Op> fmt::Debug for Call<'_, T, Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.0).finish()
    }
}
