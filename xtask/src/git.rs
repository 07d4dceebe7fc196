//! Runs git in the project at `root`.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

/// Runs git and returns its stdout. If git fails, the error contains its stderr.
pub fn run(root: &Path, arguments: &[&str]) -> Result<String> {
    let git = output(root, arguments)?;
    ensure!(git.status.success(), "{}", String::from_utf8_lossy(&git.stderr).trim());
    Ok(String::from_utf8(git.stdout)?)
}

/// Returns a file's text at a revision, or `None` if the file or the revision does not exist.
pub fn show(root: &Path, revision: &str, file: &Path) -> Result<Option<String>> {
    let object = format!("{revision}:./{}", file.display());
    let git = output(root, &["show", "--end-of-options", &object])?;
    Ok(git.status.success().then(|| String::from_utf8(git.stdout)).transpose()?)
}

fn output(root: &Path, arguments: &[&str]) -> Result<Output> {
    Command::new("git").args(arguments).current_dir(root).output().context("cannot run git")
}
