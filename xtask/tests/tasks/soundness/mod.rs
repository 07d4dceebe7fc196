//! `api-diff` against a validator, on random schemas and random edits.
//!
//! The test looks for a value that proves a break, with no help from the code under test. If it
//! finds one, the edit must not be called safe. `POLIPAGE_REVIEWED_EDITS` makes it longer.

mod edits;
mod schemas;
mod values;

use std::{env, thread};

use jsonschema::Validator;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use xtask::api_diff::{Report, Verdict, compare_wire};
use xtask::spec::Api;

const DEFAULT_EDITS: u64 = 300;
/// The number of values to try for each edit, in each direction.
const VALUES: usize = 150;

/// The locations of the schema `Root`. The first is sent, and the others are received.
const PLACES: [&str; 4] = ["request", "200", "404", "webhook"];

#[derive(Debug, Default)]
struct Tally {
    reviews: u64,
    /// The edits for which the test itself has found a proof.
    proved_breaks: u64,
    safe: u64,
    /// The edits that need a manual review, and the breaks with no example.
    open: u64,
    faults: Vec<String>,
}

#[test]
fn no_break_that_a_value_proves_is_called_safe() {
    let edits = env::var("POLIPAGE_REVIEWED_EDITS").map_or(DEFAULT_EDITS, |it| it.parse().unwrap());
    let halves = thread::scope(|scope| {
        let half = |first| {
            scope.spawn(move || {
                let mut tally = Tally::default();
                (first..edits).step_by(2).for_each(|seed| review_one_edit(seed, &mut tally));
                tally
            })
        };
        [half(0), half(1)].map(|half| half.join().unwrap())
    });
    let sum = |count: fn(&Tally) -> u64| halves.iter().map(count).sum::<u64>();
    let (reviews, open) = (sum(|it| it.reviews), sum(|it| it.open));
    let (proved_breaks, safe) = (sum(|it| it.proved_breaks), sum(|it| it.safe));
    println!("{reviews} reviews: {proved_breaks} proved breaks, {safe} called safe, {open} open");

    let mut faults: Vec<_> = halves.iter().flat_map(|it| it.faults.clone()).collect();
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(5)].join("\n")
    );
    assert!(open * 20 <= reviews, "it decides less than 95%");
    assert!(proved_breaks * 5 > reviews && safe * 5 > reviews, "the edits are too one-sided");
}

fn review_one_edit(seed: u64, tally: &mut Tally) {
    let rng = &mut StdRng::seed_from_u64(seed);
    let old = schemas::components(rng);
    let new = edits::edited(&old, rng);
    let spelling = Spelling { has_nullable: rng.random(), has_subtypes: rng.random() };
    for place in [PLACES[0], PLACES[1..].choose(rng).unwrap()] {
        let [before, after] = [&old, &new].map(|it| spec(it, place, spelling));
        let report = compare_wire(&Api::parse(&before).unwrap(), &Api::parse(&after).unwrap());
        let [sender, receiver] = if place == "request" { [&old, &new] } else { [&new, &old] };
        let proof = find_a_proof(sender, receiver, place, rng);
        let has_an_example = report
            .changes
            .iter()
            .any(|it| it.proof.as_ref().is_some_and(|it| it.example.is_some()));
        let is_safe = report.verdicts().0 == Verdict::Safe;

        tally.reviews += 1;
        tally.proved_breaks += u64::from(proof.is_some());
        tally.safe += u64::from(is_safe);
        tally.open += u64::from(!is_safe && !has_an_example);
        let missed =
            proof.filter(|_| is_safe).map(|value| format!("{value} breaks, and it is called safe"));
        if let Some(fault) = missed.or_else(|| wrong_example(&report, sender, receiver)) {
            tally.faults.push(format!("seed {seed}, {place}: {fault}\n{old}\n{new}\n{report}"));
        }
    }
}

fn find_a_proof(sender: &Value, receiver: &Value, place: &str, rng: &mut StdRng) -> Option<Value> {
    let is_sent = place == "request";
    let taken =
        validator(&if is_sent { receiver.clone() } else { values::as_it_is_read(receiver) });
    let (allowed, reader) = (validator(sender), (!is_sent).then_some(receiver));
    let declared = validator(&values::with_closed_alternatives(sender));
    let mut values = (0..VALUES).filter_map(|_| values::of_root(sender, reader, rng));
    // The SDK never sends a body that is just null.
    values.find(|it| {
        !(is_sent && it.is_null())
            && allowed.is_valid(it)
            && declared.is_valid(it)
            && !taken.is_valid(it)
    })
}

/// Each example must be valid for its sender. Where the report says that it is refused, it must be.
fn wrong_example(report: &Report, sender: &Value, receiver: &Value) -> Option<String> {
    let mut proofs = report.changes.iter().filter_map(|change| change.proof.as_ref());
    proofs.find_map(|proof| {
        let body = proof.example.as_ref()?.body.as_ref().unwrap();
        let is_refused =
            proof.reason.ends_with("refuses it.") || proof.reason.ends_with("ruled it out.");
        let all_passed =
            validator(sender).is_valid(body) && validator(receiver).is_valid(body) != is_refused;
        (!all_passed).then(|| format!("the example {body} is wrong"))
    })
}

fn validator(components: &Value) -> Validator {
    let root = json!({ "$ref": schemas::reference("Root")["$ref"], "components": { "schemas": components } });
    jsonschema::draft202012::options().should_validate_formats(true).build(&root).unwrap()
}

/// How a spec writes what the validator gets as plain JSON Schema.
#[derive(Clone, Copy)]
struct Spelling {
    /// As OpenAPI 3.0 does.
    has_nullable: bool,
    /// `Pet` has the discriminator, and stands for its subtypes.
    has_subtypes: bool,
}

fn spec(components: &Value, place: &str, spelling: Spelling) -> String {
    let mut components = components.clone();
    let discriminator =
        json!({ "propertyName": "kind", "mapping": { "cat": "Cat", "dog": "Dog" } });
    components[if spelling.has_subtypes { "Pet" } else { "AnyPet" }]["discriminator"] =
        discriminator;

    let body = json!({ "description": "", "content": { "application/json": { "schema": schemas::reference("Root") } } });
    let mut spec = json!({ "openapi": "3.1.0", "components": { "schemas": components } });
    match place {
        "request" => spec["paths"]["/a"]["post"]["requestBody"] = body,
        "webhook" => spec["webhooks"]["a"]["post"]["requestBody"] = body,
        status => spec["paths"]["/a"]["post"]["responses"][status] = body,
    }
    if spelling.has_nullable {
        respell_null(&mut spec);
    }
    spec.to_string().replace(
        "schemas/AnyPet",
        if spelling.has_subtypes { "schemas/Pet" } else { "schemas/AnyPet" },
    )
}

/// Not beside `enum` or `not`. There, readers of OpenAPI 3.0 differ on what `nullable` means.
fn respell_null(value: &mut Value) {
    if value["type"][1] == "null" && value.get("enum").or(value.get("not")).is_none() {
        (value["type"], value["nullable"]) = (value["type"][0].clone(), true.into());
    }
    match value {
        Value::Object(members) => members.values_mut().for_each(respell_null),
        Value::Array(elements) => elements.iter_mut().for_each(respell_null),
        _ => {}
    }
}
