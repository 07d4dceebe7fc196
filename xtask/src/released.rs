//! The last release, and `cargo xtask released`: whether the Rust API still has all that it had.
//!
//! Accepting a snapshot is one keystroke, so this holds the snapshot against the release's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::spec::{Api, Document, SPEC};

/// The last release.
pub const RELEASE: &str = "e6e03ac";
/// What has failed deployed programs since then, and why that was accepted.
pub const ACCEPTED: &str = ".ci/released/accepted.yaml";
const SNAPSHOT: &str = "tests/snapshots/rust_api.snap";
/// Copies from the release, for a checkout that lacks its history.
const COPY_OF_SNAPSHOT: &str = ".ci/released/rust_api.snap";
const COPY_OF_SPEC: &str = ".ci/released/poli-page.yaml";

/// The spec of the last release.
pub fn spec(root: &Path) -> Result<Api> {
    let document = Document::open(&root.join(COPY_OF_SPEC))?;
    for file in &document.files {
        let [copy, original] =
            [COPY_OF_SPEC, SPEC].map(|main| Path::new(main).with_file_name(file));
        let copied = read(root, &copy)?;
        let is_true = from_git(root, &original).is_none_or(|original| original == copied);
        ensure!(is_true, "{} is not that of {RELEASE}", copy.display());
    }
    Ok(Api::of(document))
}

/// What the release had, and the project at `root` has lost or changed.
pub fn check(root: &Path) -> Result<Vec<String>> {
    let released = read(root, Path::new(COPY_OF_SNAPSHOT))?;
    // The copy may name arguments that the release's own snapshot did not.
    let original = from_git(root, Path::new(SNAPSHOT));
    let is_true = original.is_none_or(|it| facts(&it).keys().eq(facts(&released).keys()));
    ensure!(is_true, "{COPY_OF_SNAPSHOT} is not that of {RELEASE}");
    Ok(losses(&released, &read(root, Path::new(SNAPSHOT))?))
}

fn read(root: &Path, path: &Path) -> Result<String> {
    let text = fs::read_to_string(root.join(path)).with_context(|| path.display().to_string())?;
    Ok(text.replace('\r', ""))
}

fn from_git(root: &Path, path: &Path) -> Option<String> {
    let object = format!("{RELEASE}:./{}", path.display());
    let git = Command::new("git").args(["show", &object]).current_dir(root).output().ok()?;
    String::from_utf8(git.stdout).ok().filter(|_| git.status.success())
}

/// The facts of the old snapshot that the new one lacks. An argument may be renamed, but not moved.
pub fn losses(old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|snapshot| facts(&with_default_marker(snapshot)));
    let losses = old.into_iter().filter_map(|(fact, before)| {
        let Some(after) = new.get(&fact) else { return Some(fact) };
        let [from, to] = [&before, after].map(|names| names.join(", "));
        trade_places(&before, after).then(|| format!("{fact}: it took ({from}), and takes ({to})"))
    });
    losses.collect()
}

/// Whether an argument's name is now that of another.
pub(crate) fn trade_places(old: &[String], new: &[String]) -> bool {
    old.iter().enumerate().any(|(place, name)| new.contains(name) && new.get(place) != Some(name))
}

/// A snapshot as a program sees it that never names `Call`'s marker. It shows no default, but the
/// released methods' own lines would change without one.
fn with_default_marker(snapshot: &str) -> String {
    snapshot.replace(", T, Op>(_, _)", ", T>(_)").replace(", T, Op>", ", T>")
}

/// Each line, with the names of its arguments apart. A line of traits is one fact for each, since
/// gaining a trait is no loss.
fn facts(snapshot: &str) -> BTreeMap<String, Vec<String>> {
    let lines = snapshot.rsplit("---\n").next().unwrap_or_default().lines();
    let facts = lines.flat_map(|line| match line.split_once(" implements ") {
        Some((owner, traits)) => {
            let traits = traits.split(", ").filter(|name| !name.starts_with('!'));
            traits.map(|name| (format!("{owner} implements {name}"), Vec::new())).collect()
        }
        None => vec![without_names(line)],
    });
    facts.collect()
}

/// Takes out each `name: ` that follows a `(` or a comma.
fn without_names(line: &str) -> (String, Vec<String>) {
    let is_in_a_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    let (mut rest, mut names) = (String::new(), Vec::new());
    for piece in line.split_inclusive(": ") {
        let head = piece.strip_suffix(": ").unwrap_or_default();
        let (start, name) = head.split_at(head.trim_end_matches(is_in_a_name).len());
        if (start.ends_with('(') || start.ends_with(", ")) && name != "self" {
            names.push(name.to_owned());
            rest += start;
        } else {
            rest += piece;
        }
    }
    (rest, names)
}
