//! The `polipage` command, run as users run it.

mod batch;
mod commands;
mod files;
#[cfg(unix)]
mod interruptions;
mod support;
