//! Libpq's connection parameters and environment variables, and how the ledger handles each.

use std::collections::BTreeMap;
use std::env;

use crate::error::Error;
use Handling::{Ignored, OneOf, Own, Sqlx};

#[derive(Clone, Copy, PartialEq)]
enum Handling {
    /// The parameter is passed to sqlx.
    Sqlx,
    /// The parameter is handled by `tls` or `url`.
    Own,
    /// The parameter is ignored: it does not affect security, and providers put it in their URLs.
    Ignored,
    /// Only these values are accepted. Any other is misspelt, or requires something sqlx cannot do.
    OneOf(&'static [&'static str]),
}

/// A rule that accepts only the empty value, which libpq treats as unset.
const REFUSED: Handling = OneOf(&[""]);

/// Each parameter, with its environment variable unless sqlx reads that itself or it has no effect.
const KNOWN: &[(&str, Option<&str>, Handling)] = &[
    ("host", Some("PGHOST"), Sqlx),
    ("hostaddr", Some("PGHOSTADDR"), Sqlx),
    ("port", Some("PGPORT"), Sqlx),
    ("application_name", None, Sqlx),
    ("dbname", None, Sqlx),
    ("options", None, Sqlx),
    ("password", None, Sqlx),
    ("sslcert", None, Sqlx),
    ("sslkey", None, Sqlx),
    ("user", None, Sqlx),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT"), Own),
    ("sslrootcert", Some("PGSSLROOTCERT"), Own),
    ("sslmode", Some("PGSSLMODE"), OneOf(SSL_MODES)),
    ("channel_binding", Some("PGCHANNELBINDING"), OneOf(&["disable", "prefer", "require"])),
    ("requiressl", Some("PGREQUIRESSL"), OneOf(&["", "0", "1"])),
    ("sslnegotiation", Some("PGSSLNEGOTIATION"), OneOf(&["postgres", "direct"])),
    ("gssencmode", Some("PGGSSENCMODE"), OneOf(&["disable", "prefer"])),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION"), OneOf(UP_TO_TLS_1_2)),
    ("sslcertmode", Some("PGSSLCERTMODE"), OneOf(&["allow"])),
    ("sslsni", Some("PGSSLSNI"), OneOf(&["1"])),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS"), OneOf(WRITABLE)),
    ("require_auth", Some("PGREQUIREAUTH"), REFUSED),
    ("requirepeer", Some("PGREQUIREPEER"), REFUSED),
    ("sslcrl", Some("PGSSLCRL"), REFUSED),
    ("sslcrldir", Some("PGSSLCRLDIR"), REFUSED),
    // A service file may name another server, or set any of the parameters above.
    ("service", Some("PGSERVICE"), REFUSED),
    ("client_encoding", None, Ignored),
    ("fallback_application_name", None, Ignored),
    ("gssdelegation", None, Ignored),
    ("gsslib", None, Ignored),
    ("keepalives", None, Ignored),
    ("keepalives_count", None, Ignored),
    ("keepalives_idle", None, Ignored),
    ("keepalives_interval", None, Ignored),
    ("krbsrvname", None, Ignored),
    ("load_balance_hosts", None, Ignored),
    ("passfile", None, Ignored),
    ("ssl_max_protocol_version", None, Ignored),
    ("sslcompression", None, Ignored),
    ("tcp_user_timeout", None, Ignored),
];

const SSL_MODES: &[&str] = &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/// The accepted minimum versions. Rustls has none below 1.2, and sqlx cannot make it require 1.3.
const UP_TO_TLS_1_2: &[&str] = &["", "TLSv1", "TLSv1.1", "TLSv1.2"];
/// The accepted session types. A standby rejects the ledger's writes, so it cannot allow a render.
const WRITABLE: &[&str] = &["any", "read-write", "primary", "prefer-standby"];

/// The parameters that have a value, from the URL or else from the environment.
pub(super) struct Parameters(BTreeMap<&'static str, String>);

impl Parameters {
    /// Validates and collects the parameters. If the URL repeats one, the last value wins.
    pub(super) fn new(in_url: &[(String, String)]) -> Result<Self, Error> {
        let is_known = |name: &str| KNOWN.iter().any(|(known, ..)| *known == name);
        if let Some((name, _)) = in_url.iter().find(|(name, _)| !is_known(name)) {
            // Ignoring a typo such as `ssl_mode=require` could connect without encryption.
            let problem = format!("the ledger's URL has `{name}`, which is not supported");
            return Err(Error::invalid(problem).hint("check its spelling, or leave it out"));
        }

        let mut values = BTreeMap::new();
        for &(name, variable, used) in KNOWN {
            let own = in_url.iter().rfind(|(given, _)| given == name);
            let inherited = || {
                let value = env::var_os(variable?)?;
                Some((variable?, value.to_string_lossy().into_owned()))
            };
            let Some((source, value)) = own.map(|it| (name, it.1.clone())).or_else(inherited)
            else {
                continue;
            };
            if let OneOf(accepted) = used
                && !accepted.contains(&value.as_str())
            {
                return Err(unsupported(source, accepted));
            }
            if !value.is_empty() {
                values.insert(name, value);
            }
        }
        Ok(Self(values))
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn for_sqlx(&self) -> impl Iterator<Item = (&str, &str)> {
        let names = KNOWN.iter().filter(|(.., used)| *used == Sqlx).map(|(name, ..)| *name);
        names.filter_map(|name| Some((name, self.get(name)?)))
    }
}

fn unsupported(source: &str, accepted: &[&str]) -> Error {
    let accepted =
        Vec::from_iter(accepted.iter().copied().filter(|value| !value.is_empty())).join(", ");
    if accepted.is_empty() {
        return Error::invalid(format!("the ledger does not support `{source}`"))
            .hint("leave it out, and let `sslmode=verify-full` authenticate the server");
    }
    Error::invalid(format!("the ledger's `{source}` must be one of {accepted}"))
}
