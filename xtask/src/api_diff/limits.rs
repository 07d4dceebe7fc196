//! Rules for what narrows a value without changing its type.
//!
//! A narrower request breaks programs that send what it now refuses. A wider answer breaks those
//! that relied on the limit. Their opposites break nobody.

use serde_json::Value;

use super::schemas::{Fails, Subject};
use super::{Diff, transition};
use crate::spec::{LOWER_BOUNDS, UPPER_BOUNDS, is_enum, list, rust_format, without_prose};

/// Rules of which one can only tell whether they are the same.
const OPAQUE: [&str; 12] = [
    "contains",
    "dependentRequired",
    "dependentSchemas",
    "else",
    "format",
    "if",
    "not",
    "pattern",
    "patternProperties",
    "propertyNames",
    "then",
    "$oneOfThese",
];

pub(super) fn keys() -> Vec<&'static str> {
    [&LOWER_BOUNDS[..], &UPPER_BOUNDS, &OPAQUE, &["enum", "multipleOf", "uniqueItems"]].concat()
}

impl Diff<'_> {
    pub(super) fn limits(&mut self, place: &Subject, old: &Value, new: &Value) {
        for key in keys() {
            let [before, after] = [old, new].map(|schema| schema.get(key).map(without_prose));
            let has_own_rules =
                (key == "enum" && is_enum(old)) || (key == "format" && rust_format(old).is_some());
            if before == after || has_own_rules {
                continue;
            }
            let (is_narrower, is_wider) =
                (refuses_more(key, old, new), refuses_more(key, new, old));
            let place = Subject::new(format!("{}: `{key}`", place.label), place.direction, &[]);
            self.change(
                &place,
                &transition(before.as_ref(), after.as_ref()),
                Fails { if_sent: is_narrower, if_received: is_wider },
            );
        }
    }
}

/// Whether `new` refuses, by its rule `key`, a value that `old` allows.
fn refuses_more(key: &str, old: &Value, new: &Value) -> bool {
    let Some(rule) = new.get(key) else { return false };
    match key {
        "minimum" | "exclusiveMinimum" => {
            bound(new, "minimum", "exclusiveMinimum", 1.0)
                > bound(old, "minimum", "exclusiveMinimum", 1.0)
        }
        "maximum" | "exclusiveMaximum" => {
            bound(new, "maximum", "exclusiveMaximum", -1.0)
                > bound(old, "maximum", "exclusiveMaximum", -1.0)
        }
        _ if LOWER_BOUNDS.contains(&key) => rule.as_f64() > Some(old[key].as_f64().unwrap_or(0.0)),
        _ if UPPER_BOUNDS.contains(&key) => {
            old[key].as_f64().is_none_or(|was| rule.as_f64() < Some(was))
        }
        "uniqueItems" => *rule == true && old[key] != true,
        "multipleOf" => {
            old[key].as_f64().zip(rule.as_f64()).is_none_or(|(was, is)| !is_multiple(was, is))
        }
        "enum" => {
            old.get(key).is_none() || list(&old[key]).any(|was| list(rule).all(|is| is != was))
        }
        "pattern" => !["", ".*", "^.*$"].iter().any(|any_text| rule == any_text),
        "format" => *rule != "double" || old[key] != "float",
        _ => true,
    }
}

/// Within rounding: in binary, 0.1 is no exact multiple of 0.01.
fn is_multiple(number: f64, of: f64) -> bool {
    const ROUNDING: f64 = 1e-12;
    let times = number / of;
    (times - times.round()).abs() <= times.abs() * ROUNDING
}

/// How tight a number's bound is: the greater, the tighter. `sign` is -1 for an upper bound.
fn bound(schema: &Value, inclusive: &str, exclusive: &str, sign: f64) -> Option<(f64, bool)> {
    let read = |key: &str, is_exclusive| Some((schema[key].as_f64()? * sign, is_exclusive));
    let (one, other) = (read(inclusive, false), read(exclusive, true));
    if one > other { one } else { other }
}
