//! A replacement for the crate `progenitor_client`, for progenitor's generated functions to call.
//!
//! That crate's hooks can only fail with a `reqwest::Error`. These have the same names and shapes,
//! but send each request through the runtime and preserve its errors.

use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::{Binding, decode};
use crate::error;
use crate::response::Response;
use crate::runtime::{self, Finish};

pub(crate) struct OperationInfo {
    pub(crate) operation_id: &'static str,
}

pub(crate) trait ClientHooks {
    fn binding(&self) -> &Binding;

    async fn pre(&self, _: &mut reqwest::Request, _: &OperationInfo) -> Result<(), Error<()>> {
        Ok(())
    }

    fn exec(
        &self,
        request: reqwest::Request,
        _: &OperationInfo,
    ) -> impl Future<Output = Result<reqwest::Response, Error<()>>> {
        futures_util::TryFutureExt::map_err(self.binding().send(request), Error::new)
    }

    async fn post(
        &self,
        _: &Result<reqwest::Response, Error<()>>,
        _: &OperationInfo,
    ) -> Result<(), Error<()>> {
        Ok(())
    }
}

/// The error in generated signatures. Its body type `E` is always `()`: the runtime reads error bodies.
pub(crate) struct Error<E>(error::Error, PhantomData<E>);

impl Error<()> {
    fn new(error: error::Error) -> Self {
        Self(error, PhantomData)
    }

    /// Returns the error for the last arm of every generated `match`, which only a 2xx can reach.
    #[expect(non_snake_case, reason = "progenitor takes this for an enum variant")]
    pub(crate) fn UnexpectedResponse(response: reqwest::Response) -> Self {
        Self::new(decode::take(response).invalid("status is unexpected"))
    }
}

impl From<reqwest::Error> for Error<()> {
    fn from(error: reqwest::Error) -> Self {
        Self::new(runtime::unwrap(error.into()))
    }
}

impl From<Error<()>> for error::Error {
    fn from(error: Error<()>) -> Self {
        error.0
    }
}

pub(crate) type ByteStream = Bytes;

/// A response, and the handle that reports the end of its call.
pub(crate) struct ResponseValue<T>(pub(crate) Response<T>, Option<Arc<Finish>>);

impl ResponseValue<ByteStream> {
    pub(crate) fn stream(response: reqwest::Response) -> Self {
        let finish = response.extensions().get::<Arc<Finish>>().cloned();
        let response = decode::take(response);
        let body = response.body.clone();
        Self(response.map(|()| body), finish)
    }

    /// Decodes the value from the complete response. If decoding fails, the call is reported as failed.
    pub(crate) fn decode<T: 'static>(
        self,
        read: impl FnOnce(&Response<Bytes>) -> Result<T, error::Error>,
    ) -> Result<Response<T>, error::Error> {
        let Self(response, finish) = self;
        match (read(&response), finish) {
            (Ok(value), finish) => {
                finish.inspect(|finish| finish.decoded(&value));
                Ok(response.map(|_| value))
            }
            (Err(error), Some(finish)) => Err(finish.unreadable(error, &response.headers)),
            (Err(error), None) => Err(error),
        }
    }
}

impl<T: DeserializeOwned + 'static> ResponseValue<T> {
    pub(crate) async fn from_response(response: reqwest::Response) -> Result<Self, Error<()>> {
        let response = ResponseValue::stream(response).decode(decode::json).map_err(Error::new)?;
        Ok(Self(response, None))
    }
}
