//! The user's callbacks.

use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use http::Method;

use crate::error::Error;

/// An attempt on the API is about to start.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RequestEvent<'a> {
    /// The operation's id, such as `get_me`.
    pub operation: &'a str,
    /// The HTTP method.
    pub method: &'a Method,
    /// The URL.
    pub url: &'a str,
    /// Which attempt this is, counted from 1.
    pub attempt: u32,
}

/// An attempt failed, and the call is about to wait for the next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RetryEvent<'a> {
    /// The operation's id, such as `get_me`.
    pub operation: &'a str,
    /// The number of the attempt to come, so 2 or more.
    pub attempt: u32,
    /// How long the call will wait. Pacing may hold it longer.
    pub delay: Duration,
    /// What went wrong. If it [`may_have_stored`](Error::may_have_stored), the retry risks a duplicate.
    pub reason: &'a Error,
}

type OnRequest = dyn Fn(&RequestEvent<'_>) + Send + Sync;
type OnRetry = dyn Fn(&RetryEvent<'_>) + Send + Sync;

#[derive(Default)]
pub(crate) struct Hooks {
    pub(crate) on_request: Vec<Box<OnRequest>>,
    pub(crate) on_retry: Vec<Box<OnRetry>>,
}

impl Hooks {
    pub(super) fn request(&self, event: &RequestEvent<'_>) {
        self.on_request.iter().for_each(|hook| _ = shielded(|| hook(event)));
    }

    pub(super) fn retry(&self, event: &RetryEvent<'_>) {
        self.on_retry.iter().for_each(|hook| _ = shielded(|| hook(event)));
    }
}

/// Runs the user's code. A panic in it must not unwind through a call that may have paid already.
pub(super) fn shielded<T>(callback: impl FnOnce() -> T) -> Option<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(callback));
    outcome.inspect_err(|_| tracing::error!("a callback panicked; the call goes on")).ok()
}
