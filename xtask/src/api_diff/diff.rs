//! The state of one comparison of two specs. The rules, in the other files, add their rows to it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::cache::VerdictCache;
use super::direction::Direction;
use super::message::{Constraint, Message, Side};
use super::samples::{Carrier, Part};
use super::subject::{Pair, Subject};
use super::unchanged::Unchanged;
use super::{Change, Finding, differences};
use crate::codegen::Origin;
use crate::spec::Api;

pub(super) struct Row {
    pub(super) change: Change,
    /// The parts of the spec whose Rust this change could alter.
    pub(super) origins: Vec<Pair>,
    /// The operations or types in which the change occurs.
    pub(super) within: BTreeSet<Origin>,
    /// Whether the change makes a program fail regardless of what it sends.
    pub(super) is_unavoidable: bool,
}

pub(super) struct Diff<'a> {
    pub(super) old: &'a Api,
    pub(super) new: &'a Api,
    /// Whether the report starts with why the new spec cannot be generated. Rows then omit that.
    pub(super) has_obstacles: bool,
    /// The rows by text. A type that is sent and received occurs twice, and the worse verdict wins.
    pub(super) rows: BTreeMap<String, Row>,
    /// The old and new names of the types compared so far, which stop infinite recursion.
    pub(super) compared: BTreeSet<(String, String, Direction)>,
    /// The old name, new name and row text of each renamed operation or type.
    pub(super) renames: Vec<(String, String, String)>,
    /// The new name of each operation that both specs have, by its old name.
    pub(super) successors: BTreeMap<&'a str, &'a str>,
    pub(super) hashed_types: BTreeSet<&'a str>,
    /// The text of each row about an input's hash, and the text of the row that caused it.
    pub(super) hash_rows: Vec<(String, String)>,
    /// The old operation or type that is being compared.
    pub(super) within: Option<Origin>,
    pub(super) unchanged: Unchanged<'a>,
    pub(super) cache: VerdictCache,
}

impl<'a> Diff<'a> {
    pub(super) fn record(
        &mut self,
        text: String,
        finding: Finding,
        origins: &[Pair],
    ) -> &mut Change {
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

    /// Runs `compare`, and attributes the rows that it adds to one old operation or type.
    pub(super) fn enter(&mut self, owner: Origin, compare: impl FnOnce(&mut Self)) {
        let outer = self.within.replace(owner);
        compare(self);
        self.within = outer;
    }

    /// Reports each difference between two objects that is neither prose nor under a key in `handled`.
    pub(super) fn unhandled(&mut self, label: &str, old: &Value, new: &Value, handled: &[&str]) {
        for (text, finding) in differences::unhandled(label, old, new, handled) {
            self.record(text, finding, &[]);
        }
    }

    /// Reports only the differences in `x-` keys, using [`unhandled`](Self::leftovers).
    pub(super) fn extensions(&mut self, label: &str, old: &Value, new: &Value) {
        let keys = differences::zip(old, new).map(|(key, ..)| key);
        self.unhandled(label, old, new, &Vec::from_iter(keys.filter(|key| !key.starts_with("x-"))));
    }

    /// Marks any change as undecided if the reader had `problems`, as the rules saw only a part.
    pub(super) fn unread(
        &mut self,
        label: &str,
        problems: [&[String]; 2],
        [old, new]: [&Value; 2],
    ) {
        let problem = problems[1].first().or(problems[0].first());
        if let Some(problem) = problem.filter(|_| !self.has_obstacles)
            && differences::differ_as_written((self.old, old), (self.new, new))
        {
            let text = format!("{label} changes, and cannot be read completely: {problem}");
            self.record(text, Finding::NO_RULE, &[]);
        }
    }

    /// Pairs the old and new entry as a message. `carrier` and `part` come from the sender's spec.
    pub(super) fn message<'m>(
        &self,
        carrier: Carrier<'m>,
        part: Part<'m>,
        [old, new]: [&'m Value; 2],
    ) -> Message<'m>
    where
        'a: 'm,
    {
        let (old, new) = (Side { api: self.old, entry: old }, Side { api: self.new, entry: new });
        Message::new(carrier, part, old, new)
    }

    /// Adds a row about a schema, with a verdict based on the receiver's new constraints.
    pub(super) fn change(&mut self, place: &Subject, what: &str, constraints: &[Constraint]) {
        self.found(place, format!("{} {what}", place.label), place.check(constraints));
    }

    /// Adds a row like [`change`](Self::change), for values that a program can avoid sending.
    pub(super) fn narrowing(&mut self, place: &Subject, what: &str, constraints: &[Constraint]) {
        self.found(
            place,
            format!("{} {what}", place.label),
            place.if_sent(place.check(constraints)),
        );
    }

    /// Adds a row about a schema, with its verdict.
    pub(super) fn found(&mut self, place: &Subject, text: String, finding: Finding) {
        self.cache.note(place, finding.verdict());
        self.record(text, finding, &place.origins);
    }
}
