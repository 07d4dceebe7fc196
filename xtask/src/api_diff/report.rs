//! The verdicts, their order, and the rows that they fold into.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::{Value, json};

use super::Example;

/// From so many changes of one kind on, they share a row.
const MANY: usize = 4;

/// Whether a change breaks one group of users. Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It does not.
    Safe,
    /// A person has to judge it.
    Undecided,
    /// It does, for at least some of them.
    Breaks,
}

/// Which way a change moves the risk of paying twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Billing {
    /// The new SDK is at least as careful as the old one.
    NoRiskier,
    /// It retries more, or records less, or no longer knows what ledgers hold.
    Riskier,
}

/// How far the version must rise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    /// The spec asks for none.
    None,
    /// To one that `cargo update` takes.
    Minor,
    /// To one that it does not.
    Major,
}

/// What the old server does to programs on the new SDK.
#[derive(Debug, Default)]
pub(super) struct OldServer {
    /// What fails even a program that uses nothing new. Each is told as a change from the new spec to the old.
    pub(super) failures: Vec<Change>,
    /// Whether there is anything new, with which a program would fail too.
    pub(super) has_additions: bool,
}

/// One difference between two specs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// What changed, in plain words.
    pub text: String,
    /// Do programs already deployed fail against the new server?
    pub deployed: Verdict,
    /// Does users' source stop compiling against the new SDK, or come to mean something else?
    pub source: Verdict,
    /// `None` unless it bears on what may be paid twice.
    pub billing: Option<Billing>,
    /// Why `deployed` is not safe.
    pub proof: Option<Proof>,
    /// What would let the new SDK work with the old server, where a rule knows that.
    pub cure: Option<String>,
    /// What the Rust loses by it.
    pub rust: Vec<String>,
    /// The maintainer's reason for accepting it, where it [needs one](Self::needs_a_reason).
    pub accepted: Option<String>,
    /// What users do about a break of their source. It counts only in a version that is raised for it.
    pub upgrade: Option<String>,
}

/// Why deployed programs fail, or why that is open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Proof {
    /// A request or an answer that shows it.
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
            cure: None,
            rust: Vec::new(),
            accepted: None,
            upgrade: None,
        }
    }

    /// Whether someone must accept it. Nobody need accept that the SDK becomes more careful.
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

    fn gravity(&self) -> impl Ord + use<> {
        let (deployed, source) = (self.deployed, self.source);
        let open = (self.accepted.is_none(), self.upgrade.is_none());
        (self.billing, deployed.max(source), deployed, source, open)
    }

    /// Its text without the names, the numbers and the values in it. A keyword stays.
    fn kind(&self) -> String {
        let parts: Vec<_> = self.text.split('`').collect();
        let is_kept = |index: &usize| index.is_multiple_of(2) || parts[index - 1].ends_with(": ");
        let words: String = (0..parts.len()).filter(is_kept).map(|index| parts[index]).collect();
        words.replace(|c: char| c.is_ascii_digit(), "")
    }
}

/// Every difference between two specs. `Display` gives Markdown.
#[derive(Debug)]
pub struct Report {
    /// Why the new spec cannot be generated, as far as the old one could.
    pub obstacles: Vec<String>,
    /// The gravest first.
    pub changes: Vec<Change>,
    /// The generated items whose loss the changes tell of.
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
        self.changes.sort_by_cached_key(|change| (Reverse(change.gravity()), change.text.clone()));
    }

    /// The worst verdict for deployed programs, and the worst for source.
    pub fn verdicts(&self) -> (Verdict, Verdict) {
        let changes = || self.changes.iter();
        (self.worst(changes().map(|it| it.deployed)), self.worst(changes().map(|it| it.source)))
    }

    /// Nothing is safe while the new spec cannot be generated.
    pub(super) fn worst(&self, verdicts: impl Iterator<Item = Verdict>) -> Verdict {
        let at_best = if self.obstacles.is_empty() { Verdict::Safe } else { Verdict::Undecided };
        verdicts.fold(at_best, Ord::max)
    }

    /// Whether each break of source has its upgrade step, and all that needs a reason has one.
    pub fn passes(&self) -> bool {
        self.obstacles.is_empty() && self.changes.iter().all(Change::is_settled)
    }

    /// It is not known while the new spec cannot be generated.
    pub fn bump(&self) -> Option<Bump> {
        match self.verdicts().1 {
            Verdict::Breaks => Some(Bump::Major),
            Verdict::Undecided => None,
            Verdict::Safe if self.changes.is_empty() => Some(Bump::None),
            Verdict::Safe => Some(Bump::Minor),
        }
    }

    /// The changes of each row. Many of one kind share one, unless they are about billing.
    pub fn rows(&self) -> Vec<Vec<&Change>> {
        let mut rows = Vec::new();
        for equally_grave in self.changes.chunk_by(|one, other| one.gravity() == other.gravity()) {
            let mut kinds: Vec<(String, Vec<&Change>)> = Vec::new();
            for change in equally_grave {
                let kind = change.kind();
                match kinds.iter_mut().find(|(other, _)| *other == kind) {
                    Some((_, changes)) => changes.push(change),
                    None => kinds.push((kind, vec![change])),
                }
            }
            for (_, changes) in kinds {
                if changes.len() >= MANY && changes[0].billing.is_none() {
                    rows.push(changes);
                } else {
                    rows.extend(changes.into_iter().map(|change| vec![change]));
                }
            }
        }
        rows
    }

    /// What the Markdown says, for a program.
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
