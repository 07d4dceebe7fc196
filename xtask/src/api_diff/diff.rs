//! The state of one comparison of two specs. The rules, in the other files, add their rows to it.
//!
//! A row of the report is one `Change`. A rule's `Finding` says whether it breaks deployed programs.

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
    /// The parts of the old spec whose Rust this change could alter, each with its new counterpart.
    pub(super) origins: Vec<Pair>,
    /// The operations or types in which the change occurs.
    pub(super) within: BTreeSet<Origin>,
    /// Whether the change may make a program fail regardless of what it sends.
    pub(super) is_unavoidable: bool,
}

pub(super) struct Diff<'a> {
    pub(super) old: &'a Api,
    pub(super) new: &'a Api,
    /// Whether the new spec has errors that stop the generator. The report lists those separately.
    pub(super) has_errors: bool,
    /// The rows by text. A type that is sent and received occurs twice, and the worse verdict wins.
    pub(super) rows: BTreeMap<String, Row>,
    /// The old and new names of the types compared so far, which stop infinite recursion.
    pub(super) compared: BTreeSet<(String, String, Direction)>,
    /// The old name, new name and row text of each renamed operation or type.
    pub(super) renames: Vec<(String, String, String)>,
    /// The new name of each operation that both specs have, by its old name.
    pub(super) successors: BTreeMap<&'a str, &'a str>,
    /// The types that are part of a request which ledgers identify by its hash.
    pub(super) hashed_types: BTreeSet<&'a str>,
    /// The text of each row about such a hash, and the text of the row that caused it.
    pub(super) hash_rows: Vec<(String, String)>,
    /// The old operation or type that is being compared.
    pub(super) within: Option<Origin>,
    pub(super) unchanged: Unchanged<'a>,
    pub(super) cache: VerdictCache,
}

impl<'a> Diff<'a> {
    /// Adds a row, or merges into the one with the same text. That keeps the worse verdict, and the
    /// first example that proves a break.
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
    pub(super) fn record_unhandled(
        &mut self,
        label: &str,
        old: &Value,
        new: &Value,
        handled: &[&str],
    ) {
        for (text, finding) in differences::unhandled(label, old, new, handled) {
            self.record(text, finding, &[]);
        }
    }

    /// Reports only the differences in `x-` keys, using [`Self::record_unhandled`].
    pub(super) fn record_extensions(&mut self, label: &str, old: &Value, new: &Value) {
        let keys = differences::zip(old, new).map(|(key, ..)| key);
        self.record_unhandled(
            label,
            old,
            new,
            &Vec::from_iter(keys.filter(|key| !key.starts_with("x-"))),
        );
    }

    /// Marks any change as undecided if a spec had parse `problems`, as the rules saw only a part.
    pub(super) fn record_unparsed(
        &mut self,
        label: &str,
        problems: [&[String]; 2],
        [old, new]: [&Value; 2],
    ) {
        let problem = problems[1].first().or(problems[0].first());
        if let Some(problem) = problem.filter(|_| !self.has_errors)
            && differences::differ_as_written((self.old, old), (self.new, new))
        {
            let text = format!("{label} changes, and cannot be read completely: {problem}");
            self.record(text, Finding::NO_RULE, &[]);
        }
    }

    /// Pairs the old and new definition of one value on the wire. `carrier` is its request or response,
    /// and `part` its body, parameter or header, both from the spec of the side that sends it.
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

    /// Adds a row about a schema, which breaks if the sending side may violate the `constraints`.
    pub(super) fn record_change(
        &mut self,
        subject: &Subject,
        what: &str,
        constraints: &[Constraint],
    ) {
        self.record_finding(
            subject,
            format!("{} {what}", subject.label),
            subject.check(constraints),
        );
    }

    /// Adds a row like [`Self::record_change`], for values that a program can avoid sending.
    pub(super) fn record_narrowing(
        &mut self,
        subject: &Subject,
        what: &str,
        constraints: &[Constraint],
    ) {
        self.record_finding(
            subject,
            format!("{} {what}", subject.label),
            subject.if_sent(subject.check(constraints)),
        );
    }

    /// Adds a row about a schema, with its verdict.
    pub(super) fn record_finding(&mut self, subject: &Subject, text: String, finding: Finding) {
        self.cache.note(subject, finding.verdict());
        self.record(text, finding, &subject.origins);
    }
}
