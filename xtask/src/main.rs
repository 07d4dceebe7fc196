//! The command line of `cargo xtask`.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use xtask::judge::ConformanceRun;
use xtask::release::ReleaseCheck;
use xtask::spec::{Api, Document, SPEC};
use xtask::{api_diff, codegen, drift, git, release, trial};

/// Generates polipage's bindings from the spec, and reviews changes to it.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerates the bindings from the spec, and prepares the snapshots for review
    Codegen {
        /// Write nothing, and fail with a diff if anything is out of date
        #[arg(long)]
        check: bool,
        /// Don't prepare the snapshots for `cargo insta review`, which takes a build of the SDK
        #[arg(long)]
        no_snapshots: bool,
    },
    /// Reports what the working spec changes and who is affected. Exits with 1 if source breaks or a change needs a reason
    ApiDiff {
        /// The git revision to compare with
        #[arg(long, value_name = "REV", default_value = "HEAD")]
        base: String,
        /// Compare the spec and Rust API with the last release, allowing what the changelog accepts
        #[arg(long, conflicts_with = "base")]
        released: bool,
        /// Compare these two files instead. They may be any OpenAPI files
        #[arg(num_args = 2, value_names = ["OLD", "NEW"], conflicts_with_all = ["base", "released"])]
        files: Vec<PathBuf>,
        /// Markdown is for a pull request, and JSON for a program
        #[arg(long, value_enum, default_value = "markdown")]
        format: Format,
    },
    /// Generates and compiles a client for any OpenAPI file, and reports what was generated
    Try {
        /// The files, in YAML or JSON
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Sends each operation of any OpenAPI file to a server on loopback, where openapi-core checks it
    Judge {
        /// The files, in YAML or JSON
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Bumps the version and drafts the changelog from the API diff, then releases HEAD
    Release {
        /// Stop after the draft
        #[arg(long)]
        draft: bool,
    },
    /// Compares the spec with the vendor's contract, in the file that POLI_CONTRACT names
    Drift,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Markdown,
    Json,
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Runs a task, and returns whether its checks passed.
fn run(task: Task) -> Result<bool> {
    // The variable is read at run time because a copy of the project may share this binary.
    let manifest_dir =
        PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?);
    let root = manifest_dir.parent().context("xtask is not inside a project")?;
    match task {
        Task::Codegen { check: true, .. } => check(root),
        Task::Codegen { no_snapshots, .. } => regenerate(root, no_snapshots),
        Task::ApiDiff { base, released, files, format } => {
            let report = match &files[..] {
                [old, new] => api_diff::compare(&read_spec(old)?, &read_spec(new)?)?,
                _ if released => diff_since_release(root)?,
                _ => api_diff::compare(&spec_at(root, &base)?, &Api::load(root)?)?,
            };
            match format {
                Format::Markdown => print(&report)?,
                Format::Json => print(format!("{:#}\n", report.json()))?,
            }
            Ok(report.passes())
        }
        Task::Try { files } => try_specs(root, &files),
        Task::Judge { files } => judge_specs(root, &files),
        Task::Release { draft } => make_release(root, draft),
        Task::Drift => check_drift(root),
    }
}

/// Writes to stdout. A closed pipe is ignored, so the exit code still gives the task's result.
fn print(text: impl Display) -> Result<()> {
    match write!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

fn generate(root: &Path) -> Result<codegen::Files> {
    let (files, notes) = codegen::generate(root)?;
    notes.iter().for_each(|note| eprintln!("note: {note}"));
    Ok(files)
}

fn regenerate(root: &Path, no_snapshots: bool) -> Result<bool> {
    let changed = generate(root)?.write(root)?;
    changed.iter().for_each(|path| eprintln!("updated {path}"));
    if changed.is_empty() {
        eprintln!("the generated code is up to date");
    }
    if !no_snapshots {
        eprintln!("preparing the snapshots (--no-snapshots skips this)");
        let test = cargo()
            .args(["test", "--package", "polipage-snapshots", "--", "--include-ignored"])
            .envs([("INSTA_UPDATE", "new"), ("INSTA_FORCE_PASS", "1"), ("INSTA_OUTPUT", "none")])
            .current_dir(root)
            .stdout(Stdio::null())
            .status()?;
        // A failure is only a warning: the bindings are correct, but handwritten code may lag.
        eprintln!(
            "{}",
            if test.success() {
                "next: `cargo insta review` and `cargo xtask api-diff`"
            } else {
                "warning: no snapshots yet: fix the SDK, then run `cargo xtask codegen` again"
            }
        );
    }
    Ok(true)
}

fn try_specs(root: &Path, files: &[PathBuf]) -> Result<bool> {
    let mut is_complete = true;
    for file in files {
        let (trial, scratch) = trial::run(root, file)?;
        print(format!("{}: {trial}", file.display()))?;
        eprintln!(
            "the code compiles, and is in {}, with each note in notes.txt",
            scratch.display()
        );
        is_complete &= trial.is_complete();
    }
    Ok(is_complete)
}

fn judge_specs(root: &Path, files: &[PathBuf]) -> Result<bool> {
    let mut all_passed = true;
    for file in files {
        let mut run = ConformanceRun::prepare(root, file)?;
        // The notes are omitted because `try` already prints them.
        run.trial.notes.clear();
        print(format!("{}: {}", file.display(), run.trial))?;
        all_passed &= run.command()?.status()?.success() && run.trial.is_complete();
    }
    Ok(all_passed)
}

fn make_release(root: &Path, is_a_draft: bool) -> Result<bool> {
    let gate = release::draft(root)?;
    gate.todo.iter().for_each(|item| eprintln!("to do: {item}"));
    if is_a_draft || !gate.report.passes() {
        eprintln!("the draft is in {}", release::CHANGELOG);
        return Ok(is_a_draft);
    }
    eprintln!("released {}: commit what this has changed", release::finish(root, &mut cargo())?);
    Ok(true)
}

/// Returns a command for the cargo that is running this task.
fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or(env!("CARGO").into()))
}

