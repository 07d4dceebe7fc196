//! A ledger's entries, a page at a time.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::entry::{Entry, EntryState};
use crate::error::Error;
use crate::runtime::ledger::{Filter, Key, Keys};

/// How many rows to read at a time, so that renders go on meanwhile.
const ROWS_PER_STEP: usize = 1000;

/// A part of a longer list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The entries.
    pub entries: Vec<Entry>,
    /// The cursor of the next page, unless this is known to be the last. It is safe in a URL.
    pub next: Option<String>,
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
    let is_wanted = |entry: &Entry| !filter.only_doubts || entry.state == EntryState::InDoubt;
    let mut entries = Vec::new();
    // One row more than the page holds shows whether another page follows.
    let size = if filter.only_doubts { ROWS_PER_STEP } else { limit.min(ROWS_PER_STEP) + 1 };
    loop {
        let (filter, start) = (filter.clone(), after.clone());
        let step = keys
            .ledger
            .step(move |store| async move { store.list(&filter, start.as_ref(), size).await });
        let rows = step.await?;
        let is_last_step = rows.len() < size;
        for (key, row) in rows {
            let entry = Entry::new(&keys.ledger.namespace, key.clone(), row.entry, row.updated_at);
            if let Some(entry) = entry.filter(is_wanted) {
                if entries.len() == limit {
                    return Ok(Page { entries, next: after.as_ref().map(write_cursor) });
                }
                entries.push(entry);
            }
            after = Some(key);
        }
        if is_last_step {
            return Ok(Page { entries, next: None });
        }
    }
}

fn write_cursor(key: &Key) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(format!("{}\n{}", key.scope, key.text))
}

fn read_cursor(cursor: &str) -> Result<Key, Error> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).unwrap_or_default();
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let (scope, key) = text
        .and_then(|text| text.split_once('\n'))
        .ok_or_else(|| Error::invalid("the cursor is not one that a page of this list gave"))?;
    Ok(Key { scope: scope.into(), text: key.to_owned() })
}
