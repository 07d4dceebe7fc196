//! Rules for `oneOf` and `anyOf`. A generated union keeps an alternative that it doesn't know.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::differences::transition;
use super::direction::Direction;
use super::message::{Constraint, Step};
use super::schemas::kind;
use super::subject::Subject;
use super::{Diff, Finding, Pair};
use crate::codegen::Origin;
use crate::model::Constant;
use crate::spec::{Api, alternatives, members, named, only, overlaid, tags, without_docs};

/// An alternative of a union, in one spec.
#[derive(Clone, Copy)]
struct Alternative<'a> {
    api: &'a Api,
    schema: &'a Value,
    written: &'a Value,
}

/// The tests for whether two alternatives are the same, most reliable first.
const MATCHERS: [fn(Alternative, Alternative) -> bool; 5] = [
    |old, new| tags(old.schema).any(|tag| tags(new.schema).any(|it| it == tag)),
    // This compares them as written, since the normal form names nested types by position.
    |old, new| without_docs(old.written) == without_docs(new.written),
    |old, new| without_docs(old.api.target(old.schema)) == without_docs(new.api.target(new.schema)),
    |old, new| named(old.schema).is_some() && named(old.schema) == named(new.schema),
    |old, new| {
        let is_untagged = tags(old.schema).count() == 0;
        is_untagged && kind(old.api.target(old.schema)) == kind(new.api.target(new.schema))
    },
];

impl<'a> Alternative<'a> {
    fn of(api: &'a Api, union: &str, (position, schema): (usize, &'a Value)) -> Self {
        let written = api.written_alternatives.get(union).and_then(|all| all.get(position));
        Self { api, schema, written: written.unwrap_or(schema) }
    }
}

impl<'a> Diff<'a> {
    pub(super) fn alternatives(
        &mut self,
        place: &Subject<'a>,
        names: [&str; 2],
        old: &'a Value,
        new: &'a Value,
    ) {
        let [mut lost, mut gained] =
            [old, new].map(|union| Vec::from_iter(alternatives(union).enumerate()));
        let mut pairs = Vec::new();
        for is_like in MATCHERS {
            lost.retain(|before| {
                let own = Alternative::of(self.old, names[0], *before);
                let peer = gained
                    .iter()
                    .position(|after| is_like(own, Alternative::of(self.new, names[1], *after)));
                pairs.extend(peer.map(|peer| (*before, gained.remove(peer))));
                peer.is_none()
            });
        }
        let direction = place.direction();
        let is_sent = direction == Direction::Sent;
        let [sent, _] = direction.order(old, new);
        let origins = |before: usize, after: Option<usize>| -> [Pair; 1] {
            let after = after.map(|index| Origin::Alternative(names[1].into(), index));
            [(Origin::Alternative(names[0].into(), before), after)]
        };

        for (index, alternative) in lost {
            let mut place = place.about(&origins(index, None));
            place.steps.push(Step::Alternative(old, alternative));
            let constraint = is_sent.then(|| Constraint::new(alternative, false.into()));
            let what = format!("loses the alternative {}", label(self.old, alternative));
            self.record_narrowing(&place, &what, constraint.as_slice());
        }
        for (index, alternative) in gained {
            let alone =
                overlaid(&only(new, &["discriminator"]), &json!({ "anyOf": [alternative] }));
            let constraint = if is_sent {
                // `oneOf` rejects a value that matches two alternatives.
                let is_exclusive = new.get("oneOf").is_some() && new.get("discriminator").is_none();
                is_exclusive.then(|| Constraint::new(old, negated(place.taken(alternative))))
            } else {
                self.cache.unrecognized.insert((names[1].to_owned(), index));
                // If no old alternative is left, the union was replaced rather than extended.
                let unknown = json!({ "not": { "anyOf": outlines(self.old, old) } });
                let taken =
                    if pairs.is_empty() { old } else { &json!({ "anyOf": [old, unknown] }) };
                Some(Constraint::new(&alone, place.taken(taken)))
            };
            let what = format!("gains the alternative {}", label(self.new, alternative));
            self.record_change(place, &what, constraint.as_slice());
        }
        for ((old_index, before), (new_index, after)) in pairs {
            self.tags(place, [old, new], [before, after]);
            let step = Step::Alternative(sent, direction.order(before, after)[0]);
            let place = place.about(&origins(old_index, Some(new_index)));
            self.schema(&place.inside("alternatives", step), before, after);
        }
        self.compare_selection(place, old, new);
    }

