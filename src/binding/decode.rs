//! Decodes a response's body and headers into their types.

use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::error::{Error, ErrorKind};
use crate::response::Response;
use crate::runtime::{self, Finish};
use crate::wire::{self, Header, Html, Json, Secret};

/// Converts a response from the driver, which has already read the body into an extension.
pub(super) fn take(mut response: reqwest::Response) -> Response<()> {
    let finish = response.extensions().get::<Arc<Finish>>();
    let (charge, conventions) = finish.map(|it| (&it.charge, it.conventions())).unzip();
    let (body, progress) = charge.map(|it| (it.body.clone(), it.progress)).unwrap_or_default();
    let headers = mem::take(response.headers_mut());
    Response { value: (), status: response.status(), headers, body, progress, conventions }
}

pub(crate) fn text(response: &Response<Bytes>) -> Result<String, Error> {
    match runtime::decode_text(&response.headers, &response.body) {
        (text, None) => Ok(text.into_owned()),
        (_, Some(problem)) => Err(response.invalid(&problem)),
    }
}

pub(crate) fn html(response: &Response<Bytes>) -> Result<Html, Error> {
    text(response).map(Html)
}

pub(crate) fn secret(response: &Response<Bytes>) -> Result<Secret, Error> {
    text(response).map(Secret::from)
}

/// Decodes the body as UTF-8 JSON, whatever charset the response declares.
pub(crate) fn json<T: DeserializeOwned>(response: &Response<impl Sized>) -> Result<T, Error> {
    read_json(&response.body).map_err(|problem| {
        response.invalid(&runtime::compression(&response.headers).unwrap_or(problem))
    })
}

/// Decodes JSON in one pass, and falls back to a slower decoder only if that fails.
fn read_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    let error = match serde_json::from_slice(body) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    serde_json::from_slice::<IgnoredAny>(body).map_err(|_| "body is not JSON")?;
    // Valid JSON can be too deep, or its numbers too large, for a `Value`.
    let json = Json::parse(body).map_err(|_| wire::without_value(&error));
    let value = json.and_then(|json| json.decode());
    value.map_err(|problem| format!("body does not match the spec: {problem}"))
}

impl<T> Response<T> {
    /// Parses one of the [`headers`](crate::headers) that the spec declares. Returns `None` if absent.
    ///
    /// # Errors
    /// `invalid_response` if the header's value is not a valid `V`.
    pub fn header<V: DeserializeOwned>(&self, header: Header<V>) -> Result<Option<V>, Error> {
        header.read(&self.headers).map_err(|problem| self.invalid(&problem))
    }

    pub(super) fn invalid(&self, problem: &str) -> Error {
        runtime::invalid_response(self.status, self.request_id(), problem).after(self.progress)
    }
}

impl Error {
    /// Decodes the API's error body as a `T`. Each operation's documentation names its error types.
    ///
    /// # Errors
    /// `invalid_response` if there is no [`raw_body`](Self::raw_body), or it is not a valid `T`. A
    /// gateway may respond with anything.
    pub fn body<T: DeserializeOwned>(&self) -> Result<T, Self> {
        let body = self.raw_body().ok_or_else(|| self.unreadable("the error has no body"))?;
        read_json(body).map_err(|problem| self.unreadable(&problem))
    }

    /// Parses one of the [`headers`](crate::headers) that the spec declares. Returns `None` if absent.
    ///
    /// # Errors
    /// `invalid_response` if the header's value is not a valid `V`.
    pub fn header<V: DeserializeOwned>(&self, header: Header<V>) -> Result<Option<V>, Self> {
        let Some(headers) = self.headers() else { return Ok(None) };
        header.read(headers).map_err(|problem| self.unreadable(&problem))
    }

    /// Returns a decoding error that keeps what the call may have stored, since it may replace `self`.
    fn unreadable(&self, problem: &str) -> Self {
        let message = format!("Invalid response: {problem}");
        Self::new(ErrorKind::InvalidResponse, message).with(|details| {
            (details.status, details.attempts) = (self.status(), self.attempts());
            details.request_id.clone_from(&self.0.request_id);
            details.document_id.clone_from(&self.0.document_id);
            details.possible_documents = self.0.possible_documents;
        })
    }
}
