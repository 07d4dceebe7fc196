//! Creates a client from environment variables. A crate generated from another spec must not read
//! these variables, or it would send this API's key to a different API.

use std::env;

use crate::builder::ClientBuilder;
use crate::client::Client;
use crate::error::Error;

const KEY_VARIABLE: &str = "POLI_PAGE_API_KEY";

impl Client {
    /// Creates a default client from `POLI_PAGE_API_KEY` and, if set, `POLI_PAGE_BASE_URL`.
    ///
    /// To set other options too, start from [`ClientBuilder::from_env`].
    ///
    /// # Errors
    /// `invalid_options` if the API key is missing, or either variable is not valid.
    pub fn from_env() -> Result<Self, Error> {
        ClientBuilder::from_env().build()
    }
}

impl ClientBuilder {
    /// Returns a builder with `POLI_PAGE_API_KEY` and, unless unset or empty, `POLI_PAGE_BASE_URL`.
    pub fn from_env() -> Self {
        let read = |name| env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
        let mut builder = Self::default().api_key(read(KEY_VARIABLE));
        builder.key_variable = Some(KEY_VARIABLE);
        match read("POLI_PAGE_BASE_URL") {
            url if url.trim().is_empty() => builder,
            url => builder.base_url(url),
        }
    }
}
