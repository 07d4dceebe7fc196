//! A PostgreSQL URL, read as strictly as libpq reads it.

use std::env;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::{ParseError, Url};

use super::tls;
use crate::error::Error;
use crate::runtime::ledger::store::sql::engine::WAIT;

const FORM: &str = "the ledger's URL is not valid: write \
    postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded";

const ROOT_CERTIFICATE: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
const SSL_MODE: [&str; 2] = ["sslmode", "ssl-mode"];
const CONNECT_TIMEOUT: &str = "connect_timeout";

/// The most that a `connect_timeout` counts for. All keyed calls wait behind it.
const LONGEST_WAIT: Duration = Duration::from_mins(10);

/// The other parameters that sqlx acts on.
const HONOURED: [&str; 13] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "ssl-cert",
    "ssl-key",
    "sslcert",
    "sslkey",
    "statement-cache-capacity",
    "user",
];

/// Parameters of libpq that sqlx passes over. Providers put them in their URLs, so they are let through.
const IGNORED: [&str; 23] = [
    "channel_binding",
    "client_encoding",
    "fallback_application_name",
    "gssdelegation",
    "gssencmode",
    "gsslib",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "krbsrvname",
    "load_balance_hosts",
    "passfile",
    "require_auth",
    "ssl_max_protocol_version",
    "ssl_min_protocol_version",
    "sslcertmode",
    "sslcompression",
    "sslcrl",
    "sslnegotiation",
    "sslsni",
    "target_session_attrs",
    "tcp_user_timeout",
];

/// Where a database is, and how to connect to it.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(super) options: PgConnectOptions,
    pub(super) connect_wait: Duration,
    /// Where we do less than the URL asks.
    pub(crate) warnings: Vec<String>,
}

pub(in crate::runtime::ledger::store::sql) fn from_url(url: &str) -> Result<Settings, Error> {
    let url = match Url::parse(url) {
        Err(ParseError::EmptyHost) => with_login_in_query(url),
        parsed => parsed.ok(),
    };
    let mut url = url.filter(|url| !has_stray_password(url)).ok_or_else(|| Error::invalid(FORM))?;
    let parameters: Vec<(String, String)> = url.query_pairs().into_owned().collect();
    let known =
        [&ROOT_CERTIFICATE[..], &SSL_MODE, &[CONNECT_TIMEOUT], &HONOURED, &IGNORED].concat();
    for (name, _) in &parameters {
        if !known.contains(&name.as_str()) && !name.starts_with("options[") {
            // Passing over `ssl_mode=require` would connect in the clear.
            return Err(Error::invalid(format!(
                "the ledger's URL has `{name}`, which is not supported"
            ))
            .hint("check its spelling, or leave it out"));
        }
    }
    // The last in the URL counts, and else the variable.
    let setting = |names: &[&str], variable: &str| {
        let own = parameters.iter().rfind(|(name, _)| names.contains(&name.as_str()));
        let inherited = || Some(env::var_os(variable)?.to_string_lossy().into_owned());
        own.map(|(_, value)| value.clone()).or_else(inherited)
    };

    // Sqlx would log that it ignores the timeout.
    let for_sqlx = parameters.iter().filter(|(name, _)| name != CONNECT_TIMEOUT);
    url.query_pairs_mut().clear().extend_pairs(for_sqlx);
    let options = PgConnectOptions::from_url(&url).map_err(|_| Error::invalid(FORM))?;

    let mut warnings = Vec::new();
    let root = setting(&ROOT_CERTIFICATE, "PGSSLROOTCERT");
    let has_mode = setting(&SSL_MODE, "PGSSLMODE").is_some();
    let options = tls::as_libpq(options, root.as_deref(), has_mode, &mut warnings)?;
    let timeout = setting(&[CONNECT_TIMEOUT], "PGCONNECT_TIMEOUT");
    let connect_wait = timeout.map_or(WAIT, |seconds| connect_wait(&seconds, &mut warnings));
    Ok(Settings { options, connect_wait, warnings })
}

/// Libpq takes a user or a port with no host, as in `user:password@/db?host=/folder`. `Url` does not.
fn with_login_in_query(url: &str) -> Option<Url> {
    let (scheme, rest) = url.split_once("://")?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (login, port) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));

    let mut url = Url::parse(&format!("{scheme}://{path}")).ok()?;
    let own: Vec<_> = url.query_pairs().into_owned().collect();
    url.set_query(None);
    let moved = [("user", user), ("password", password), ("port", port.trim_start_matches(':'))];
    for (name, value) in moved.into_iter().filter(|(_, value)| !value.is_empty()) {
        url.query_pairs_mut().append_pair(name, &percent_decode_str(value).decode_utf8().ok()?);
    }
    url.query_pairs_mut().extend_pairs(own);
    Some(url)
}

/// It is never below `WAIT`, since the same wait has to cover the pings of stale connections.
fn connect_wait(seconds: &str, warnings: &mut Vec<String>) -> Duration {
    match seconds.trim().parse::<i64>() {
        // To libpq, these mean no limit.
        Ok(..=0) => LONGEST_WAIT,
        Ok(seconds) => Duration::from_secs(seconds.unsigned_abs()).clamp(WAIT, LONGEST_WAIT),
        Err(_) => {
            warnings.push(format!(
                "the ledger's `connect_timeout` is not a whole number of seconds, so it is {WAIT:?}"
            ));
            WAIT
        }
    }
}

/// A bare `/`, `?` or `#` moves the rest of a password to where errors quote it.
fn has_stray_password(url: &Url) -> bool {
    url.path().contains('@')
        || url.fragment().is_some()
        || url.query_pairs().any(|(name, value)| {
            let may_have_one = ["user", "password", "host"].contains(&&*name);
            name.contains('@') || (value.contains('@') && !may_have_one)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn connect_timeout_is_taken_within_its_bounds() {
        for (given, seconds, warnings) in [
            ("30", 30, 0),
            ("1", 5, 0),
            ("0", 600, 0),
            ("-1", 600, 0),
            ("9999", 600, 0),
            ("30s", 5, 1),
        ] {
            let settings = from_url(&format!("postgres://h/db?connect_timeout={given}")).unwrap();
            let found = (settings.connect_wait.as_secs(), settings.warnings.len());
            assert_eq!(found, (seconds, warnings), "{given}");
        }
    }

    #[test]
    fn url_with_no_host_keeps_its_user_and_its_port() {
        let url = "postgres://a%40b:p@:6543/db?host=/cloudsql/project:region:name";
        let options = from_url(url).unwrap().options;
        assert_eq!(options.get_socket().unwrap().to_str(), Some("/cloudsql/project:region:name"));
        assert_eq!((options.get_username(), options.get_port()), ("a@b", 6543));
        assert_eq!(options.get_database(), Some("db"));

        for stray in ["postgres://me:pass@/word@host/db", "postgres://me:pass@?word@host/db"] {
            assert_eq!(from_url(stray).err().unwrap().message(), FORM);
        }
    }
}
