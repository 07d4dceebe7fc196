//! `cargo xtask released`: whether the Rust API still has all that the last release had.
//!
//! Accepting a snapshot is one keystroke, so this holds the snapshot against the release's own.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The last release.
pub const RELEASE: &str = "e6e03ac";
const SNAPSHOT: &str = "tests/snapshots/rust_api.snap";
/// The snapshot of the release, for a checkout that lacks its history.
const COPY: &str = ".ci/released-api.txt";

/// What the release had, and the project at `root` has lost or changed.
pub fn check(root: &Path) -> Result<Vec<String>> {
    let read =
        |path| fs::read_to_string(root.join(path)).context(path).map(|it| it.replace('\r', ""));
    let released = read(COPY)?;
    let git = Command::new("git")
        .args(["show", &format!("{RELEASE}:./{SNAPSHOT}")])
        .current_dir(root)
        .output();
    if let Some(git) = git.ok().filter(|git| git.status.success()) {
        ensure!(git.stdout == released.as_bytes(), "{COPY} is not the snapshot of {RELEASE}");
    }
    Ok(losses(&released, &read(SNAPSHOT)?))
}

/// The facts of the old snapshot that the new one lacks.
pub fn losses(old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|snapshot| facts(&with_default_marker(snapshot)));
    old.difference(&new).cloned().collect()
}

/// A snapshot as a program sees it that never names `Call`'s marker. It shows no default, but the
/// released methods' own lines would change without one.
fn with_default_marker(snapshot: &str) -> String {
    snapshot.replace(", T, Op>(_, _)", ", T>(_)").replace(", T, Op>", ", T>")
}

/// Each line, but a line of traits as one fact for each. Gaining a trait is no loss.
fn facts(snapshot: &str) -> BTreeSet<String> {
    let lines = snapshot.rsplit("---\n").next().unwrap_or_default().lines();
    let facts = lines.flat_map(|line| match line.split_once(" implements ") {
        Some((owner, traits)) => {
            let traits = traits.split(", ").filter(|name| !name.starts_with('!'));
            traits.map(|name| format!("{owner} implements {name}")).collect()
        }
        None => vec![line.to_owned()],
    });
    facts.collect()
}
