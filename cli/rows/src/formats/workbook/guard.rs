//! Catches panics in the workbook libraries, which can index out of bounds in a damaged file.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Error, Result, anyhow};

thread_local! {
    static IS_IN_A_LIBRARY: Cell<bool> = const { Cell::new(false) };
}

/// Converts an error or a panic in a library call into our error. `call` must run none of our own
/// code, so that our own panics are not hidden.
pub(super) fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_IN_A_LIBRARY.get() {
                usual(panic);
            }
        }));
    });
    IS_IN_A_LIBRARY.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_IN_A_LIBRARY.set(false);
    outcome.map_err(|_| unreadable("it is damaged"))?.map_err(unreadable)
}

pub(super) fn unreadable(cause: impl Display) -> Error {
    anyhow!(
        "the workbook cannot be read ({cause}): save it again, with no password, as .xlsx or CSV"
    )
}
