//! The types that are identical in both specs, as is all that they refer to. The rules skip them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::spec::{Api, children, has_a_reference, members, named};

pub(super) struct Unchanged<'a>(BTreeSet<&'a str>);

impl<'a> Unchanged<'a> {
    pub(super) fn of(old: &'a Api, new: &Api) -> Self {
        let mut dependents: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let (mut unchanged, mut changed) = (BTreeSet::new(), Vec::new());
        for (name, schema) in &old.schemas {
            names_in(schema)
                .into_iter()
                .for_each(|held| dependents.entry(held).or_default().push(name));
            if new.schemas.get(name) == Some(schema) && !has_a_written_reference(schema) {
                unchanged.insert(name.as_str());
            } else {
                changed.push(name.as_str());
            }
        }
        while let Some(name) = changed.pop() {
            changed.extend(
                dependents.get(name).into_iter().flatten().filter(|it| unchanged.remove(**it)),
            );
        }
        Self(unchanged)
    }

    /// Returns whether two schemas in normal form are the same at every depth.
    pub(super) fn covers(&self, old: &Value, new: &Value) -> bool {
        old == new
            && !has_a_written_reference(old)
            && names_in(old).iter().all(|name| self.0.contains(name))
    }
}

/// Returns the types that a schema refers to directly.
fn names_in(schema: &Value) -> Vec<&str> {
    match named(schema) {
        Some(name) => vec![name],
        None => children(schema).flat_map(names_in).collect(),
    }
}

/// Returns whether a keyword kept as written, such as `not`, has a `$ref`, which may lead anywhere.
fn has_a_written_reference(schema: &Value) -> bool {
    const NORMAL: [&str; 5] = ["properties", "items", "additionalProperties", "oneOf", "anyOf"];
    let mut written = members(schema).filter(|(key, _)| !NORMAL.contains(&key.as_str()));
    written.any(|(_, value)| has_a_reference(value))
        || children(schema).any(has_a_written_reference)
}
