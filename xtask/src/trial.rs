//! `cargo xtask try`: generates a client for any OpenAPI file, and compiles it with our runtime.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};

use crate::codegen;
use crate::spec::{Api, Document, Findings, Note, Refusal, own_spec};

/// The modules of the SDK that work with any API. The others depend on this API's own types.
const MODULES: [&str; 9] = [
    "background",
    "binding",
    "builder",
    "client",
    "error",
    "ledger",
    "response",
    "runtime",
    "wire",
];

/// The result of generating code from a spec. `Display` prints it as a report.
#[derive(Debug)]
pub struct TrialReport {
    /// The number of operations that were generated.
    pub generated: usize,
    /// The operations that could not be generated.
    pub refusals: Vec<Refusal>,
    /// The problems that belong to no operation.
    pub problems: Vec<String>,
    /// Notes on omissions that do no harm on the wire.
    pub notes: Vec<Note>,
}

impl TrialReport {
    /// Returns whether every operation was generated and there were no other problems.
    pub fn is_complete(&self) -> bool {
        self.refusals.is_empty() && self.problems.is_empty()
    }

    /// Returns every problem that prevents a part from being generated, without duplicates.
    pub(crate) fn obstacles(&self) -> BTreeSet<String> {
        let refused = self.refusals.iter().flat_map(Refusal::problems);
        self.problems.iter().cloned().chain(refused).collect()
    }
}

impl fmt::Display for TrialReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.generated + self.refusals.len();
        writeln!(f, "{} of {total} operations were generated", self.generated)?;
        for problem in &self.problems {
            writeln!(f, "- {problem}")?;
        }
        for Refusal { route, reasons } in &self.refusals {
            reasons.iter().try_for_each(|reason| writeln!(f, "- {route}: {reason}"))?;
        }
        Note::folded(&self.notes).iter().try_for_each(|note| writeln!(f, "note: {note}"))
    }
}

/// Generates as much of a spec as possible, in memory.
pub fn generate(document: Document) -> Result<(codegen::Files, TrialReport)> {
    let (api, mut trial) = supported_subset(&Api::of(document));
    let mut findings = Findings::default();
    let model = api.model(&mut findings)?;
    trial.notes.extend(findings.notes);
    Ok((codegen::bindings(&model)?, trial))
}

/// Returns the part of a spec that can be generated, and a report on the rest.
pub(crate) fn supported_subset(api: &Api) -> (Api, TrialReport) {
    let mut problems = if own_spec::is_ours(api) { own_spec::problems(api) } else { Vec::new() };
    let (api, refusals) = api.supported_subset();
    problems.extend(api.findings.problems.iter().cloned());
    let trial = TrialReport {
        generated: api.operations.len(),
        refusals,
        problems,
        notes: api.findings.notes.clone(),
    };
    (api, trial)
}

/// Generates and compiles a scratch crate for the spec at `path`. Returns the report and the folder.
pub fn run(root: &Path, path: &Path) -> Result<(TrialReport, PathBuf)> {
    let (files, trial) =
        generate(Document::open(path)?).with_context(|| path.display().to_string())?;
    let scratch = ScratchCrate::new(root, "specs", path, "")?;
    files.write(&scratch.folder)?;
    let notes: String = trial.notes.iter().map(|note| format!("{note}\n")).collect();
    fs::write(scratch.folder.join("notes.txt"), notes)?;
    scratch.cargo(&["check", "--features", "schemars"])?;
    Ok((trial, scratch.folder))
}

/// A crate that contains our runtime, but no generated code yet.
#[derive(Debug)]
pub(crate) struct ScratchCrate {
    pub(crate) folder: PathBuf,
    /// Cargo's target directory, which all scratch crates share.
    pub(crate) target: PathBuf,
    /// A name unique to the folder, since Cargo would not compile a second crate of the same name.
    pub(crate) package: String,
}

impl ScratchCrate {
    /// Creates the crate, and appends `more` to its `lib.rs`.
    pub(crate) fn new(root: &Path, purpose: &str, spec: &Path, more: &str) -> Result<Self> {
        let target = env::var_os("CARGO_TARGET_DIR").map_or(root.join("target/try"), PathBuf::from);
        let target = std::path::absolute(target)?;
        let folder = target.join(purpose).join(spec.file_name().context("name a spec's file")?);
        _ = fs::remove_dir_all(&folder);
        let package =
            format!("trial-{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&folder));
        write_runtime(root, &folder, &package, more)?;
        Ok(Self { folder, target, package })
    }

    pub(crate) fn cargo(&self, arguments: &[&str]) -> Result<()> {
        let cargo = Command::new(env!("CARGO"))
            .arg("--quiet")
            .args(arguments)
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", &self.target)
            .status()?;
        ensure!(
            cargo.success(),
            "the code in {} does not compile: that is a bug",
            self.folder.display()
        );
        Ok(())
    }
}

fn write_runtime(root: &Path, scratch: &Path, package: &str, more: &str) -> Result<()> {
    let mut library = include_str!("../trial/lib.rs").to_owned();
    fs::create_dir_all(scratch.join("src"))?;
    for module in MODULES {
        let folder = root.join("src").join(module);
        let source =
            if folder.is_dir() { folder.join("mod.rs") } else { folder.with_extension("rs") };
        let visibility = if module == "ledger" { "pub " } else { "" };
        library +=
            &format!("#[path = {:?}]\n{visibility}mod {module};\n", std::path::absolute(source)?);
    }
    fs::write(scratch.join("src/lib.rs"), library + more)?;

    // The crate uses the SDK's own features and dependencies, at the versions in its lock file.
    let manifest = fs::read_to_string(root.join("Cargo.toml"))?;
    let needs =
        manifest.split_once("[features]").and_then(|(_, it)| it.split_once("[dev-dependencies]"));
    let (needs, _) = needs.context("Cargo.toml has changed its layout")?;
    let package = format!(
        "[package]\nname = {package:?}\nedition = \"2024\"\n[lib]\nname = \"trial\"\ndoctest = false\n[workspace]"
    );
    let package = package + "\n[profile.dev]\ndebug = false\nincremental = false";
    fs::write(scratch.join("Cargo.toml"), format!("{package}\n[features]{needs}"))?;
    fs::copy(root.join("Cargo.lock"), scratch.join("Cargo.lock"))?;
    Ok(())
}
