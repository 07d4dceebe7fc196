//! Rules for an object's fields and its additional properties.

use serde_json::{Value, json};

use super::direction::Direction;
use super::message::{Constraint, Step};
use super::renames::Matching;
use super::schemas::{kind, pair, types_of};
use super::subject::Subject;
use super::{Diff, Finding};
use crate::codegen::Origin;
use crate::spec::{
    Api, empty_is_absent, formerly, members, named, requires, without, without_docs,
};

/// A field in one spec.
#[derive(Clone, Copy)]
struct Field<'a> {
    api: &'a Api,
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

impl<'a> Field<'a> {
    fn of(api: &'a Api, object: &'a Value, name: &'a str) -> Option<Self> {
        let schema = object["properties"].get(name)?;
        Some(Self { api, name, schema, is_required: requires(object, name) })
    }

    fn was_called(self, name: &str) -> bool {
        formerly(self.schema) == Some(name)
    }

    /// Returns everything about the field except its names and its prose.
    fn shape(self) -> (bool, [Value; 2]) {
        let parts = [self.schema, self.api.target(self.schema)];
        (
            self.is_required,
            parts.map(|it| without_docs(&without(it, &["$field", "$ref", "x-rust-name"]))),
        )
    }
}

/// An object in both specs.
struct Object<'a, 'n> {
    place: &'n Subject<'a>,
    names: [&'n str; 2],
    sent: &'a Value,
    taken: &'a Value,
}

impl<'a> Object<'a, '_> {
    /// Returns the subject for a field, still located at the enclosing object.
    fn subject(&self, old: Option<Field>, new: Option<Field>) -> Subject<'a> {
        let origin = |owner: &str, field: Field| Origin::Field(owner.into(), field.name.into());
        let successor = new.map(|new| origin(self.names[1], new));
        let mut origins = Vec::from_iter(old.map(|old| (origin(self.names[0], old), successor)));
        let [was_required, is_required] = [old, new].map(|it| it.is_some_and(|it| it.is_required));
        if was_required != is_required {
            origins.push(pair(self.names, Origin::Required));
        }
        let name = old.or(new).map_or("", |field| field.name);
        self.place.called(format!("Field `{}.{name}`", self.names[1]), &origins)
    }

    /// Returns the constraints on a sender-only field. Generated types ignore one in a response.
    fn unknown(&self, field: Field) -> Vec<Constraint<'a>> {
        let others = &self.taken["additionalProperties"];
        match self.place.direction() {
            Direction::Sent => vec![self.dropped(field)],
            Direction::Received => {
                Vec::from_iter(others.is_object().then(|| self.member(field.name, others)))
            }
        }
    }

    /// Returns the constraints on a receiver-only field, which may be sent as an additional property.
    fn expected(&self, field: Field) -> Vec<Constraint<'a>> {
        let required = field.is_required.then(|| self.required(field));
        required.into_iter().chain([self.member(field.name, field.schema)]).collect()
    }

    fn dropped(&self, field: Field) -> Constraint<'a> {
        let rules = json!({ "properties": { field.name: false } });
        Constraint { of: self.sent, rules, is_dropped: true }
    }

    fn required(&self, field: Field) -> Constraint<'a> {
        Constraint::new(self.sent, json!({ "required": [field.name] }))
    }

    fn member(&self, name: &str, schema: &Value) -> Constraint<'a> {
        Constraint::new(self.sent, self.place.taken(&json!({ "properties": { name: schema } })))
    }
}

impl<'a> Diff<'a> {
    pub(super) fn fields(
        &mut self,
        place: &Subject<'a>,
        names: [&str; 2],
        old: &'a Value,
        new: &'a Value,
    ) {
        let direction = place.direction();
        let [sent, taken] = direction.order(old, new);
        let (old_object, new_object) = (old, new);
        let object = Object { place, names, sent, taken };
        let fields = [(self.old, old), (self.new, new)].map(|(api, object)| {
            // A field that is used only in the opposite direction counts as absent.
            let all = members(&object["properties"])
                .filter_map(move |(name, _)| Field::of(api, object, name));
            all.filter(move |field| field.schema[direction.opposite()] != true)
        });
        let Matching { pairs, lost, gained } = Matching::of(fields)
            .by(|old, new| old.name == new.name)
            .by(|old, new| old.was_called(new.name) || new.was_called(old.name))
            .by_rust_name(|field| (formerly(field.schema).unwrap_or(field.name), field.schema))
            .by_shape(Field::shape);

        for (old, new) in pairs {
            self.field(&object, old, new);
        }
        let is_sent = direction == Direction::Sent;
        let opposite = direction.opposite();
        for old in lost {
            let successor = Field::of(self.new, new_object, old.name);
            let what =
                if successor.is_some() { &format!("becomes `{opposite}`") } else { "is removed" };
            let constraints = if is_sent { object.unknown(old) } else { object.expected(old) };
            let mut place = object.subject(Some(old), successor);
            place.origins.extend(types_of(self.old, [old.schema]));
            if old.is_required {
                place.origins.push(pair(names, Origin::Required));
                self.record_change(&place, what, &constraints);
            } else {
                self.record_narrowing(&place, what, &constraints);
            }
            self.encoding_changed(&place, what);
        }
        for new in gained {
            let constraints = if is_sent { object.expected(new) } else { object.unknown(new) };
            let before = Field::of(self.old, old_object, new.name);
            let what = match (before, new.is_required) {
                (Some(_), _) => &format!("is no longer `{opposite}`"),
                (None, true) => "is added, required",
                (None, false) => "is added, optional",
            };
            let mut place = object.subject(before, Some(new));
            place.origins.extend(new.is_required.then(|| pair(names, Origin::Required)));
            if new.is_required {
                self.record_change(&place, what, &constraints);
                self.encoding_changed(&place, what);
            } else {
                self.record_narrowing(&place, what, &constraints);
            }
        }
    }

