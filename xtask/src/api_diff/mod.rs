//! `cargo xtask api-diff`: what a change of the spec does to users.
//!
//! 1. Rules walk both specs in normal form, and make a row of each difference. Where it is about
//!    values, a rule only says what the receiver now demands. `values` finds out whether the sender
//!    may miss that, and `message` makes an example and has it validated.
//! 2. The normal form and the rules may overlook something. So `whole` also compares each body,
//!    parameter and header as it is written. What it cannot prove safe is not called safe.
//! 3. Both specs go through the generator. `source` compares the Rust, and finds each loss its row.
//!    Against a release, `snapshot` adds what the handwritten Rust has lost.
//! 4. `order` runs the rules from the new spec to the old too, and says which side to deploy first.

mod answers;
mod billing;
mod bodies;
mod conventions;
mod differences;
mod enums;
mod example;
mod fields;
mod finding;
mod hashes;
mod limits;
mod markdown;
mod message;
mod operations;
mod order;
mod pages;
mod parameters;
mod renames;
mod report;
mod samples;
mod schemas;
mod security;
mod servers;
mod snapshot;
mod source;
mod subject;
mod unchanged;
mod unions;
mod values;
mod webhooks;
mod whole;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::codegen::{Origin, Surface};
use crate::spec::{Api, Findings};
use crate::trial;
pub use example::{Example, Parameter};
use finding::Finding;
use message::Direction;
use order::OldServer;
pub use order::Order;
pub use report::{Billing, Bump, Change, Proof, Report, Verdict};

/// Names every change from `old` to `new`.
pub fn compare(old: &Api, new: &Api) -> Result<Report> {
    let [(old_kept, old_trial), (new_kept, new_trial)] = [old, new].map(trial::sift);
    let obstacles = Vec::from_iter(&new_trial.obstacles() - &old_trial.obstacles());
    let rows = Diff::run(old, new, !obstacles.is_empty());
    let is_comparable = obstacles.is_empty() && !rows.is_empty();
    let old_server = if is_comparable { OldServer::of(old, new) } else { OldServer::default() };

    // Where an operation has no Rust, all that it had would look lost.
    let is_whole = new_trial.refusals.is_empty() && new_kept.findings.problems.is_empty();
    let (changes, lost_paths) = if obstacles.is_empty() || is_whole {
        let old = old_kept.model(&mut Findings::default()).context("the base spec")?;
        let new = new_kept.model(&mut Findings::default()).context("the working spec")?;
        source::judge(rows, &Surface::of(&old, &new)?, &Surface::of(&new, &old)?)
    } else {
        (rows.into_iter().map(|row| row.change).collect(), Vec::new())
    };
    Ok(Report { lost_paths, old_server, ..Report::new(obstacles, changes) })
}

/// As [`compare`], but it generates nothing, and so has no verdict on source. Nor has it
/// one on the new SDK.
pub fn compare_the_wire(old: &Api, new: &Api) -> Report {
    Report::new(Vec::new(), Diff::run(old, new, false).into_iter().map(|row| row.change).collect())
}

/// A part of the old spec, and what has become of it in the new one.
type Pair = (Origin, Option<Origin>);

struct Row {
    change: Change,
    /// The parts of the spec whose Rust this change could alter.
    origins: Vec<Pair>,
    /// The operations or the types that it is a change of.
    within: BTreeSet<Origin>,
    /// Whether a program fails by it whatever it sends.
    is_unavoidable: bool,
}

struct Diff<'a> {
    old: &'a Api,
    new: &'a Api,
    /// The report starts with why the new spec cannot be generated, so no row need repeat that.
    has_obstacles: bool,
    /// By their text. A type that is both sent and received comes up twice, and the worse verdict holds.
    rows: BTreeMap<String, Row>,
    /// Old and new type names, so that a recursive type ends.
    compared: BTreeSet<(String, String, Direction)>,
    /// Each old name of an operation or a type, the new one, and the text of its row.
    renames: Vec<(String, String, String)>,
    /// The new name of each operation that both specs have, by its old name.
    heirs: BTreeMap<&'a str, &'a str>,
    hashed_types: BTreeSet<&'a str>,
    /// The text of each row about an input's hash, and that of the row about the same change.
    echoes: Vec<(String, String)>,
    /// The old operation or type that the walk is in.
    within: Option<Origin>,
    unchanged: unchanged::Unchanged<'a>,
    memory: whole::Memory,
}

