//! The retry loop that runs the steps of a call. It leaves every decision to the policy.

mod finish;
mod run;

use std::sync::Arc;

use async_trait::async_trait;
use http::Extensions;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};

use crate::error::{Error, ErrorKind};
use crate::runtime::attempt::Success;
use crate::runtime::attempt::failure::wrap;
use crate::runtime::call::operation::Operation;
use crate::runtime::call::payload::Payload;
use crate::runtime::call::state::CallState;
use crate::runtime::policy;
pub(crate) use finish::Finish;
use run::Run;
pub(crate) use run::Setup;

/// The call that a request belongs to, passed in the request's `Extensions`.
#[derive(Clone)]
pub(crate) struct CurrentCall {
    pub(crate) call: Arc<CallState>,
    pub(crate) operation: &'static Operation,
    /// The body to send with each attempt. The request itself has no body.
    pub(crate) payload: Option<Payload>,
}

/// The outermost middleware. It returns an [`Error`], or a 2xx response whose `Extensions` contain
/// an `Arc<Finish>` with the complete body.
pub(crate) struct Driver(pub(crate) Setup);

#[async_trait]
impl Middleware for Driver {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let CurrentCall { call, operation, payload } =
            extensions.remove().ok_or_else(|| wrap(Error::invalid("a request has no call")))?;
        let mut run = Run::start(&self.0, &call, operation, request, payload).map_err(wrap)?;
        let result = drive(&mut run, extensions, next).await;
        let (mut head, finish) = run.finish(result).await.map_err(wrap)?;
        head.extensions_mut().insert(Arc::new(finish));
        Ok(head)
    }
}

async fn drive(
    run: &mut Run<'_>,
    extensions: &mut Extensions,
    next: Next<'_>,
) -> Result<Success, Error> {
    let mut last_error = None;
    loop {
        let permit = match run.wait_for_permit().await {
            Ok(permit) => permit,
            Err(reason) => return Err(held_back(reason, last_error)),
        };
        // Boxing the attempt's future keeps the future of a waiting call small.
        let (result, what_next) = Box::pin(run.attempt(permit, extensions, next.clone())).await?;
        match (result, what_next) {
            (Err(error), policy::Next::Retry(delay) | policy::Next::Requeue(delay)) => {
                if let Err(reason) = run.wait_to_retry(delay, &error).await {
                    return Err(held_back(reason, Some(error)));
                }
                last_error = Some(error);
            }
            (result, _) => return result,
        }
    }
}

/// Returns the error for a call that could not start its next attempt. At the deadline this is the
/// last attempt's error, which is more informative than "timed out".
fn held_back(reason: Error, last_error: Option<Error>) -> Error {
    last_error.filter(|_| reason.kind() == ErrorKind::Timeout).unwrap_or(reason)
}
