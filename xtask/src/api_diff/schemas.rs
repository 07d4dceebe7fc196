//! The walk through two schemas, and the rules for what kind of value each is.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::differences::{transition, unhandled};
use super::message::{Constraint, Step};
use super::subject::Subject;
use super::{Diff, Finding, Pair, Verdict, limits};
use crate::codegen::Origin;
use crate::spec::{
    Api, has_format, is_any, is_enum, is_nullable, is_secret, named, overlaid, rust_format,
    text_of, union_key, without_docs,
};

/// The keys that have rules, beside those of `limits`.
const HANDLED: &str =
    "$also $anyText $field $ignored $problem $ref $strayTags $tags additionalProperties anyOf
    default discriminator items nullable oneOf properties readOnly type writeOnly x-secret x-values";

impl<'a> Diff<'a> {
    /// Compares the types that both specs have and that the walk has not reached.
    pub(super) fn remaining_types(&mut self) {
        if self.has_errors {
            return;
        }
        let (old, new) = (self.old, self.new);
        let on_the_wire = &old.types_on_the_wire() & &new.types_on_the_wire();
        let compared = BTreeSet::from_iter(self.compared.iter().map(|(old, ..)| old.clone()));
        for (name, before) in &old.schemas {
            let is_compared = compared.contains(name);
            let Some(after) = new.schemas.get(name).filter(|_| !is_compared) else { continue };
            if before == after || without_docs(before) == without_docs(after) {
                continue;
            }
            let label = format!("`{name}`");
            if kind(before) != kind(after) {
                // A type that is used on the wire already has a row for each use.
                if !on_the_wire.contains(name.as_str()) {
                    let text = format!("{label} changes from {} to {}", kind(before), kind(after));
                    self.record(text, Finding::Safe, &[pair([name, name], Origin::Type)]);
                }
            } else if on_the_wire.contains(name.as_str()) {
                let reason =
                    "The rules compare a type only where both specs have it in the same place.";
                self.record(
                    format!("{label} changes, and so does each place that has it"),
                    Finding::Undecided(reason),
                    &[],
                );
            } else {
                let place = Subject { label, ..Subject::default() };
                self.enter(Origin::Type(name.clone()), |this| {
                    this.contents(&place, [name, name], before, after)
                });
            }
        }
    }

    pub(super) fn schema(&mut self, place: &Subject<'a>, old: &'a Value, new: &'a Value) {
        if self.unchanged.covers(old, new) {
            return;
        }
        let (before, after) = (self.old.target(old), self.new.target(new));
        if [old, new, before, after].iter().any(|it| it.get("$problem").is_some()) {
            // Unless the report starts with the problem, the second check in `combined` decides.
            if self.has_errors {
                self.cache.note(place, Verdict::Undecided);
            }
            return;
        }
        self.null(place, old, new);
        self.default(place, old, new);
        let [old_kind, new_kind] = [kind_of_use(self.old, old), kind_of_use(self.new, new)];
        if old_kind != new_kind {
            return self.kind_changed(
                place,
                [old, new],
                &format!("changes from {old_kind} to {new_kind}"),
            );
        }
        if named(old) != named(new) {
            self.type_renamed(place, [old, new]);
        }
        if named(old).and(named(new)).is_none() {
            return self.contents(place, ["", ""], before, after);
        }
        self.limits(place, old, new);
        self.other_keywords(place, old, new);
        self.named_types(place, old, new);
    }

    /// Compares the types that two schemas refer to, unless they were already compared.
    pub(super) fn named_types(&mut self, place: &Subject<'a>, old: &'a Value, new: &'a Value) {
        let Some((old_name, new_name)) = named(old).zip(named(new)) else { return };
        if self.compared.insert((old_name.to_owned(), new_name.to_owned(), place.direction())) {
            let mut place = place.called(format!("`{new_name}`"), &[]);
            place.owner = Some(place.direction().order(old_name, new_name)[0]);
            let (before, after) = (self.old.target(old), self.new.target(new));
            self.enter(Origin::Type(old_name.to_owned()), |this| {
                this.contents(&place, [old_name, new_name], before, after);
            });
        }
    }

    fn null(&mut self, place: &Subject, old: &Value, new: &Value) {
        if is_nullable(old) == is_nullable(new) {
            return;
        }
        let [sent, taken] = place.direction().order(old, new);
        let is_taken = is_nullable(taken) || is_any(taken) || place.reads_null;
        let constraint =
            (!is_taken).then(|| Constraint::new(sent, json!({ "not": { "type": "null" } })));
        let what = if is_nullable(new) { "may now be null" } else { "may no longer be null" };
        self.record_narrowing(place, what, constraint.as_slice());
    }

