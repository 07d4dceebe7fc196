//! The changes and their verdicts, sorted by severity and grouped into rows.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::{Value, json};

use super::Example;

/// The number of similar changes at which they start to share a row.
const GROUP_THRESHOLD: usize = 4;

/// Whether a change breaks one group of users. Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The change breaks nothing.
    Safe,
    /// The change needs a manual decision.
    Undecided,
    /// The change breaks at least some of the users.
    Breaks,
}

/// Which way a change moves the risk of paying twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Billing {
    /// The new SDK is at least as careful as the old one.
    NoRiskier,
    /// The new SDK retries more, records less, or no longer recognizes what ledgers contain.
    Riskier,
}

/// The version bump that the changes require.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    /// The spec requires no new version.
    None,
    /// A version that `cargo update` picks up.
    Minor,
    /// A version that `cargo update` does not pick up.
    Major,
}

/// How programs on the new SDK behave against the old server.
#[derive(Debug, Default)]
pub(super) struct OldServer {
    /// The changes, from the new spec to the old, that fail even a program that uses nothing new.
    pub(super) failures: Vec<Change>,
    /// Whether the new spec adds anything that would also fail if a program used it.
    pub(super) has_additions: bool,
}

/// One difference between two specs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// What changed, in plain words.
    pub text: String,
    /// Whether programs that are already deployed fail against the new server.
    pub deployed: Verdict,
    /// Whether users' source stops compiling against the new SDK, or changes its meaning.
    pub source: Verdict,
    /// The effect on the risk of paying twice, if the change has one.
    pub billing: Option<Billing>,
    /// Why `deployed` is not safe.
    pub proof: Option<Proof>,
    /// A fix that would let the new SDK work with the old server, if a rule knows one.
    #[serde(rename = "cure")]
    pub fix: Option<String>,
    /// The Rust items that the change removes or alters.
    pub rust: Vec<String>,
    /// The maintainer's reason for accepting it, where it [needs one](Self::needs_a_reason).
    pub accepted: Option<String>,
    /// The upgrade step for a source break. It counts only if the version is raised for the break.
    pub upgrade: Option<String>,
}

/// The reason why deployed programs fail, or why the rules cannot decide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Proof {
    /// A request or response that demonstrates the failure.
    pub example: Option<Example>,
    /// What is wrong with the example, or why there is none.
    pub reason: String,
}

impl Change {
    pub(super) fn new(text: String) -> Self {
        Self {
            text,
            deployed: Verdict::Safe,
            source: Verdict::Undecided,
            billing: None,
            proof: None,
            fix: None,
            rust: Vec::new(),
            accepted: None,
            upgrade: None,
        }
    }

    /// Returns whether a maintainer must accept the change. A more careful SDK needs no acceptance.
    pub fn needs_a_reason(&self) -> bool {
        match self.billing {
            Some(billing) => billing == Billing::Riskier,
            None => self.deployed != Verdict::Safe,
        }
    }

    fn is_settled(&self) -> bool {
        (self.accepted.is_some() || !self.needs_a_reason())
            && (self.upgrade.is_some() || self.source != Verdict::Breaks)
    }

    fn severity(&self) -> impl Ord + use<> {
        let (deployed, source) = (self.deployed, self.source);
        let open = (self.accepted.is_none(), self.upgrade.is_none());
        (self.billing, deployed.max(source), deployed, source, open)
    }

    /// Returns the text without its names, numbers and values, but with its keywords.
    fn kind(&self) -> String {
        let parts: Vec<_> = self.text.split('`').collect();
        let is_kept = |index: &usize| index.is_multiple_of(2) || parts[index - 1].ends_with(": ");
        let words: String = (0..parts.len()).filter(is_kept).map(|index| parts[index]).collect();
        words.replace(|c: char| c.is_ascii_digit(), "")
    }
}

/// Every difference between two specs. `Display` formats it as Markdown.
#[derive(Debug)]
pub struct Report {
    /// The problems that prevent generating the new spec and that the old spec did not have.
    pub obstacles: Vec<String>,
    /// The changes, most severe first.
    pub changes: Vec<Change>,
    /// The paths of the generated items whose loss `changes` already reports.
    pub(super) lost_paths: Vec<String>,
    pub(super) old_server: OldServer,
}

impl Report {
    pub(super) fn new(obstacles: Vec<String>, changes: Vec<Change>) -> Self {
        let mut this =
            Self { obstacles, changes, lost_paths: Vec::new(), old_server: OldServer::default() };
        this.sort();
        this
    }

    pub(crate) fn sort(&mut self) {
        self.changes.sort_by_cached_key(|change| (Reverse(change.severity()), change.text.clone()));
    }

    /// Returns the worst verdict for deployed programs, and the worst for source.
    pub fn verdicts(&self) -> (Verdict, Verdict) {
        let changes = || self.changes.iter();
        (self.worst(changes().map(|it| it.deployed)), self.worst(changes().map(|it| it.source)))
    }

    /// Returns the worst verdict, which is never safe while the new spec cannot be generated.
    pub(super) fn worst(&self, verdicts: impl Iterator<Item = Verdict>) -> Verdict {
        let at_best = if self.obstacles.is_empty() { Verdict::Safe } else { Verdict::Undecided };
        verdicts.fold(at_best, Ord::max)
    }

    /// Returns whether the spec can be generated and no change lacks its upgrade step or reason.
    pub fn passes(&self) -> bool {
        self.obstacles.is_empty() && self.changes.iter().all(Change::is_settled)
    }

    /// Returns the required version bump, which is unknown while the new spec cannot be generated.
    pub fn bump(&self) -> Option<Bump> {
        match self.verdicts().1 {
            Verdict::Breaks => Some(Bump::Major),
            Verdict::Undecided => None,
            Verdict::Safe if self.changes.is_empty() => Some(Bump::None),
            Verdict::Safe => Some(Bump::Minor),
        }
    }

    /// Groups the changes into rows. Many similar changes share one, unless they concern billing.
    pub fn rows(&self) -> Vec<Vec<&Change>> {
        let mut rows = Vec::new();
        for same_severity in self.changes.chunk_by(|one, other| one.severity() == other.severity())
        {
            let mut kinds: Vec<(String, Vec<&Change>)> = Vec::new();
            for change in same_severity {
                let kind = change.kind();
                match kinds.iter_mut().find(|(other, _)| *other == kind) {
                    Some((_, changes)) => changes.push(change),
                    None => kinds.push((kind, vec![change])),
                }
            }
            for (_, changes) in kinds {
                if changes.len() >= GROUP_THRESHOLD && changes[0].billing.is_none() {
                    rows.push(changes);
                } else {
                    rows.extend(changes.into_iter().map(|change| vec![change]));
                }
            }
        }
        rows
    }

    /// Returns the report as JSON, with the same content as the Markdown.
    pub fn json(&self) -> Value {
        let rows = self.rows().into_iter().map(|changes| {
            let (text, Change { deployed, source, .. }) = (row_text(&changes), changes[0]);
            json!({ "text": text, "deployed": deployed, "source": source, "changes": changes })
        });
        let (deployed, source) = self.verdicts();
        json!({
            "obstacles": self.obstacles,
            "rows": rows.collect::<Value>(),
            "deployed": deployed,
            "source": source,
            "new_sdk_on_old_server": self.new_sdk_on_old_server(),
            "order": self.order(),
            "bump": self.bump(),
            "passes": self.passes(),
        })
    }
}

pub(super) fn row_text(changes: &[&Change]) -> String {
    match changes {
        [change] => change.text.clone(),
        _ => format!("{} changes like this one: {}", changes.len(), changes[0].text),
    }
}
