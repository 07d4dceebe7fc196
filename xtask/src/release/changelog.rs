//! Reads and drafts CHANGELOG.md.
//!
//! A section is headed `## 0.2.0 (unreleased)` or `## 0.1.0 (COMMIT)`, and an entry is a list item.
//! An entry covers a change in the API diff if it, or a nested item, opens with the change's text.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use semver::Version;

use super::files;
use crate::api_diff::{Change, Report, Verdict};

/// The changelog's path, relative to the project's root.
pub const CHANGELOG: &str = "CHANGELOG.md";
const UNRELEASED: &str = "unreleased";
const API_CHANGES: &str = "API changes";
pub(super) const REASON: &str = "Reason:";
pub(super) const UPGRADE: &str = "Upgrade:";

pub(super) struct Changelog {
    text: String,
    /// The version of the last release, whose commit is `commit`.
    pub(super) released: Version,
    pub(super) commit: String,
    pub(super) unreleased: Option<Version>,
    /// The entries under the unreleased version's `### API changes`.
    pub(super) entries: Vec<Entry>,
    /// The byte range of the first section's heading.
    first_heading: Range<usize>,
    /// The offset at which the last release's section starts.
    start_of_released: usize,
    /// The offset at which the unreleased `### API changes` ends, if there is one.
    end_of_api_changes: Option<usize>,
}

pub(super) struct Entry(String);

impl Entry {
    pub(super) fn title(&self) -> &str {
        self.0.lines().next().unwrap_or_default()
    }

    /// Returns whether the entry covers `change`, however its lines are wrapped.
    pub(super) fn names(&self, change: &Change) -> bool {
        let lines = Vec::from_iter(self.0.lines().map(str::trim));
        let is_continuation =
            |line: &&str| !line.is_empty() && item(line).is_none() && !has_a_label(line);
        lines.iter().enumerate().any(|(at, line)| {
            let rest = lines[at + 1..].iter().copied().take_while(is_continuation);
            let text = item(line).map(|first| joined([first].into_iter().chain(rest)));
            text.is_some_and(|text| text.trim_end_matches('.') == joined([&*change.text]))
        })
    }

    /// Returns the text between `label` and the next label, or `None` if it is missing or empty.
    pub(super) fn under(&self, label: &str) -> Option<String> {
        let mut lines = self.0.lines().map(str::trim);
        let first = lines.find_map(|line| line.strip_prefix(label))?;
        let rest = lines.take_while(|line| !has_a_label(line));
        Some(joined([first].into_iter().chain(rest))).filter(|text| !text.is_empty())
    }
}

/// Returns the text after the bullet, if the line starts a list item.
fn item(line: &str) -> Option<&str> {
    line.strip_prefix(['-', '*', '+']).filter(|rest| rest.starts_with(char::is_whitespace))
}

fn has_a_label(line: &str) -> bool {
    line.starts_with(REASON) || line.starts_with(UPGRADE)
}

fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(lines.into_iter().flat_map(str::split_whitespace)).join(" ")
}

impl Changelog {
    pub(super) fn read(root: &Path) -> Result<Self> {
        Self::parse(files::read(root, CHANGELOG)?).context(CHANGELOG)
    }

    fn parse(text: String) -> Result<Self> {
        let (mut unreleased, mut first_heading) = (None, None);
        let (mut entries, mut is_in_api_changes, mut end_of_api_changes) =
            (Vec::new(), false, None);
        for (level, range) in outline(&text) {
            let Some(level) = level else {
                entries.extend(is_in_api_changes.then(|| Entry(text[range].to_owned())));
                continue;
            };
            let title = text[range.clone()].trim_start_matches('#').trim();
            end_of_api_changes = end_of_api_changes.or(is_in_api_changes.then_some(range.start));
            is_in_api_changes = unreleased.is_some() && title.eq_ignore_ascii_case(API_CHANGES);
            if level != HeadingLevel::H2 {
                continue;
            }
            let (version, commit) = release_of(title).with_context(|| {
                format!("`{title}`: title a section `## 0.2.0 (unreleased)` or `## 0.1.0 (COMMIT)`")
            })?;
            let first_heading = first_heading.get_or_insert(range.clone()).clone();
            if commit == UNRELEASED {
                ensure!(unreleased.replace(version).is_none(), "two sections are unreleased");
                continue;
            }
            return Ok(Self {
                commit: commit.to_owned(),
                text,
                released: version,
                unreleased,
                entries,
                first_heading,
                start_of_released: range.start,
                end_of_api_changes,
            });
        }
        anyhow::bail!("no section names a release, as `## 0.1.0 (COMMIT)` does")
    }

    /// Returns the text with `version` as the unreleased one, and a draft for each unlisted change.
    pub(super) fn with_draft(&self, version: &Version, report: &Report) -> String {
        let is_new = |change: &&Change| !self.entries.iter().any(|entry| entry.names(change));
        let mut drafts = String::from_iter(report.changes.iter().filter(is_new).map(draft));
        if self.end_of_api_changes.is_none() && !drafts.is_empty() {
            drafts.insert_str(0, &format!("### {API_CHANGES}\n\n"));
        }
        let mut text = self.text.clone();
        text.insert_str(self.end_of_api_changes.unwrap_or(self.start_of_released), &drafts);

        let (Range { start, end }, heading) =
            (self.first_heading.clone(), format!("## {version} ({UNRELEASED})\n"));
        match self.unreleased {
            Some(_) => text.replace_range(start..end, &heading),
            None => text.insert_str(start, &(heading + "\n")),
        }
        text
    }

    pub(super) fn released_as(&self, commit: &str) -> String {
        let (mut text, heading) = (self.text.clone(), self.first_heading.clone());
        text.replace_range(heading.clone(), &self.text[heading].replace(UNRELEASED, commit));
        text
    }
}

/// Returns the range of each heading, with its level, and of each top-level list item.
fn outline(text: &str) -> Vec<(Option<HeadingLevel>, Range<usize>)> {
    let (mut outline, mut depth) = (Vec::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) => outline.push((Some(level), range)),
            Event::Start(Tag::Item) => {
                outline.extend((depth == 0).then_some((None, range)));
                depth += 1;
            }
            Event::End(TagEnd::Item) => depth -= 1,
            _ => {}
        }
    }
    outline
}

/// Parses a section's title into its version, and its commit or `unreleased`.
fn release_of(title: &str) -> Option<(Version, &str)> {
    let (version, commit) = title.strip_suffix(')')?.split_once('(')?;
    let is_a_commit = commit.len() >= 7 && commit.chars().all(|c| c.is_ascii_hexdigit());
    Some((version.trim().parse().ok()?, commit)).filter(|_| is_a_commit || commit == UNRELEASED)
}

/// Drafts an entry. The release check fails until the maintainer fills in its empty labels.
fn draft(change: &Change) -> String {
    let labels = [(change.needs_a_reason(), REASON), (change.source == Verdict::Breaks, UPGRADE)];
    let labels = labels.into_iter().filter(|(is_needed, _)| *is_needed);
    let labels = String::from_iter(labels.map(|(_, label)| format!("  {label}\n\n")));
    format!("- {}\n\n{labels}", change.text)
}