impl<'a> Diff<'a> {
    fn run(old: &'a Api, new: &'a Api, has_obstacles: bool) -> Vec<Row> {
        let mut diff = Self {
            old,
            new,
            has_obstacles,
            rows: BTreeMap::new(),
            compared: BTreeSet::new(),
            renames: Vec::new(),
            heirs: BTreeMap::new(),
            hashed_types: hashes::hashed_types(old, new),
            echoes: Vec::new(),
            within: None,
            unchanged: unchanged::Unchanged::of(old, new),
            memory: whole::Memory::default(),
        };
        diff.servers();
        diff.security_schemes();
        diff.conventions();
        diff.error_codes();
        diff.operations();
        diff.webhooks();
        diff.remaining_types();

        let roots = [old, new].map(|api| &api.document.root);
        let handled =
            ["openapi", "servers", "security", "paths", "webhooks", "components", "x-conventions"];
        diff.leftovers("The API", roots[0], roots[1], &handled);
        for key in ["paths", "components"] {
            diff.extensions(&format!("`{key}`"), &roots[0][key], &roots[1][key]);
        }
        diff.unread("The API", [&old.findings.problems, &new.findings.problems], roots);
        diff.give_echoes_their_origins();
        diff.rows.into_values().collect()
    }

    fn record(&mut self, text: String, finding: Finding, origins: &[Pair]) -> &mut Change {
        let row = self.rows.entry(text.clone());
        let row = row.or_insert_with(|| Row {
            change: Change::new(text),
            origins: Vec::new(),
            within: BTreeSet::new(),
            is_unavoidable: false,
        });
        row.is_unavoidable |= matches!(finding, Finding::Undecided(_) | Finding::Fails(_));
        row.within.extend(self.within.clone());
        row.origins.extend_from_slice(origins);
        let has_an_example = row.change.proof.as_ref().is_some_and(|it| it.example.is_some());
        if finding.verdict() >= row.change.deployed && !has_an_example {
            row.change.deployed = finding.verdict();
            row.change.proof = finding.proof();
        }
        &mut row.change
    }

    /// Makes the rows of one old operation or type.
    fn enter(&mut self, owner: Origin, compare: impl FnOnce(&mut Self)) {
        let outer = self.within.replace(owner);
        compare(self);
        self.within = outer;
    }

    /// Reports each difference between two objects that is neither prose nor under a key in `handled`.
    fn leftovers(&mut self, label: &str, old: &Value, new: &Value, handled: &[&str]) {
        for (text, finding) in differences::leftovers(label, old, new, handled) {
            self.record(text, finding, &[]);
        }
    }

    /// As [`leftovers`](Self::leftovers), for objects in which all but the extensions has rules.
    fn extensions(&mut self, label: &str, old: &Value, new: &Value) {
        let keys = differences::zip(old, new).map(|(key, ..)| key);
        self.leftovers(label, old, new, &Vec::from_iter(keys.filter(|key| !key.starts_with("x-"))));
    }

    /// The rules have not seen what the reader had `problems` with. So any change near it is open.
    fn unread(&mut self, label: &str, problems: [&[String]; 2], [old, new]: [&Value; 2]) {
        let problem = problems[1].first().or(problems[0].first());
        if let Some(problem) = problem.filter(|_| !self.has_obstacles)
            && differences::differ_as_written((self.old, old), (self.new, new))
        {
            let text = format!("{label} changes, and cannot be read whole: {problem}");
            self.record(text, Finding::NO_RULE, &[]);
        }
    }
}
