//! `cargo xtask codegen`.

use serde_json::{Value, json};
use xtask::spec::SPEC;

use crate::support::{Project, patched, root, spec, stderr, stdout};

#[test]
fn checked_in_code_is_what_the_spec_gives_every_time() {
    let (files, notes) = xtask::codegen::generate(root()).unwrap();
    assert_eq!(files.diff(root()), "", "run `cargo xtask codegen`");
    assert_eq!(files, xtask::codegen::generate(root()).unwrap().0);
    assert_eq!(notes, [""; 0]);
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
    let changed = xtask::codegen::generate(&project.root).unwrap().0.write(&project.root).unwrap();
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
    let paths = ["src/generated/headers.rs", "src/generated/methods.rs", "src/generated/types.rs"];
    let before = paths.map(code);
    let reworded = spec()
        .to_string()
        .replace(r#""description":""#, r#""description":"Now: "#)
        .replace("doc_5k2m", "doc_1");
    let changed = project.regenerate(&serde_json::from_str(&reworded).unwrap());
    let examples = "src/generated/fake.json";
    assert_eq!(changed, [examples, "src/generated/fingerprint.txt", paths[0], paths[1], paths[2]]);
    assert_eq!(paths.map(code), before);
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn stale_build_stops_and_names_the_fix() {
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
fn spec_spelt_another_way_gives_the_same_code() {
    let project = Project::copy("respelt");
    let me = "      operationId: get_me\n";
    let render = "      operationId: render\n";
    let chained = "      <<: { <<: { operationId: get_me } }\n";
    let sdk_headers = "      parameters:
        - { name: Idempotency-Key, in: header, required: true, schema: { type: string } }
        - { name: authorization, in: header, schema: { type: string } }\n";
    let original = project.read(SPEC);
    for (text, respelt) in [
        (me, chained),
        (render, &format!("{render}{sdk_headers}")),
        ("application/json:", "Application/JSON:"),
    ] {
        assert!(original.contains(text));
        project.write(SPEC, original.replace(text, respelt));
        let changed =
            xtask::codegen::generate(&project.root).unwrap().0.write(&project.root).unwrap();
        assert_eq!(changed, ["src/generated/fingerprint.txt"], "{respelt}");
    }
}

#[test]
fn page_of_the_fake_ends_the_list_in_a_way_that_its_schema_allows() {
    let project = Project::copy("last-page");
    let (text, nullable) = (json!({ "type": "string" }), json!({ "type": ["string", "null"] }));
    let named = json!({ "$ref": "#/components/schemas/Cursor" });
    let nullable_enum = json!({ "type": ["string", "null"], "enum": ["more", null] });
    let base = patched(spec(), "/components/schemas", &json!({ "Cursor": nullable_enum }));
    for (required, cursor, last_page) in [
        (json!([]), &text, json!({ "names": [] })),
        (json!(["next"]), &text, json!({ "names": [], "next": "" })),
        (json!(["next"]), &nullable, json!({ "names": [], "next": null })),
        (json!(["next"]), &named, json!({ "names": [], "next": null })),
    ] {
        let names = json!({ "type": "array", "items": { "type": "string" } });
        let properties = json!({ "names": names, "next": cursor });
        let page = json!({
            "schema": { "type": "object", "required": required, "properties": properties },
            "example": { "names": [], "next": "more" },
        });
        let list = json!({
            "operationId": "list_names",
            "x-pagination": { "items": "names", "next": "next", "parameter": "cursor" },
            "parameters": [{ "name": "cursor", "in": "query", "schema": { "type": "string" } }],
            "responses": { "200": { "description": "", "content": { "application/json": page } } },
        });
        project.regenerate(&patched(base.clone(), "/paths", &json!({ "/names": { "get": list } })));

        let fake: Value = project.read("src/generated/fake.json").parse().unwrap();
        let route = fake["routes"].as_array().unwrap().iter().find(|it| it["id"] == "list_names");
        assert_eq!(route.unwrap()["responses"][0]["body"], last_page.to_string());
    }
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn markdown_in_a_description_makes_no_doctest_and_no_warning() {
    let project = Project::copy("markdown");
    let description = "See items[0], <id> and https://example.com.\n\n\
        ```\n{ bare\n```\n\n```json\n{}\n```\n\n    indented {\n\n- In a list:\n\n      nested {\n";
    project.regenerate(&patched(
        spec(),
        "/paths/~1v1~1me/get",
        &json!({ "description": description }),
    ));
    let expected = "```text|{ bare|```||```json|{}|```||```text|    indented {|```||- In a list:||  ```text|      nested {|  ```|";
    let methods = project.read("src/generated/methods.rs");
    let docs = methods.lines().filter_map(|line| line.strip_prefix("    ///"));
    let docs: Vec<_> = docs.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
    assert!(docs.join("|").contains(expected), "{methods}");

    let output = project.cargo(&["doc", "--no-deps", "--package=polipage"], "fn main() {}");
    let log = stderr(&output);
    assert!(output.status.success() && log.is_empty(), "{log}");
}
