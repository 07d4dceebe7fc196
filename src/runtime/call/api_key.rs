//! The API key, in a form that no `Debug` shows.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderName, HeaderValue};

use super::conventions::Conventions;
use crate::error::Error;

const SCHEME: &str = "Bearer ";
/// A shorter key, such as "test", is no secret, and is a part of too many words to hide.
const MIN_SECRET_BYTES: usize = 12;

/// How an operation takes the API key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "the spec decides which are used")]
pub(crate) enum Credentials {
    None,
    Bearer,
    /// The key is `user:password`, or a user that has no password.
    Basic,
    /// As it is, in the header of this name, which is in lower case.
    Header(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct ApiKey(HeaderValue);

impl ApiKey {
    pub(crate) fn parse(key: &str) -> Result<Self, Error> {
        let key = key.trim();
        if key.is_empty() {
            return Err(Error::invalid("apiKey is required"));
        }
        let mut header = HeaderValue::try_from(format!("{SCHEME}{key}"))
            .map_err(|_| Error::not_a_header("the API key").hint("copy it again"))?;
        header.set_sensitive(true);
        Ok(Self(header))
    }

    /// The header that has the key, if the operation takes one.
    pub(in crate::runtime) fn header(
        &self,
        credentials: Credentials,
    ) -> Option<(HeaderName, HeaderValue)> {
        let (name, text) = match credentials {
            Credentials::None => return None,
            Credentials::Bearer => return Some((AUTHORIZATION, self.0.clone())),
            Credentials::Basic => (AUTHORIZATION, format!("Basic {}", self.basic())),
            Credentials::Header(name) => (HeaderName::from_static(name), self.secret().to_owned()),
        };
        let mut value = HeaderValue::try_from(text).expect("it is base64, or a part of a header");
        value.set_sensitive(true);
        Some((name, value))
    }

    fn basic(&self) -> String {
        let secret = self.secret();
        STANDARD.encode(if secret.contains(':') { secret.to_owned() } else { format!("{secret}:") })
    }

    fn secret(&self) -> &str {
        self.0.to_str().unwrap_or_default().strip_prefix(SCHEME).unwrap_or_default()
    }

    /// The environment that it names. Empty for a key of another shape.
    pub(crate) fn environment(&self, conventions: &Conventions) -> &str {
        conventions.environment(self.secret()).unwrap_or_default()
    }

    /// `text` without the key, which a server or a proxy may echo.
    pub(in crate::runtime) fn redact(&self, text: &str) -> String {
        match self.secret() {
            secret if secret.len() >= MIN_SECRET_BYTES => {
                text.replace(secret, "<API key>").replace(&self.basic(), "<API key>")
            }
            _ => text.to_owned(),
        }
    }
}
