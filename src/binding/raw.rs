//! A call of a route that the spec lacks.

use std::fmt;
use std::ops::Deref;

use bytes::Bytes;
use http::Method;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{BODY, Binding, answer};
use crate::client::{Call, Client};
use crate::error::Error;
use crate::response::Response;
use crate::runtime::{Credentials, Operation, Stores};
use crate::wire::write_finite;

/// The body that [`Client::request`] gets back. It derefs to `[u8]`.
#[derive(Clone, PartialEq, Eq)]
pub struct RawAnswer(Bytes);

impl Deref for RawAnswer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

// It may hold a presigned URL.
impl fmt::Debug for RawAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawAnswer({} bytes)", self.0.len())
    }
}

/// What the runtime is told of routes that the spec lacks: of one that may store, and of one that does not.
pub(crate) struct UnknownRoutes([Operation; 2]);

impl UnknownRoutes {
    pub(crate) const fn new(credentials: Credentials) -> Self {
        let stores = Stores::EachTime;
        let storing = Operation { id: "request", path: "", stores, credentials, replay: None };
        Self([storing, Operation { stores: Stores::Never, ..storing }])
    }

    /// The call of [`Client::request`].
    pub(crate) fn call<'a>(
        &'static self,
        client: &'a Client,
        method: Method,
        path: String,
    ) -> Call<'a, RawAnswer> {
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
            let url = url.map_err(|_| Error::invalid("the path does not make a valid URL"))?;
            let answer = answer::take(binding.send(reqwest::Request::new(method, url)).await?);
            let body = RawAnswer(answer.body.clone());
            Ok(answer.map(|()| body))
        })
    }
}

impl Call<'_, RawAnswer> {
    /// Sends `body` as JSON.
    pub fn json<T: Serialize + ?Sized>(self, body: &T) -> Self {
        self.give(BODY, write_finite(body, |body| serde_json::to_vec(body)))
    }
}

impl Response<RawAnswer> {
    /// Reads the body as JSON.
    ///
    /// # Errors
    /// `invalid_response` if it is no `T`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        answer::json(self)
    }
}

/// Keeps the request, and so the API key, below the base URL. The path is not quoted in an error:
/// a presigned URL may have been passed by mistake.
fn check_path(path: &str) -> Result<(), Error> {
    if !path.starts_with('/') || path.starts_with("//") {
        return Err(Error::invalid("the path must start with one `/`: it follows the base URL"));
    }
    // Parsing a URL drops the last two kinds, and takes a backslash for a slash.
    if path.contains(['\\', '#', ' ']) || path.contains(char::is_control) {
        let problem =
            "the path has a `\\`, a `#`, a space or a control character: percent-encode it";
        return Err(Error::invalid(problem));
    }
    let mut segments = path.split('?').next().unwrap_or_default().split('/');
    if segments.any(|part| matches!(&*percent_decode_str(part).decode_utf8_lossy(), "." | "..")) {
        return Err(Error::invalid("the path has `.` or `..`, which names another route"));
    }
    Ok(())
}
