//! One body, parameter or header in both specs, and the proof that a change in it breaks.
//!
//! A request is sent under the old spec and received under the new one. A response is the reverse.

use std::cell::OnceCell;

use jsonschema::Validator;
use serde_json::{Value, json};

use super::direction::Direction;
use super::samples::{self, Carrier, Part};
use super::values::{self, Mode, Search, Translator};
use super::{Finding, Proof};
use crate::spec::{Api, is_enum, named, text_of, without};

pub(super) const NO_EXAMPLE: &str = "No example could be made, and none could be ruled out.";
pub(super) const OLD_NAME: &str =
    "The new spec allows this. Deployed programs look for the old name, and miss the value.";

/// One step of a path into a value, with the sender's schema of the enclosing value.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Field(&'a Value, &'a str),
    /// A value of a map.
    Member(&'a Value),
    Element(&'a Value),
    /// A union, and the chosen alternative.
    Alternative(&'a Value, &'a Value),
}

/// A constraint that the sender's values must satisfy.
pub(super) struct Constraint<'v> {
    /// The sender's schema at that place, in normal form.
    pub(super) of: &'v Value,
    /// The constraint as JSON Schema.
    pub(super) rules: Value,
    /// Whether a value that violates the constraint may still be valid, but loses a part.
    pub(super) is_dropped: bool,
}

impl<'v> Constraint<'v> {
    pub(super) fn new(of: &'v Value, rules: Value) -> Self {
        Self { of, rules, is_dropped: false }
    }
}

/// A parameter, a header or a media type, in one spec.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub(super) api: &'a Api,
    pub(super) entry: &'a Value,
}

pub(super) struct Message<'a> {
    pub(super) direction: Direction,
    pub(super) sender: Side<'a>,
    pub(super) receiver: Side<'a>,
    /// The sender's request or response. `part` is the location of the message in it.
    carrier: Carrier<'a>,
    part: Part<'a>,
    allowed: OnceCell<[Value; 2]>,
    validators: OnceCell<Option<[Validator; 2]>>,
}

impl<'a> Message<'a> {
    pub(super) fn new(carrier: Carrier<'a>, part: Part<'a>, old: Side<'a>, new: Side<'a>) -> Self {
        let direction = carrier.direction();
        let [sender, receiver] = direction.order(old, new);
        let (allowed, validators) = (OnceCell::new(), OnceCell::new());
        Self { direction, sender, receiver, carrier, part, allowed, validators }
    }

