//! Random edits, such as a spec's author makes.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::schemas::{self, FIELDS, TYPES, WORDS, pick};

/// Makes one edit, or sometimes two, among the schemas that `Root` leads to.
pub(super) fn edited(components: &Value, rng: &mut StdRng) -> Value {
    let mut new = components.clone();
    let mut left = if rng.random_bool(0.25) { 2 } else { 1 };
    while left > 0 || new == *components {
        let pointer = pick(&places(&new), rng);
        let place = new.pointer_mut(&pointer).unwrap();
        let before = place.clone();
        edit(place, &pointer, rng);
        left -= i32::from(*place != before);
    }
    new
}

/// The JSON pointer of each schema that `Root` leads to. The tags of the pets stay as they are.
fn places(components: &Value) -> Vec<String> {
    let (mut found, mut pending) = (Vec::new(), vec!["/Root".to_owned()]);
    while let Some(pointer) = pending.pop() {
        let Some(schema) = components.pointer(&pointer).filter(|it| it.is_object()) else {
            continue;
        };
        if found.contains(&pointer) || pointer.ends_with("/kind") {
            continue;
        }
        pending.extend(schema["$ref"].as_str().map(|it| it.replace("#/components/schemas", "")));
        pending.extend(["items", "additionalProperties"].map(|key| format!("{pointer}/{key}")));
        let fields = schema["properties"].as_object().into_iter().flatten();
        pending.extend(fields.map(|(name, _)| format!("{pointer}/properties/{name}")));
        for key in ["allOf", "oneOf", "anyOf"] {
            let count = schema[key].as_array().map_or(0, Vec::len);
            pending.extend((0..count).map(|index| format!("{pointer}/{key}/{index}")));
        }
        if schema["not"].to_string().contains("Text") {
            pending.push("/Text".to_owned());
        }
        found.push(pointer);
    }
    let is_of_the_family = |it: &String| {
        it.starts_with("/AnyPet")
            || ["/Cat", "/Dog", "/Cat/allOf/0", "/Dog/allOf/0"].contains(&it.as_str())
    };
    found.retain(|it| !is_of_the_family(it));
    found
}

fn edit(schema: &mut Value, pointer: &str, rng: &mut StdRng) {
    let kind =
        schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default().to_owned();
    let parent = pointer.rsplit('/').nth(1).unwrap();
    // A part of an `allOf` keeps its type, since the parts must agree. So does what may be one.
    let is_free = pointer == "/Root" || !["", "allOf", "oneOf", "anyOf"].contains(&parent);
    let union = ["oneOf", "anyOf"].into_iter().find(|key| schema.get(key).is_some());
    match rng.random_range(0..12) {
        0..3 if !kind.is_empty() => {
            let limit = schemas::limit(&kind, rng);
            schema.as_object_mut().unwrap().extend(limit.as_object().unwrap().clone());
        }
        0..5 => change_a_limit(schema, rng),
        5 if is_free && !kind.is_empty() && schema.get("enum").is_none() => {
            schema["type"] =
                if schema["type"].is_array() { json!(kind) } else { json!([kind, "null"]) };
        }
        6 if is_free => {
            let title = union.map(|_| schema["title"].clone());
            *schema = match rng.random_range(0..4) {
                0 => schemas::schema(u32::from(pointer.starts_with("/Root")), rng),
                1 => schemas::of_type(pick(&TYPES[..4], rng), 0, rng),
                2 => {
                    json!({ "title": schemas::title(rng), "anyOf": [schema, schemas::of_type(pick(&TYPES[..4], rng), 0, rng)] })
                }
                _ => json!({ "allOf": [schema, schemas::limit(&kind, rng)] }),
            };
            // A union in a union's place is that union, with other alternatives.
            if let Some(title) = title.filter(|_| schema.get("title").is_some()) {
                schema["title"] = title;
            }
        }
        7.. if schema.get("properties").is_some() => change_a_field(schema, rng),
        7.. if schema["enum"][0].is_string() => {
            toggle(&mut schema["enum"], pick(&WORDS, rng), 1);
        }
        7.. if union.is_some() => change_a_union(schema, union.unwrap(), pointer, rng),
        _ => {}
    }
}

/// Removes a limit, or changes its number.
fn change_a_limit(schema: &mut Value, rng: &mut StdRng) {
    let shape =
        ["$ref", "allOf", "anyOf", "items", "oneOf", "properties", "required", "title", "type"];
    let members = schema.as_object_mut().unwrap();
    let keys: Vec<_> =
        members.keys().filter(|key| !shape.contains(&key.as_str())).cloned().collect();
    if keys.is_empty() {
        return;
    }
    let key = pick(&keys, rng);
    match members[&key].as_i64().filter(|_| rng.random_bool(0.7)) {
        Some(number) => members[&key] = (number + pick(&[-2, -1, 1, 2], rng)).max(0).into(),
        None => _ = members.remove(&key),
    }
}

fn change_a_field(object: &mut Value, rng: &mut StdRng) {
    let (name, other) = (pick(&FIELDS, rng), pick(&["g", "xh"], rng));
    let is_required = object["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
    let fields = object["properties"].as_object_mut().unwrap();
    match (fields.contains_key(name), rng.random_range(0..4)) {
        (false, choice) => {
            fields.insert(other.to_owned(), schemas::schema(0, rng));
            if choice == 0 {
                toggle(&mut object["required"], other, 0);
            }
        }
        (true, 0 | 1) if fields.len() > 1 => {
            let field = fields.remove(name).unwrap();
            let is_renamed = rng.random_bool(0.4) && !fields.contains_key(other);
            fields.extend(is_renamed.then(|| (other.to_owned(), field)));
            for name in
                [name].into_iter().chain(is_renamed.then_some(other)).filter(|_| is_required)
            {
                toggle(&mut object["required"], name, 0);
            }
        }
        (true, _) => toggle(&mut object["required"], name, 0),
    }
}

fn change_a_union(union: &mut Value, key: &str, pointer: &str, rng: &mut StdRng) {
    let choices = union[key].as_array_mut().unwrap();
    match rng.random_range(0..4) {
        0 if pointer.starts_with("/Root") => choices.push(schemas::alternative(0, rng)),
        1 if choices.len() > 1 => _ = choices.remove(rng.random_range(0..choices.len())),
        2 => choices.shuffle(rng),
        _ => {
            let choices = union.as_object_mut().unwrap().remove(key).unwrap();
            union[if key == "oneOf" { "anyOf" } else { "oneOf" }] = choices;
        }
    }
}

/// Adds a word to a list, or removes it if the list has more than `least` items.
fn toggle(list: &mut Value, word: &str, least: usize) {
    let mut words = list.as_array().cloned().unwrap_or_default();
    match words.iter().position(|it| it == word) {
        Some(at) if words.len() > least => _ = words.remove(at),
        Some(_) => {}
        None => words.push(word.into()),
    }
    *list = words.into();
}
