//! `cargo xtask judge`: checks a generated client's requests with an independent implementation.
//!
//! This module builds the client and a driver for it. The Python code in `xtask/judge/` generates
//! values from the original spec, and validates each request against the spec with openapi-core.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::codegen;
use crate::spec::{Api, Document, Findings};
use crate::trial::{self, ScratchCrate, TrialReport};

/// The source of a spec's client, ready to be built.
#[derive(Debug)]
pub struct ConformanceRun {
    /// The result of generation. Only the operations that were generated are checked.
    pub trial: TrialReport,
    scratch: ScratchCrate,
    /// The path of `xtask/judge/`.
    checker_dir: PathBuf,
}

impl ConformanceRun {
    /// Generates the client of the spec at `path`.
    pub fn prepare(root: &Path, path: &Path) -> Result<Self> {
        let document = Document::open(path)?;
        let spec = document.root.clone();
        let (api, trial) = trial::supported_subset(&Api::of(document));
        let (mut files, plan) = codegen::judge_bindings(&api.model(&mut Findings::default())?)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let unions = &api.written_alternatives;
        let given = json!({ "name": name, "spec": spec, "plan": plan, "unions": unions });
        files.add("plan.json", given.to_string());
        files.add("src/main.rs", "fn main() {\n    trial::driver::main();\n}\n".to_owned());

        let checker_dir = std::path::absolute(root.join("xtask/judge"))?;
        let modules =
            format!("mod calls;\n#[path = {:?}]\npub mod driver;\n", checker_dir.join("driver.rs"));
        let scratch = ScratchCrate::new(root, "judged", path, &modules)?;
        files.write(&scratch.folder)?;
        Ok(Self { trial, scratch, checker_dir })
    }

    /// Returns the folder of the client's crate.
    #[must_use]
    pub fn folder(&self) -> &Path {
        &self.scratch.folder
    }

    /// Builds the client and returns the checker's command, which prints findings and exits 1 on any.
    pub fn command(&self) -> Result<Command> {
        self.scratch.cargo(&["build"])?;
        let driver = self.scratch.target.join("debug").join(&self.scratch.package);
        let mut command = Command::new(self.python()?);
        command
            .arg("-B")
            .arg(self.checker_dir.join("judge.py"))
            .arg(self.folder().join("plan.json"))
            .arg(driver);
        Ok(command)
    }

    /// Returns a Python with the checker's packages, which are reinstalled when their list changes.
    fn python(&self) -> Result<PathBuf> {
        // Two runs at once would clear each other's environment while it is installed.
        let lock = fs::File::create(self.scratch.target.join("python.lock"))?;
        lock.lock()?;
        let environment = self.scratch.target.join("python");
        let (python, installed) =
            (environment.join("bin/python"), environment.join("installed.txt"));
        let requirements = self.checker_dir.join("requirements.txt");
        if !python.exists() || fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
            let made =
                Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment).status();
            ensure!(
                made.context("the judge needs python3")?.success(),
                "python3 cannot make a venv"
            );
            let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"];
            let status = Command::new(&python).args(pip).arg(&requirements).status()?;
            ensure!(status.success(), "pip cannot install {}", requirements.display());
            fs::copy(requirements, installed)?;
        }
        Ok(python)
    }
}
