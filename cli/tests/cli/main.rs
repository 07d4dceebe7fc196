//! The `polipage` command, run as users run it.

mod batch;
#[cfg(unix)]
mod chaos;
mod check_api;
mod commands;
mod conventions;
#[cfg(unix)]
mod erasing;
mod exports;
mod files;
mod guesses;
mod inputs;
#[cfg(unix)]
mod interruptions;
mod life;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod reconciling;
mod record;
mod releases;
mod support;
mod workbooks;
