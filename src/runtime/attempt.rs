//! One attempt, from connecting to the last byte of the body.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use async_trait::async_trait;
use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION};
use http::{Extensions, HeaderMap, StatusCode};
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};
use serde::de::IgnoredAny;
use tracing::{Instrument, Span, field};

use super::dispatch::Departure;
use super::effect::Effect;
use super::{
    ApiKey, Buffer, CallState, Current, Cutoff, Hooks, Limit, Operation, RequestEvent, Tally,
    failure, is_close_delimited, lock, unwrap, wrap,
};
use crate::error::Error;

const MAX_ERROR_BODY: usize = 64 << 10;

/// The body of a 2xx, which the attempt has read. It rides in the response's `Extensions`.
#[derive(Clone, Default)]
pub(crate) struct Buffered {
    pub(crate) body: Bytes,
    pub(crate) tally: Tally,
}

/// Gives either a 2xx with its whole body, or an [`Error`].
pub(crate) struct Attempt {
    /// Read for each attempt, so a new key reaches calls that are between two.
    pub(crate) api_key: Arc<Mutex<ApiKey>>,
    pub(crate) headers: HeaderMap,
    pub(crate) hooks: Arc<Hooks>,
    pub(crate) max_body: usize,
}

#[async_trait]
impl Middleware for Attempt {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let current = Current::of(extensions).map_err(wrap)?;
        current.departure = (!request.method().is_idempotent()).then(Departure::default);
        let Current { call, operation, departure, .. } = current.clone();

        call.count(|tally| tally.attempts = tally.attempts.saturating_add(1));
        let attempt = call.tally().attempts;
        let span = span(operation, &request, attempt);
        self.hooks.request(&RequestEvent {
            operation: operation.id,
            method: request.method(),
            url: request.url().as_str(),
            attempt,
        });

        let mut record = Record { call: &call, departure, status: None, code: None };
        let result = self
            .exchange(request, extensions, next, &mut record, &span)
            .instrument(span.clone())
            .await;
        result.map_err(|error| {
            span.record("error.type", error.code());
            span.record("otel.status_code", "ERROR");
            wrap(error.with(|details| {
                details.attempts = attempt;
                details.may_have_stored = record.may_have_stored().into();
            }))
        })
    }
}

impl Attempt {
    async fn exchange(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
        record: &mut Record<'_>,
        span: &Span,
    ) -> Result<Response, Error> {
        let api_key = lock(&self.api_key).clone();
        let headers = request.headers_mut();
        let wants_json = headers.get(ACCEPT).is_some_and(|accept| accept == "application/json");
        headers.extend(self.headers.iter().map(|(name, value)| (name.clone(), value.clone())));
        headers.insert(AUTHORIZATION, api_key.header());

        let (call, limit) = (record.call, record.call.limit());
        let mut response =
            call.bounded(limit, next.run(request, extensions)).await?.map_err(unwrap)?;
        let status = response.status();
        span.record("http.response.status_code", status.as_u16());
        record.status = Some(status);

        if status.is_success() {
            let body = self.read_success(call, limit, &mut response, wants_json).await;
            let request_id = || failure::request_id(response.headers()).map(str::to_owned);
            let body =
                body.map_err(|error| error.with(|details| details.request_id = request_id()))?;
            response.extensions_mut().insert(Buffered { body, tally: Tally::default() });
            return Ok(response);
        }
        // However this read ends, short of a cancellation, the status stands.
        let mut body = Buffer::new(MAX_ERROR_BODY);
        if let Err(Cutoff::Cancelled) = call.bounded(limit, read(&mut response, &mut body)).await {
            return Err(Error::aborted());
        }
        let error = failure::from_answer(
            status,
            response.headers(),
            &body.finish(),
            &api_key,
            SystemTime::now(),
        );
        record.code = Some(error.code().to_owned());
        Err(error)
    }

    async fn read_success(
        &self,
        call: &CallState,
        limit: Limit,
        response: &mut Response,
        wants_json: bool,
    ) -> Result<Bytes, Error> {
        let too_large = |response: &Response| {
            let problem = format!("body is over the limit of {} bytes", self.max_body);
            failure::invalid_response(response.status(), response.headers(), &problem)
                .hint("`max_response_bytes` raises it")
        };
        let may_hide_a_cut = wants_json && is_close_delimited(response);
        let mut body = Buffer::for_length(response.content_length(), self.max_body)
            .map_err(|_| too_large(response))?;
        if !call.bounded(limit, read(response, &mut body)).await?? {
            return Err(too_large(response));
        }
        let body = body.finish();
        if may_hide_a_cut
            && serde_json::from_slice::<IgnoredAny>(&body).is_err_and(|error| error.is_eof())
        {
            return Err(
                Error::network().caused_by("the connection closed before the end of the JSON")
            );
        }
        Ok(body)
    }
}

/// Reads until the body ends or `buffer` is full, and says whether all of it fitted.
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

/// Counts the attempt's effect when dropped, so that a dropped future is counted too.
struct Record<'a> {
    call: &'a CallState,
    /// `None` for a method that stores nothing.
    departure: Option<Departure>,
    /// Of the answer, which middleware may have made up or replaced.
    status: Option<StatusCode>,
    code: Option<String>,
}

impl Record<'_> {
    fn may_have_stored(&self) -> bool {
        let Some(departure) = &self.departure else { return false };
        let code = self.code.as_deref();
        departure.conclude(code).may_have_stored()
            || self.status.is_some_and(|status| Effect::of_answer(status, code).may_have_stored())
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        if self.may_have_stored() {
            self.call
                .count(|tally| tally.may_have_stored = tally.may_have_stored.saturating_add(1));
        }
    }
}

/// The field names are OpenTelemetry's, for an HTTP client.
fn span(operation: &Operation, request: &Request, attempt: u32) -> Span {
    tracing::info_span!(
        "polipage.attempt",
        otel.kind = "client",
        otel.name = %format_args!("{} {}", request.method(), operation.path),
        otel.status_code = field::Empty,
        http.request.method = request.method().as_str(),
        http.request.resend_count = (attempt > 1).then(|| attempt - 1),
        http.response.status_code = field::Empty,
        server.address = request.url().host_str(),
        server.port = request.url().port_or_known_default(),
        url.template = operation.path,
        error.type = field::Empty,
    )
}
