//! Step 3: the ledger. The policy decides what becomes of a key, and this carries it out.
//!
//! A write goes from a call's [`Claim`] to the [`Writer`], which commits it to the [`Store`].
//!
//! | File | One for each | Its job |
//! | --- | --- | --- |
//! | `claim` | keyed call | Says what that call's attempts did |
//! | `lease` | client | Renews the claims of live calls |
//! | `open` | client | Gives each tenant its keys, and closes |
//! | `writer/` | `Ledger` and its clones | Queues events, asks the policy, and commits them in rounds |
//! | `store/` | the same | Holds entries in memory or in SQL. It knows no calls. |
//!
//! `namespace` and `fingerprint` define a key's scope and its input's hash. `crate::ledger` is what
//! users see of all this.

mod claim;
pub(crate) mod fingerprint;
mod lease;
mod namespace;
mod open;
mod store;
mod writer;

use std::time::Duration;

pub(super) use claim::Claim;
pub(crate) use namespace::Namespace;
pub(crate) use open::{Keys, OpenLedger};
pub(crate) use store::memory::Memory;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) use store::sql;
pub(crate) use store::{Filter, Key, Row, Store, Swap, millis, now_in_millis};
pub(crate) use writer::{Unwritten, Writer};

use crate::error::{Error, ErrorKind};

/// How long a store may take over one step. It outlasts a database's restart, and is half of an
/// attempt's default timeout.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Ledger, message)
}

fn too_slow() -> Error {
    failed(format!("the ledger did not answer within {PATIENCE:?}"))
}
