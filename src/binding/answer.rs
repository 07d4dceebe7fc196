//! Reading the body of a 2xx.

use std::mem;

use bytes::Bytes;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::error::Error;
use crate::response::Response;
use crate::runtime::{self, Buffered};

/// The answer as the driver left it.
pub(super) fn take(mut response: reqwest::Response) -> Response<()> {
    let Buffered { body, progress, .. } = response.extensions_mut().remove().unwrap_or_default();
    let headers = mem::take(response.headers_mut());
    Response { value: (), status: response.status(), headers, body, progress }
}

pub(crate) fn text(body: Bytes) -> String {
    String::from_utf8_lossy(&body).into_owned()
}

pub(crate) fn json<T: DeserializeOwned>(answer: &Response<impl Sized>) -> Result<T, Error> {
    serde_json::from_slice(&answer.body).map_err(|error| {
        let problem = match serde_json::from_slice::<IgnoredAny>(&answer.body) {
            Ok(_) => format!("body does not match the spec: {}", without_value(&error)),
            Err(_) => "body is not JSON".to_owned(),
        };
        runtime::invalid_response(answer.status, &answer.headers, &problem).after(answer.progress)
    })
}

/// Serde quotes the value that it rejects, and that may be a presigned URL.
fn without_value(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rfind(", expected ").map_or(text.as_str(), |at| &text[at + 2..]).to_owned()
}

impl<T> Response<T> {
    /// Reads the value from the whole answer, for an operation whose status says what the body is.
    pub(crate) fn try_map<U>(
        self,
        read: impl FnOnce(&Self) -> Result<U, Error>,
    ) -> Result<Response<U>, Error> {
        let value = read(&self)?;
        Ok(self.map(|_| value))
    }
}