    pub(super) fn of_sender(&self) -> Translator<'a> {
        self.direction.translator(self.sender.api)
    }

    pub(super) fn of_receiver(&self) -> Translator<'a> {
        let is_text = !matches!(self.part, Part::Body(_)) && self.receiver.entry["style"] != "json";
        Translator { is_text, ..self.direction.translator(self.receiver.api) }
    }

    /// Returns a JSON Schema of the values that may really be sent for one schema in the message.
    pub(super) fn sent(&self, schema: &Value) -> Value {
        let is_root = std::ptr::eq(schema, &self.sender.entry["schema"]);
        // The SDK never sends null as an entire body or parameter.
        let is_never_null = is_root && matches!(self.carrier, Carrier::Request(_));
        let schema = without(schema, if is_never_null { &["nullable"] } else { &[] });
        self.of_sender().normal(&schema, Mode::Sent)
    }

    /// Returns JSON Schemas of what the sender's spec allows and what the receiver's spec allows.
    pub(super) fn allowed(&self) -> &[Value; 2] {
        self.allowed.get_or_init(|| {
            let sides = [(self.of_sender(), self.sender), (self.of_receiver(), self.receiver)];
            sides.map(|(translator, side)| {
                translator.written(&side.entry["$written"], Mode::Allowed)
            })
        })
    }

    /// Checks whether the sender may violate the receiver's constraint at the path `steps`.
    pub(super) fn check(&self, steps: &[Step], constraint: &Constraint) -> Finding {
        let Search::Candidates(values) =
            values::lost(&[&self.sent(constraint.of)], &constraint.rules)
        else {
            return Finding::Safe;
        };
        // If the subtraction gave up, the candidates are arbitrary values and need filtering.
        let rules = values::validator(&constraint.rules);
        let misses = |value: &Value| rules.as_ref().is_some_and(|rules| !rules.is_valid(value));
        let values = self.around(steps, values.into_iter().filter(misses).collect());
        if let Some(proof) = self.prove(values, constraint.is_dropped) {
            return Finding::Fails(proof);
        }

        // The enclosing schema may exclude such a value, or accept it in another way. But a struct
        // is not safe merely because it is valid as another alternative that ignores its field.
        let is_in_a_choice = steps
            .iter()
            .any(|step| matches!(step, Step::Alternative(_, it) if named(it).is_some()))
            && !(is_enum(constraint.of) && self.lists_the_values(steps));
        let sent = self.sent(&self.sender.entry["schema"]);
        let is_harmless =
            !constraint.is_dropped && !is_in_a_choice && values::covers(&self.allowed()[1], &sent);
        if is_harmless { Finding::Safe } else { Finding::fails(NO_EXAMPLE) }
    }

    /// Returns whether each of the receiver's alternatives lists the strings allowed at `steps`. If
    /// so, any accepted string is a known one, as when a value moves between alternatives.
    fn lists_the_values(&self, steps: &[Step]) -> bool {
        let with_unlisted = self.around(steps, vec!["a value that no enum lists".into()]);
        let receiver = values::validator(&self.allowed()[1]);
        !with_unlisted.is_empty()
            && receiver.is_some_and(|it| with_unlisted.iter().all(|value| !it.is_valid(value)))
    }

    /// Builds a proof from the first value that the sender's spec allows and the receiver's
    /// rejects. With `is_dropped`, it is enough that the receiver ignores a part of the value.
    pub(super) fn prove(&self, values: Vec<Value>, is_dropped: bool) -> Option<Proof> {
        let validators = self.validators.get_or_init(|| {
            let [sender, receiver] = self.allowed().each_ref().map(values::validator);
            Some([sender?, receiver?])
        });
        let [sender, receiver] = validators.as_ref()?;
        let is_taken = |value: &Value| {
            // In a URL, the string `1` is also a number.
            let as_meant = serde_json::from_str(text_of(value)).ok();
            let as_meant = as_meant.filter(|_| self.of_receiver().is_text);
            receiver.is_valid(value) || as_meant.is_some_and(|it: Value| receiver.is_valid(&it))
        };
        let is_a_proof = |value: &Value| sender.is_valid(value) && (is_dropped || !is_taken(value));
        let value = values.into_iter().find(is_a_proof)?;
        let reason = match (self.direction, is_taken(&value)) {
            (Direction::Sent, false) => "The old spec allows this, and the new one refuses it.",
            (Direction::Sent, true) => {
                "The old spec allows this. The new one has no such field, so its value may be ignored."
            }
            (Direction::Received, false) => {
                "The new spec allows this, and the old one ruled it out."
            }
            (Direction::Received, true) => OLD_NAME,
        };
        let example = samples::with(self.sender.api, self.carrier, self.part, value)?;
        Some(Proof { example: Some(example), reason: reason.to_owned() })
    }

    /// Returns the failure caused by omitting the value at `steps`, whose default has changed.
    pub(super) fn without_the_value(&self, steps: &[Step]) -> Finding {
        const REASON: &str = "With the value left out, the message now means something else.";
        let [around @ .., Step::Field(parent, name)] = steps else {
            return samples::failure(self.sender.api, self.carrier, None, REASON);
        };
        let rules = json!({ "type": "object", "properties": { *name: false } });
        let objects = values::within(&[&self.sent(parent), &rules]).candidates();
        let proof = self.prove(self.around(around, objects), true);
        samples::shown_by(proof.and_then(|proof| proof.example), REASON)
    }

    /// Returns complete values that each contain one of `inner` at the path `steps`.
    fn around(&self, steps: &[Step], mut inner: Vec<Value>) -> Vec<Value> {
        const MAX_CANDIDATES: usize = 24;
        for step in steps.iter().rev() {
            let (parent, rules, key) = match *step {
                Step::Field(parent, name) => {
                    (parent, json!({ "type": "object", "required": [name] }), name)
                }
                Step::Member(parent) => (parent, json!({ "type": "object" }), "key1"),
                Step::Element(parent) => (parent, json!({ "type": "array", "minItems": 1 }), ""),
                Step::Alternative(union, alternative) => {
                    inner.iter_mut().for_each(|value| set_tag(value, union, alternative));
                    continue;
                }
            };
            let mut all_wrapped = Vec::new();
            for outer in values::within(&[&self.sent(parent), &rules]).candidates().iter().take(3) {
                for value in &inner {
                    let mut wrapped = outer.clone();
                    match &mut wrapped {
                        Value::Array(elements) if !elements.is_empty() => {
                            elements[0] = value.clone()
                        }
                        Value::Object(members) => _ = members.insert(key.to_owned(), value.clone()),
                        _ => continue,
                    }
                    all_wrapped.push(wrapped);
                }
            }
            all_wrapped.truncate(MAX_CANDIDATES);
            inner = all_wrapped;
        }
        inner
    }
}

fn set_tag(value: &mut Value, union: &Value, alternative: &Value) {
    let tags = alternative["$tags"].as_array().filter(|tags| !tags.is_empty() && value.is_object());
    if let Some((property, tags)) = union["discriminator"]["propertyName"].as_str().zip(tags)
        && !tags.contains(&value[property])
    {
        value[property] = tags[0].clone();
    }
}
