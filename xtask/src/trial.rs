//! `cargo xtask try`: generates any OpenAPI file beside our runtime, and compiles it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};

use crate::codegen::{self, Refusal};
use crate::spec::Api;

/// The modules that generated code builds on. The others know this API's own types.
const MODULES: [&str; 7] =
    ["background", "binding", "client", "error", "response", "runtime", "wire"];

/// How a spec fared. `Display` tells it.
#[derive(Debug)]
pub struct Trial {
    /// How many operations were generated.
    pub generated: usize,
    /// The operations that were not.
    pub refusals: Vec<Refusal>,
    /// What is wrong outside any operation.
    pub problems: Vec<String>,
}

impl Trial {
    /// Whether all came through.
    pub fn is_whole(&self) -> bool {
        self.refusals.is_empty() && self.problems.is_empty()
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.generated + self.refusals.len();
        writeln!(f, "{} of {total} operations came through", self.generated)?;
        for problem in &self.problems {
            writeln!(f, "- {problem}")?;
        }
        for Refusal { route, reasons } in &self.refusals {
            reasons.iter().try_for_each(|reason| writeln!(f, "- {route}: {reason}"))?;
        }
        Ok(())
    }
}

/// Generates what it can of a spec, in memory.
pub fn generate(text: &str) -> Result<(codegen::Files, Trial)> {
    let (api, refusals) = codegen::sift(&Api::parse(text)?);
    let (files, _) = codegen::bindings(&api)?;
    Ok((files, Trial { generated: api.operations.len(), refusals, problems: api.problems }))
}

/// Makes a crate of the spec at `path`, in a scratch folder, and compiles it. Gives the folder too.
pub fn run(root: &Path, path: &Path) -> Result<(Trial, PathBuf)> {
    let place = || path.display().to_string();
    let (files, trial) =
        generate(&fs::read_to_string(path).with_context(place)?).with_context(place)?;

    let target = env::var_os("CARGO_TARGET_DIR").map_or(root.join("target/try"), PathBuf::from);
    let scratch = target.join("specs").join(path.file_name().with_context(place)?);
    _ = fs::remove_dir_all(&scratch);
    write_runtime(root, &scratch)?;
    files.write(&scratch)?;

    let cargo = Command::new(env!("CARGO"))
        .args(["check", "--quiet", "--features", "schemars"])
        .current_dir(&scratch)
        .env("CARGO_TARGET_DIR", std::path::absolute(&target)?)
        .status()?;
    ensure!(cargo.success(), "the code in {} does not compile: that is a bug", scratch.display());
    Ok((trial, scratch))
}

fn write_runtime(root: &Path, scratch: &Path) -> Result<()> {
    let mut library =
        "//! A trial of another spec.\n#![allow(dead_code, unused_imports, unused_macros)]\n#![deny(warnings)]\n"
            .to_owned();
    fs::create_dir_all(scratch.join("src"))?;
    for module in MODULES {
        let folder = root.join("src").join(module);
        let source =
            if folder.is_dir() { folder.join("mod.rs") } else { folder.with_extension("rs") };
        library += &format!("#[path = {:?}]\nmod {module};\n", std::path::absolute(source)?);
    }
    library += "mod generated;\npub mod types { pub use crate::generated::types::*; }\n";
    library += "pub use client::{Call, Client};\n";
    fs::write(scratch.join("src/lib.rs"), library)?;

    // The SDK's own features and dependencies, at the versions of its lock file.
    let manifest = fs::read_to_string(root.join("Cargo.toml"))?;
    let needs =
        manifest.split_once("[features]").and_then(|(_, it)| it.split_once("[dev-dependencies]"));
    let (needs, _) = needs.context("Cargo.toml has changed its layout")?;
    let package = "[package]\nname = \"trial\"\nedition = \"2024\"\n[workspace]\n[profile.dev]\ndebug = false";
    fs::write(scratch.join("Cargo.toml"), format!("{package}\n[features]{needs}"))?;
    fs::copy(root.join("Cargo.lock"), scratch.join("Cargo.lock"))?;
    Ok(())
}
