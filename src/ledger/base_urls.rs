//! Creates a ledger for a base URL, and moves its keys to another base URL.

use std::sync::Arc;

use futures_util::future::try_join_all;

use super::entries::Entries;
use super::page::{Scan, removal, swap};
use crate::client::{BaseUrl, Pending};
use crate::error::{Error, Refusal};
use crate::generated::methods::CONVENTIONS;
use crate::runtime::ledger::{
    Filter, Key, Keys, Only, Row, Swap, failed, marker, moved_scope, not_created,
};
use crate::runtime::policy::{self, Event};

impl<'a> Entries<'a> {
    /// Creates the ledger for this base URL. Returns `false` if it was already created.
    ///
    /// An empty ledger treats every key as new, so outside the sandbox a persistent ledger allows
    /// no renders until it is created. Call this once, as a separate setup step. If a service
    /// called it at start-up, a misspelt address would silently get a new ledger.
    pub fn create(self) -> Pending<'a, bool> {
        self.pending("ledger.create", |keys, _| async move {
            let (own, markers) = (&keys.ledger.namespace.base_url, markers(keys).await?);
            if let Some(new) = moved_to(&markers, own) {
                let message = format!("the ledger's keys of {own} have moved to {new}");
                return Err(Error::refused(Refusal::Moved, message).hint("use that base URL"));
            }
            if markers.iter().any(|(key, _)| key.text == *own) {
                return Ok(false);
            }
            if let Some((old, _)) = moves(&markers).find(|(_, new)| new == own) {
                let message = format!("the move of the ledger's keys from {old} was interrupted");
                return Err(Error::refused(Refusal::Moved, message).hint("move them again"));
            }
            swap(keys, vec![addition(own)]).await.map(|made| made > 0)
        })
    }

    /// Returns the base URLs that the ledger was [created](Self::create) for.
    #[doc(hidden)]
    pub fn base_urls(self) -> Pending<'a, Vec<String>> {
        self.pending("ledger.base_urls", |keys, _| async move {
            let texts = markers(keys).await?.into_iter().map(|(key, _)| key.text);
            Ok(texts.filter(|text| !text.contains(' ')).collect())
        })
    }

    /// Returns the base URL to which this one's keys have [moved](Self::move_from), if any.
    #[doc(hidden)]
    pub fn moved_to(self) -> Pending<'a, Option<String>> {
        self.pending("ledger.moved_to", |keys, _| async move {
            Ok(moved_to(&markers(keys).await?, &keys.ledger.namespace.base_url))
        })
    }

    /// Moves the keys of the `old` base URL to this one, and returns how many were moved.
    ///
    /// All keys outside the sandbox move, in every namespace and tenant. Stop the old URL's clients
    /// first, since they can no longer render. If the move is interrupted, call this again.
    pub fn move_from(self, old: &str) -> Pending<'a, u64> {
        let old = BaseUrl::parse(old, true, &CONVENTIONS).map(|url| url.as_str().to_owned());
        self.pending("ledger.move_from", |keys, _| async move {
            let (old, own, markers) = (old?, &keys.ledger.namespace.base_url, markers(keys).await?);
            if old == *own {
                return Err(Error::invalid("the old base URL is the same as the new one"));
            }
            let is_known = markers.iter().any(|(key, _)| key.text == old);
            if !is_known && moved_to(&markers, &old).as_ref() != Some(own) {
                return Err(not_created(&old));
            }
            // Neither URL can render until all keys have moved, even if the move is interrupted.
            let is_outdated = |text: &str| text == old || text.split(' ').next() == Some(own);
            let outdated = markers.into_iter().filter(|(key, _)| is_outdated(&key.text));
            swap(keys, outdated.map(removal).chain([addition(&format!("{old} {own}"))]).collect())
                .await?;

            let count = move_keys(keys, &old, own).await?;
            swap(keys, vec![addition(own)]).await?;
            Ok(count)
        })
    }
}

/// Merges each entry into its new scope, removes the old row, and returns how many were moved.
async fn move_keys(keys: &Keys, from: &str, to: &str) -> Result<u64, Error> {
    let moved = |key: &Key| moved_scope(&key.scope, from, to, CONVENTIONS.unbilled_environment);
    let (mut scan, mut count) = (Scan::with(keys, Filter { scope: None, only: Only::Any }), 0);
    while let Some(mut rows) = scan.next().await? {
        let mut copies = Vec::new();
        rows.retain(|(key, _)| moved(key).is_some());
        for (key, row) in &rows {
            let Ok(entry) = &row.entry else {
                let message =
                    format!("the key {:?} cannot move, since its entry is damaged", key.text);
                return Err(
                    Error::refused(Refusal::Damaged, message).hint("forget it, and move again")
                );
            };
            let scope = moved(key).unwrap_or_default();
            let target = Keys { ledger: Arc::clone(&keys.ledger), scope };
            copies.push(target.submit(&key.text, Event::Restore(entry.facts.clone())));
        }
        let copied = try_join_all(copies).await?.len();
        if swap(keys, rows.into_iter().map(removal).collect()).await? < copied {
            return Err(failed(format!("a client of {from} is still writing"))
                .hint("stop it, and move again"));
        }
        count += copied as u64;
    }
    Ok(count)
}

async fn markers(keys: &Keys) -> Result<Vec<(Key, Row)>, Error> {
    let filter = Filter { scope: Some(marker("").scope), only: Only::Any };
    Ok(Scan::with(keys, filter).next().await?.unwrap_or_default())
}

/// Returns the old and new base URL of each move, which its marker separates with a space.
fn moves(markers: &[(Key, Row)]) -> impl Iterator<Item = (&str, &str)> {
    markers.iter().filter_map(|(key, _)| key.text.split_once(' '))
}

/// Returns the base URL at the end of the chain of moves from `base_url`, if it has moved.
fn moved_to(markers: &[(Key, Row)], base_url: &str) -> Option<String> {
    let next = |from: &&str| moves(markers).find(|(old, _)| old == from).map(|(_, new)| new);
    std::iter::successors(next(&base_url), next).take(markers.len()).last().map(str::to_owned)
}

fn addition(text: &str) -> Swap {
    Swap { key: marker(text), revision: None, entry: Some(policy::Entry::default()), lease: None }
}
