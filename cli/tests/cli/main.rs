//! The `polipage` command, run as users run it.

mod batch;
mod check_api;
mod commands;
mod conventions;
mod exports;
mod files;
mod guesses;
mod inputs;
#[cfg(unix)]
mod interruptions;
mod life;
#[cfg(unix)]
mod manual;
mod record;
mod support;
mod workbooks;
