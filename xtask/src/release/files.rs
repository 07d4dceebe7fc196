//! The project's files, as they are and as git has them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Without the marks that an editor or a checkout on Windows adds.
pub(super) fn read(root: &Path, path: impl AsRef<Path>) -> Result<String> {
    let text = fs::read_to_string(root.join(&path));
    let text = text.with_context(|| path.as_ref().display().to_string())?;
    Ok(text.trim_start_matches('\u{feff}').replace('\r', ""))
}

pub(super) fn write(root: &Path, path: impl AsRef<Path>, text: &str) -> Result<()> {
    let file = root.join(&path);
    let written = fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(&file, text));
    written.with_context(|| path.as_ref().display().to_string())
}

pub(super) fn git(root: &Path, arguments: &[&str]) -> Result<String> {
    let git = Command::new("git").args(arguments).current_dir(root).output();
    let git = git.context("cannot run git")?;
    ensure!(git.status.success(), "git: {}", String::from_utf8_lossy(&git.stderr).trim());
    Ok(String::from_utf8(git.stdout)?)
}
