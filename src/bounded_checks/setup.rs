//! The client and the ledger's writer that the checks start from.

use std::sync::Arc;

use tokio::runtime::Handle;

use crate::builder::ClientBuilder;
use crate::client::Client;
use crate::runtime::ledger::{Store, Writer};

/// Returns a client builder that loads no root certificates, as requests go to a simulated server.
pub(super) fn builder(api_key: &str) -> ClientBuilder {
    Client::builder()
        .api_key(api_key)
        .base_url("http://127.0.0.1:1")
        .configure_http(|http| http.tls_certs_only([]))
}

/// Returns a ledger writer that runs on the test's own runtime, and so uses the test's clock.
pub(super) fn writer(store: Arc<dyn Store>) -> Arc<Writer> {
    Writer::on(Handle::current(), None, store, Some("sandbox"))
}
