//! Each key of OpenAPI 3.0, of 3.1 and of JSON Schema 2020-12 is used, is in the table, or is reported.
//!
//! It counts as used only if the generated Rust changes with it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use xtask::spec::{ANNOTATIONS_AND_LIMITS, Document};
use xtask::trial;

use crate::support::patched;

/// Returns the Rust generated from a spec, and all notes and errors.
fn outcome(spec: &Value) -> (String, String) {
    let (files, trial) = trial::generate(Document::parse(&spec.to_string()).unwrap()).unwrap();
    let rust = files.iter().filter(|(path, _)| path.starts_with("src/") && path.ends_with(".rs"));
    (rust.map(|(_, text)| text).collect(), trial.to_string())
}

pub(crate) fn cases() -> Value {
    serde_norway::from_str(include_str!("keys.yaml")).unwrap()
}

fn is_in_the_table(key: &str) -> bool {
    ANNOTATIONS_AND_LIMITS.iter().any(|keys| keys.split_whitespace().any(|it| it == key))
}

#[test]
fn every_key_is_used_in_the_table_or_reported() {
    let (cases, mut ignored) = (cases(), Vec::new());
    let (rust, log) = outcome(&cases["spec"]);
    assert_eq!(log, "2 of 2 operations were generated\n");
    for object in cases["objects"].as_array().unwrap() {
        let at = object["at"].as_str().unwrap();
        for (key, value) in object["keys"].as_object().unwrap() {
            let edited = patched(cases["spec"].clone(), at, &json!({ key: value }));
            assert_ne!(edited, cases["spec"], "{at}: {key}");
            let (new_rust, new_said) = outcome(&edited);
            let is_unknown = ["is misspelt", "is not one of", "is not a keyword"]
                .iter()
                .any(|it| new_said.contains(it));
            assert!(!is_unknown, "{at}: {new_said}");
            if new_rust == rust && new_said == log && !is_in_the_table(key) {
                ignored.push(format!("{at}: {key}"));
            }
        }
    }
    // These say how to read the rest, or matter only to a `$ref`, which is then followed.
    let read_by_others = [": openapi", "/components/schemas/Thing: $defs"];
    // A header is always read as an `Option`, and as a list by its commas.
    let header = ["explode", "required"].map(|key| format!("/components/headers/Left: {key}"));
    ignored.retain(|it| !read_by_others.contains(&it.as_str()) && !header.contains(it));
    assert_eq!(ignored, [""; 0]);
}

/// The list of JSON Schema's keys is compared with the standard's own meta-schemas.
#[test]
fn cases_have_every_keyword_of_json_schema() {
    let cases = cases();
    let of_schemas = cases["objects"].as_array().unwrap().iter();
    let of_schemas =
        of_schemas.filter(|it| it["at"].as_str().unwrap().starts_with("/components/schemas/"));
    let tried: BTreeSet<_> =
        of_schemas.flat_map(|it| it["keys"].as_object().unwrap().keys()).collect();
    use referencing::meta::*;
    for meta in [
        &DRAFT202012_APPLICATOR,
        &DRAFT202012_CONTENT,
        &DRAFT202012_CORE,
        &DRAFT202012_FORMAT_ANNOTATION,
        &DRAFT202012_META_DATA,
        &DRAFT202012_UNEVALUATED,
        &DRAFT202012_VALIDATION,
    ] {
        for keyword in meta["properties"].as_object().unwrap().keys() {
            assert!(tried.contains(keyword), "{keyword}");
        }
    }
}

#[test]
fn each_object_reports_a_key_that_it_cannot_have() {
    let cases = cases();
    for object in cases["objects"].as_array().unwrap() {
        let at = object["at"].as_str().unwrap();
        let log = |key: &str| outcome(&patched(cases["spec"].clone(), at, &json!({ key: 1 }))).1;
        assert!(log("x-efect").contains("`x-efect` is misspelt: write `x-effect`"), "{at}");
        assert!(log("x-logo").contains("note: ") && log("wibble").contains("`wibble`"), "{at}");
    }
}

#[test]
fn manual_has_the_table_as_it_is() {
    let manual = include_str!("../../../docs/regenerating.md");
    for keys in ANNOTATIONS_AND_LIMITS {
        let keys: Vec<_> = keys.split_whitespace().map(|key| format!("`{key}`")).collect();
        assert!(manual.contains(&format!("| {} |", keys.join(" "))), "{keys:?}");
    }
}
