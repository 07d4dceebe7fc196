//! Builds the API clients. The API key and the base URL come only from environment variables.

use std::env;

use anyhow::{Result, ensure};
use polipage::{Client, ClientBuilder};

/// The download limit: far above any invoice, yet several endless downloads still fit on the disk.
const MAX_FILE_BYTES: u64 = 256 << 20;

pub(crate) fn has_key() -> bool {
    env::var_os("POLI_PAGE_API_KEY").is_some_and(|key| !key.is_empty())
}

pub(crate) fn builder() -> Result<ClientBuilder> {
    ensure!(
        has_key(),
        "set POLI_PAGE_API_KEY to your API key or, to try things without one, start `polipage fake`"
    );
    Ok(ClientBuilder::from_env().max_file_bytes(MAX_FILE_BYTES))
}

pub(crate) fn client() -> Result<Client> {
    Ok(builder()?.build()?)
}
