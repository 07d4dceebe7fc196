//! Step 4: one attempt, from connecting to the last byte of the body.

pub(super) mod buffer;
pub(super) mod dispatch;
pub(super) mod failure;
pub(super) mod secrets;
pub(crate) mod span;
pub(super) mod text;
mod watched;

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::pin::pin;

use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Extensions, HeaderValue, StatusCode};
use reqwest::{Request, Response};
use reqwest_middleware::Next;
use serde::de::IgnoredAny;
use tracing::Instrument;

use crate::error::{Error, ErrorKind};
use crate::runtime::call::conventions::Conventions;
use crate::runtime::call::operation::Operation;
use crate::runtime::call::state::{CallState, Cutoff, Limit};
use crate::runtime::lock;
use crate::runtime::policy::Codes;
use buffer::{Buffer, is_close_delimited};
use failure::unwrap;

/// The most bytes read of an error body. Only a gateway's page is longer, and the rest is of no use.
const MAX_ERROR_BODY: usize = 64 << 10;

/// A 2xx response and its complete body.
pub(in crate::runtime) struct Success {
    pub(in crate::runtime) head: Response,
    pub(in crate::runtime) body: Bytes,
}

/// The result of an attempt.
pub(in crate::runtime) struct AttemptResult {
    /// The status, if there was a response. Middleware may have fabricated or replaced it.
    pub(in crate::runtime) status: Option<StatusCode>,
    pub(in crate::runtime) result: Result<Success, Error>,
}

impl AttemptResult {
    pub(in crate::runtime) fn request_id(&self, conventions: &Conventions) -> Option<&str> {
        match &self.result {
            Ok(success) => conventions.request_id(success.head.headers()),
            Err(error) => error.request_id(),
        }
    }
}

pub(in crate::runtime) struct Attempt<'a> {
    pub(in crate::runtime) call: &'a CallState,
    pub(in crate::runtime) operation: &'a Operation,
    /// The number of this attempt, starting at 1.
    pub(in crate::runtime) number: u32,
    pub(in crate::runtime) max_body: usize,
    pub(in crate::runtime) codes: Codes,
}

impl Attempt<'_> {
    /// Sends `request` through the user's middleware, and reads the response.
    pub(in crate::runtime) async fn make(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> AttemptResult {
        let span = span::for_attempt(
            request.method(),
            request.url(),
            self.operation.path,
            self.number - 1,
        );
        let mut status = None;
        let result = pin!(self.exchange(request, extensions, next, &mut status))
            .instrument(span.clone())
            .await;
        if let Some(status) = status {
            span::record_status(&span, status);
        }
        if let Err(error) = &result {
            span::record_error(&span, error);
        }
        AttemptResult { status, result }
    }

    async fn exchange(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
        status: &mut Option<StatusCode>,
    ) -> Result<Success, Error> {
        // The API key is read for each attempt, so that retries use a newly set key.
        let api_key = lock(&self.call.tenant.api_key).clone();
        let headers = request.headers_mut();
        let accept = headers.get(ACCEPT).cloned();
        if let Some((name, value)) = api_key.header(self.operation.credentials) {
            headers.insert(name, value);
        }

        let limit = &mut self.call.limit();
        let sent = AssertUnwindSafe(next.run(request, extensions)).catch_unwind();
        let mut head = match self.within(limit, sent).await? {
            Ok(head) => head.map_err(unwrap)?,
            Err(_) if self.call.options.supervisor.is_some() => {
                return Err(Error::new(ErrorKind::Middleware, "Middleware panicked"));
            }
            Err(panic) => resume_unwind(panic),
        };
        *status = Some(head.status());
        let conventions = self.call.tenant.conventions;

        if head.status().is_success() {
            let body = self.read_success(limit, &mut head, accept).await.map_err(|error| {
                let request_id = conventions.request_id(head.headers()).map(str::to_owned);
                error.with(|details| details.request_id = request_id)
            })?;
            return Ok(Success { head, body });
        }
        // Unless the call is cancelled, the status decides the error even if the body cannot be read.
        let mut body = Buffer::new(MAX_ERROR_BODY);
        if let Err(Cutoff::Cancelled) = self.within(limit, pin!(read(&mut head, &mut body))).await {
            return Err(Error::aborted());
        }
        let body = body.finish();
        Err(failure::from_response(
            head.status(),
            head.headers(),
            &body,
            &api_key,
            conventions,
            self.codes,
        ))
    }

    async fn within<T>(
        &self,
        limit: &mut Limit,
        mut step: impl Future<Output = T> + Unpin,
    ) -> Result<T, Cutoff> {
        loop {
            match self.call.bounded(*limit, &mut step).await {
                Err(Cutoff::TimedOut(_)) if limit.extend_after_pause() => {}
                outcome => return outcome,
            }
        }
    }

    async fn read_success(
        &self,
        limit: &mut Limit,
        response: &mut Response,
        accept: Option<HeaderValue>,
    ) -> Result<Bytes, Error> {
        if is_an_event_stream(response) {
            let problem = "body is an event stream, which a call cannot read to its end";
            return Err(failure::invalid_response(response.status(), None, problem));
        }
        let too_large = |response: &Response| {
            let problem = format!("body is over the limit of {} bytes", self.max_body);
            failure::invalid_response(response.status(), None, &problem)
                .hint("`max_response_bytes` raises it")
        };
        let may_be_truncated =
            is_close_delimited(response) && accept.as_ref().is_some_and(asks_only_for_json);
        let mut body = Buffer::for_length(response.content_length(), self.max_body)
            .map_err(|_| too_large(response))?;
        if !self.within(limit, pin!(read(response, &mut body))).await?? {
            return Err(too_large(response));
        }
        let body = body.finish();
        if may_be_truncated
            && serde_json::from_slice::<IgnoredAny>(&body).is_err_and(|error| error.is_eof())
        {
            return Err(
                Error::network().caused_by("the connection closed before the end of the JSON")
            );
        }
        Ok(body)
    }
}

fn is_an_event_stream(response: &Response) -> bool {
    let media = response.headers().get(CONTENT_TYPE).and_then(|media| media.to_str().ok());
    let essence = media.and_then(|media| media.split(';').next());
    essence.is_some_and(|essence| essence.trim().eq_ignore_ascii_case("text/event-stream"))
}

fn asks_only_for_json(accept: &HeaderValue) -> bool {
    let is_json = |media: &str| media.split(';').next().is_some_and(|it| it.ends_with("json"));
    accept.to_str().is_ok_and(|accept| accept.split(',').all(is_json))
}

/// Reads until the body ends or `buffer` is full, and returns whether the entire body fitted.
async fn read(response: &mut Response, buffer: &mut Buffer) -> Result<bool, Error> {
    while let Some(chunk) =
        response.chunk().await.map_err(|error| Error::network().caused_by_http(error))?
    {
        if buffer.push(&chunk).is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}
