//! Which certificate a PostgreSQL server must show, by libpq's rules as far as sqlx allows.
//!
//! Sqlx always trusts Mozilla's public roots, and can only add to them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::RootCertStore;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::error::Error;

const ANY_PUBLIC_CERTIFICATE: &str = "the ledger accepts a publicly signed certificate of any \
    host, whatever its `sslrootcert`: set `sslmode=verify-full`, which checks the host's name";

/// `root` is the `sslrootcert`, and `has_mode` says whether an `sslmode` was given.
pub(super) fn as_libpq(
    mut options: PgConnectOptions,
    root: Option<&str>,
    has_mode: bool,
    warnings: &mut Vec<String>,
) -> Result<PgConnectOptions, Error> {
    let wants_system_roots = root == Some("system");
    if wants_system_roots && has_mode && !matches!(options.get_ssl_mode(), PgSslMode::VerifyFull) {
        // Anybody can get a certificate that the system trusts, for a name of their own.
        return Err(Error::invalid(
            "the ledger's `sslrootcert=system` needs `sslmode=verify-full`",
        ));
    }
    if socket_folder(&options).is_some() {
        return Ok(options.ssl_mode(PgSslMode::Disable));
    }
    if wants_system_roots {
        return Ok(options.ssl_mode(PgSslMode::VerifyFull).ssl_root_cert_from_pem(system_roots()?));
    }

    if root.is_some() && matches!(options.get_ssl_mode(), PgSslMode::Require) {
        // A root certificate is given so that it is checked.
        options = options.ssl_mode(PgSslMode::VerifyCa);
    }
    if matches!(options.get_ssl_mode(), PgSslMode::VerifyCa) {
        warnings.push(ANY_PUBLIC_CERTIFICATE.to_owned());
    }
    Ok(options)
}

/// The folder of the Unix socket, if sqlx will connect to one. PostgreSQL speaks no TLS there.
pub(super) fn socket_folder(options: &PgConnectOptions) -> Option<String> {
    let host = Some(options.get_host()).filter(|host| host.starts_with('/'));
    options.get_socket().map(|folder| folder.display().to_string()).or(host.map(str::to_owned))
}

/// In PEM.
fn system_roots() -> Result<Vec<u8>, Error> {
    let mut pem = String::new();
    for root in rustls_native_certs::load_native_certs().certs {
        // A system may list a root that rustls cannot read, and sqlx would fail on that one.
        if RootCertStore::empty().add(root.clone()).is_ok() {
            let root = STANDARD.encode(root);
            pem += &format!("-----BEGIN CERTIFICATE-----\n{root}\n-----END CERTIFICATE-----\n");
        }
    }
    if pem.is_empty() {
        let error =
            Error::invalid("the ledger has `sslrootcert=system`, and the system has no roots");
        return Err(error.hint("install its CA certificates, or name a file"));
    }
    Ok(pem.into_bytes())
}
