//! Calls to routes that are not in the spec.

use std::fmt;
use std::ops::Deref;

use bytes::Bytes;
use http::Method;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{BODY, Binding, decode};
use crate::client::{Call, Client};
use crate::error::Error;
use crate::response::Response;
use crate::runtime::{Credentials, Operation, Stores};
use crate::wire::write_finite;

/// The body that [`Client::request`] gets back. It derefs to `[u8]`.
#[derive(Clone, PartialEq, Eq)]
pub struct RawResponse(Bytes);

impl Deref for RawResponse {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

// Only the length is shown, because the body may contain a presigned URL.
impl fmt::Debug for RawResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawResponse({} bytes)", self.0.len())
    }
}

/// The two operations that stand for routes not in the spec: one that may store, and one that does not.
pub(crate) struct UnknownRoutes([Operation; 2]);

impl UnknownRoutes {
    pub(crate) const fn new(credentials: Credentials) -> Self {
        let stores = Stores::EachTime;
        let storing = Operation { id: "request", path: "", stores, credentials, replay: None };
        Self([storing, Operation { stores: Stores::Never, ..storing }])
    }

    /// Builds the call that [`Client::request`] returns.
    pub(crate) fn call<'a>(
        &'static self,
        client: &'a Client,
        method: Method,
        path: String,
    ) -> Call<'a, RawResponse> {
        let [storing, harmless] = &self.0;
        let operation = if method.is_idempotent() { harmless } else { storing };
        Call::new(client, operation.id, move |scope| async move {
            check_path(&path)?;
            let body = scope.call.options.extras.given(BODY);
            let mut binding = Binding::empty(scope, operation).accept("application/json");
            if let Some(body) = body {
                binding = binding.bytes("application/json", body?);
            }
            let url = format!("{}{path}", binding.base_url()).parse();
            let url = url.map_err(|_| Error::invalid("the path does not form a valid URL"))?;
            let response = decode::take(binding.send(reqwest::Request::new(method, url)).await?);
            let body = RawResponse(response.body.clone());
            Ok(response.map(|()| body))
        })
    }
}

impl Call<'_, RawResponse> {
    /// Sends `body` as JSON.
    pub fn json<T: Serialize + ?Sized>(self, body: &T) -> Self {
        self.give(BODY, write_finite(body, |body| serde_json::to_vec(body)))
    }
}

impl Response<RawResponse> {
    /// Reads the body as JSON.
    ///
    /// # Errors
    /// `invalid_response` if the body is not a valid `T`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        decode::json(self)
    }
}

/// Rejects a path that could take the request, and so the API key, outside the base URL. Errors do
/// not quote the path, because a presigned URL may have been passed by mistake.
fn check_path(path: &str) -> Result<(), Error> {
    if !path.starts_with('/') || path.starts_with("//") {
        return Err(Error::invalid("the path must start with one `/`, to follow the base URL"));
    }
    // URL parsing can drop spaces and control characters, and treats a backslash as a slash.
    if path.contains(['\\', '#', ' ']) || path.contains(char::is_control) {
        let problem =
            "the path has a `\\`, a `#`, a space or a control character: percent-encode it";
        return Err(Error::invalid(problem));
    }
    let mut segments = path.split('?').next().unwrap_or_default().split('/');
    if segments.any(|part| matches!(&*percent_decode_str(part).decode_utf8_lossy(), "." | "..")) {
        return Err(Error::invalid("the path has `.` or `..`, which would lead to another route"));
    }
    Ok(())
}
