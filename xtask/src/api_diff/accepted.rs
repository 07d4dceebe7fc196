//! The changes since the last release that fail deployed programs, and that a maintainer has accepted.
//!
//! The vendor changes its API whether we like it or not. Our users' source is ours to keep, so a
//! break of that cannot be accepted.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::Report;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    reason: String,
    changes: Vec<String>,
}

impl Report {
    /// Marks the changes that `list`, in YAML, accepts. It fails on one that needs no accepting.
    pub fn accept(&mut self, list: &str) -> Result<()> {
        let entries: Option<Vec<Entry>> = serde_norway::from_str(list)?;
        for Entry { reason, changes } in entries.unwrap_or_default() {
            ensure!(!reason.trim().is_empty(), "give each entry a reason");
            for text in changes {
                let mut open = self.changes.iter_mut().filter(|it| it.needs_a_reason());
                match open.find(|change| change.text == text) {
                    Some(change) => change.accepted = Some(reason.trim().to_owned()),
                    // A spec that cannot be generated may lack rows, and does not pass anyway.
                    None if !self.obstacles.is_empty() => {}
                    None => bail!("no such change fails deployed programs, so take it out: {text}"),
                }
            }
        }
        self.sort();
        Ok(())
    }
}
