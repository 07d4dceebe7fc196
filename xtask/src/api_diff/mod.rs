//! `cargo xtask api-diff`: what a change of the spec does to users.
//!
//! Whether deployed programs fail follows from rules, in `operations` and `schemas`. Whether source
//! stops compiling does not: both specs go through the generator, and the signatures are compared.
//! An operation that cannot be generated has no signature, and is judged by the rules alone.

mod bodies;
mod limits;
mod operations;
mod report;
mod schemas;
mod unions;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::codegen::{self, Item, Surface};
use crate::spec::{Api, list, members, text_of, without, without_prose};
pub use report::{Change, Report, Verdict};
use schemas::Direction;

/// Names every change from `old` to `new`.
pub fn compare(old: &Api, new: &Api) -> Result<Report> {
    let mut diff = Diff {
        old,
        new,
        old_surface: codegen::bindings(&codegen::sift(old).0).context("the base spec")?.1,
        new_surface: codegen::bindings(&codegen::sift(new).0).context("the working spec")?.1,
        changes: BTreeMap::new(),
        explained: BTreeSet::new(),
        compared: BTreeSet::new(),
    };
    diff.document();
    diff.operations();
    diff.remaining_types();
    diff.remaining_signatures();
    Ok(Report { changes: diff.changes.into_values().collect() })
}

/// A generated item, as the old spec and the new one name it.
type Pair = (Item, Item);

struct Diff<'a> {
    old: &'a Api,
    new: &'a Api,
    old_surface: Surface,
    new_surface: Surface,
    /// By their text. A type that is both sent and received comes up twice, and the worse verdict holds.
    changes: BTreeMap<String, Change>,
    /// The old items that some change accounts for.
    explained: BTreeSet<Item>,
    /// Old and new type names, so that a recursive type ends.
    compared: BTreeSet<(String, String, Direction)>,
}

impl Diff<'_> {
    /// `items` are those whose signature this change could alter.
    fn report(&mut self, text: String, breaks_deployed: bool, items: &[Pair]) {
        self.record(text, breaks_deployed.into(), items);
    }

    fn record(&mut self, text: String, deployed: Verdict, items: &[Pair]) {
        let is_altered = |(old, new): &Pair| {
            self.old_surface.get(old).is_some_and(|was| self.new_surface.get(new) != Some(was))
        };
        let source = items.iter().any(is_altered).into();
        self.explained.extend(items.iter().map(|(old, _)| old.clone()));
        let change = self.changes.entry(text.clone()).or_insert(Change { text, deployed, source });
        (change.deployed, change.source) =
            (change.deployed.max(deployed), change.source.max(source));
    }

    fn no_rule(&mut self, text: String, items: &[Pair]) {
        self.record(text, Verdict::NoRule, items);
    }

    /// Reports each difference between two objects that is neither prose nor under a key in `handled`.
    fn leftovers(&mut self, place: &str, old: &Value, new: &Value, handled: &[&str]) {
        let (old, new) =
            (without_prose(&without(old, handled)), without_prose(&without(new, handled)));
        for (key, old, new) in zip(&old, &new).filter(|(_, old, new)| old != new) {
            let text = format!("{place}: `{key}` {}", transition(old, new));
            match key {
                "deprecated" | "x-rust-name" | "xml" => self.report(text, false, &[]),
                _ => self.no_rule(text, &[]),
            }
        }
    }

    fn document(&mut self) {
        let [old, new] = [self.old, self.new].map(|api| &api.rest);
        let [before, after] = [old, new].map(|document| {
            let urls = list(&document["servers"]).map(|server| text_of(&server["url"]));
            urls.map(|url| url.trim_end_matches('/')).collect::<Vec<_>>()
        });
        if before != after {
            // The first is the default base URL.
            let deployed = match after.iter().position(|url| Some(url) == before.first()) {
                None if before.is_empty() => Verdict::Safe,
                None => Verdict::Breaks,
                Some(0) => Verdict::Safe,
                Some(_) => Verdict::NoRule,
            };
            let change = transition(Some(&before.into()), Some(&after.into()));
            self.record(format!("The list of servers, the default first, {change}"), deployed, &[]);
        }
        for problem in self.new.findings.problems.clone() {
            self.no_rule(format!("The new spec cannot be read whole: {problem}"), &[]);
        }
        self.leftovers("The API", old, new, &["openapi", "servers"]);
    }

    /// A safety net: a signature that changed, and that no rule above accounted for.
    fn remaining_signatures(&mut self) {
        for (item, was) in self.old_surface.clone() {
            let owner_is_gone = item
                .owner()
                .is_some_and(|name| !self.new_surface.contains_key(&Item::Type(name.to_owned())));
            if !self.explained.contains(&item)
                && !owner_is_gone
                && self.new_surface.get(&item) != Some(&was)
            {
                let what = if self.new_surface.contains_key(&item) {
                    "has another signature"
                } else {
                    "is no longer generated"
                };
                self.report(format!("{item} {what}"), false, &[(item.clone(), item)]);
            }
        }
    }
}

/// Each key of either object, with its value in each.
fn zip<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let keys: BTreeSet<_> = members(old).chain(members(new)).map(|(key, _)| key.as_str()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key)))
}

fn transition(old: Option<&Value>, new: Option<&Value>) -> String {
    match (old, new) {
        (Some(old), Some(new)) => format!("changes from `{old}` to `{new}`"),
        (None, Some(new)) => format!("is set to `{new}`"),
        _ => "is removed".to_owned(),
    }
}
