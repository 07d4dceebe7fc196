//! A copy of the last release's API, so that a checkout without history can be compared with it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::changelog::Changelog;
use super::files;
use crate::api_diff::{self, Report};
use crate::git;
use crate::spec::{Api, Document, SPEC, overlay_of};

const FOLDER: &str = ".ci/released";
const SNAPSHOT: &str = "tests/snapshots/rust_api.snap";
const COPY_OF_SNAPSHOT: &str = ".ci/released/rust_api.snap";
const COPY_OF_SPEC: &str = ".ci/released/poli-page.yaml";
/// The examples from the release's docs, which the SDK compiles as doctests.
const EXAMPLES: &str = ".ci/released/examples.md";

/// Returns every change to the spec and the Rust API since the last release.
pub(super) fn review(root: &Path, changelog: &Changelog) -> Result<Report> {
    let document = Document::open(&root.join(COPY_OF_SPEC))?;
    for file in &document.files {
        let [copy, original] =
            [COPY_OF_SPEC, SPEC].map(|main| Path::new(main).with_file_name(file));
        read_verified(root, &changelog.commit, &copy, &original)?;
    }
    let snapshot =
        read_verified(root, &changelog.commit, COPY_OF_SNAPSHOT.as_ref(), SNAPSHOT.as_ref())?;

    let mut report = api_diff::compare(&Api::of(document), &Api::load(root)?)?;
    report.add_rust_losses(&snapshot, &files::read(root, SNAPSHOT)?);
    Ok(report)
}

/// Reads a baseline file, and checks it against the original if git has the release's commit.
fn read_verified(root: &Path, commit: &str, copy: &Path, original: &Path) -> Result<String> {
    let text = files::read(root, copy)?;
    let original = git::show(root, commit, original).ok().flatten();
    ensure!(original.is_none_or(|it| it == text), "{} differs from {commit}", copy.display());
    Ok(text)
}

/// Replaces the baseline with the current state of the project.
pub(super) fn replace(root: &Path) -> Result<()> {
    let spec = Path::new(SPEC);
    let mut parts = Document::open(&root.join(spec))?.files;
    let overlay = overlay_of(Path::new(spec.file_name().unwrap_or_default()));
    parts.extend(root.join(spec.with_file_name(&overlay)).exists().then_some(overlay));

    let mut copies = vec![
        (COPY_OF_SNAPSHOT.into(), files::read(root, SNAPSHOT)?),
        (EXAMPLES.into(), examples(root)?),
    ];
    for part in parts {
        copies.push((Path::new(FOLDER).join(&part), files::read(root, spec.with_file_name(part))?));
    }
    fs::remove_dir_all(root.join(FOLDER)).context(FOLDER)?;
    copies.iter().try_for_each(|(path, text)| files::write(root, path, text))
}

/// Collects each Rust code block in the README and the docs, under the name of its page.
fn examples(root: &Path) -> Result<String> {
    let mut examples = String::new();
    for page in git::run(root, &["ls-files", "README.md", "docs/*.md"])?.lines() {
        for block in files::read(root, page)?.split("\n```rust").skip(1) {
            let code = block.split("\n```").next().unwrap_or_default();
            examples += &format!("From `{page}`:\n\n```rust{code}\n```\n\n");
        }
    }
    Ok(examples.trim_end().to_owned() + "\n")
}
