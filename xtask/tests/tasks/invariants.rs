//! The invariants of docs/architecture.md.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, files, patched, root, spec, stderr, stdout};

#[test]
fn runtime_names_no_route_and_no_generated_type() {
    let (spec, runtime) = (spec(), root().join("src/runtime"));
    let routes = spec["paths"].as_object().unwrap().keys().map(String::as_str);
    let types = spec["components"]["schemas"].as_object().unwrap().keys();
    // The body of a response in `http-body` has a `Data` too.
    let types: Vec<_> = types.filter(|name| *name != "Data").collect();
    let forbidden: Vec<_> = routes.chain(["/v1", "generated", "types::", "wire::"]).collect();

    assert!(!files(&runtime).is_empty());
    for path in files(&runtime) {
        let text = fs::read_to_string(runtime.join(&path)).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let names_a_type = line
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| types.iter().any(|name| *name == word));
            assert!(
                !names_a_type && !forbidden.iter().any(|text| line.contains(text)),
                "{}: {line}",
                path.display()
            );
        }
    }
}

#[test]
fn runtime_spells_no_error_code_and_no_convention() {
    let (spec, runtime) = (spec(), root().join("src/runtime"));
    let codes = spec["components"]["schemas"]["ErrorCode"]["enum"].as_array().unwrap();
    let mut spelt = Vec::new();
    for path in files(&runtime) {
        let text = fs::read_to_string(runtime.join(&path)).unwrap();
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let found = words.filter(|word| codes.iter().any(|code| code == word));
        spelt.extend(found.map(|code| format!("{}: {code}", path.display())));
        let code = text.split("#[cfg(test)]").next().unwrap().to_lowercase();
        let conventions = ["\"pp_", "x-request-id", "\"sandbox", "\"detail\"", "poli_page"];
        let found = conventions.into_iter().filter(|it| code.contains(it));
        spelt.extend(found.map(|convention| format!("{}: {convention}", path.display())));
    }
    assert_eq!(spelt, [""; 0]);
}

