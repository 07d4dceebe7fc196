//! What progenitor's operations call in place of `progenitor_client`.
//!
//! The stock hooks can only fail with a `reqwest::Error`. These have the same names and shapes, but
//! send each request through the runtime and keep its errors whole.

use std::fmt::Display;
use std::marker::PhantomData;
use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use http::Extensions;
use http::header::{CONTENT_TYPE, HeaderValue, InvalidHeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use progenitor_client::{ClientInfo, OperationInfo};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::client::Scope;
use crate::response::Response;
use crate::runtime::{self, Buffered, Current, Operation};
use crate::wire::{Receipt, to_body};

/// The "inner type" of the generated client, which is made anew for each call.
pub(crate) struct Binding {
    scope: Scope,
    operation: &'static Operation,
}

impl Binding {
    pub(crate) fn new(scope: Scope, operation: &'static Operation) -> Self {
        Self { scope, operation }
    }

    pub(crate) fn base_url(&self) -> &str {
        self.scope.transport.settings.base_url.as_str()
    }

    pub(crate) fn http(&self) -> &reqwest::Client {
        &self.scope.transport.http
    }
}

pub(crate) trait ClientHooks<Inner> {
    async fn pre(&self, _: &mut reqwest::Request, _: &OperationInfo) -> Result<(), Error<()>> {
        Ok(())
    }

    async fn exec(
        &self,
        request: reqwest::Request,
        _: &OperationInfo,
    ) -> Result<reqwest::Response, Error<()>>;

    async fn post(
        &self,
        _: &Result<reqwest::Response, Error<()>>,
        _: &OperationInfo,
    ) -> Result<(), Error<()>> {
        Ok(())
    }
}

impl<C: ClientInfo<Binding>> ClientHooks<Binding> for C {
    async fn exec(
        &self,
        request: reqwest::Request,
        _: &OperationInfo,
    ) -> Result<reqwest::Response, Error<()>> {
        let Binding { scope, operation } = self.inner();
        let mut extensions = Extensions::new();
        extensions.insert(Current::new(Arc::clone(&scope.call), operation));
        let result = scope.transport.api.execute_with_extensions(request, &mut extensions).await;
        let mut response = result.map_err(|error| Error::new(runtime::unwrap(error)))?;
        if let Some(buffered) = response.extensions_mut().get_mut::<Buffered>() {
            buffered.tally = scope.call.tally();
        }
        Ok(response)
    }
}

/// The generator puts this in place of reqwest's `json`.
pub(crate) trait JsonBody: Sized {
    fn json_body(self, body: &impl Serialize) -> Result<Self, Error<()>>;
}

impl JsonBody for reqwest::RequestBuilder {
    fn json_body(self, body: &impl Serialize) -> Result<Self, Error<()>> {
        let body = to_body(body).map_err(|error| {
            Error::new(crate::Error::invalid(format!("the request is not valid as JSON: {error}")))
        })?;
        Ok(self.header(CONTENT_TYPE, HeaderValue::from_static("application/json")).body(body))
    }
}

/// Generated signatures name an error body `E`. It is always `()`: the runtime reads error bodies.
pub(crate) struct Error<E>(crate::Error, PhantomData<E>);

impl Error<()> {
    fn new(error: crate::Error) -> Self {
        Self(error, PhantomData)
    }

    /// The last arm of every generated `match`. The runtime lets only a 2xx through to it.
    #[expect(non_snake_case, reason = "progenitor takes this for an enum variant")]
    pub(crate) fn UnexpectedResponse(response: reqwest::Response) -> Self {
        Self::new(runtime::invalid_response(
            response.status(),
            response.headers(),
            "status is unexpected",
        ))
    }
}

impl From<reqwest::Error> for Error<()> {
    fn from(error: reqwest::Error) -> Self {
        Self::new(runtime::unwrap(error.into()))
    }
}

impl From<InvalidHeaderValue> for Error<()> {
    fn from(_: InvalidHeaderValue) -> Self {
        Self::new(crate::Error::not_a_header("a header parameter"))
    }
}

impl From<Error<()>> for crate::Error {
    fn from(error: Error<()>) -> Self {
        error.0
    }
}

pub(crate) type ByteStream = Bytes;

pub(crate) struct ResponseValue<T>(pub(crate) Response<T>);

impl ResponseValue<ByteStream> {
    pub(crate) fn stream(mut response: reqwest::Response) -> Self {
        let Buffered { body, tally } = response.extensions_mut().remove().unwrap_or_default();
        let headers = mem::take(response.headers_mut());
        Self(Response { value: body.clone(), status: response.status(), headers, body, tally })
    }
}

impl ResponseValue<()> {
    pub(crate) fn empty(response: reqwest::Response) -> Self {
        Self(ResponseValue::stream(response).0.map(drop))
    }
}

impl<T: DeserializeOwned> ResponseValue<T> {
    pub(crate) async fn from_response(response: reqwest::Response) -> Result<Self, Error<()>> {
        let response = ResponseValue::empty(response).0;
        let error = match serde_json::from_slice(&response.body) {
            Ok(value) => return Ok(Self(response.map(|()| value))),
            Err(error) => error,
        };
        let problem = match serde_json::from_slice::<IgnoredAny>(&response.body) {
            Ok(_) => format!("body does not match the spec: {}", without_value(&error)),
            Err(_) => "body is not JSON".to_owned(),
        };
        let error = runtime::invalid_response(response.status, &response.headers, &problem);
        Err(Error::new(error.with(|details| {
            details.document_id = Receipt::of(&response.body).map(|receipt| receipt.document_id)
        })))
    }
}

/// Serde quotes the value that it rejects, and that may be a presigned URL.
fn without_value(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rfind(", expected ").map_or(text.as_str(), |at| &text[at + 2..]).to_owned()
}

/// Encodes all but the unreserved characters. Progenitor's own set lets `\` through, which URL
/// parsing then takes for `/`.
pub(crate) fn encode_path(segment: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(segment, RESERVED)
}

/// No encoding keeps `.` or `..` one segment: URL parsing resolves even `%2E%2E`.
pub(crate) fn check_segment(name: &str, value: &impl Display) -> Result<(), crate::Error> {
    match value.to_string().as_str() {
        dots @ ("." | "..") => Err(crate::Error::invalid(format!(
            "`{name}` cannot be \"{dots}\": in a URL, that names another route"
        ))),
        _ => Ok(()),
    }
}
