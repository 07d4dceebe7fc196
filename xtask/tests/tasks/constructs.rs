//! What real specs use, from the spec to the bytes on the wire.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use xtask::judge::ConformanceRun;
use xtask::spec::Document;
use xtask::trial;

use crate::support::{Project, patched, root, spec, stderr, stdout};

const CONSTRUCTS: &str = include_str!("programs/constructs.yaml");

fn with_all_constructs() -> Value {
    let mut spec = spec();
    for layer in [CONSTRUCTS, include_str!("programs/details.yaml")] {
        spec = patched(spec, "", &serde_norway::from_str(layer).unwrap());
    }
    let facts = json!({
        "STORAGE_ERROR": { "neverRetried": true },
        "RENDER_TIMEOUT": { "beforeAnyWork": true },
    });
    patched(spec, "/components/schemas/ErrorCode/x-values", &facts)
}

/// Returns a spec with limits, whose document has new, deprecated and renamed fields.
fn for_the_fake(spec: Value) -> Value {
    let limits = serde_norway::from_str(include_str!("programs/limits.yaml")).unwrap();
    let mut text = patched(spec, "", &limits).to_string();
    let mut fields = json!({
        "region": { "type": "string" },
        "templateId": { "deprecated": true, "description": "An id.\n\nDeprecated: it\nwill go." },
    });
    for (old, new) in [
        ("pageCount", "pages"),
        ("documentId", "uid"),
        ("apiKeyId", "keyId"),
        ("diagnostics", "flaws"),
    ] {
        text = text.replace(&format!("{old}\""), &format!("{new}\""));
        fields[new] = json!({ "x-formerly": old });
    }
    let mut spec =
        patched(text.parse().unwrap(), "/components/schemas/Document/properties", &fields);
    spec["components"]["schemas"]["Document"]["required"]
        .as_array_mut()
        .unwrap()
        .push(json!("region"));
    spec
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn each_construct_is_sent_and_read_as_the_spec_says() {
    let project = Project::copy("constructs");
    project.regenerate(&for_the_fake(with_all_constructs()));
    let note = "#[deprecated(note = \"it will go.\")]\n    #[serde(rename = \"templateId\")]";
    assert!(project.read("src/generated/types.rs").contains(note));
    project.write("user/src/fake.rs", include_str!("programs/fake.rs"));
    project.write("user/src/details.rs", include_str!("programs/details.rs"));
    project.write("user/src/server.rs", include_str!("programs/server.rs"));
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
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn setter_of_another_operation_does_not_compile() {
    let project = Project::copy("misuse");
    project.regenerate(&with_all_constructs());
    // All three return an empty response.
    let check = |call| {
        project.cargo(
            &["check"],
            &format!("fn _f(client: polipage::Client) {{ _ = client.{call}; }} fn main() {{}}"),
        )
    };
    assert!(check(r#"search_files().word("w")"#).status.success());
    for call in [r#"search_users().word("w")"#, r#"delete_document("d").word("w")"#] {
        assert!(stderr(&check(call)).contains("no method named `word`"), "{call}");
    }
}

#[test]
fn json_gives_the_same_code_as_yaml() {
    let spec = patched(spec(), "", &serde_norway::from_str(CONSTRUCTS).unwrap());
    let [yaml, json] = [serde_norway::to_string(&spec).unwrap(), format!("{spec:#}")]
        .map(|text| trial::generate(Document::parse(&text).unwrap()).unwrap().0);
    assert!(yaml == json);
}

#[test]
fn trial_counts_what_was_generated_and_says_why_the_rest_was_not() {
    let spec = "
        openapi: 3.1.0
        paths:
          /a: { get: { responses: { '204': { description: '' } } } }
          /b: { get: { x-effect: maybe, responses: { '204': { description: '' } } } }";
    assert_eq!(
        trial::generate(Document::parse(spec).unwrap()).unwrap().1.to_string(),
        "1 of 2 operations were generated\n- GET /b: x-effect: write `stores`, `deduplicates` or `none`, not \"maybe\"\n"
    );
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn api_of_another_shape_gets_retries_errors_and_the_ledger_from_its_spec() {
    test_on_a_trial("parcels");
}

#[test]
#[ignore = "it compiles a user's crate; .ci/run runs it"]
fn values_mean_what_the_spec_means() {
    test_on_a_trial("meanings");
}

/// Makes the crate of a spec in `programs/`, and runs the tests next to that spec on it.
fn test_on_a_trial(name: &str) {
    let program = root().join("xtask/tests/tasks/programs").join(name);
    let (trial, folder) = trial::run(root(), &program.with_extension("yaml")).unwrap();
    assert!(trial.is_complete(), "{trial}");

    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest + "[dev-dependencies]\nwiremock = \"0.6\"\n")
        .unwrap();
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    fs::copy(program.with_extension("rs"), folder.join("tests/program.rs")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["test", "--offline", "--quiet", "--test", "program"])
        .current_dir(&folder)
        .env("CARGO_TARGET_DIR", folder.join("../.."))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}{}", stdout(&output), stderr(&output));
    assert!(!stdout(&output).contains(" 0 passed"), "{}", stdout(&output));
}

#[test]
#[ignore = "it installs the judge's Python packages"]
fn judge_finds_an_empty_list_that_is_dropped() {
    let details = root().join("xtask/tests/tasks/programs/details.yaml");
    let run = ConformanceRun::prepare(root(), &details).unwrap();
    let path = run.folder().join("src/generated/types.rs");
    let types = fs::read_to_string(&path).unwrap();
    let dropping =
        types.replace("\"Option::is_none\")]\n    pub tags", "\"is_empty\")]\n    pub tags");
    let is_empty =
        "fn is_empty(list: &Option<Vec<String>>) -> bool { list.iter().all(Vec::is_empty) }";
    fs::write(&path, dropping + is_empty).unwrap();

    let output = run.command().unwrap().output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", stderr(&output));
    assert!(
        stdout(&output).contains("PATCH /profiles/{id}: body/tags: [] is lost"),
        "{}",
        stdout(&output)
    );
}

#[test]
#[ignore = "it installs the judge's Python packages"]
fn judge_finds_a_union_that_gives_the_same_bytes_and_the_wrong_alternative() {
    let meanings = root().join("xtask/tests/tasks/programs/meanings.yaml");
    let run = ConformanceRun::prepare(root(), &meanings).unwrap();
    let path = run.folder().join("src/generated/types.rs");
    let types = fs::read_to_string(&path).unwrap();
    // Each union takes its first variant for whatever that can read.
    for (union, first, fault) in [
        (
            "OrderStage",
            "Paid",
            r#"it is read as alternative [0], and is alternative [1]: "failed""#,
        ),
        ("Outcome", "OkTrue", "it is read as alternative [0], and is alternative [1]"),
    ] {
        let (before, rest) = types.split_once(&format!("Deserialize<'de> for {union} {{")).unwrap();
        let buffer = "let json = crate::wire::Json::read(deserializer)?;";
        let shortcut = format!("if let Ok(it) = json.decode() {{ return Ok(Self::{first}(it)); }}");
        let rest = rest.replacen(buffer, &format!("{buffer} {shortcut}"), 1);
        // A tag that is written anew would show in the bytes.
        let wrong = format!("{before}Deserialize<'de> for {union} {{{rest}").replace(
            "&[crate::wire::union::Constant::Boolean(true)],\n                    serializer",
            "&[true, false].map(crate::wire::union::Constant::Boolean), serializer",
        );
        fs::write(&path, wrong).unwrap();

        let output = run.command().unwrap().output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{}", stderr(&output));
        let findings = Vec::from_iter(stdout(&output).lines().filter(|it| it.starts_with("- ")));
        assert!(stdout(&output).contains(&format!("union {union}: {fault}")), "{findings:?}");
        assert!(findings.iter().all(|it| it.contains(": union ")), "{findings:?}");
    }
}
