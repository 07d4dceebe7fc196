//! Random values that a sender may produce, and what deployed programs read beyond their spec.
//!
//! These are the assumptions that docs/reviewing.md states, written a second time.

use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Map, Value, json};

use super::schemas::{TYPES, WORDS, pick};

const TEXTS: [&str; 10] = [
    "",
    "abca",
    "aaaaaa",
    "zzzzzzz",
    "a1",
    "aaaaaaaaaaaaa",
    "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
    "2026-01-31",
    "a@b.io",
    "00000000-0000-4000-8000-000000000000",
];

/// It has no member that its schema is silent on. It need not be valid. With a `reader`, it is of
/// no alternative that the reader would keep as unrecognized.
pub(super) fn of_root(
    components: &Value,
    reader: Option<&Value>,
    rng: &mut StdRng,
) -> Option<Value> {
    Maker { components, reader, rng }.value(&[&components["Root"]], 0)
}

struct Maker<'a> {
    components: &'a Value,
    reader: Option<&'a Value>,
    rng: &'a mut StdRng,
}

impl<'a> Maker<'a> {
    /// For all of `schemas` at once.
    fn value(&mut self, schemas: &[&'a Value], depth: usize) -> Option<Value> {
        let (mut parts, mut pending) = (Vec::new(), schemas.to_vec());
        while let Some(schema) = pending.pop() {
            pending
                .extend(target(self.components, schema).into_iter().chain(list(&schema["allOf"])));
            if let Some(choices) = choices(schema) {
                let choice = &choices[self.rng.random_range(0..choices.len())];
                if self.is_unrecognized(schema, choice) {
                    return None;
                }
                pending.push(choice);
            }
            parts.push(schema);
        }
        let first = |key: &str| parts.iter().find_map(|part| part.get(key));
        if let Some(value) = first("const") {
            return Some(value.clone());
        }
        if let Some(values) = first("enum") {
            return Some(pick(values.as_array()?, self.rng));
        }
        let kind = match first("type") {
            Some(Value::Array(kinds)) => pick(kinds, self.rng),
            kind => kind.cloned().unwrap_or_else(|| pick(&TYPES[..4], self.rng).into()),
        };
        Some(match kind.as_str()? {
            _ if depth > 6 => return None,
            "null" => Value::Null,
            "boolean" => self.rng.random::<bool>().into(),
            "integer" => self.rng.random_range(-3..10).into(),
            "number" if self.rng.random() => self.rng.random_range(-3..10).into(),
            "number" => (f64::from(self.rng.random_range(-12..40)) / 4.0).into(),
            "string" => pick(&[&WORDS[..], &TEXTS].concat(), self.rng).into(),
            "array" => {
                let items: Vec<_> = parts.iter().filter_map(|part| part.get("items")).collect();
                let length = pick(&[0, 1, 1, 1, 2, 2, 3, 4, 6], self.rng);
                (0..length).map(|_| self.value(&items, depth + 1)).collect::<Option<Value>>()?
            }
            _ => self.object(&parts, depth)?.into(),
        })
    }

    fn object(&mut self, parts: &[&'a Value], depth: usize) -> Option<Map<String, Value>> {
        let fields =
            parts.iter().flat_map(|part| part["properties"].as_object().into_iter().flatten());
        let mut names: Vec<_> = fields.map(|(name, _)| name.as_str()).collect();
        let is_open =
            |part: &&Value| part.get("additionalProperties").is_some_and(|it| *it != false);
        if names.is_empty() || parts.iter().any(is_open) {
            names.push(pick(&["a", "b", "g", "xh", "other"], self.rng));
        }
        let mut object = Map::new();
        for name in names {
            let is_required = parts.iter().any(|part| list(&part["required"]).any(|it| it == name));
            if is_required || self.rng.random_bool(0.4) {
                let of_part = |part: &&'a Value| {
                    part["properties"].get(name).or(part.get("additionalProperties"))
                };
                let schemas: Vec<_> = parts.iter().filter_map(of_part).collect();
                object.insert(name.to_owned(), self.value(&schemas, depth + 1)?);
            }
        }
        Some(object)
    }

    /// Whether the reader has this union, and in it no such alternative of the same sort.
    fn is_unrecognized(&self, union: &Value, choice: &Value) -> bool {
        let Some(reader) = self.reader.filter(|_| union.get("title").is_some()) else {
            return false;
        };
        let Some(known) = titled(reader, &union["title"]).and_then(choices) else { return false };
        let is_it = |known: &&Value| known["title"] == choice["title"];
        known
            .iter()
            .find(is_it)
            .is_none_or(|known| sort(reader, known) != sort(self.components, choice))
    }
}

/// What picks a schema's variant in Rust.
fn sort(components: &Value, schema: &Value) -> Value {
    let schema = target(components, schema).unwrap_or(schema);
    let minimum = schema.get("minimum").or(schema.get("exclusiveMinimum")).and_then(Value::as_i64);
    let is_unsigned = schema["type"] == "integer" && minimum >= Some(0);
    json!([schema["type"], schema["enum"][0].is_string(), schema["format"] == "date", is_unsigned])
}

/// A value made for one alternative may be valid only by another, which is silent on its members.
pub(super) fn with_closed_alternatives(value: &Value) -> Value {
    match value {
        Value::Object(members) if members.contains_key("title") && choices(value).is_none() => {
            let mut inner = members.clone();
            inner.remove("title");
            json!({ "allOf": [with_closed_alternatives(&inner.into())], "unevaluatedProperties": false })
        }
        Value::Object(members) => {
            members.iter().map(|(key, it)| (key, with_closed_alternatives(it))).collect()
        }
        Value::Array(elements) => elements.iter().map(with_closed_alternatives).collect(),
        other => other.clone(),
    }
}

/// Generated types take a new value of an enum, a new field, and null for an optional field or a map.
pub(super) fn as_it_is_read(components: &Value) -> Value {
    components.as_object().unwrap().iter().map(|(name, schema)| (name, lenient(schema))).collect()
}

fn lenient(schema: &Value) -> Value {
    let Some(members) = schema.as_object() else { return schema.clone() };
    let each = |schemas| list(schemas).map(lenient).collect::<Value>();
    let mut read = json!({});
    for (key, value) in members {
        match key.as_str() {
            "enum" if value[0].is_string() => {}
            "additionalProperties" if *value == false => {}
            "additionalProperties" | "items" => read[key] = lenient(value),
            "allOf" => read[key] = each(value),
            "oneOf" | "anyOf" => read["anyOf"] = each(value),
            "properties" => {
                for (name, field) in value.as_object().unwrap() {
                    let is_a_map = field.to_string().contains(r#""object""#)
                        && !field.to_string().contains(r#""properties""#);
                    let takes_null = is_a_map || list(&schema["required"]).all(|it| it != name);
                    let field = lenient(field);
                    read[key][name] = if takes_null {
                        json!({ "anyOf": [field, { "type": "null" }] })
                    } else {
                        field
                    };
                }
            }
            _ => read[key] = value.clone(),
        }
    }
    read
}

fn titled<'a>(value: &'a Value, title: &Value) -> Option<&'a Value> {
    let mut children = value.as_object().into_iter().flat_map(Map::values).chain(list(value));
    if value["title"] == *title { Some(value) } else { children.find_map(|it| titled(it, title)) }
}

fn choices(union: &Value) -> Option<&Vec<Value>> {
    union["oneOf"].as_array().or(union["anyOf"].as_array())
}

fn target<'a>(components: &'a Value, schema: &Value) -> Option<&'a Value> {
    components.get(schema["$ref"].as_str()?.rsplit('/').next()?)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