    /// Compares the defaults, which both sides assume for an absent value. Adding one is safe.
    fn default(&mut self, place: &Subject, old: &Value, new: &Value) {
        let [before, after] = [old, new].map(|schema| schema.get("default"));
        if before == after {
            return;
        }
        let finding = match (&place.message, before) {
            (Some(message), Some(_)) if place.is_optional => {
                message.without_the_value(&place.steps)
            }
            _ => Finding::Safe,
        };
        let place = place.key("default");
        self.record_finding(
            &place,
            format!("{} {}", place.label, transition(before, after)),
            finding,
        );
    }

    fn kind_changed(&mut self, place: &Subject<'a>, [old, new]: [&'a Value; 2], what: &str) {
        let mut place = place.clone();
        place.origins.extend(named(old).map(|name| pair([name, name], Origin::Type)));
        let [sent, taken] = place.direction().order(old, new);
        // A change of nullability has its own row, unless null is allowed as part of any JSON.
        let skips_null = place.reads_null || is_nullable(sent) || is_nullable(taken);
        let taken = overlaid(taken, &json!({ "nullable": skips_null }));
        let finding = match place.check(&[Constraint::new(sent, place.taken(&taken))]) {
            Finding::Safe => limits::unchecked_format(&place, old, new),
            finding => finding,
        };
        let finding = match finding {
            Finding::Safe => self.struct_and_union(&place, old, new),
            finding => finding,
        };
        self.record_finding(&place, format!("{} {what}", place.label), finding);
        if writing(kind_of_use(self.old, old)) != writing(kind_of_use(self.new, new)) {
            self.encoding_changed(&place, what);
        }
        self.other_keywords(&place, self.old.target(old), self.new.target(new));
    }

    fn contents(&mut self, place: &Subject<'a>, names: [&str; 2], old: &'a Value, new: &'a Value) {
        let [sent, _] = place.direction().order(old, new);
        match kind(old) {
            "enum" => self.enum_values(place, names, old, new),
            "union" => self.alternatives(place, names, old, new),
            "object" => self.fields(place, names, old, new),
            "array" => {
                let elements = place.inside("elements", Step::Element(sent));
                self.schema(&elements, &old["items"], &new["items"]);
            }
            _ => {}
        }
        self.additional_properties(place, names, old, new);
        self.limits(place, old, new);
        self.other_keywords(place, old, new);
    }

    fn other_keywords(&mut self, place: &Subject, old: &Value, new: &Value) {
        let handled = Vec::from_iter(HANDLED.split_whitespace().chain(limits::keys()));
        let place = place.called(place.label.trim_end_matches(',').to_owned(), &[]);
        for (text, finding) in unhandled(&place.label, old, new, &handled) {
            self.record_finding(&place, text, finding);
        }
    }
}

/// Returns the old and new origin of a part that occurs once per type or operation.
pub(super) fn pair([old, new]: [&str; 2], origin: fn(String) -> Origin) -> Pair {
    (origin(old.to_owned()), Some(origin(new.to_owned())))
}

/// Returns the types that the schemas use, which may disappear with their last use.
pub(super) fn types_of<'v>(
    api: &'v Api,
    schemas: impl IntoIterator<Item = &'v Value>,
) -> Vec<Pair> {
    api.reachable(schemas).into_iter().map(|name| (Origin::Type(name.to_owned()), None)).collect()
}

fn kind_of_use<'a>(api: &'a Api, schema: &'a Value) -> &'a str {
    if schema["$anyText"] == true { "open enum" } else { kind(api.target(schema)) }
}

/// Maps a kind to its serialization. Kinds with the same result write a shared value identically.
fn writing(kind: &str) -> &str {
    match kind {
        "enum" | "open enum" | "secret" => "string",
        "int32" | "int64" | "uint32" | "uint64" => "integer",
        other => other,
    }
}

/// Returns the kind of a schema, in as much detail as determines its Rust type.
pub(super) fn kind(schema: &Value) -> &str {
    match text_of(&schema["type"]) {
        _ if is_enum(schema) => "enum",
        _ if schema.get("properties").is_some() => "object",
        _ if union_key(schema).is_some() => "union",
        "string" if schema["format"] == "byte" => "base64",
        "string" if schema["format"] == "upload" => "file",
        "string" if is_secret(schema) && rust_format(schema).is_none() => "secret",
        "number" if has_format(schema, "decimal") => "decimal",
        "object" => "map",
        "" => "any JSON",
        other => rust_format(schema).unwrap_or(other),
    }
}
