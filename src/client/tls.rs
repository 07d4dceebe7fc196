//! The code that depends on which TLS feature is enabled.

use crate::error::Error;

const HAS_TLS: bool =
    cfg!(any(feature = "rustls", feature = "rustls-no-provider", feature = "native-tls"));

/// Rejects a TLS setup with which reqwest would panic, or fail every call.
pub(super) fn check(base_url: &str) -> Result<(), Error> {
    if !HAS_TLS && base_url.starts_with("https://") {
        return Err(Error::invalid("polipage was built without TLS")
            .hint("turn on its feature `rustls`, `native-tls` or `rustls-no-provider`"));
    }
    #[cfg(all(
        feature = "rustls-no-provider",
        not(any(feature = "rustls", feature = "native-tls"))
    ))]
    if rustls::crypto::CryptoProvider::get_default().is_none() {
        return Err(Error::invalid("rustls has no crypto provider")
            .hint("call `install_default` on yours before you build a client"));
    }
    Ok(())
}

/// Keeps reqwest from loading the system's root certificates.
pub(super) fn without_roots(builder: reqwest::ClientBuilder) -> reqwest::ClientBuilder {
    #[cfg(any(feature = "rustls", feature = "rustls-no-provider", feature = "native-tls"))]
    let builder = builder.tls_certs_only([]);
    builder
}
