//! Checks whether the project in its current state may follow the last release.

use std::path::Path;

use anyhow::{Result, bail};
use semver::Version;

use super::changelog::{CHANGELOG, Changelog, REASON, UPGRADE};
use super::{baseline, version};
use crate::api_diff::{Bump, Report, Verdict};

/// The API diff against the last release, with what the changelog says about each change.
#[derive(Debug)]
pub struct ReleaseCheck {
    /// The diff, which [passes](Report::passes) if the release check does.
    pub report: Report,
    /// The steps that are still needed to pass.
    pub todo: Vec<String>,
}

impl ReleaseCheck {
    /// Runs the check. Fails if the changelog lists a change or a version that the project lacks.
    pub fn check(root: &Path) -> Result<Self> {
        let (changelog, version) = (Changelog::read(root)?, version::read(root)?);
        let newest = changelog.unreleased.as_ref().unwrap_or(&changelog.released);
        if *newest != version {
            bail!(
                "{CHANGELOG} is at {newest}, and Cargo.toml at {version}: run `cargo xtask release --draft`"
            );
        }
        Self::of(baseline::review(root, &changelog)?, &changelog, &version)
    }

    pub(super) fn of(mut report: Report, changelog: &Changelog, version: &Version) -> Result<Self> {
        // If the spec cannot be generated, the diff may be incomplete, and the check fails anyway.
        for entry in changelog.entries.iter().filter(|_| report.obstacles.is_empty()) {
            if !report.changes.iter().any(|change| entry.names(change)) {
                bail!(
                    "{CHANGELOG}: the API diff has no such change, so remove it: {}",
                    entry.title()
                );
            }
        }

        let minimum = version::bumped(&changelog.released, Bump::Major);
        let mut todo = Vec::new();
        if report.bump() == Some(Bump::Major) && *version < minimum {
            todo.push(format!("users' source breaks, so the version must be {minimum} or later"));
        }
        for change in &mut report.changes {
            let entries = Vec::from_iter(changelog.entries.iter().filter(|it| it.names(change)));
            let mut text_for = |is_needed: bool, label: &str| {
                let text = entries.iter().find_map(|entry| entry.under(label));
                if is_needed && text.is_none() {
                    todo.push(format!("{CHANGELOG} has no `{label}` for: {}", change.text));
                }
                text.filter(|_| is_needed)
            };
            let accepted = text_for(change.needs_a_reason(), REASON);
            let upgrade = text_for(change.source == Verdict::Breaks, UPGRADE);
            (change.accepted, change.upgrade) = (accepted, upgrade.filter(|_| *version >= minimum));
        }
        report.sort();
        Ok(Self { report, todo })
    }
}