    /// Compares a struct with its alternative when it becomes a union or replaces one. All values
    /// may stay valid even though a field is removed or a default changes.
    pub(super) fn struct_and_union(
        &mut self,
        place: &Subject<'a>,
        old: &'a Value,
        new: &'a Value,
    ) -> Finding {
        let (before, after) = (self.old.target(old), self.new.target(new));
        let (api, union, own) = match [kind(before), kind(after)] {
            ["object", "union"] => (self.new, after, old),
            ["union", "object"] => (self.old, before, new),
            _ => return Finding::Safe,
        };
        let structs =
            alternatives(union).filter(|it| ["object", "union"].contains(&kind(api.target(it))));
        let structs: Vec<_> = structs.collect();
        let peer = match (structs.iter().find(|it| named(it) == named(own)), &structs[..]) {
            (Some(peer), _) | (None, [peer]) if kind(api.target(peer)) == "object" => *peer,
            (_, []) => return Finding::Safe,
            _ => {
                return Finding::Undecided(
                    "Each value stays valid. Check that its fields keep their meaning.",
                );
            }
        };
        let pair = if kind(before) == "union" { [peer, new] } else { [old, peer] };
        let mut place = place.about(&[]);
        if std::ptr::eq(place.direction().order(before, after)[0], union) {
            place.steps.push(Step::Alternative(union, peer));
        }
        self.named_types(&place, pair[0], pair[1]);
        Finding::Safe
    }

    fn compare_selection(&mut self, place: &Subject, old: &Value, new: &Value) {
        let [sent, taken] = place.direction().order(old, new);
        let is_sent = place.direction() == Direction::Sent;
        let entire_union =
            |matters: bool| matters.then(|| Constraint::new(sent, place.taken(taken)));
        let [before, after] = [old, new].map(|union| union["discriminator"].get("propertyName"));
        if before != after {
            // A deployed program uses the old discriminator, whatever else it could read.
            let constraint = entire_union(is_sent || before.is_some());
            let (place, what) = (place.key("discriminator"), transition(before, after));
            self.record_change(&place, &what, constraint.as_slice());
            self.encoding_changed(&place, &what);
        }
        let label = place.key("discriminator").label;
        self.record_extensions(&label, &old["discriminator"], &new["discriminator"]);
        match (old.get("oneOf").is_some(), new.get("oneOf").is_some()) {
            (false, true) => self.record_change(
                place,
                "changes from `anyOf` to `oneOf`",
                entire_union(is_sent).as_slice(),
            ),
            (true, false) => self.record_change(place, "changes from `oneOf` to `anyOf`", &[]),
            _ => {}
        }
    }

    /// Compares the discriminator values that select one alternative.
    fn tags(&mut self, place: &Subject, unions: [&Value; 2], [old, new]: [&Value; 2]) {
        let [sent, taken] = place.direction().order(unions[0], unions[1]);
        let [before, after] =
            [old, new].map(|it| BTreeSet::from_iter(tags(it).filter_map(Constant::of)));
        let Some(property) = sent["discriminator"]["propertyName"].as_str() else { return };
        if before == after || before.is_empty() || after.is_empty() {
            return;
        }
        let [sent_tags, taken_tags] = place.direction().order(&before, &after);
        let unknown_tags = sent_tags - taken_tags;
        let is_anothers = alternatives(taken)
            .flat_map(tags)
            .filter_map(Constant::of)
            .any(|tag| unknown_tags.contains(&tag));
        let finding = if is_anothers {
            Finding::fails("A tag now stands for another alternative. No example could be made.")
        } else if unknown_tags.is_empty() || after.is_superset(&before) {
            // An added tag is safe in the same way as a new alternative.
            Finding::Safe
        } else {
            let rules = json!({ "properties": { property: { "not": { "enum": unknown_tags } } } });
            place.check(&[Constraint::new(sent, rules)])
        };
        let what = transition(old.get("$tags"), new.get("$tags"));
        let what = format!("has a tag for {} that {what}", label(self.new, new));
        self.record_finding(place, format!("{} {what}", place.label), finding);
        if old["$tags"][0] != new["$tags"][0] {
            self.encoding_changed(place, &what);
        }
    }
}

/// Returns, in normal form, the values that deployed programs may read as each variant of a union.
/// They choose a variant by its tag or its types, and then rely on its limits.
fn outlines(api: &Api, union: &Value) -> Vec<Value> {
    let of_its_type = |schema: &Value| {
        let mut outline = only(api.target(schema), &["type"]);
        outline["nullable"] = true.into();
        outline
    };
    let each = alternatives(union).map(|alternative| {
        let (schema, tags) = (api.target(alternative), Vec::from_iter(tags(alternative)));
        let tag = union["discriminator"]["propertyName"].as_str();
        if let Some(tag) = tag.filter(|_| !tags.is_empty()) {
            return json!({ "type": "object", "required": [tag], "properties": { tag: { "enum": tags } } });
        }
        let mut outline = only(schema, &["type", "required"]);
        for (name, field) in members(&schema["properties"]) {
            outline["properties"][name] = of_its_type(field);
        }
        for key in ["items", "additionalProperties"].into_iter().filter(|key| schema[key].is_object()) {
            outline[key] = of_its_type(&schema[key]);
        }
        outline
    });
    each.collect()
}

/// Negates a translated schema, leaving its definitions in place beside its `allOf`.
fn negated(mut rules: Value) -> Value {
    rules["allOf"] = json!([{ "not": { "allOf": rules["allOf"] } }]);
    rules
}

fn label(api: &Api, alternative: &Value) -> String {
    format!("`{}`", named(alternative).unwrap_or(kind(api.target(alternative))))
}
