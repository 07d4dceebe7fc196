//! A PostgreSQL URL, read as strictly as libpq reads it.

use std::env;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::error::Error;

const FORM: &str = "the ledger's URL is not valid: write \
    postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded";

const ROOT_CERTIFICATE: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];

/// The other parameters that sqlx acts on.
const HONOURED: [&str; 15] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "sslcert",
    "sslkey",
    "sslmode",
    "statement-cache-capacity",
    "user",
];

/// Parameters of libpq that sqlx passes over. Providers put them in their URLs, so they are let through.
const IGNORED: [&str; 24] = [
    "channel_binding",
    "client_encoding",
    "connect_timeout",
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

pub(in crate::runtime::ledger::store::sql) fn from_url(
    url: &str,
) -> Result<PgConnectOptions, Error> {
    let url = Url::parse(url).map_err(|_| Error::invalid(FORM))?;
    if has_stray_password(&url) {
        return Err(Error::invalid(FORM));
    }
    for (name, _) in url.query_pairs() {
        let is_known = [&ROOT_CERTIFICATE[..], &HONOURED, &IGNORED].concat().contains(&&*name);
        if !is_known && !name.starts_with("options[") {
            // Passing over `ssl_mode=require` would connect in the clear.
            return Err(Error::invalid(format!(
                "the ledger's URL has `{name}`, which is not supported"
            ))
            .hint("check its spelling, or leave it out"));
        }
    }

    let mut options = PgConnectOptions::from_url(&url).map_err(|_| Error::invalid(FORM))?;
    let has_root = env::var_os("PGSSLROOTCERT").is_some()
        || url.query_pairs().any(|(name, _)| ROOT_CERTIFICATE.contains(&&*name));
    if has_root && matches!(options.get_ssl_mode(), PgSslMode::Require) {
        // As libpq does: a root certificate is given so that it is checked.
        options = options.ssl_mode(PgSslMode::VerifyCa);
    }
    Ok(options)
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
