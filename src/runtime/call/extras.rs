//! Headers and query parameters that the user adds to requests.

use std::fmt;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HOST, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::Request;

use crate::error::Error;
use crate::runtime::IDEMPOTENCY_KEY;

/// The extra headers, query parameters and setter values of one call.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) query: Vec<(String, String)>,
    /// The values passed to the call's generated setters, by setter name. Each is JSON, except for
    /// a text or binary body.
    pub(crate) given: Vec<(&'static str, Result<Bytes, Error>)>,
}

impl Extras {
    pub(crate) fn given(&self, setter: &str) -> Option<Result<Bytes, Error>> {
        self.given.iter().find(|(name, _)| *name == setter).map(|(_, value)| value.clone())
    }

    /// Adds the headers and query parameters to `request`, replacing any header of the same name.
    pub(in crate::runtime) fn add_to(&self, request: &mut Request) -> Result<(), Error> {
        let headers = header_map(&self.headers)?;
        if headers.contains_key(HOST) {
            // A gateway routes by `Host`, so an override could send the API key to another server.
            return Err(Error::invalid("header `host` is set by the client itself"));
        }
        request.headers_mut().extend(headers);
        if !self.query.is_empty() {
            request.url_mut().query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(())
    }
}

// The values are omitted, because any of them may be a secret.
impl fmt::Debug for Extras {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extras")
            .field("headers", &self.headers.len())
            .field("query", &self.query.len())
            .finish_non_exhaustive()
    }
}

pub(crate) fn header_map(headers: &[(String, String)]) -> Result<HeaderMap, Error> {
    headers.iter().map(|(name, value)| header(name, value)).collect()
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Error> {
    // This error quotes neither part, because the two may be swapped or joined and contain a secret.
    let name = HeaderName::try_from(name).map_err(|_| {
        Error::invalid("a header name contains a space, a colon or another invalid character")
    })?;
    if [AUTHORIZATION, IDEMPOTENCY_KEY, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING]
        .contains(&name)
    {
        return Err(Error::invalid(format!("header `{name}` is set by the client itself")));
    }
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| Error::invalid_header(format_args!("header `{name}`")))?;
    value.set_sensitive(true);
    Ok((name, value))
}
