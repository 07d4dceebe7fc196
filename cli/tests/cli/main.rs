//! Tests the `polipage` command by running it as users do.

mod audit;
mod batch;
#[cfg(unix)]
mod chaos;
mod check_api;
mod checks;
mod commands;
mod completeness;
#[cfg(target_os = "linux")]
mod containers;
mod conventions;
#[cfg(unix)]
mod erasing;
mod exports;
mod files;
mod folders;
mod heuristics;
mod init;
mod inputs;
#[cfg(unix)]
mod interruptions;
mod job_files;
mod libreoffice;
mod lifecycle;
mod lookups;
#[cfg(unix)]
mod manual;
mod mistakes;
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
mod support;
mod upgrades;
mod workbooks;
