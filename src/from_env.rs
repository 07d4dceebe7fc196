//! A client from the environment's variables. A crate on another spec must not read them, or it would
//! send this API's key to another.

use std::env;

use crate::builder::ClientBuilder;
use crate::client::Client;
use crate::error::Error;

const KEY_VARIABLE: &str = "POLI_PAGE_API_KEY";

impl Client {
    /// A client with the default options, from `POLI_PAGE_API_KEY` and, if set, `POLI_PAGE_BASE_URL`.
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
    /// Starts from `POLI_PAGE_API_KEY` and, if it is set and not empty, `POLI_PAGE_BASE_URL`.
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
