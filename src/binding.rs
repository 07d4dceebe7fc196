//! What progenitor's operations call in place of `progenitor_client`.
//!
//! The stock hooks can only fail with a `reqwest::Error`. These have the same names and shapes, but
//! send each request through the runtime and keep its errors whole.

use std::marker::PhantomData;
use std::mem;

use bytes::Bytes;
use http::Extensions;
use http::header::{CONTENT_TYPE, HeaderValue, InvalidHeaderValue};
use progenitor_client::{ClientInfo, OperationInfo};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::client::Scope;
use crate::error;
use crate::response::Response;
use crate::runtime::{self, Buffered, Current, Operation};
pub(crate) use crate::runtime::{check_segment, encode_path};
use crate::wire::to_body;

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
        let (Scope { transport, call }, operation) = (scope.clone(), *operation);
        let send = async move {
            let mut extensions = Extensions::new();
            extensions.insert(Current { call, operation });
            let result = transport.api.execute_with_extensions(request, &mut extensions).await;
            result.map_err(runtime::unwrap)
        };
        scope.outliving(send).await.map_err(Error::new)
    }
}

/// The generator puts this in place of reqwest's `json`.
pub(crate) trait JsonBody: Sized {
    fn json_body(self, body: &impl Serialize) -> Result<Self, Error<()>>;
}

impl JsonBody for reqwest::RequestBuilder {
    fn json_body(self, body: &impl Serialize) -> Result<Self, Error<()>> {
        let body = to_body(body).map_err(|error| {
            Error::new(error::Error::invalid(format!("the request is not valid as JSON: {error}")))
        })?;
        Ok(self.header(CONTENT_TYPE, HeaderValue::from_static("application/json")).body(body))
    }
}

/// Generated signatures name an error body `E`. It is always `()`: the runtime reads error bodies.
pub(crate) struct Error<E>(error::Error, PhantomData<E>);

impl Error<()> {
    fn new(error: error::Error) -> Self {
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
        Self::new(error::Error::not_a_header("a header parameter"))
    }
}

impl From<Error<()>> for error::Error {
    fn from(error: Error<()>) -> Self {
        error.0
    }
}

pub(crate) type ByteStream = Bytes;

pub(crate) struct ResponseValue<T>(pub(crate) Response<T>);

impl ResponseValue<ByteStream> {
    pub(crate) fn stream(mut response: reqwest::Response) -> Self {
        let Buffered { body, progress, .. } =
            response.extensions_mut().remove().unwrap_or_default();
        let headers = mem::take(response.headers_mut());
        Self(Response { value: body.clone(), status: response.status(), headers, body, progress })
    }
}

impl ResponseValue<()> {
    pub(crate) fn empty(response: reqwest::Response) -> Self {
        Self(ResponseValue::stream(response).0.map(drop))
    }
}

impl<T: DeserializeOwned> ResponseValue<T> {
    pub(crate) async fn from_response(response: reqwest::Response) -> Result<Self, Error<()>> {
        let replay = response.extensions().get::<Buffered>().and_then(|buffered| buffered.replay);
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
        // The document is paid for, whatever else is wrong with the answer.
        let receipt = replay.and_then(|link| link.receipt(&response.body));
        let error = error.with(|details| details.document_id = receipt.map(|it| it.document_id));
        Err(Error::new(error.after(response.progress)))
    }
}

/// Serde quotes the value that it rejects, and that may be a presigned URL.
fn without_value(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rfind(", expected ").map_or(text.as_str(), |at| &text[at + 2..]).to_owned()
}
