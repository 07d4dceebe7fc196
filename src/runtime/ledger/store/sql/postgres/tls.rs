//! Applies a URL's TLS requirements, or rejects the URL if they cannot be met.
//!
//! Sqlx has no channel binding, and always trusts Mozilla's roots as well as the given one. A valid
//! chain alone thus proves nothing, so every request to authenticate the server gets `verify-full`.

use std::env;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::{CertificateError, RootCertStore};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::parameters::Parameters;
use crate::error::Error;

/// Whether this crate turns on sqlx's TLS. If not, the user may still have done so.
const SQLX_HAS_TLS: bool = cfg!(any(feature = "rustls", feature = "native-tls"));

pub(super) fn protect(
    options: PgConnectOptions,
    parameters: &Parameters,
) -> Result<PgConnectOptions, Error> {
    let has = |name, value| parameters.get(name) == Some(value);
    let (mode, root) = (parameters.get("sslmode"), parameters.get("sslrootcert"));
    let needs_binding = has("channel_binding", "require");
    if root == Some("system") && mode.is_some_and(|mode| mode != "verify-full") {
        // Anybody can get a certificate that the system trusts, for a name of their own.
        return Err(Error::invalid(
            "the ledger's `sslrootcert=system` needs `sslmode=verify-full`",
        ));
    }
    if socket_folder(&options).is_some() {
        if needs_binding {
            let problem =
                "the ledger's `channel_binding=require` needs TLS, and a Unix socket has none";
            return Err(Error::invalid(problem));
        }
        return Ok(options.ssl_mode(PgSslMode::Disable));
    }

    let needs_check = needs_binding || matches!(mode, Some("verify-ca" | "verify-full"));
    let needs_tls = needs_check || mode == Some("require") || has("requiressl", "1");
    if has("sslnegotiation", "direct") && !needs_tls && root != Some("system") {
        return Err(Error::invalid("the ledger's `sslnegotiation=direct` needs `sslmode=require`"));
    }
    if mode == Some("disable") && !needs_tls {
        return Ok(options.ssl_mode(PgSslMode::Disable));
    }
    let options = match (root, default_file("root.crt").filter(|_| needs_tls)) {
        (Some("system"), _) => options.ssl_root_cert_from_pem(system_roots()),
        (Some(file), _) => options.ssl_root_cert(file),
        (None, Some(file)) => options.ssl_root_cert(file),
        (None, None) if needs_check => options.ssl_root_cert_from_pem(system_roots()),
        // If sqlx has no TLS, `Prefer` would silently send the login in plain text.
        (None, None) if needs_tls || !SQLX_HAS_TLS => {
            return Ok(options.ssl_mode(PgSslMode::Require));
        }
        (None, None) => return Ok(options.ssl_mode(PgSslMode::Prefer)),
    };
    if let Some(list) = default_file("root.crl") {
        let problem = format!("the ledger cannot check the revocations in {}", list.display());
        return Err(Error::invalid(problem).hint("move that file away, to connect without it"));
    }
    Ok(options.ssl_mode(PgSslMode::VerifyFull))
}

/// Returns the path of a file that libpq reads by default, if it exists.
fn default_file(name: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(".postgresql").join(name)).filter(|file| file.exists())
}

/// Returns a hint if `error` means that rustls rejected the server's certificate.
pub(super) fn hint(error: &sqlx::Error) -> Option<&'static str> {
    let cause = match error {
        sqlx::Error::Io(error) => error.get_ref()?.downcast_ref(),
        sqlx::Error::Tls(error) => error.downcast_ref(),
        _ => None,
    };
    let rustls::Error::InvalidCertificate(problem) = cause? else { return None };
    match problem {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            Some("name the file of the server's CA in `sslrootcert`")
        }
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            Some(
                "`host` must be in the certificate's subjectAltName, since a common name does not count. \
             To connect by address, give that as `hostaddr`",
            )
        }
        CertificateError::BadEncoding | CertificateError::Other(_) => Some(
            "rustls is stricter about a certificate's form than libpq: issue one of version 3, \
             with a subjectAltName and with CA:FALSE",
        ),
        _ => None,
    }
}

/// Returns the Unix socket's directory, if sqlx will connect to one. PostgreSQL has no TLS there.
pub(super) fn socket_folder(options: &PgConnectOptions) -> Option<String> {
    let host = Some(options.get_host()).filter(|host| host.starts_with('/'));
    options.get_socket().map(|folder| folder.display().to_string()).or(host.map(str::to_owned))
}

/// Returns the system's root certificates as PEM.
fn system_roots() -> Vec<u8> {
    let mut pem = String::new();
    for root in rustls_native_certs::load_native_certs().certs {
        // A system may list a root that rustls cannot read, and sqlx would fail on that one.
        if RootCertStore::empty().add(root.clone()).is_ok() {
            let root = STANDARD.encode(root);
            pem += &format!("-----BEGIN CERTIFICATE-----\n{root}\n-----END CERTIFICATE-----\n");
        }
    }
    pem.into_bytes()
}
