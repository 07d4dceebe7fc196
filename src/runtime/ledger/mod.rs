//! Carries the policy's events to a ledger's store, and its verdicts back.
//!
//! | Part | One for each | Its job |
//! | --- | --- | --- |
//! | [`Keeper`] | `Ledger` and its clones | The thread, the store, and the one line of writes |
//! | [`Desk`] | client that was built | The namespace, and renewing the leases |
//! | [`Account`] | tenant | The scope of its keys |
//! | [`Claim`] | keyed call | That call's events |

mod claim;
mod desk;
pub(crate) mod fingerprint;
mod inbox;
mod keeper;
mod namespace;
mod round;
mod store;

use std::time::Duration;

pub(super) use claim::Claim;
pub(crate) use desk::{Account, Desk};
pub(crate) use inbox::Unwritten;
pub(crate) use keeper::Keeper;
pub(crate) use namespace::Namespace;
pub(crate) use store::{Filter, Key, Row, Store, Swap, millis, now_in_millis};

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
