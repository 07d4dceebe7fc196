//! Random schemas. Their names and numbers come from small pools, so that they often meet.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

pub(super) const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];
pub(super) const FIELDS: [&str; 4] = ["a", "b", "c", "xd"];
pub(super) const WORDS: [&str; 5] = ["a", "bb", "abc", "X1", "12"];
const PATTERNS: [&str; 5] = ["^[a-z]+$", "^a", "^[a-c]*$", "[0-9]", "^.{0,3}$"];

pub(super) fn pick<T: Clone>(options: &[T], rng: &mut StdRng) -> T {
    options.choose(rng).unwrap().clone()
}

pub(super) fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

/// `Root` may lead to the others. `Item` may hold itself, and `AnyPet` is a `Cat` or a `Dog`.
pub(super) fn components(rng: &mut StdRng) -> Value {
    let mut item = object(1, rng);
    if rng.random_bool(0.3) {
        item["properties"]["next"] = reference("Item");
    }
    let subtype = |kind: &str, field: &str, rng: &mut StdRng| {
        let required = Vec::from_iter(rng.random_bool(0.5).then_some(field));
        let fields = json!({ "kind": { "const": kind }, field: schema(0, rng) });
        json!({ "allOf": [reference("Pet"), { "type": "object", "properties": fields, "required": required }] })
    };
    let pet = json!({ "kind": { "type": "string" }, "a": scalar(rng) });
    json!({
        "Root": if rng.random_bool(0.7) { object(2, rng) } else { schema(2, rng) },
        "Item": item,
        "Text": of_type("string", 0, rng),
        "Pet": { "type": "object", "required": ["kind"], "properties": pet },
        "Cat": subtype("cat", "b", rng),
        "Dog": subtype("dog", "c", rng),
        "AnyPet": { "oneOf": [reference("Cat"), reference("Dog")] },
    })
}

pub(super) fn schema(depth: u32, rng: &mut StdRng) -> Value {
    match rng.random_range(0..if depth == 0 { 8 } else { 20 }) {
        0..5 => scalar(rng),
        5 => json!({ "type": "string", "enum": Vec::from_iter(WORDS.sample(rng, 3)) }),
        6 => reference("Text"),
        7 => json!({ "allOf": [reference("Text"), limit("string", rng), limit("string", rng)] }),
        8..11 => object(depth, rng),
        11..13 => of_type("array", depth, rng),
        13 => json!({ "type": "object", "additionalProperties": schema(depth - 1, rng) }),
        14 => reference("Item"),
        15 => reference("AnyPet"),
        16 => {
            let more = json!({ "type": "object", "properties": { pick(&["e", "f"], rng): schema(0, rng) } });
            json!({ "allOf": [reference("Item"), more, limit("object", rng)] })
        }
        17 => {
            let kind = pick(&TYPES[..3], rng);
            json!({ "allOf": [of_type(kind, 0, rng), of_type(kind, 0, rng)] })
        }
        _ => {
            let choices: Vec<_> =
                (0..rng.random_range(2..4)).map(|_| alternative(depth - 1, rng)).collect();
            json!({ "title": title(rng), pick(&["oneOf", "anyOf"], rng): choices })
        }
    }
}

/// Its title distinguishes it from the others, wherever an edit moves it.
pub(super) fn alternative(depth: u32, rng: &mut StdRng) -> Value {
    let mut choice = if rng.random_bool(0.15) {
        reference("Item")
    } else {
        of_type(pick(&TYPES, rng), depth, rng)
    };
    choice["title"] = title(rng);
    choice
}

pub(super) fn title(rng: &mut StdRng) -> Value {
    rng.random::<u32>().to_string().into()
}

fn scalar(rng: &mut StdRng) -> Value {
    let kind = pick(&["string", "string", "integer", "number", "boolean"], rng);
    let mut scalar = of_type(kind, 0, rng);
    if rng.random_bool(0.15) {
        scalar["type"] = json!([kind, "null"]);
    }
    scalar
}

fn object(depth: u32, rng: &mut StdRng) -> Value {
    of_type("object", depth, rng)
}

pub(super) fn of_type(kind: &str, depth: u32, rng: &mut StdRng) -> Value {
    let (mut schema, inner) = (json!({ "type": kind }), depth.saturating_sub(1));
    if kind == "array" {
        schema["items"] = self::schema(inner, rng);
    } else if kind == "object" {
        let count = rng.random_range(1..4);
        let names: Vec<_> = FIELDS.sample(rng, count).collect();
        names.iter().for_each(|name| schema["properties"][name] = self::schema(inner, rng));
        schema["required"] = json!(Vec::from_iter(names.iter().filter(|_| rng.random_bool(0.4))));
    }
    for chance in [if kind == "object" { 0.25 } else { 0.5 }, 0.1] {
        if rng.random_bool(chance) {
            schema.as_object_mut().unwrap().extend(limit(kind, rng).as_object().unwrap().clone());
        }
    }
    schema
}

/// One or two keys that narrow a value of that type.
pub(super) fn limit(kind: &str, rng: &mut StdRng) -> Value {
    let (low, high) = (rng.random_range(0..3), rng.random_range(2..7));
    let [one, other] = FIELDS.sample_array(rng).unwrap();
    let options = match kind {
        "string" => json!([
            { "minLength": low }, { "maxLength": high }, { "maxLength": high * 4 },
            { "pattern": pick(&PATTERNS, rng) }, { "format": pick(&["date", "email", "uuid"], rng) },
            { "not": { "const": pick(&WORDS, rng) } },
        ]),
        "integer" | "number" => json!([
            { "minimum": low - 1 }, { "maximum": high }, { "exclusiveMinimum": low },
            { "exclusiveMaximum": high }, { "multipleOf": pick(&[0.5, 2.0, 3.0, 4.0], rng) },
            { "enum": [low, high, 7] }, { "not": { "const": low } },
        ]),
        "array" => json!([
            { "minItems": low }, { "maxItems": high - 1 }, { "uniqueItems": true },
            { "contains": { "not": { "const": pick(&WORDS, rng) } } }, { "not": { "maxItems": low } },
        ]),
        "object" => json!([
            { "additionalProperties": false }, { "additionalProperties": true },
            { "additionalProperties": { "type": pick(&TYPES[..2], rng) } },
            { "minProperties": low }, { "maxProperties": high - 1 }, { "dependentRequired": { one: [other] } },
            { "not": { "required": [one, other] } }, { "propertyNames": { "maxLength": low + 2 } },
            { "if": { "required": [one] }, "then": { "properties": { other: { "maxLength": high } } } },
            { "patternProperties": { "^x": { "maxLength": high } } },
            { "not": { "required": [one], "properties": { one: reference("Text") } } },
        ]),
        _ => json!([{ "enum": [rng.random::<bool>()] }]),
    };
    pick(options.as_array().unwrap(), rng)
}
