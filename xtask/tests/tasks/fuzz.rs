//! Damaged specs, through the generator and the diff. Each may be refused, but none may panic, and
//! none may differ from itself.
//!
//! `POLIPAGE_FUZZED_SPECS` makes it longer.

use std::env;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use xtask::spec::{Api, Document};
use xtask::{api_diff, trial};

const SPECS: [&str; 3] = [
    include_str!("programs/constructs.yaml"),
    include_str!("programs/details.yaml"),
    include_str!("programs/meanings.yaml"),
];
const DEFAULT_CASES: u32 = 64;

/// What a spec's author might write in the wrong place.
const VALUES: &str = "[null, true, 0, -1, 1.5, 1e99, '', ' ', self, Self, 1a, é, a-b, '{x}', '*/', 'a\"b', [], {},
    object, array, string, integer, number, boolean, 'null', path, header, binary, byte, date, int32, stores,
    [a, a], [1, a], [string, integer], [null], {type: object}, {type: array}, {enum: []}, {enum: [1, 2]},
    {$ref: '#'}, {$ref: '#/paths'}, {$ref: '#/components/schemas/Result'}, {$ref: '#/components/schemas/Pet'},
    '#/components/schemas/Cat', '#/components/schemas/Pet', '#/components/schemas/None', 'other.yaml#/A']";
const NAMES: &str = "$ref type format enum const default example nullable required properties items allOf oneOf
    anyOf not additionalProperties discriminator readOnly minimum pattern title description name in style
    schema content parameters requestBody operationId x-rust-name x-formerly x-empty-is-absent x-rust-argument
    x-effect x-pagination links get delete 200
    2XX self Self Option Vec String Client new 1a é /a/{b} application/json text/html */*
    encoding contentType headers security mapping propertyName patternProperties then const webhooks by total";

#[derive(Clone, Debug)]
enum Edit {
    Remove,
    Rename(Index),
    Set(Source),
    /// A second member or item like it, with its name in upper case.
    Repeat,
    /// A member of an object, under one of `NAMES`, or an item of a list.
    Add(Index, Source),
}

#[derive(Clone, Debug)]
enum Source {
    Values(Index),
    /// Another part of the spec.
    Spec(Index),
}

fn edit() -> impl Strategy<Value = Edit> {
    let source = || {
        prop_oneof![any::<Index>().prop_map(Source::Values), any::<Index>().prop_map(Source::Spec)]
    };
    prop_oneof![
        Just(Edit::Remove),
        Just(Edit::Repeat),
        any::<Index>().prop_map(Edit::Rename),
        source().prop_map(Edit::Set),
        (any::<Index>(), source()).prop_map(|(name, source)| Edit::Add(name, source)),
    ]
}

/// The JSON pointer of each value below `value`, which is at `pointer`.
fn pointers(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => {
            members.iter().map(|(name, it)| (name.replace('/', "~1"), it)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, it)| (index.to_string(), it)).collect()
        }
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for (name, child) in children {
        let pointer = format!("{pointer}/{name}");
        all.extend(pointers(child, &pointer));
        all.push(pointer);
    }
    all
}

/// `place` is a JSON pointer.
fn apply(spec: &mut Value, place: &str, edit: &Edit) {
    let all = pointers(spec, "");
    let value = |source: &Source| match source {
        Source::Values(index) => {
            index.get(&serde_norway::from_str::<Vec<Value>>(VALUES).unwrap()).clone()
        }
        Source::Spec(index) => spec.pointer(index.get::<String>(&all)).unwrap().clone(),
    };
    let name = |index: &Index| (*index.get(&Vec::from_iter(NAMES.split_whitespace()))).to_owned();
    let (takes_the_old, new_name, new_value) = match edit {
        Edit::Remove => (true, None, None),
        Edit::Rename(index) => (true, Some(name(index)), spec.pointer(place).cloned()),
        Edit::Repeat => {
            let mut duplicate = spec.pointer(place).unwrap().clone();
            if let Some(Value::String(name)) = duplicate.get_mut("name") {
                *name = name.to_uppercase();
            }
            (
                false,
                place.rsplit('/').next().map(|it| it.replace("~1", "/").to_uppercase()),
                Some(duplicate),
            )
        }
        Edit::Set(source) => (true, None, Some(value(source))),
        Edit::Add(index, source) => (false, Some(name(index)), Some(value(source))),
    };

    let (parent, own_name) = place.rsplit_once('/').unwrap();
    let own_name = own_name.replace("~1", "/");
    match spec.pointer_mut(parent).unwrap() {
        Value::Object(members) => {
            if takes_the_old {
                members.remove(&own_name);
            }
            members.extend(new_value.map(|value| (new_name.unwrap_or(own_name), value)));
        }
        Value::Array(items) => {
            if takes_the_old {
                items.remove(own_name.parse().unwrap());
            }
            items.extend(new_value);
        }
        _ => unreachable!("only objects and lists have children"),
    }
}

fn config() -> Config {
    let cases =
        env::var("POLIPAGE_FUZZED_SPECS").map_or(DEFAULT_CASES, |count| count.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn spec_that_can_be_read_is_generated_and_compared_and_has_no_row_against_itself(
        original in prop::sample::select(&SPECS[..]),
        edits in prop::collection::vec((any::<Index>(), edit()), 1..6),
    ) {
        let mut spec: Value = serde_norway::from_str(original).unwrap();
        for (place, edit) in &edits {
            let place = place.get(&pointers(&spec, "")).clone();
            apply(&mut spec, &place, edit);
        }
        assert_no_row_against_itself(&spec);
        let text = spec.to_string();
        if let Ok(api) = Api::parse(&text) {
            // What cannot be generated is refused by its operation, and the rest is generated.
            if let Err(error) = trial::generate(Document::parse(&text).unwrap()) {
                panic!("{error:#}\n{text}");
            }
            _ = api_diff::compare(&Api::parse(original).unwrap(), &api);
        }
    }
}

/// Adds a description to each response and each parameter, so that no operation is the same as written.
fn reworded(spec: &Value) -> Value {
    let mut reworded = spec.clone();
    for pointer in pointers(spec, "").iter().filter(|it| it.starts_with("/paths/")) {
        let parent = pointer.rsplit_once('/').unwrap().0;
        let is_a_list = spec.pointer(parent).unwrap().is_array();
        let is_described = pointer.matches('/').count() == 5
            && parent.ends_with(if is_a_list { "/parameters" } else { "/responses" });
        if let Some(Value::Object(part)) = reworded.pointer_mut(pointer).filter(|_| is_described) {
            part.insert("description".into(), "In other words.".into());
        }
    }
    reworded
}

fn assert_no_row_against_itself(spec: &Value) {
    let Ok(api) = Api::parse(&spec.to_string()) else { return };
    for same in [spec, &reworded(spec)] {
        let report = api_diff::compare(&api, &Api::parse(&same.to_string()).unwrap()).unwrap();
        assert_eq!(report.changes, [], "{spec}");
    }
}

#[test]
fn spec_with_any_part_twice_has_no_row_against_itself() {
    let spec: Value = serde_norway::from_str(SPECS[1]).unwrap();
    let is_a_part = |pointer: &String| {
        ["headers", "parameters", "responses", "content"]
            .contains(&pointer.rsplit('/').nth(1).unwrap())
    };
    let parts = Vec::from_iter(pointers(&spec, "").into_iter().filter(is_a_part));
    assert!(parts.len() > 30);
    for part in parts {
        let mut edited = spec.clone();
        apply(&mut edited, &part, &Edit::Repeat);
        assert_no_row_against_itself(&edited);
    }
}
