//! Reads and writes the project's files, by their paths relative to its root.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// Reads a file, without the byte order mark and carriage returns that Windows tools add.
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
