//! The verdicts, and how they read in a pull request.

use std::cmp::Reverse;
use std::fmt;

/// Whether a change breaks one group of users. Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It does not.
    Safe,
    /// No rule covers the change, so a person has to judge it.
    NoRule,
    /// It does, for at least some of them.
    Breaks,
}

impl From<bool> for Verdict {
    fn from(breaks: bool) -> Self {
        if breaks { Self::Breaks } else { Self::Safe }
    }
}

/// One difference between two specs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// What changed, in plain words.
    pub text: String,
    /// Do programs already deployed fail against the new server?
    pub deployed: Verdict,
    /// Does users' source stop compiling against the new SDK?
    pub source: Verdict,
}

/// Every difference between two specs. `Display` gives Markdown.
#[derive(Debug)]
pub struct Report {
    /// In order of their text.
    pub changes: Vec<Change>,
}

impl Report {
    /// The worst verdict for deployed programs, and the worst for source.
    pub fn verdicts(&self) -> (Verdict, Verdict) {
        let worst = |verdict: fn(&Change) -> Verdict| {
            self.changes.iter().map(verdict).max().unwrap_or(Verdict::Safe)
        };
        (worst(|change| change.deployed), worst(|change| change.source))
    }

    /// Whether nothing breaks, and nothing is left to judge.
    pub fn is_safe(&self) -> bool {
        self.verdicts() == (Verdict::Safe, Verdict::Safe)
    }

    fn conclusion(&self) -> &'static str {
        match self.verdicts() {
            (Verdict::Breaks, Verdict::Breaks) => {
                "**Breaking**, for deployed programs and for source. Version bump: **major**."
            }
            (_, Verdict::Breaks) => "**Breaking**, for source. Version bump: **major**.",
            (Verdict::Breaks, _) => {
                "**Breaking**, for deployed programs. Version bump: **minor**, so that `cargo update` delivers the cure. Release it before the server changes."
            }
            (Verdict::NoRule, _) => {
                "**Not decided**: judge each change that has no rule. Version bump: at least **minor**."
            }
            _ => "**Purely additive**: nothing breaks. Version bump: **minor**.",
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "## API changes\n")?;
        if self.changes.is_empty() {
            return writeln!(f, "None, other than wording. Version bump: **none**.");
        }
        writeln!(f, "| Change | Deployed programs | Users' source |\n| --- | --- | --- |")?;
        let mut changes: Vec<_> = self.changes.iter().collect();
        changes.sort_by_key(|change| Reverse(change.deployed.max(change.source)));
        for Change { text, deployed, source } in changes {
            let deployed = match deployed {
                Verdict::Safe => "keep working",
                Verdict::NoRule => "**no rule: judge by hand**",
                Verdict::Breaks => "**fail**",
            };
            let source = if *source == Verdict::Safe { "compiles" } else { "**breaks**" };
            writeln!(
                f,
                "| {} | {deployed} | {source} |",
                text.replace('|', "\\|").replace('\n', " ")
            )?;
        }
        writeln!(f, "\n{}", self.conclusion())
    }
}
