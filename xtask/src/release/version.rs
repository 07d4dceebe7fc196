//! Reads and updates the crates' version.

use std::path::Path;

use anyhow::{Context, Result};
use semver::Version;

use super::files;
use crate::api_diff::Bump;

const SECTION: &str = "[workspace.package]";
/// The files in which Cargo needs the version.
const FILES: [&str; 5] =
    ["Cargo.toml", "Cargo.lock", "cli/Cargo.toml", "bench/Cargo.lock", "examples/queue/Cargo.lock"];

pub(super) fn read(root: &Path) -> Result<Version> {
    let manifest = files::read(root, FILES[0])?;
    let line = manifest.lines().skip_while(|line| *line != SECTION).nth(1);
    let version = line.and_then(|line| line.strip_prefix("version = \"")?.split('"').next());
    let version =
        version.with_context(|| format!("Cargo.toml: begin `{SECTION}` with `version`"))?;
    version.parse().context("Cargo.toml: version")
}

pub(super) fn write(root: &Path, old: &Version, new: &Version) -> Result<()> {
    let [old, new] = [old, new].map(|version| format!("{version}\""));
    for path in FILES.into_iter().filter(|_| old != new) {
        let (text, mut edited, mut above) = (files::read(root, path)?, String::new(), "");
        for line in text.lines() {
            let is_ours = above == SECTION
                || above.starts_with("name = \"polipage")
                || line.starts_with("polipage");
            edited += &if is_ours { line.replace(&old, &new) } else { line.to_owned() };
            edited.push('\n');
            above = line;
        }
        files::write(root, path, &edited)?;
    }
    Ok(())
}

/// Returns the lowest version that may follow `last`. Before 1.0, Cargo treats minor as major.
pub(super) fn bumped(last: &Version, bump: Bump) -> Version {
    let Version { major, minor, patch, .. } = *last;
    match (bump, major) {
        (Bump::Major, 0) => Version::new(0, minor + 1, 0),
        (Bump::Major, _) => Version::new(major + 1, 0, 0),
        (Bump::Minor, 1..) => Version::new(major, minor + 1, 0),
        (Bump::Minor | Bump::None, _) => Version::new(major, minor, patch + 1),
    }
}
