//! Damaged specs, through the generator and the diff. Each may be refused, but none may panic.
//!
//! `POLIPAGE_FUZZED_SPECS` makes it longer.

use std::env;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use xtask::spec::{Api, Document};
use xtask::{api_diff, trial};

const SPECS: [&str; 2] =
    [include_str!("programs/constructs.yaml"), include_str!("programs/details.yaml")];
/// Few, since progenitor takes long over each when it is built without optimization.
const DEFAULT_CASES: u32 = 12;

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

fn apply(spec: &mut Value, place: Index, edit: &Edit) {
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
        Edit::Rename(index) => {
            (true, Some(name(index)), spec.pointer(place.get::<String>(&all)).cloned())
        }
        Edit::Set(source) => (true, None, Some(value(source))),
        Edit::Add(index, source) => (false, Some(name(index)), Some(value(source))),
    };

    let (parent, own_name) = place.get(&all).rsplit_once('/').unwrap();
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
    fn spec_that_can_be_read_is_generated_and_compared(
        original in prop::sample::select(&SPECS[..]),
        edits in prop::collection::vec((any::<Index>(), edit()), 1..6),
    ) {
        let mut spec: Value = serde_norway::from_str(original).unwrap();
        edits.iter().for_each(|(place, edit)| apply(&mut spec, *place, edit));
        let text = spec.to_string();
        if let Ok(api) = Api::parse(&text) {
            // What cannot be generated is refused by its operation, and the rest comes through.
            if let Err(error) = trial::generate(Document::parse(&text).unwrap()) {
                panic!("{error:#}\n{text}");
            }
            _ = api_diff::compare(&Api::parse(original).unwrap(), &api);
        }
    }
}
