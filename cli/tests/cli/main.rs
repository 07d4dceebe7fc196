//! The `polipage` command, run as users run it.

mod afterwards;
mod batch;
#[cfg(unix)]
mod chaos;
mod check_api;
mod checks;
mod commands;
#[cfg(target_os = "linux")]
mod containers;
mod conventions;
#[cfg(unix)]
mod erasing;
mod exports;
mod files;
mod folders;
mod guesses;
mod init;
mod inputs;
#[cfg(unix)]
mod interruptions;
mod job_files;
mod libreoffice;
mod life;
mod lookups;
#[cfg(unix)]
mod manual;
mod months;
mod paths;
#[cfg(unix)]
mod paying_again;
mod publishing;
mod reconciling;
mod record;
mod refusals;
mod releases;
mod rules;
mod sheets;
mod slips;
mod support;
mod upgrades;
mod whole;
mod workbooks;
