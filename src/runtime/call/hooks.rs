//! The user's callbacks.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use http::{Method, StatusCode};

use crate::error::Error;

/// An attempt on the API is about to start.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct RequestEvent<'a> {
    /// The operation's id, such as `get_me`.
    pub operation: &'a str,
    /// The name of the [tenant](crate::Client::tenant), if the call was made for one.
    pub tenant: Option<&'a str>,
    /// The HTTP method.
    pub method: &'a Method,
    /// The URL. `Debug` leaves out its query, where a parameter may be a secret.
    pub url: &'a str,
    /// Which attempt this is, counted from 1.
    pub attempt: u32,
}

impl fmt::Debug for RequestEvent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RequestEvent")
            .field("operation", &self.operation)
            .field("tenant", &self.tenant)
            .field("method", &self.method)
            .field("url", &self.url.split('?').next().unwrap_or_default())
            .field("attempt", &self.attempt)
            .finish()
    }
}

/// An attempt failed, and the call is about to wait for the next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RetryEvent<'a> {
    /// The operation's id, such as `get_me`.
    pub operation: &'a str,
    /// The name of the [tenant](crate::Client::tenant), if the call was made for one.
    pub tenant: Option<&'a str>,
    /// The number of the attempt to come, so 2 or more.
    pub attempt: u32,
    /// How long the call will wait. Pacing may delay it longer.
    pub delay: Duration,
    /// The error. If it [`may_have_stored`](Error::may_have_stored), the retry risks a duplicate.
    pub reason: &'a Error,
}

/// An attempt on the API has ended, with or without a response.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ResponseEvent<'a> {
    /// The operation's id, such as `get_me`.
    pub operation: &'a str,
    /// The name of the [tenant](crate::Client::tenant), if the call was made for one.
    pub tenant: Option<&'a str>,
    /// Which attempt this was, counted from 1.
    pub attempt: u32,
    /// The response's status, if one was received.
    pub status: Option<StatusCode>,
    /// The request id to quote to the vendor's support, if the API returned one.
    pub request_id: Option<&'a str>,
    /// The error, if the attempt failed.
    pub error: Option<&'a Error>,
    /// The time from the start of the attempt to the last byte of its response.
    pub elapsed: Duration,
}

/// A call of the API has ended, and its response has been decoded. Only a download may follow.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FinishEvent<'a> {
    /// The operation's id, such as `get_me`.
    pub operation: &'a str,
    /// The name of the [tenant](crate::Client::tenant), if the call was made for one.
    pub tenant: Option<&'a str>,
    /// The error, if the call failed. A call that ended because its future was dropped has `aborted`.
    pub error: Option<&'a Error>,
    /// How many attempts the call made.
    pub attempts: u32,
    /// How long the call took, including all waits.
    pub elapsed: Duration,
    /// The time spent waiting for pacing, or for a slot among the calls in flight.
    pub pacing_wait: Duration,
    /// The time spent waiting for the ledger, or for another call that had claimed the key.
    pub ledger_wait: Duration,
    /// The same count as [`Response::possible_duplicates`](crate::Response::possible_duplicates) or
    /// [`Error::possible_duplicates`].
    pub possible_duplicates: u32,
    /// The same value as [`Response::replayed`](crate::Response::replayed).
    pub replayed: bool,
    /// The id of the document that a render stored or replayed, if known. A call that finishes
    /// after its future was dropped has no caller to return the id to.
    pub document_id: Option<&'a str>,
}

type OnRequest = dyn Fn(&RequestEvent<'_>) + Send + Sync;
type OnResponse = dyn Fn(&ResponseEvent<'_>) + Send + Sync;
type OnRetry = dyn Fn(&RetryEvent<'_>) + Send + Sync;
type OnFinish = dyn Fn(&FinishEvent<'_>) + Send + Sync;

#[derive(Default)]
pub(crate) struct Hooks {
    pub(crate) on_request: Vec<Box<OnRequest>>,
    pub(crate) on_response: Vec<Box<OnResponse>>,
    pub(crate) on_retry: Vec<Box<OnRetry>>,
    pub(crate) on_finish: Vec<Box<OnFinish>>,
    /// Counts a decoded response's diagnostics for the runtime, which knows no generated types.
    pub(crate) count_diagnostics: Option<fn(&dyn Any) -> usize>,
}

pub(in crate::runtime) fn emit<Event>(hooks: &[impl Fn(&Event)], event: &Event) {
    for hook in hooks {
        catch_panic(|| hook(event));
    }
}

/// Runs a callback and catches any panic, which must not unwind through a call that may have paid.
pub(crate) fn catch_panic<T>(callback: impl FnOnce() -> T) -> Option<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(callback));
    outcome.inspect_err(|_| tracing::error!("a callback panicked; the call continues")).ok()
}
