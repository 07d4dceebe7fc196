//! Step 3: the ledger. The policy decides how a key's entry changes, and this module does the I/O.
//!
//! A write goes from a call's [`Claim`] to the [`Writer`], which commits it to the [`Store`].
//!
//! | File | One for each | Its job |
//! | --- | --- | --- |
//! | `claim` | keyed call | Reports the outcomes of that call's attempts |
//! | `lease` | client | Renews the leases of running calls |
//! | `open` | client | Gives each tenant its keys, and closes the ledger |
//! | `writer/` | `Ledger` and its clones | Queues events, applies the policy, commits in rounds |
//! | `store/` | `Ledger` and its clones | Stores entries in memory or SQL, unaware of calls |
//!
//! `namespace` and `fingerprint` define a key's scope and the hash of its input. The public API is
//! in `crate::ledger`.

mod claim;
pub(crate) mod fingerprint;
mod lease;
mod namespace;
mod open;
mod store;
mod writer;

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;

pub(crate) use claim::Listener;
pub(super) use claim::{Claim, Written};
pub(crate) use namespace::{Namespace, marker, moved_scope};
pub(crate) use open::{Keys, OpenLedger};
pub(crate) use store::memory::Memory;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) use store::sql;
pub(crate) use store::{Filter, Key, Only, Row, Store, Swap, now_in_millis};
pub(crate) use writer::{Reply, Unwritten, Writer};

use crate::error::{Error, ErrorKind, Refusal};

/// The default timeout of one store operation. It is long enough for a database restart, and is
/// half of an attempt's default timeout.
pub(crate) const STORE_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Ledger, message)
}

fn timed_out(timeout: Duration) -> Error {
    failed(format!("the ledger did not respond within {timeout:?}"))
}

pub(crate) fn erased(key: &str) -> Error {
    Error::new(ErrorKind::Erased, format!("the key {key:?} was erased"))
}

pub(crate) fn forgotten(key: &str) -> Error {
    Error::refused(
        Refusal::Forgotten,
        format!("the ledger has forgotten the key {key:?}, which is paid for"),
    )
    .hint("restore it from your own record")
}

pub(crate) fn not_created(base_url: &str) -> Error {
    let message = format!("the ledger was not created for {base_url}, so every key would be new");
    Error::refused(Refusal::NotCreated, message).hint(
        "check the ledger's address. If it is meant to be new, run `polipage ledger create` or \
         `client.ledger().create()` once. If the API has moved, use `polipage ledger move` or `move_from`",
    )
}

/// Rejects a key that PostgreSQL could not index or store, since one bad row fails an entire round.
pub(crate) fn check_key(key: &str) -> Result<(), Error> {
    const MAX_KEY_BYTES: usize = 1024;
    if key.len() > MAX_KEY_BYTES || key.contains('\0') {
        return Err(Error::invalid(format!(
            "with a ledger, an idempotency key may have at most {MAX_KEY_BYTES} bytes, and no NUL"
        )));
    }
    Ok(())
}

/// Converts a panic in `step` into an error, so that it cannot end the task that all calls wait for.
async fn without_panic(step: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    AssertUnwindSafe(step)
        .catch_unwind()
        .await
        .unwrap_or_else(|_| Err(failed("the ledger's writer panicked")))
}
