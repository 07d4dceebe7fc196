//! The proof that a schema in `jsonschema`'s canonical form allows nothing.
//!
//! That crate does most of the proof. This module adds the two cases that it leaves undecided:
//! patterns, which it compares as strings, and recursive schemas.

use jsonschema::canonical::{
    CanonicalSchema, CanonicalView as View, ObjectViolationView as Violation, Satisfiability,
};
use serde_json::Value;

use super::texts;

/// How many schemas one proof may unfold.
const MAX_STEPS: usize = 200;

pub(super) fn is_empty(schema: &CanonicalSchema) -> bool {
    Prover { around: Vec::new(), steps: 0 }.is_empty(schema, 0)
}

struct Prover {
    /// The schemas being unfolded, each with its depth in the value.
    around: Vec<(Value, usize)>,
    steps: usize,
}

impl Prover {
    fn is_empty(&mut self, schema: &CanonicalSchema, depth: usize) -> bool {
        match schema.satisfiability() {
            Satisfiability::No => return true,
            Satisfiability::Yes => return false,
            Satisfiability::Unknown => {}
        }
        match schema.view() {
            View::String(text) => texts::are_impossible(&text),
            View::AnyOf(choices) | View::OneOf(choices) => {
                choices.iter().all(|it| self.is_empty(it, depth))
            }
            View::AllOf(parts) => self.unfold(schema, &parts, depth),
            View::Reference(_) => self.unfold(schema, std::slice::from_ref(schema), depth),
            View::Array(array) => {
                let mut needed =
                    array.contains.iter().filter(|it| it.min_contains != Some(0.into()));
                let of_tuple = !array.prefix_items.is_empty();
                let items = array.items.as_ref().filter(|_| !of_tuple);
                needed.any(|it| {
                    let both = items.and_then(|items| items.intersect(&it.schema).ok());
                    self.is_empty(both.as_ref().unwrap_or(&it.schema), depth + 1)
                })
            }
            View::Object(object) => {
                let mut needed = Vec::from_iter(
                    object.required.iter().filter_map(|name| object.properties.get(name).cloned()),
                );
                // In a plain map, a member that violates a rule must still have the map's value type.
                let is_a_map = object.properties.is_empty() && object.pattern_properties.is_empty();
                for violation in object.violations.iter().filter(|_| is_a_map) {
                    if let Violation::UndeclaredValueFails { additional: rule, .. } = violation {
                        needed.extend(
                            object
                                .additional_properties
                                .as_ref()
                                .and_then(|it| it.subtract(rule).ok()),
                        );
                    }
                }
                needed.iter().any(|member| self.is_empty(member, depth + 1))
            }
            _ => false,
        }
    }

    /// Checks emptiness through references. A schema that must contain itself has no finite value.
    fn unfold(
        &mut self,
        schema: &CanonicalSchema,
        parts: &[CanonicalSchema],
        depth: usize,
    ) -> bool {
        let own = schema.to_json_schema();
        if let Some((_, at)) = self.around.iter().find(|(other, _)| *other == own) {
            return *at < depth;
        }
        self.steps += 1;
        let Some(combined) = unfolded(parts).filter(|_| self.steps < MAX_STEPS) else {
            return false;
        };
        self.around.push((own, depth));
        let is_empty = self.is_empty(&combined, depth);
        self.around.pop();
        is_empty
    }
}

/// Combines the parts into one schema, following each reference once.
pub(super) fn unfolded(parts: &[CanonicalSchema]) -> Option<CanonicalSchema> {
    let followed = |schema: &CanonicalSchema| match schema.view() {
        View::Reference(name) => schema.definition(&name),
        _ => Some(schema.clone()),
    };
    let (refused, needed): (Vec<_>, Vec<_>) =
        parts.iter().partition(|it| matches!(it.view(), View::Not(_)));
    let mut combined = followed(needed.first()?)?;
    for part in &needed[1..] {
        combined = combined.intersect(&followed(part)?).ok()?;
    }
    for part in refused {
        let View::Not(refused) = part.view() else { continue };
        combined = combined.subtract(&followed(&refused)?).ok()?;
    }
    Some(combined)
}
