//! `cargo xtask codegen`.

use std::fs;

use serde_json::{Value, json};
use xtask::spec::SPEC;

use crate::support::{Project, patched, root, spec, stderr, stdout};

#[test]
fn checked_in_code_is_what_the_spec_gives_every_time() {
    let files = xtask::codegen::generate(root()).unwrap();
    assert_eq!(files.diff(root()), "", "run `cargo xtask codegen`");
    assert_eq!(files, xtask::codegen::generate(root()).unwrap());
}

#[test]
fn check_shows_a_hand_edit_or_a_leftover_as_a_diff_and_writes_nothing() {
    let project = Project::copy("hand-edit");
    let edited = project.read("src/generated/types.rs").replace("pub jws:", "pub jwt:");
    project.write("src/generated/types.rs", &edited);
    project.write("src/generated/old.rs", "// left over\n");

    let output = project.xtask(&["codegen", "--check"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(
        stdout(&output).contains("-    pub jwt: String,\n+    pub jws: String,")
            && stdout(&output).contains("-// left over")
    );
    assert!(stderr(&output).contains("run `cargo xtask codegen`"));
    assert_eq!(project.read("src/generated/types.rs"), edited);
}

#[test]
fn checkout_with_crlf_is_up_to_date() {
    let project = Project::copy("crlf");
    for path in [SPEC, "src/generated/types.rs", "src/generated/fingerprint.txt"] {
        project.write(path, project.read(path).replace('\n', "\r\n"));
    }
    assert!(project.xtask(&["codegen", "--check"]).status.success());
}

#[test]
fn spec_with_a_byte_order_mark_gives_the_same_code() {
    let project = Project::copy("bom");
    project.write(SPEC, format!("\u{feff}{}", project.read(SPEC)));
    let changed = xtask::codegen::generate(&project.root).unwrap().write(&project.root).unwrap();
    assert_eq!(changed, ["src/generated/fingerprint.txt"]);
}

#[test]
fn rewording_changes_only_doc_comments_and_so_no_snapshot() {
    let project = Project::copy("reworded");
    let code = |path| {
        project
            .read(path)
            .lines()
            .filter(|line| !line.trim_start().starts_with("///"))
            .collect::<String>()
    };
    let paths = ["src/generated/methods.rs", "src/generated/types.rs"];
    let before = paths.map(code);
    let reworded = spec()
        .to_string()
        .replace(r#""description":""#, r#""description":"Now: "#)
        .replace("doc_5k2m", "doc_1");
    let changed = project.regenerate(&serde_json::from_str(&reworded).unwrap());
    assert_eq!(changed, ["src/generated/fingerprint.txt", paths[0], paths[1]]);
    assert_eq!(paths.map(code), before);
}

#[test]
fn stale_build_stops_and_names_the_cure() {
    let project = Project::copy("stale");
    project.set_spec(&patched(spec(), "/info", &json!({ "version": "next" })));
    let output = project.cargo(&["check"], "fn main() {}");
    assert!(
        !output.status.success() && stderr(&output).contains("run `cargo xtask codegen`"),
        "{}",
        stderr(&output)
    );
}

#[test]
fn spec_that_cannot_be_handled_gets_a_message_naming_the_place() {
    let (me, user) = ("/paths/~1v1~1me/get", "/components/schemas/User");
    let text = json!({ "description": "", "content": { "text/plain": {} } });
    let parameter = |place: &str| json!({ "parameters": [{ "name": "x", "in": place, "required": true, "schema": { "type": "string" } }] });
    let field = |schema: Value| json!({ "properties": { "x": schema } });
    let cases = [
        ("", json!({ "openapi": "3.1.0" }), "openapi: progenitor reads version 3.0.x only"),
        (me, json!({ "operationId": null }), "GET /v1/me: operationId is missing"),
        (
            me,
            json!({ "operationId": "getDocument" }),
            "GET /v1/me: operationId `getDocument` is taken by GET /v1/documents/{id}",
        ),
        (
            me,
            json!({ "responses": { "201": text } }),
            "GET /v1/me: responses: the 2xx answers must have one body type",
        ),
        (
            me,
            json!({ "responses": { "200": null } }),
            "GET /v1/me: responses: the 2xx answers must have one body type",
        ),
        (
            me,
            json!({ "responses": { "200": { "content": { "application/json": { "schema": null } } } } }),
            "GET /v1/me: responses: a JSON body needs a schema",
        ),
        (
            me,
            json!({ "requestBody": { "content": { "multipart/form-data": {} } } }),
            "GET /v1/me: requestBody: it must be application/json",
        ),
        (me, parameter("cookie"), r#"GET /v1/me: parameter "x": `in: cookie` is not supported"#),
        (
            me,
            parameter("path"),
            r#"GET /v1/me: the path has {}, but the path parameters are {"x"}"#,
        ),
        (me, json!({ "tags": 7 }), "GET /v1/me: tags: invalid type"),
        (
            user,
            field(json!({ "$ref": "#/components/schemas/Nobody" })),
            "components.schemas.User: property `x`: $ref `#/components/schemas/Nobody` names nothing",
        ),
        (
            user,
            field(json!({ "type": "text" })),
            r#"components.schemas.User: property `x`: type "text" is none of"#,
        ),
        (
            user,
            field(json!({ "type": "array" })),
            "components.schemas.User: property `x`: an array needs `items`",
        ),
        (
            user,
            field(json!({ "type": "string", "enum": ["a", 1] })),
            "components.schemas.UserX: enum: quote every value",
        ),
        (user, field(json!({ "type": "string", "enum": ["a", "a"] })), "components.schemas.UserX"),
        (
            user,
            json!({ "required": ["age"] }),
            "components.schemas.User: `age` is required, but is not among the properties",
        ),
        (
            user,
            json!({ "properties": { "user_name": {}, "userName": {} } }),
            "components.schemas.User",
        ),
        (
            "/components/schemas",
            json!({ "Loop": { "$ref": "#/components/schemas/Loop" } }),
            "components.schemas.Loop: $ref `#/components/schemas/Loop` leads back to itself",
        ),
    ];
    let project = Project::copy("bad-spec");
    let texts = cases.map(|(pointer, patch, message)| {
        (serde_norway::to_string(&patched(spec(), pointer, &patch)).unwrap(), message)
    });
    let syntax = [("a: [\nb: 1", "line 3"), ("a: 1\na: 2", "duplicate entry"), ("", "openapi:")];
    for (text, message) in
        texts.into_iter().chain(syntax.map(|(text, message)| (text.to_owned(), message)))
    {
        project.write(SPEC, text);
        let output = project.xtask(&["codegen"]);
        let said = stderr(&output);
        assert!(
            output.status.code() == Some(2) && said.contains(message) && !said.contains("panicked"),
            "{message}\n{said}"
        );
    }
    assert_eq!(
        project.read("src/generated/types.rs"),
        fs::read_to_string(root().join("src/generated/types.rs")).unwrap()
    );
}