    fn field(&mut self, object: &Object<'a, '_>, old: Field<'a>, new: Field<'a>) {
        let mut place = object.subject(Some(old), Some(new));
        let [sent, taken] = place.direction().order(old, new);
        if old.name != new.name {
            self.rename(object, &place, old, new);
        } else if formerly(old.schema) != formerly(new.schema) {
            let what = match formerly(new.schema) {
                Some(name) => format!("is now also read as `{name}`"),
                None => "is no longer read by its former name".to_owned(),
            };
            self.record_change(&place, &what, &[]);
        }
        if old.is_required != new.is_required {
            let what = if new.is_required { "becomes required" } else { "becomes optional" };
            self.record_narrowing(
                &place,
                what,
                taken.is_required.then(|| object.required(sent)).as_slice(),
            );
            if new.is_required {
                self.encoding_changed(&place, what);
            }
        }

        // The keyword for this direction changes no values, but it may change the generated Rust.
        let own_keyword = place.direction().own_keyword();
        match [old, new].map(|field| field.schema[own_keyword] == true) {
            [false, true] => self.record_change(&place, &format!("becomes `{own_keyword}`"), &[]),
            [true, false] => {
                self.record_change(&place, &format!("is no longer `{own_keyword}`"), &[])
            }
            _ => {}
        }

        place.origins.truncate(1);
        if empty_is_absent(old.schema) != empty_is_absent(new.schema) {
            let verb = if empty_is_absent(new.schema) { "is now" } else { "is no longer" };
            let what = format!("{verb} left out when it is empty");
            self.record_change(&place, &what, &[]);
            self.encoding_changed(&place, &what);
        }
        place.steps.push(Step::Field(object.sent, sent.name));
        place.is_optional = !sent.is_required && !taken.is_required;
        // This mirrors where the structs of `codegen::structs` accept a null.
        let is_a_map = named(old.schema).is_none() && kind(old.schema) == "map";
        place.reads_null =
            place.direction() == Direction::Received && (!old.is_required || is_a_map);
        self.schema(&place, old.schema, new.schema);
    }

    fn rename(&mut self, object: &Object<'a, '_>, place: &Subject, old: Field<'a>, new: Field<'a>) {
        let is_received = place.direction() == Direction::Received;
        let [sent, taken] = place.direction().order(old, new);
        let is_read = is_received && taken.was_called(sent.name);
        let what = format!("is renamed to `{}`", new.name);
        self.record_change(place, &what, (!is_read).then(|| object.dropped(sent)).as_slice());
        self.encoding_changed(place, &what);

        let [from, to] = [(object.names[0], old), (object.names[1], new)]
            .map(|(owner, it)| format!("{owner} {}", it.name));
        let text = format!("{} {what}", place.label);
        self.renamed(&from, &to, text.clone());
        if is_received && !new.was_called(old.name) {
            self.record(text, Finding::Safe, &[]).fix = Some(format!(
                "Write `x-formerly: {}` on `{}.{}`. The new SDK then reads both names, and can go first.",
                old.name, object.names[1], new.name
            ));
        }
    }

    /// Compares the `additionalProperties` of an object or a map.
    pub(super) fn additional_properties(
        &mut self,
        place: &Subject<'a>,
        names: [&str; 2],
        old: &'a Value,
        new: &'a Value,
    ) {
        let [before, after] = [old, new].map(|object| &object["additionalProperties"]);
        let [sent, taken] = place.direction().order(old, new);
        let place =
            place.about(&[&place.origins[..], &[pair(names, Origin::OtherFields)]].concat());
        if before.is_object() && after.is_object() {
            return self.schema(&place.inside("values", Step::Member(sent)), before, after);
        }
        if before == after {
            return;
        }
        // A field that only one spec has gets its own row, so it is exempt here.
        let fields = members(&old["properties"]).chain(members(&new["properties"]));
        let fields: Value = fields.map(|(name, _)| (name, json!({}))).collect();
        let rules =
            json!({ "properties": fields, "additionalProperties": taken["additionalProperties"] });
        let what = match after {
            Value::Bool(false) => "no longer allows other fields",
            Value::Bool(true) => "now allows other fields, of any type",
            Value::Null => "no longer says which other fields it allows",
            _ => "now allows other fields, of one type",
        };
        self.record_narrowing(&place, what, &[Constraint::new(sent, place.taken(&rules))]);
    }
}
