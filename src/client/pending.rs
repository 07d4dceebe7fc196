//! Work that starts when it is awaited.

use std::fmt;
use std::sync::Arc;

use futures_util::future::{self, BoxFuture};
use futures_util::{FutureExt, TryFutureExt};
use tracing::{Instrument, field};

use super::paging::Pages;
use super::{Client, Scope, Transport};
use crate::error::Error;
use crate::runtime::{CallOptions, CallState};

type Work<'a, T> = Box<dyn FnOnce(Scope) -> BoxFuture<'a, Result<T, Error>> + Send + 'a>;

/// A download or other work that has not started. Await it, or `.wait()` for it (feature `blocking`).
#[must_use = "nothing happens until this is awaited"]
pub struct Pending<'a, T> {
    kind: Kind<'a, T>,
}

#[allow(clippy::large_enum_variant, reason = "it lives only until it is awaited")]
enum Kind<'a, T> {
    OnClient(Task<'a, T>),
    /// Work that needs neither a client nor a runtime.
    Standalone(BoxFuture<'a, Result<T, Error>>),
}

impl<'a, T: 'a> Pending<'a, T> {
    pub(crate) fn new<F>(
        client: &'a Client,
        name: &'static str,
        options: CallOptions,
        work: impl FnOnce(Scope) -> F + Send + 'a,
    ) -> Self
    where
        F: Future<Output = Result<T, Error>> + Send + 'a,
    {
        Self { kind: Kind::OnClient(Task::new(client, name, options, work)) }
    }

    pub(crate) fn alone(work: impl Future<Output = Result<T, Error>> + Send + 'a) -> Self {
        Self { kind: Kind::Standalone(Box::pin(work)) }
    }

    /// Blocks this thread until the work is done. It needs no runtime, and does not panic inside one.
    #[cfg(feature = "blocking")]
    pub fn wait(self) -> Result<T, Error> {
        match self.kind {
            Kind::OnClient(task) => task.wait(),
            Kind::Standalone(work) => pollster::block_on(tokio::task::unconstrained(work)),
        }
    }
}

impl<'a, T: 'a> IntoFuture for Pending<'a, T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        match self.kind {
            Kind::OnClient(task) => task.start(),
            Kind::Standalone(work) => work,
        }
    }
}

impl<T> fmt::Debug for Pending<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::OnClient(task) => task.fmt(f),
            Kind::Standalone(_) => f.debug_struct("Pending").finish_non_exhaustive(),
        }
    }
}

/// Work on a client, with its options.
pub(super) struct Task<'a, T> {
    pub(super) client: &'a Client,
    pub(super) name: &'static str,
    pub(super) options: CallOptions,
    pub(super) work: Work<'a, T>,
    /// How to fetch further pages, if the call returns a paginated list.
    pub(super) pages: Option<Pages<'a, T>>,
}

impl<'a, T: 'a> Task<'a, T> {
    pub(crate) fn new<F>(
        client: &'a Client,
        name: &'static str,
        options: CallOptions,
        work: impl FnOnce(Scope) -> F + Send + 'a,
    ) -> Self
    where
        F: Future<Output = Result<T, Error>> + Send + 'a,
    {
        Self { client, name, options, work: Box::new(|scope| Box::pin(work(scope))), pages: None }
    }

    pub(super) fn start(self) -> BoxFuture<'a, Result<T, Error>> {
        let transport = &self.client.0.shared.transport;
        Box::pin(self.run(transport))
    }

    #[cfg(feature = "blocking")]
    pub(super) fn wait(mut self) -> Result<T, Error> {
        let blocking = self.client.blocking()?;
        self.options.is_blocking = true;
        blocking.runtime.block_on(self.run(&blocking.transport))
    }

    /// Starts the work on first poll. An `async fn` would reserve space for `self` until it finished.
    fn run(self, transport: &'a Arc<Transport>) -> impl Future<Output = Result<T, Error>> + 'a {
        future::lazy(move |_| self.begin(transport)).try_flatten()
    }

    fn begin(
        self,
        transport: &Arc<Transport>,
    ) -> Result<impl Future<Output = Result<T, Error>> + use<'a, T>, Error> {
        let Self { client, name, options, work, .. } = self;
        let span = tracing::info_span!(
            "polipage.call",
            polipage.operation = name,
            polipage.tenant = client.0.tenant.name.as_deref(),
            polipage.attempts = field::Empty,
            polipage.may_have_stored = field::Empty,
            error.type = field::Empty,
        );
        let tenant = Arc::clone(&client.0.tenant);
        let call = CallState::start(name, options, tenant, span.clone(), &client.0.shared.calls)?;
        let call = Arc::new(call);
        let scope = Scope { transport: Arc::clone(transport), call: Arc::clone(&call) };
        Ok(work(scope).instrument(span).inspect(move |result| call.returned(result.as_ref().err())))
    }
}

impl<T> fmt::Debug for Task<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("name", &self.name)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
