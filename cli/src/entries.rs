//! Helpers for reading many ledger entries.

use anyhow::Result;
use polipage::ledger::{Entries, Entry};

/// The number of concurrent lookups. The ledger serves concurrent lookups in one round trip.
pub(crate) const CONCURRENT_LOOKUPS: usize = 256;

/// The number of ledger entries that are in memory at a time.
const PAGE_SIZE: usize = 1000;

pub(crate) async fn for_each_entry(
    entries: Entries<'_>,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let mut cursor = None;
    loop {
        let page = entries.list(cursor.as_deref(), PAGE_SIZE).await?;
        page.entries.into_iter().try_for_each(&mut visit)?;
        cursor = page.next;
        if cursor.is_none() {
            return Ok(());
        }
    }
}
