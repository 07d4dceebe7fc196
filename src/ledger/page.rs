//! Reads or removes a ledger's rows a page at a time.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::entry::{Entry, EntryState};
use crate::error::Error;
use crate::runtime::ledger::{Filter, Key, Keys, Only, Row, Swap};
use crate::runtime::policy::Phase;

/// How many rows to read at a time, so that a long scan does not block renders.
const ROWS_PER_STEP: usize = 1000;

/// One page of a list of entries.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The entries on this page.
    pub entries: Vec<Entry>,
    /// The URL-safe cursor of the next page, or `None` if this page is known to be the last.
    pub next: Option<String>,
}

/// A scan that reads a store's rows in chunks.
pub(super) struct Scan<'a> {
    keys: &'a Keys,
    filter: Filter,
    after: Option<Key>,
    size: usize,
    is_done: bool,
}

impl<'a> Scan<'a> {
    /// Starts a scan of the scope of `keys`.
    pub(super) fn of(keys: &'a Keys, only: Only) -> Self {
        Self::with(keys, Filter { scope: Some(Arc::clone(&keys.scope)), only })
    }

    pub(super) fn with(keys: &'a Keys, filter: Filter) -> Self {
        Self { keys, filter, after: None, size: ROWS_PER_STEP, is_done: false }
    }

    pub(super) async fn next(&mut self) -> Result<Option<Vec<(Key, Row)>>, Error> {
        if self.is_done {
            return Ok(None);
        }
        let (filter, start, size) = (self.filter.clone(), self.after.take(), self.size);
        let rows = self
            .keys
            .ledger
            .step(move |store| async move { store.list(&filter, start.as_ref(), size).await })
            .await?;
        self.is_done = rows.len() < size;
        self.after = rows.last().map(|(key, _)| key.clone());
        Ok(Some(rows))
    }
}

pub(super) async fn read(
    keys: &Keys,
    filter: Filter,
    cursor: Option<String>,
    limit: usize,
) -> Result<Page, Error> {
    if limit == 0 {
        return Err(Error::invalid("a page's limit must be at least 1"));
    }
    let mut after = cursor.as_deref().map(read_cursor).transpose()?;
    let only_doubts = filter.only == Only::Doubts;
    let is_wanted = |entry: &Entry| match entry.state {
        EntryState::Damaged => true,
        EntryState::Free => false,
        _ => !only_doubts || entry.stored.phase(&entry.stored.state()) == Phase::InDoubt,
    };
    // Reading one extra row shows whether another page follows.
    let size = if only_doubts { ROWS_PER_STEP } else { limit.min(ROWS_PER_STEP) + 1 };
    let mut scan = Scan { keys, filter, after: after.clone(), size, is_done: false };
    let mut entries = Vec::new();
    while let Some(rows) = scan.next().await? {
        for (key, row) in rows {
            let entry = Entry::of(&keys.ledger.namespace, key.clone(), row.entry, row.updated_at);
            if let Some(entry) = entry.filter(is_wanted) {
                if entries.len() == limit {
                    return Ok(Page { entries, next: after.as_ref().map(write_cursor) });
                }
                entries.push(entry);
            }
            after = Some(key);
        }
    }
    Ok(Page { entries, next: None })
}

fn write_cursor(key: &Key) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(format!("{}\n{}", key.scope, key.text))
}

fn read_cursor(cursor: &str) -> Result<Key, Error> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).unwrap_or_default();
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let (scope, key) = text
        .and_then(|text| text.split_once('\n'))
        .ok_or_else(|| Error::invalid("the cursor did not come from a page of this list"))?;
    Ok(Key { scope: scope.into(), text: key.to_owned() })
}

pub(super) fn removal((key, row): (Key, Row)) -> Swap {
    Swap { key, revision: Some(row.revision), entry: None, lease: None }
}

/// Applies the swaps and returns how many succeeded. A row that changed since it was read is skipped.
pub(super) async fn swap(keys: &Keys, swaps: Vec<Swap>) -> Result<usize, Error> {
    if swaps.is_empty() {
        return Ok(0);
    }
    Ok(keys.ledger.step(|store| async move { store.swap(&swaps).await }).await?.len())
}
