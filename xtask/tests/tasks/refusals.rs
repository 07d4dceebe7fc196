//! A spec that the generator cannot handle.

use std::fs;

use serde_json::{Value, json};
use xtask::spec::SPEC;

use crate::support::{Project, files, patched, root, spec, stderr};

fn assert_refused(project: &Project, message: &str) {
    let output = project.xtask(&["codegen", "--no-snapshots"]);
    let log = stderr(&output);
    assert!(
        output.status.code() == Some(2) && log.contains(message) && !log.contains("panicked"),
        "{message}\n{log}"
    );
}

#[test]
fn message_names_the_place_and_nothing_is_written() {
    let project = Project::copy("bad-spec");
    let types = project.read("src/generated/types.rs");
    for case in serde_norway::from_str::<Vec<Value>>(include_str!("refusals.yaml")).unwrap() {
        project.set_spec(&patched(spec(), case["at"].as_str().unwrap(), &case["patch"]));
        assert_refused(&project, case["says"].as_str().unwrap());
    }
    for (text, message) in
        [("a: [\nb: 1", "line 3"), ("a: 1\na: 2", "duplicate entry"), ("", "openapi:")]
    {
        project.write(SPEC, text);
        assert_refused(&project, message);
    }
    assert_eq!(project.read("src/generated/types.rs"), types);
}

#[test]
fn all_errors_are_reported_at_once() {
    let project = Project::copy("very-bad-spec");
    let faults = json!({
        "paths": { "/v1/me": { "get": { "x-effect": "bills" } } },
        "components": { "schemas": { "Publication": { "properties": { "x": { "type": "text" } } } } },
    });
    project.set_spec(&patched(spec(), "", &faults));
    assert_refused(&project, "GET /v1/me: x-effect");
    assert_refused(&project, "components.schemas.Publication: property `x`");
}

#[test]
fn operation_cannot_take_the_name_of_a_handwritten_method() {
    let (project, source) = (Project::copy("taken-names"), root().join("src"));
    let handwritten = files(&source)
        .into_iter()
        .filter(|path| !path.starts_with("generated") && path.extension() == Some("rs".as_ref()));
    let text: String =
        handwritten.map(|path| fs::read_to_string(source.join(path)).unwrap()).collect();
    let lines = text
        .split("impl Client {")
        .skip(1)
        .flat_map(|rest| rest.lines().take_while(|line| *line != "}"));
    let names: Vec<_> = lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .filter_map(|line| line.split_once(" fn ")?.1.split(['(', '<']).next())
        .collect();
    assert!(names.contains(&"render_pdf"));
    let route = |name| json!({ "get": { "operationId": name, "responses": {} } });
    let paths: Value = names.iter().map(|name| (format!("/{name}"), route(name))).collect();
    project.regenerate(&patched(spec(), "/paths", &paths));
    let methods = project.read("src/generated/methods.rs");
    for name in names {
        assert!(
            methods.contains(&format!("pub fn {name}_operation<")),
            "add `{name}` to TAKEN_METHODS"
        );
    }
}
