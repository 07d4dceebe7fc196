//! The API key, stored so that `Debug` never shows it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderName, HeaderValue};

use super::conventions::Conventions;
use crate::error::Error;

const SCHEME: &str = "Bearer ";
/// The shortest key to redact. A shorter one, such as "test", is no secret and occurs in many words.
const MIN_SECRET_BYTES: usize = 12;

/// How an operation takes the API key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "the spec decides which are used")]
pub(crate) enum Credentials {
    None,
    Bearer,
    /// The key is `user:password`, or a user that has no password.
    Basic,
    /// The key is sent unchanged in the header with this lowercase name.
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
            .map_err(|_| Error::invalid_header("the API key").hint("copy it again"))?;
        header.set_sensitive(true);
        Ok(Self(header))
    }

    /// Returns the header that has the key, if the operation takes one.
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

    /// Returns the environment that the key names, or an empty string if its format is unknown.
    pub(crate) fn environment(&self, conventions: &Conventions) -> &str {
        conventions.environment(self.secret()).unwrap_or_default()
    }

    /// Returns `text` with the key redacted, because a server or a proxy may echo it.
    pub(in crate::runtime) fn redact(&self, text: &str) -> String {
        match self.secret() {
            secret if secret.len() >= MIN_SECRET_BYTES => {
                text.replace(secret, "<API key>").replace(&self.basic(), "<API key>")
            }
            _ => text.to_owned(),
        }
    }
}
