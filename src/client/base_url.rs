//! Parses and validates the API's base URL.

use url::{Host, Origin, Url};

use crate::error::Error;
use crate::runtime::Conventions;

/// A validated base URL, without a trailing slash.
pub(crate) struct BaseUrl {
    text: String,
    pub(super) origin: Origin,
    pub(super) is_loopback: bool,
}

impl BaseUrl {
    pub(crate) fn parse(
        text: &str,
        allow_http: bool,
        conventions: &Conventions,
    ) -> Result<Self, Error> {
        let text = text.trim();
        // These checks come first and do not quote the URL, because a query, a fragment or user info
        // may contain a secret, and the text may be an API key that was passed by mistake.
        if text.contains(['?', '#']) {
            return Err(Error::invalid(
                "the base URL has a query or a fragment: end it before the `?` or `#`",
            ));
        }
        if text.contains('@') {
            return Err(Error::invalid(
                "the base URL must not contain a user name or password: in a path, write `@` as `%40`",
            ));
        }
        if conventions.looks_like_a_key(text) {
            return Err(Error::invalid(
                "the base URL looks like an API key: were the two swapped?",
            ));
        }

        let refuse = |problem: &str| Error::invalid(format!("base URL \"{text}\" {problem}"));
        if !text.contains("://") {
            let is_local = Url::parse(&format!("http://{text}")).is_ok_and(|url| is_loopback(&url));
            let host = if text.is_empty() { "example.com" } else { text };
            return Err(refuse(&format!(
                "has no scheme: write \"{}://{host}\"",
                if is_local { "http" } else { "https" }
            )));
        }
        let url = Url::parse(text).map_err(|error| refuse(&format!("is not valid: {error}")))?;
        let is_loopback = is_loopback(&url);
        match url.scheme() {
            "http" if !is_loopback && !allow_http => {
                Err(refuse("would send the API key unencrypted: use https, or set `allow_http`"))
            }
            "http" | "https" => {
                let text = url.as_str().trim_end_matches('/').to_owned();
                Ok(Self { text, origin: url.origin(), is_loopback })
            }
            _ => Err(refuse("must start with https://")),
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}
