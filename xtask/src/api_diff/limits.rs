//! Rules for what narrows a value without changing its type.
//!
//! A narrower request breaks programs that send what it now rejects. A wider response breaks
//! programs that relied on the limit. The opposite changes break nothing.

use serde_json::{Value, json};

use super::differences::{differ_as_written, transition};
use super::message::Constraint;
use super::subject::Subject;
use super::values::knows_format;
use super::{Diff, Finding};
use crate::spec::{
    LOWER_BOUNDS, OTHER_LIMITS, UPPER_BOUNDS, is_enum, list, members, only, rust_format, text_of,
};

/// The formats that are checked by other rules, and those that allow every value.
const KNOWN_FORMATS: [&str; 10] = [
    "binary", "byte", "decimal", "double", "int32", "int64", "password", "uint32", "uint64",
    "upload",
];

/// Returns the limit keywords in groups. The keywords of a group have a meaning only together.
fn groups() -> impl Iterator<Item = &'static [&'static str]> {
    const SINGLE: [&str; 3] = ["enum", "required", "$oneOfThese"];
    let single = LOWER_BOUNDS.iter().chain(&UPPER_BOUNDS).chain(&SINGLE).map(std::slice::from_ref);
    single.chain(OTHER_LIMITS)
}

pub(super) fn keys() -> impl Iterator<Item = &'static str> {
    groups().flatten().copied()
}

impl Diff<'_> {
    pub(super) fn limits(&mut self, place: &Subject, old: &Value, new: &Value) {
        for group in groups() {
            // The values of an enum and the fields of a struct have their own rules.
            let has_own_rules = match group {
                ["enum"] => is_enum(old),
                ["required"] => old.get("properties").is_some(),
                _ => false,
            };
            if has_own_rules || group.iter().all(|key| old.get(key).or(new.get(key)).is_none()) {
                continue;
            }
            let [before, after] = [old, new].map(|schema| limit(schema, group));
            if differ_as_written((self.old, &before), (self.new, &after)) {
                let key =
                    group.iter().find(|key| all(old, key) != all(new, key)).unwrap_or(&group[0]);
                let place = place.key(if *key == "$oneOfThese" { "oneOf" } else { key });
                let what = transition(all(old, key).as_ref(), all(new, key).as_ref());
                self.record_finding(
                    &place,
                    format!("{} {what}", place.label),
                    place.if_sent(check(&place, group, old, new)),
                );
            }
        }
    }
}

fn check(place: &Subject, group: &[&str], old: &Value, new: &Value) -> Finding {
    let Some(message) = &place.message else { return Finding::Safe };
    let [sent, taken] = message.direction.order(old, new);
    let mut rules = limit(taken, group);
    if group == ["unevaluatedProperties"] {
        rules["properties"] =
            members(&taken["properties"]).map(|(name, _)| (name, json!({}))).collect();
    }
    let rules = message.of_receiver().written(&rules, message.direction.mode());
    match place.check(&[Constraint::new(sent, rules)]) {
        Finding::Safe if group == ["format"] => unchecked_format(place, old, new),
        Finding::Safe if group[0] == "contentEncoding" => Finding::NO_RULE,
        finding => finding,
    }
}

/// Returns a schema's keywords of one group, including those from other parts of an `allOf`.
fn limit(schema: &Value, group: &[&str]) -> Value {
    let mut limit = only(schema, group);
    limit["$also"] = only(&schema["$also"], group);
    limit
}

/// Returns a keyword's value from each part of an `allOf` that has it.
fn values_of<'a>(schema: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    list(&schema["$also"][key]).chain(schema.get(key))
}

/// Returns a keyword's value, or a list of values if several parts of an `allOf` have it.
fn all(schema: &Value, key: &str) -> Option<Value> {
    let all: Vec<_> = values_of(schema, key).cloned().collect();
    if all.len() > 1 { Some(all.into()) } else { all.into_iter().next() }
}

/// Returns the finding for a format change that the validator cannot check.
pub(super) fn unchecked_format(place: &Subject, old: &Value, new: &Value) -> Finding {
    let [sent, taken] = place.direction().order(old, new);
    let [sent_formats, taken_formats] =
        [sent, taken].map(|schema| Vec::from_iter(values_of(schema, "format").map(text_of)));
    let mut new_formats = taken_formats.iter().filter(|format| !sent_formats.contains(format));
    if let Some(format) = new_formats.find(|it| !knows_format(it) && !KNOWN_FORMATS.contains(it)) {
        return Finding::fails(&format!(
            "No example can be made: the validator does not know the format `{format}`."
        ));
    }
    let is_unbounded = sent.get("maximum").is_none() && sent.get("exclusiveMaximum").is_none();
    let is_signed = rust_format(taken) == Some("int64") || taken["format"] == "int64";
    if sent["format"] == "uint64" && is_unbounded && is_signed {
        return Finding::fails(
            "No example can be checked, but 9223372036854775808 is a `uint64` and no `int64`.",
        );
    }
    if (sent["format"] == "upload") != (taken["format"] == "upload") {
        return Finding::fails(
            "No example can be checked, but a form encodes a file differently from a plain field.",
        );
    }
    Finding::Safe
}
