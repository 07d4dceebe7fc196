//! Interprets a PostgreSQL URL as libpq does.

use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::Url;

use super::parameters::Parameters;
use super::tls;
use super::url_parts::{UrlParts, decode};
use crate::error::Error;
use crate::runtime::ledger::store::sql::engine::SQL_TIMEOUT;

const INVALID_URL: &str = "the ledger's URL is not valid: write \
    postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded";

/// The cap on `connect_timeout`, since all keyed calls wait while the ledger connects.
const MAX_CONNECT_TIMEOUT: Duration = Duration::from_mins(10);

/// Where a database is, and how to connect to it.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(super) options: PgConnectOptions,
    pub(super) connect_timeout: Duration,
}

pub(in crate::runtime::ledger::store::sql) fn from_url(url: &str) -> Result<Settings, Error> {
    let parameters = Parameters::new(&split(url).ok_or_else(|| Error::invalid(INVALID_URL))?)?;
    let mut for_sqlx = Vec::from_iter(parameters.for_sqlx());
    // Libpq connects to `hostaddr`. Sqlx would prefer a local socket, which may be another ledger.
    if let Some(address) = parameters.get("hostaddr")
        && parameters.get("host").is_none_or(|host| host.starts_with('/'))
    {
        for_sqlx.retain(|(name, _)| *name != "host");
        for_sqlx.push(("host", address));
    }
    // Sqlx looks up the password in `.pgpass` only when its options come from a URL.
    let url = Url::parse_with_params("postgres://", for_sqlx).ok();
    let options = url.and_then(|url| PgConnectOptions::from_url(&url).ok());
    let options = tls::protect(options.ok_or_else(|| Error::invalid(INVALID_URL))?, &parameters)?;
    let connect_timeout =
        parameters.get("connect_timeout").map_or(Ok(SQL_TIMEOUT), connect_timeout)?;
    Ok(Settings { options, connect_timeout })
}

/// Returns all the parts of a URL as decoded parameters, or `None` if it is not valid.
fn split(url: &str) -> Option<Vec<(String, String)>> {
    let parts = UrlParts::of(url).filter(|parts| !parts.has_several_hosts())?.parameters()?;
    // An unescaped `/`, `?` or `#` would put the rest of a password in a part that errors quote.
    let is_stray = |(name, value): &(&str, &str)| {
        name.contains('@') || (value.contains('@') && !["user", "password", "host"].contains(name))
    };
    if url.contains('#') || parts.iter().any(is_stray) {
        return None;
    }
    parts.into_iter().map(|(name, value)| decode(name).zip(decode(value))).collect()
}

/// Parses `connect_timeout`. The minimum, `SQL_TIMEOUT`, also covers pinging stale connections.
fn connect_timeout(seconds: &str) -> Result<Duration, Error> {
    match seconds.trim().parse::<i64>() {
        // Libpq treats zero and negative values as no limit.
        Ok(..=0) => Ok(MAX_CONNECT_TIMEOUT),
        Ok(seconds) => {
            Ok(Duration::from_secs(seconds.unsigned_abs()).clamp(SQL_TIMEOUT, MAX_CONNECT_TIMEOUT))
        }
        Err(_) => {
            Err(Error::invalid("the ledger's `connect_timeout` must be a whole number of seconds"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn connect_timeout_is_taken_within_its_bounds() {
        let wait = |given| from_url(&format!("postgres://h/db?connect_timeout={given}"));
        for (given, seconds) in [("30", 30), ("1", 5), ("0", 600), ("-1", 600), ("9999", 600)] {
            assert_eq!(wait(given).unwrap().connect_timeout.as_secs(), seconds, "{given}");
        }
        assert!(wait("30s").is_err());
    }

    #[test]
    fn url_with_no_host_keeps_its_user_and_its_port() {
        let url = "postgres://a%40b:p@:6543/db?host=/cloudsql/project:region:name";
        let options = from_url(url).unwrap().options;
        assert_eq!(options.get_socket().unwrap().to_str(), Some("/cloudsql/project:region:name"));
        assert_eq!((options.get_username(), options.get_port()), ("a@b", 6543));
        assert_eq!(options.get_database(), Some("db"));

        for stray in ["postgres://me:pass@/word@host/db", "postgres://me:pass@?word@host/db"] {
            assert_eq!(from_url(stray).err().unwrap().message(), INVALID_URL);
        }
    }

    #[test]
    fn server_is_the_one_that_libpq_would_choose() {
        for (url, host, port) in [
            ("[::1]/db", "::1", 5432),
            ("[::1]:6543/db", "::1", 6543),
            ("%2Ffolder/db?host=h", "h", 5432),
            ("/db?hostaddr=127.0.0.2", "127.0.0.2", 5432),
            ("/db?hostaddr=127.0.0.2&host=/folder", "127.0.0.2", 5432),
        ] {
            let options = from_url(&format!("postgres://{url}")).unwrap().options;
            let found = (options.get_host(), options.get_port(), options.get_socket());
            assert_eq!(found, (host, port, None), "{url}");
        }
    }
}
