//! The clients that commands use. The API key and the base URL come from the environment, and from no file.

use std::env;

use anyhow::{Result, ensure};
use polipage::ledger::{Entry, Ledger};
use polipage::{Client, ClientBuilder};

/// How many of a ledger's entries are in memory at a time.
const PAGE_SIZE: usize = 1000;

pub(crate) fn has_key() -> bool {
    env::var_os("POLI_PAGE_API_KEY").is_some_and(|key| !key.is_empty())
}

pub(crate) fn builder() -> Result<ClientBuilder> {
    ensure!(
        has_key(),
        "set POLI_PAGE_API_KEY to your API key or, to try things without one, start `polipage fake`"
    );
    Ok(ClientBuilder::from_env())
}

pub(crate) fn client() -> Result<Client> {
    Ok(builder()?.build()?)
}

/// A client that only looks into a ledger. Its API key is no real one: it just names the environment.
pub(crate) fn to_ledger(ledger: Ledger, environment: &str, base_url: &str) -> Result<Client> {
    let builder = Client::builder().api_key(format!("pp_{environment}_{:032}", 0));
    Ok(builder.base_url(base_url).allow_http(true).ledger(ledger).build()?)
}

pub(crate) async fn each_entry(
    client: &Client,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let mut cursor = None;
    loop {
        let page = client.ledger().list(cursor.as_deref(), PAGE_SIZE).await?;
        page.entries.into_iter().try_for_each(&mut visit)?;
        cursor = page.next;
        if cursor.is_none() {
            return Ok(());
        }
    }
}
