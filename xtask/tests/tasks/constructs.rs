//! What real specs use, from the spec to the bytes on the wire.

use serde_json::Value;
use xtask::trial;

use crate::support::{Project, patched, spec, stderr, stdout};

const CONSTRUCTS: &str = include_str!("programs/constructs.yaml");

#[test]
fn each_construct_is_sent_and_read_as_the_spec_says() {
    let project = Project::copy("constructs");
    let constructs: Value = serde_norway::from_str(CONSTRUCTS).unwrap();
    project.regenerate(&patched(spec(), "", &constructs));
    let more = r#"
        dependencies.polipage.features = ["testing"]
        dependencies.futures-util = { version = "0.3", default-features = false }
        dependencies.wiremock = "0.6"
    "#;
    let output = project.cargo_with(more, &["test"], include_str!("programs/constructs.rs"));
    assert!(output.status.success(), "{}{}", stdout(&output), stderr(&output));
    assert!(stderr(&output).is_empty(), "{}", stderr(&output));
    assert!(!stdout(&output).contains(" 0 passed"), "{}", stdout(&output));
}

#[test]
fn json_gives_the_same_code_as_yaml() {
    let spec = patched(spec(), "", &serde_norway::from_str(CONSTRUCTS).unwrap());
    let [yaml, json] = [serde_norway::to_string(&spec).unwrap(), format!("{spec:#}")]
        .map(|text| trial::generate(&text).unwrap().0);
    assert!(yaml == json);
}

#[test]
fn trial_counts_what_came_through_and_says_why_the_rest_did_not() {
    let spec = "
        openapi: 3.1.0
        paths:
          /a: { get: { responses: { '204': { description: '' } } } }
          /b: { get: { x-effect: maybe, responses: { '204': { description: '' } } } }";
    assert_eq!(
        trial::generate(spec).unwrap().1.to_string(),
        "1 of 2 operations came through\n- GET /b: x-effect: write `stores` or `none`, not \"maybe\"\n"
    );
}
