//! Rules for types, fields and values.
//!
//! A deployed program fails if it may send what the new server refuses, or if the new server may
//! send what the program's SDK cannot read.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Diff, Pair, limits, zip};
use crate::codegen::Item;
use crate::spec::{
    ERROR_CODE, HANDWRITTEN, alternatives, is_enum, is_nullable, named, required, requires,
    rust_format, text_of, texts, union_key, without, without_prose,
};

/// What the place of use says of a value. `schema` and `fields` have the rules for these.
const OF_THE_USE: [&str; 5] = ["$ref", "nullable", "readOnly", "writeOnly", "$tags"];
const HANDLED: [&str; 9] = [
    "type",
    "x-values",
    "properties",
    "required",
    "items",
    "additionalProperties",
    "oneOf",
    "anyOf",
    "discriminator",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    Sent,
    Received,
    /// An error's body. The runtime reads it by hand too, so the rules can't tell that a change is safe.
    Error,
    /// Nothing on the wire has this type.
    Unused,
}

/// Where a schema is used.
#[derive(Clone)]
pub(super) struct Subject {
    pub(super) label: String,
    pub(super) direction: Direction,
    /// The generated items that have its type in their signature.
    items: Vec<Pair>,
    /// Whether the old SDK reads a null here, and never sends one.
    shuns_null: bool,
}

impl Subject {
    pub(super) fn new(label: String, direction: Direction, items: &[Pair]) -> Self {
        Self { label, direction, items: items.to_vec(), shuns_null: false }
    }

    pub(super) fn inside(&self, part: &str) -> Self {
        Self::new(
            format!("{}, in its {part},", self.label.trim_end_matches(',')),
            self.direction,
            &self.items,
        )
    }
}

/// Whether a change makes deployed programs fail. That depends on which way the value goes.
#[derive(Clone, Copy)]
pub(super) struct Fails {
    pub(super) if_sent: bool,
    pub(super) if_received: bool,
}

impl Fails {
    pub(super) const NEVER: Self = Self { if_sent: false, if_received: false };
    pub(super) const IF_SENT: Self = Self { if_sent: true, if_received: false };
}

