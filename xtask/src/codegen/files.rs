//! Compares the generated files with those on disk, and writes them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use similar::TextDiff;

/// The directory that the generator owns entirely: any other file in it is stale.
const OWNED: &str = "src/generated";

/// The text of each generated file, by its path from the project's root.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, String>);

struct Stale<'a> {
    path: String,
    found: String,
    wanted: Option<&'a str>,
}

impl Files {
    pub(crate) fn add(&mut self, path: &str, text: String) {
        self.0.insert(path.to_owned(), text);
    }

    /// Returns each path with its text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// Returns a unified diff of what [`write`](Self::write) would change, which may be empty.
    pub fn diff(&self, root: &Path) -> String {
        let diff = |Stale { path, found, wanted }| {
            let diff = TextDiff::from_lines(found.as_str(), wanted.unwrap_or_default());
            format!("--- {path}\n+++ {path} (regenerated)\n{}", diff.unified_diff())
        };
        self.stale(root).into_iter().map(diff).collect()
    }

    /// Brings the project up to date, and returns the paths that changed.
    pub fn write(&self, root: &Path) -> Result<Vec<String>> {
        let write = |Stale { path, wanted, .. }| {
            let file = root.join(&path);
            match wanted {
                Some(text) => fs::create_dir_all(file.parent().unwrap_or(root))
                    .and_then(|()| fs::write(&file, text)),
                None => fs::remove_file(&file),
            }
            .with_context(|| format!("cannot update {path}"))?;
            Ok(path)
        };
        self.stale(root).into_iter().map(write).collect()
    }

    fn stale(&self, root: &Path) -> Vec<Stale<'_>> {
        let on_disk = fs::read_dir(root.join(OWNED)).into_iter().flatten().flatten();
        let stale_files = on_disk
            .map(|entry| format!("{OWNED}/{}", entry.file_name().display()))
            .filter(|path| {
                (path.ends_with(".rs") || path.ends_with(".json")) && !self.0.contains_key(path)
            })
            .map(|path| (path, None));
        let wanted = self.0.iter().map(|(path, text)| (path.clone(), Some(text.as_str())));
        wanted
            .chain(stale_files)
            .map(|(path, wanted)| {
                // Git may check files out with CRLF.
                let found =
                    fs::read_to_string(root.join(&path)).unwrap_or_default().replace('\r', "");
                Stale { path, found, wanted }
            })
            .filter(|file| file.wanted != Some(&file.found))
            .collect()
    }
}