fn read_spec(path: &Path) -> Result<Api> {
    Ok(Api::of(Document::open(path)?))
}

fn spec_at(root: &Path, base: &str) -> Result<Api> {
    git::run(root, &["rev-parse", "--verify", "--end-of-options", base])
        .with_context(|| format!("no spec at `{base}`"))?;
    let spec = Path::new(SPEC);
    let read = |file: &Path| git::show(root, base, &spec.with_file_name(file));
    let document = Document::read(Path::new(spec.file_name().unwrap_or_default()), &read);
    Ok(Api::of(document.with_context(|| format!("{SPEC} at `{base}`"))?))
}

fn diff_since_release(root: &Path) -> Result<api_diff::Report> {
    let ReleaseCheck { report, todo } = ReleaseCheck::check(root)?;
    todo.iter().for_each(|item| eprintln!("error: {item}"));
    if !todo.is_empty() {
        eprintln!("undo the change, or run `cargo xtask release --draft` and fill in the draft");
    }
    Ok(report)
}

fn check_drift(root: &Path) -> Result<bool> {
    let path = env::var("POLI_CONTRACT")
        .context("set POLI_CONTRACT to the path of the vendor's contract.json")?;
    let contract = serde_json::from_slice(&fs::read(&path).context(path.clone())?).context(path)?;
    let intended = fs::read_to_string(root.join(drift::INTENDED)).context(drift::INTENDED)?;
    let problems = drift::check(&Api::load(root)?, &contract, &intended)?;
    problems.iter().try_for_each(|problem| print(format!("{problem}\n")))?;
    if problems.is_empty() {
        print(format!("the spec differs from the contract only as {} says\n", drift::INTENDED))?;
    } else {
        eprintln!("error: fix the spec, or give the reason in {}", drift::INTENDED);
    }
    Ok(problems.is_empty())
}

fn check(root: &Path) -> Result<bool> {
    let diff = generate(root)?.diff(root);
    if !diff.is_empty() {
        print(&diff)?;
        eprintln!("error: the generated code is out of date: run `cargo xtask codegen`");
    }
    Ok(diff.is_empty())
}