/// The spec with more operations, in as many shapes as the generator is likely to meet.
fn grown() -> Value {
    let additions: Value =
        serde_norway::from_str(include_str!("programs/new_operations.yaml")).unwrap();
    patched(spec(), "", &additions)
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn new_operation_is_on_the_client_documented_and_under_the_policy() {
    let project = Project::copy("grown");
    let changed = project.regenerate(&grown());
    assert!(changed.iter().all(|path| path.contains("generated")), "{changed:?}");
    let methods = project.read("src/generated/methods.rs");
    assert!(
        methods.contains("/// Stamps a document.") && methods.contains("/// What the stamp says.")
    );

    let samples = project.read("tests/snapshots/generated.rs");
    assert!(samples.contains(".stamp_document(") && samples.contains("::<polipage::Data>"));

    let output = project.cargo(&["run"], include_str!("programs/new_operation.rs"));
    assert!(output.status.success() && stderr(&output).is_empty(), "{}", stderr(&output));
    let attempt = "POST /v1/documents/a%2Fb/stamps?label=paid%20%26%20done key=k x-stamp-ink=red";
    assert_eq!(
        stdout(&output),
        format!(
            "{attempt}\n{attempt}\nstamp_1 attempts=2 duplicates=1\ninvalid_options\ninvalid_options\n"
        )
    );
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn manuals_new_list_gives_the_methods_that_it_says() {
    let page = fs::read_to_string(root().join("docs/regenerating.md")).unwrap();
    let yaml = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let project = Project::copy("manual");
    project.regenerate(&patched(spec(), "/paths", &serde_norway::from_str(yaml).unwrap()));
    let program = "fn f(client: polipage::Client) { drop(client.list_documents().limit(20).items()) } fn main() { _ = f }";
    let output = project.cargo(&["check"], program);
    assert!(output.status.success(), "{}", stderr(&output));
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn additions_break_no_program() {
    let project = Project::copy("additive");
    let owner = |kinds: &[&str]| {
        let kinds =
            kinds.iter().map(|kind| json!({ "$ref": format!("#/components/schemas/{kind}") }));
        json!({ "oneOf": kinds.collect::<Value>() })
    };
    let mut spec = grown();
    spec["components"]["schemas"]["Document"]["properties"]["owner"] =
        owner(&["User", "Organization"]);
    project.regenerate(&spec);
    let program = include_str!("programs/everyday.rs");
    let before = project.cargo(&["run"], program);
    assert_eq!(
        stdout(&before),
        "A2 is new\nNEW_CODE is new\n{\"data\":{},\"format\":\"A2\",\"project\":\"p\",\"template\":\"t\"} {}\n",
        "{}",
        stderr(&before)
    );

    // A parameter, a body, an operation, a variant, a field, an enum's value and an error code.
    let optional =
        |name, place| json!({ "name": name, "in": place, "schema": { "type": "string" } });
    spec["paths"]["/v1/render"]["post"]["parameters"] =
        json!([optional("timeout", "query"), optional("X-Trace", "header")]);
    spec["paths"]["/v1/documents/{id}"]["delete"]["requestBody"] = json!({ "content": { "application/json": { "schema": { "$ref": "#/components/schemas/Document" } } } });
    spec["paths"]["/v1/ping"] = json!({ "get": { "responses": { "204": { "description": "" } } } });
    let schemas = &mut spec["components"]["schemas"];
    schemas["Document"]["properties"]["owner"] = owner(&["ApiKeyInfo", "User", "Organization"]);
    for name in ["RenderRequest", "Document", "ThumbnailOptions"] {
        schemas[name]["properties"]["aRatio"] = json!({ "type": "number", "default": 1.5 });
    }
    schemas["PageFormat"]["enum"].as_array_mut().unwrap().insert(0, "A2".into());
    schemas["ErrorCode"]["enum"].as_array_mut().unwrap().push("NEW_CODE".into());
    assert!(project.regenerate(&spec).contains(&"src/generated/types.rs".to_owned()));
    assert_eq!(project.cargo(&["run"], program), before);
}

/// With two providers, rustls panics in the user's own code.
#[test]
#[ignore = "it needs the crates of every feature, which .ci/run fetches"]
fn only_the_feature_rustls_turns_on_a_crypto_provider() {
    let project = Project::copy("providers");
    let providers = |tls: &str| {
        let settings = format!(
            "dependencies.polipage.default-features = false
            dependencies.polipage.features = ['{tls}', 'axum', 'blocking', 'postgres', 'schemars', 'sqlite', 'testing']"
        );
        let tree = ["tree", "--prefix=none", "--format={lib}"];
        let output = project.cargo_with(&settings, &tree, "fn main() {}");
        assert!(output.status.success(), "{}", stderr(&output));
        let is_built = |name: &&str| stdout(&output).lines().any(|line| line == *name);
        Vec::from_iter(["aws_lc_rs", "ring"].into_iter().filter(is_built))
    };
    assert_eq!(providers("rustls"), ["aws_lc_rs"]);
    assert_eq!(providers("rustls-no-provider"), [""; 0]);
    assert_eq!(providers("native-tls"), [""; 0]);
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn missing_tls_is_a_clear_error_and_never_plain_text() {
    let project = Project::copy("missing-tls");
    for (features, errors) in [
        ("", &["polipage was built without TLS"][..]),
        ("'rustls-no-provider', 'postgres'", &["no crypto provider", "built without TLS support"]),
    ] {
        let settings = format!(
            "dependencies.polipage.default-features = false
            dependencies.polipage.features = [{features}]"
        );
        let output =
            project.cargo_with(&settings, &["run"], include_str!("programs/missing_tls.rs"));
        let printed = stdout(&output);
        assert!(errors.iter().all(|it| printed.contains(it)), "{printed}{}", stderr(&output));
    }
}

#[test]
fn users_compile_no_generator_and_no_feature_that_they_did_not_ask_for() {
    let output =
        Project::copy("tree").cargo(&["tree", "--prefix=none", "--format={lib}"], "fn main() {}");
    let crates: Vec<_> = stdout(&output).lines().collect();
    assert!(crates.contains(&"reqwest_middleware"), "{}", stderr(&output));
    for unwanted in [
        "progenitor_impl",
        "typify",
        "openapiv3",
        "axum",
        "axum_core",
        "boon",
        "multer",
        "pdf_writer",
        "progenitor_client",
        "pollster",
        "schemars",
        "sqlx",
    ] {
        assert!(!crates.contains(&unwanted), "{unwanted}");
    }
}
