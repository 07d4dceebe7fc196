//! `cargo xtask`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, panic};

use anyhow::{Context, Result};
use clap::Parser;
use xtask::codegen;

/// Generates polipage's bindings from the spec, and reviews changes to it.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerates src/generated from the spec
    Codegen {
        /// Write nothing, and fail with a diff if anything is out of date
        #[arg(long)]
        check: bool,
    },
}

fn main() -> ExitCode {
    // The generator reports progenitor's panics itself, as errors that name a place in the spec.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.location().is_none_or(|place| place.file().starts_with("xtask")) {
            report(panic);
        }
    }));
    match run(Task::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Whether the task found all in order.
fn run(task: Task) -> Result<bool> {
    // Read when run, not when built: a copy of the project may share this binary.
    let manifest_dir =
        PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?);
    let root = manifest_dir.parent().context("xtask is not inside a project")?;
    match task {
        Task::Codegen { check: true } => check(root),
        Task::Codegen { check: false } => {
            for path in codegen::generate(root)?.write(root)? {
                eprintln!("updated {path}");
            }
            Ok(true)
        }
    }
}

fn check(root: &Path) -> Result<bool> {
    let diff = codegen::generate(root)?.diff(root);
    if !diff.is_empty() {
        print!("{diff}");
        eprintln!("error: the generated code is out of date: run `cargo xtask codegen`");
    }
    Ok(diff.is_empty())
}
