//! The compatibility check against the last release, and `cargo xtask release`, which makes the next.
//!
//! The changelog is the only record: it names the last release, and accepts each change since then.

mod baseline;
mod changelog;
mod files;
mod gate;
mod version;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::api_diff::Bump;
use crate::git;
pub use changelog::CHANGELOG;
use changelog::Changelog;
pub use gate::ReleaseCheck;

/// Bumps the version as the API diff requires, and drafts an entry for each change that the
/// changelog lacks. Returns the result of the release check after these edits.
pub fn draft(root: &Path) -> Result<ReleaseCheck> {
    let changelog = Changelog::read(root)?;
    let report = baseline::review(root, &changelog)?;
    let bump =
        report.bump().context("the spec cannot be generated: `cargo xtask api-diff` says why")?;
    ensure!(
        bump != Bump::None || changelog.unreleased.is_some(),
        "nothing has changed in the API since {}. To release something else, describe it in {CHANGELOG}, under `## VERSION (unreleased)`",
        changelog.released
    );
    let current = version::read(root)?;
    let minimum = version::bumped(&changelog.released, bump);
    let next =
        minimum.max(current.clone()).max(changelog.unreleased.clone().unwrap_or(current.clone()));
    version::write(root, &current, &next)?;
    files::write(root, CHANGELOG, &changelog.with_draft(&next, &report))?;
    ReleaseCheck::of(report, &Changelog::read(root)?, &next)
}

/// Releases `HEAD`, and returns the release's version and commit as text.
pub fn finish(root: &Path, cargo: &mut Command) -> Result<String> {
    let edits = git::run(root, &["status", "--porcelain"])?;
    ensure!(
        edits.is_empty(),
        "a release is a commit, so read these and commit them first:\n{edits}"
    );
    let commit = git::run(root, &["rev-parse", "--short=7", "HEAD"])?.trim().to_owned();

    // This test saves a fixture folder, which every later version must be able to open.
    let test = cargo
        .args(["test", "--workspace", "--test", "cli", "--", "--exact"])
        .arg("releases::folder_of_this_version_opens_whole_too")
        .env("POLIPAGE_RELEASE", &commit)
        .current_dir(root);
    let has_passed = test.status().context("cannot run cargo")?.success();
    let folder = format!("cli/tests/fixtures/folder-{commit}");
    ensure!(has_passed && root.join(&folder).is_dir(), "the test did not create {folder}");

    baseline::replace(root)?;
    files::write(root, CHANGELOG, &Changelog::read(root)?.released_as(&commit))?;
    Ok(format!("{} ({commit})", version::read(root)?))
}