impl Diff<'_> {
    pub(super) fn change(&mut self, place: &Subject, what: &str, fails: Fails) {
        let Fails { if_sent, if_received } = fails;
        let text = format!("{} {what}", place.label);
        match place.direction {
            Direction::Sent => self.report(text, if_sent, &place.items),
            Direction::Received => self.report(text, if_received, &place.items),
            Direction::Error if if_received => self.report(text, true, &place.items),
            Direction::Error => self.no_rule(text, &place.items),
            Direction::Unused => self.report(text, false, &place.items),
        }
    }

    /// The types that no operation led to in both specs.
    pub(super) fn remaining_types(&mut self) {
        let (old, new) = (self.old, self.new);
        for (name, before) in &old.schemas {
            if let Some(after) = new
                .schemas
                .get(name)
                .filter(|_| self.compared.iter().all(|(old, new, _)| old != name || new != name))
            {
                self.contents(
                    &Subject::new(format!("`{name}`"), Direction::Unused, &[]),
                    [name, name],
                    before,
                    after,
                );
            }
        }
    }

    pub(super) fn schema(&mut self, place: &Subject, old: &Value, new: &Value) {
        match (is_nullable(old), is_nullable(new)) {
            (false, true) => self.change(
                place,
                "may now be null",
                Fails { if_sent: false, if_received: !place.shuns_null },
            ),
            (true, false) => self.change(
                place,
                "may no longer be null",
                Fails { if_sent: !place.shuns_null, if_received: false },
            ),
            _ => {}
        }
        self.tags(place, old, new);
        if let Some(problem) = new["$problem"].as_str().filter(|_| old != new) {
            return self.no_rule(format!("{} cannot be read: {problem}", place.label), &[]);
        }
        let (before, after) = (self.old.target(old), self.new.target(new));
        let (old_kind, new_kind) = (kind(before), kind(after));
        if old_kind != new_kind {
            let what = format!("changes from {old_kind} to {new_kind}");
            let takes_old = fits(old_kind, new_kind) || is_alternative(old, after);
            let reads_new = fits(new_kind, old_kind)
                || is_alternative(new, before)
                || reads_any_text(old_kind, new_kind);
            // Such a change hides none of the limits that come with it.
            if takes_old || reads_new {
                let [before, after] = [before, after].map(|it| without(it, &["enum", "format"]));
                self.limits(place, &before, &after);
            }
            return self.change(
                place,
                &what,
                Fails { if_sent: !takes_old, if_received: !reads_new },
            );
        }
        if named(old) != named(new) {
            let [from, to] = [old, new].map(|schema| {
                named(schema).map_or_else(|| old_kind.to_owned(), |name| format!("`{name}`"))
            });
            let mut place = place.clone();
            place.items.extend(
                named(old).map(|name| (Item::Type(name.to_owned()), Item::Type(name.to_owned()))),
            );
            self.change(&place, &format!("has its type renamed from {from} to {to}"), Fails::NEVER);
        }
        let (Some(old_name), Some(new_name)) = (named(old), named(new)) else {
            return self.contents(place, ["", ""], before, after);
        };
        self.limits(place, old, new);
        self.leftovers(&place.label, old, new, &[&OF_THE_USE[..], &limits::keys()].concat());
        if self.compared.insert((old_name.to_owned(), new_name.to_owned(), place.direction)) {
            self.contents(
                &Subject::new(format!("`{new_name}`"), place.direction, &[]),
                [old_name, new_name],
                before,
                after,
            );
        }
    }

    fn contents(&mut self, place: &Subject, names: [&str; 2], old: &Value, new: &Value) {
        if HANDWRITTEN.contains(&names[1]) {
            return self.leftovers(&format!("Handwritten type {}", place.label), old, new, &[]);
        }
        if kind(old) != kind(new) {
            return self.change(
                place,
                &format!("changes from {} to {}", kind(old), kind(new)),
                Fails { if_sent: true, if_received: true },
            );
        }
        self.values(place, names, old, new);
        self.fields(place, names, old, new);
        self.limits(place, old, new);
        if old.get("items").is_some() {
            self.schema(&place.inside("elements"), &old["items"], &new["items"]);
        }
        match (&old["additionalProperties"], &new["additionalProperties"]) {
            (before, after) if before.is_object() && after.is_object() => {
                self.schema(&place.inside("values"), before, after)
            }
            (before, after) if before == after => {}
            (before, after) if before.is_object() || after.is_object() => self.change(
                place,
                "changes the type of its values",
                Fails { if_sent: after.is_object(), if_received: before.is_object() },
            ),
            // A struct sends only its own fields. A free-form object may send any.
            (_, after) => self.change(
                place,
                "changes whether it allows other fields",
                Fails { if_sent: *after == false && kind(old) == "map", if_received: false },
            ),
        }
        if kind(old) == "union" {
            self.alternatives(place, names, old, new);
        }
        let handled = [&HANDLED[..], &OF_THE_USE, &limits::keys()].concat();
        self.leftovers(&place.label, old, new, &handled);
    }

    fn values(&mut self, place: &Subject, names: [&str; 2], old: &Value, new: &Value) {
        if kind(old) != "enum" {
            return;
        }
        let [before, after] =
            [old, new].map(|schema| texts(&schema["enum"]).collect::<BTreeSet<_>>());
        // The runtime takes any code, so for these the rules do hold.
        let direction = if names[1] == ERROR_CODE { Direction::Received } else { place.direction };
        for value in before.union(&after) {
            let [old_item, new_item] =
                names.map(|name| Item::Variant(name.to_owned(), (*value).to_owned()));
            let place = Subject::new(place.label.clone(), direction, &[(old_item, new_item)]);
            match (before.contains(value), after.contains(value)) {
                (false, _) => {
                    self.change(&place, &format!("gains the value `{value}`"), Fails::NEVER)
                }
                (_, false) => {
                    self.change(&place, &format!("loses the value `{value}`"), Fails::IF_SENT)
                }
                _ => self.leftovers(
                    &format!("{} value `{value}`", place.label),
                    &old["x-values"][value],
                    &new["x-values"][value],
                    &[],
                ),
            }
            // Deployed programs lack it, and go on retrying.
            if !before.contains(value) && new["x-values"][value]["neverRetried"] == true {
                self.no_rule(format!("{} value `{value}` must never be retried", place.label), &[]);
            }
        }
    }

    fn fields(&mut self, place: &Subject, names: [&str; 2], old: &Value, new: &Value) {
        let pair =
            |item: &dyn Fn(String) -> Item| (item(names[0].to_owned()), item(names[1].to_owned()));
        for (field, before, after) in zip(&old["properties"], &new["properties"]) {
            // A field that only goes the other way is not there at all.
            let other_way =
                if place.direction == Direction::Sent { "readOnly" } else { "writeOnly" };
            let [before, after] = [before, after].map(|it| it.filter(|it| it[other_way] != true));
            if before.is_none() && after.is_none() {
                continue;
            }
            let [was_required, is_required] = [(old, before), (new, after)]
                .map(|(object, property)| property.is_some() && requires(object, field));
            let mut items = vec![
                pair(&|name| Item::Field(name, field.to_owned())),
                pair(&|name| Item::Setter(name, field.to_owned())),
            ];
            items.extend((was_required || is_required).then(|| pair(&Item::Constructor)));
            let mut place =
                Subject::new(format!("Field `{}.{field}`", names[1]), place.direction, &items);
            let Some(before) = before else {
                self.change(
                    &place,
                    if is_required { "is added, required" } else { "is added, optional" },
                    Fails { if_sent: is_required, if_received: false },
                );
                continue;
            };
            // As `codegen::types` reads them.
            place.shuns_null = !was_required || (named(before).is_none() && kind(before) == "map");
            let is_missed = was_required;
            let Some(after) = after else {
                self.change(&place, "is removed", Fails { if_sent: true, if_received: is_missed });
                continue;
            };
            if was_required != is_required {
                self.change(
                    &place,
                    if is_required { "becomes required" } else { "becomes optional" },
                    Fails { if_sent: is_required, if_received: !is_required && is_missed },
                );
            }
            self.schema(&place, before, after);
        }

        let order = |of: &Value, also_in: &Value| {
            required(of).filter(|name| requires(also_in, name)).collect::<Vec<_>>().join(", ")
        };
        if order(old, new) != order(new, old) && place.direction == Direction::Sent {
            let text = format!(
                "The arguments of `{}::new` change order, from ({}) to ({})",
                names[1],
                order(old, new),
                order(new, old)
            );
            self.report(text, false, &[pair(&Item::Constructor)]);
        }
    }
}

/// What a schema is, at the level that picks its Rust type.
pub(super) fn kind(schema: &Value) -> &str {
    match text_of(&schema["type"]) {
        _ if is_enum(schema) => "enum",
        _ if schema.get("properties").is_some() => "object",
        _ if union_key(schema).is_some() => "union",
        "string" if schema["format"] == "byte" => "base64",
        "object" => "map",
        "" => "any JSON",
        other => rust_format(schema).unwrap_or(other),
    }
}

/// Whether every value of one kind is also a value of the other.
fn fits(kind: &str, into: &str) -> bool {
    matches!(
        (kind, into),
        (_, "any JSON")
            | ("enum" | "date" | "date-time" | "base64", "string")
            | ("object", "map")
            | ("uint32", "uint64" | "int64")
            | ("int32", "int64")
            | ("int32" | "int64" | "uint32" | "uint64", "number")
    )
}

/// Whether `schema` is, but for its wording, one of those that `union` allows.
fn is_alternative(schema: &Value, union: &Value) -> bool {
    alternatives(union).any(|alternative| without_prose(alternative) == without_prose(schema))
}

/// Generated enums read any text.
fn reads_any_text(old: &str, new: &str) -> bool {
    old == "enum" && (new == "string" || fits(new, "string"))
}
