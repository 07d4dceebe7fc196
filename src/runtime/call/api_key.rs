//! The API key, in a form that no `Debug` shows.

use http::HeaderValue;

use crate::error::Error;

const SCHEME: &str = "Bearer ";
/// The hex digits at the end of one of the vendor's keys.
const RANDOM_DIGITS: usize = 32;
/// A shorter key, such as "test", is no secret, and is a part of too many words to hide.
const MIN_SECRET_BYTES: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct ApiKey(HeaderValue);

impl ApiKey {
    pub(crate) fn parse(key: &str) -> Result<Self, Error> {
        let key = key.trim();
        if key.is_empty() {
            return Err(Error::invalid("apiKey is required")
                .hint("pass one to `api_key`, or set POLI_PAGE_API_KEY for `from_env`"));
        }
        let mut header = HeaderValue::try_from(format!("{SCHEME}{key}"))
            .map_err(|_| Error::not_a_header("the API key").hint("copy it again"))?;
        header.set_sensitive(true);
        Ok(Self(header))
    }

    pub(in crate::runtime) fn header(&self) -> HeaderValue {
        self.0.clone()
    }

    fn secret(&self) -> &str {
        self.0.to_str().unwrap_or_default().strip_prefix(SCHEME).unwrap_or_default()
    }

    /// The middle of `pp_<environment>_<32 hex>`. Empty for a key of another shape, any part of
    /// which may be secret.
    pub(crate) fn environment(&self) -> &str {
        let rest = self.secret().strip_prefix("pp_").unwrap_or_default();
        let usual = rest.rsplit_once('_').filter(|(_, tail)| {
            tail.len() == RANDOM_DIGITS && tail.bytes().all(|byte| byte.is_ascii_hexdigit())
        });
        usual.or(rest.split_once('_')).map_or("", |(environment, _)| environment)
    }

    /// `text` without the key, which a server or a proxy may echo.
    pub(in crate::runtime) fn redact(&self, text: &str) -> String {
        match self.secret() {
            secret if secret.len() >= MIN_SECRET_BYTES => text.replace(secret, "<API key>"),
            _ => text.to_owned(),
        }
    }
}
