//! A spec as its vendor might publish it: in several files, and without our extensions.

use serde_json::{Value, json};
use xtask::spec::{Api, Document, SPEC};
use xtask::{api_diff, codegen, trial};

use crate::support::{Project, spec, stderr};

const OVERLAY: &str = "openapi/poli-page.overlay.yaml";

/// Removes our extensions and links from `value`, and returns the actions that put them back.
fn strip(value: &mut Value, target: &str, actions: &mut Vec<Value>) {
    let Some(members) = value.as_object_mut() else { return };
    let is_ours = |key: &&String| key.starts_with("x-") || *key == "links";
    for key in Vec::from_iter(members.keys().filter(is_ours).cloned()) {
        actions.push(json!({ "target": target, "update": { &key: members.remove(&key) } }));
    }
    for (key, member) in members {
        strip(member, &format!("{target}['{key}']"), actions);
    }
}

fn write(project: &Project, path: &str, value: &Value) {
    project.write(format!("openapi/{path}"), serde_norway::to_string(value).unwrap());
}

/// Writes a file for each path and schema, and one for the other components. The main file names
/// only the paths. Returns the overlay's actions.
fn split(project: &Project) -> Vec<Value> {
    let (mut spec, mut actions) = (spec(), Vec::new());
    strip(&mut spec, "$", &mut actions);
    let mut text = spec.to_string();
    for name in spec["components"]["schemas"].as_object().unwrap().keys() {
        text = text.replace(
            &format!("#/components/schemas/{name}\""),
            &format!("../schemas/{name}.yaml\""),
        );
    }
    let mut spec: Value = text.replace("#/components/", "../common/all.json#/").parse().unwrap();

    let mut components = spec["components"].take();
    for (name, schema) in components["schemas"].take().as_object().unwrap() {
        write(project, &format!("schemas/{name}.yaml"), schema);
    }
    project.write("openapi/common/all.json", components.to_string());
    spec["components"] =
        json!({ "securitySchemes": { "$ref": "common/all.json#/securitySchemes" } });
    for (number, (_, item)) in spec["paths"].as_object_mut().unwrap().iter_mut().enumerate() {
        write(project, &format!("paths/{number}.yml"), item);
        *item = json!({ "$ref": format!("./paths/{number}.yml") });
    }
    project.set_spec(&spec);
    actions
}

fn set_overlay(project: &Project, actions: &[Value]) {
    let overlay = json!({ "overlay": "1.0.0", "info": { "title": "Ours", "version": "1" }, "actions": actions, "x-owner": "us" });
    project.write(OVERLAY, serde_norway::to_string(&overlay).unwrap());
}

fn refusal(project: &Project) -> String {
    format!("{:#}", codegen::generate(&project.root).unwrap_err())
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn split_and_stripped_spec_with_an_overlay_gives_the_same_code() {
    let project = Project::copy("split");
    let actions = split(&project);
    assert!(refusal(&project).contains("render: it has lost its `replay` link"));
    let (_, trial) = trial::generate(Document::open(&project.root.join(SPEC)).unwrap()).unwrap();
    assert!(!trial.is_complete() && trial.to_string().contains("lost its `replay` link"));

    set_overlay(&project, &actions);
    let (files, notes) = codegen::generate(&project.root).unwrap();
    assert_eq!(files.write(&project.root).unwrap(), ["src/generated/fingerprint.txt"]);
    assert_eq!(notes, [""; 0]);
    let [single, split] =
        [Api::parse(&spec().to_string()), Api::load(&project.root)].map(Result::unwrap);
    assert_eq!(api_diff::compare(&single, &split).unwrap().changes, []);

    for file in [OVERLAY, "openapi/schemas/User.yaml"] {
        let before = project.read(file);
        project.write(file, format!("{before}# Changed\n"));
        let output = project.cargo(&["check"], "fn main() {}");
        assert!(stderr(&output).contains("run `cargo xtask codegen`"), "{file}");
        project.write(file, before);
    }
}

#[test]
fn overlay_that_does_nothing_is_an_error() {
    let project = Project::copy("bad-overlay");
    for (action, says) in [
        (json!({ "target": "$.paths['/v2/me']", "update": { "a": 1 } }), "matched zero nodes"),
        (json!({ "target": "$.info", "updte": { "a": 1 } }), "actions[0]: `updte` is not one of"),
        (json!({ "target": "$.info" }), "actions[0]: give it one of"),
    ] {
        set_overlay(&project, &[action]);
        let log = refusal(&project);
        assert!(log.contains("poli-page.overlay.yaml") && log.contains(says), "{log}");
    }
}

#[test]
fn overlay_removes_a_key_with_null() {
    let project = Project::copy("corrected");
    let target = "$.components.schemas.User.properties.username";
    set_overlay(
        &project,
        &[json!({ "target": target, "update": { "nullable": null, "enum": null }, "x-ticket": 7 })],
    );
    codegen::generate(&project.root).unwrap().0.write(&project.root).unwrap();
    assert!(project.read("src/generated/types.rs").contains("pub username: String,"));
}

#[test]
fn schemas_in_other_files_may_refer_to_each_other_and_share_a_name() {
    let project = Project::copy("cycle");
    let node = |other: &str| json!({ "properties": { "other": { "$ref": other } } });
    write(&project, "a/Node.yaml", &node("../b.yaml#/Node"));
    write(&project, "b.yaml", &json!({ "Node": node("a/Node.yaml") }));
    let mut spec = spec();
    spec["components"]["schemas"]["User"]["properties"]["tree"] = json!({ "$ref": "a/Node.yaml" });
    project.regenerate(&spec);
    let types = project.read("src/generated/types.rs");
    assert!(types.contains("pub tree: Option<Node>") && types.contains("pub struct Node2 {"));

    write(&project, "a/Node.yaml", &node("../../outside.yaml"));
    project.write("outside.yaml", "type: string");
    assert!(refusal(&project).contains("../outside.yaml: keep the spec's files in openapi/"));
}

#[test]
fn limit_beyond_64_bits_is_read() {
    let project = Project::copy("wide");
    let wide = "          minimum: -9223372036854776000\n          maximum: 18446744073709552000\n";
    project.write(
        SPEC,
        project.read(SPEC).replace("          minimum: 50\n          maximum: 2000\n", wide),
    );
    codegen::generate(&project.root).unwrap().0.write(&project.root).unwrap();
    assert!(project.read("src/generated/fake.json").contains("1.8446744073709552e"));
}
