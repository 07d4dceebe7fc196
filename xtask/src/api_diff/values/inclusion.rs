//! A quick proof that one schema allows all that another does, by comparing them keyword by keyword.
//!
//! Subtracting two large schemas can take minutes, and most changes leave them nearly identical.
//! This module proves only such simple cases. If it finds no proof, the subtraction decides.

use std::collections::BTreeSet;
use std::ptr;

use serde_json::Value;

use crate::spec::{LOWER_BOUNDS, UPPER_BOUNDS, list, members, texts};

/// The maximum nesting of parts and alternatives in the schemas of one value.
const MAX_DEPTH: usize = 32;
const MAX_STEPS: usize = 2_000_000;

/// The keywords that contain no schema and whose meaning does not depend on their siblings.
const PLAIN: [&str; 5] = ["dependentRequired", "format", "multipleOf", "pattern", "uniqueItems"];

/// Tries to prove that `taken` allows all of `sent`. Both are complete translations with `$defs`.
///
/// It assumes that a value's members fit, and checks that afterwards. Values are finite, so a round
/// with no false assumption is a proof. False assumptions are excluded from the next round.
pub(in crate::api_diff) fn covers_structurally(taken: &Value, sent: &Value) -> bool {
    let (assumed, unchecked, failed) = Default::default();
    let mut prover =
        Prover { roots: [sent, taken], assumed, unchecked, failed, depth: 0, steps: 0 };
    while prover.fits(sent, taken) {
        let failures = prover.failed.len();
        while let Some([sent, taken]) = prover.unchecked.pop() {
            if !prover.fits(sent, taken) {
                prover.failed.insert([sent, taken].map(ptr::from_ref));
            }
        }
        if prover.failed.len() == failures {
            return true;
        }
        prover.assumed.clear();
    }
    false
}

/// A schema of the sender and one of the receiver, by their addresses.
type Pair = [*const Value; 2];

struct Prover<'a> {
    /// The root schemas of the sender and the receiver.
    roots: [&'a Value; 2],
    assumed: BTreeSet<Pair>,
    unchecked: Vec<[&'a Value; 2]>,
    failed: BTreeSet<Pair>,
    depth: usize,
    steps: usize,
}

impl<'a> Prover<'a> {
    /// Returns whether `taken` provably allows every value of `sent`.
    fn fits(&mut self, sent: &'a Value, taken: &'a Value) -> bool {
        self.steps += 1;
        if self.depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return false;
        }
        let parts = self.parts(sent);
        if parts.iter().any(|part| **part == false) {
            return true;
        }
        self.depth += 1;
        let choices = parts.iter().find_map(|part| part.get("anyOf").or(part.get("oneOf")));
        let fits = choices.is_some_and(|all| list(all).all(|choice| self.fits(choice, taken)))
            || (*taken != false
                && members(taken).all(|(key, _)| self.meets(sent, &parts, taken, key)));
        self.depth -= 1;
        fits
    }

    /// Assumes that a member or an element fits, unless an earlier round has shown otherwise.
    fn member_fits(&mut self, sent: &'a Value, taken: &'a Value) -> bool {
        let pair = [sent, taken].map(ptr::from_ref);
        if self.failed.contains(&pair) {
            return false;
        }
        if self.assumed.insert(pair) {
            self.unchecked.push([sent, taken]);
        }
        true
    }

    /// Returns `sent` and every schema that it includes through `allOf` or `$ref`.
    fn parts(&self, sent: &'a Value) -> Vec<&'a Value> {
        let (mut parts, mut next) = (vec![sent], 0);
        while let Some(schema) = parts.get(next).copied() {
            for part in list(&schema["allOf"]).chain(definition(self.roots[0], schema)) {
                if !parts.iter().any(|other| ptr::eq(*other, part)) {
                    parts.push(part);
                }
            }
            next += 1;
        }
        parts
    }

    /// Returns whether the sender satisfies one keyword of `taken`.
    fn meets(&mut self, sent: &'a Value, parts: &[&'a Value], taken: &'a Value, key: &str) -> bool {
        let rule = &taken[key];
        let has =
            |test: &dyn Fn(&Value) -> bool| parts.iter().filter_map(|it| it.get(key)).any(test);
        match key {
            "$defs" => true,
            "$ref" => definition(self.roots[1], taken).is_some_and(|it| self.fits(sent, it)),
            "allOf" => list(rule).all(|part| self.fits(sent, part)),
            "anyOf" => list(rule).any(|choice| self.fits(sent, choice)),
            "type" => has(&|own| kinds(own).all(|kind| kinds(rule).any(|it| it == kind))),
            "enum" => has(&|own| list(own).all(|value| list(rule).any(|it| it == value))),
            "required" => texts(rule).all(|name| has(&|own| texts(own).any(|it| it == name))),
            "properties" => members(rule).all(|(name, rule)| {
                let mut own = parts.iter().filter_map(|part| member(part, name));
                allows_anything(rule) || own.any(|it| self.member_fits(it, rule))
            }),
            "additionalProperties" => {
                allows_anything(rule) || parts.iter().any(|part| self.others_fit(part, taken))
            }
            "items" => parts.iter().any(|part| {
                let has_no_tuple = part.get("prefixItems").is_none();
                has_no_tuple && part.get(key).is_some_and(|items| self.member_fits(items, rule))
            }),
            _ if [&PLAIN[..], &LOWER_BOUNDS, &UPPER_BOUNDS]
                .iter()
                .any(|keys| keys.contains(&key)) =>
            {
                has(&|own| own == rule)
            }
            _ => false,
        }
    }

    /// Returns whether the members that `taken` does not declare fit its `additionalProperties`.
    fn others_fit(&mut self, sent: &'a Value, taken: &'a Value) -> bool {
        let rule = &taken["additionalProperties"];
        let mut undeclared = members(&sent["properties"])
            .filter(|(name, _)| taken["properties"].get(name).is_none());
        sent.get("patternProperties").is_none()
            && sent.get("additionalProperties").is_some_and(|others| self.member_fits(others, rule))
            && undeclared.all(|(_, own)| self.member_fits(own, rule))
    }
}

fn allows_anything(schema: &Value) -> bool {
    *schema == true || schema.as_object().is_some_and(|keywords| keywords.is_empty())
}

/// Returns the target of a schema's `$ref`.
fn definition<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root["$defs"].get(schema["$ref"].as_str()?.strip_prefix("#/$defs/")?)
}

/// Returns a schema that the object's member with this name must satisfy.
fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let others =
        object.get("additionalProperties").filter(|_| object.get("patternProperties").is_none());
    object["properties"].get(name).or(others)
}

/// Returns the names in a `type` keyword, which is a string or a list.
fn kinds(kinds: &Value) -> impl Iterator<Item = &str> {
    texts(kinds).chain(kinds.as_str())
}
