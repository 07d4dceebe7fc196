//! `cargo xtask api-diff`.

use std::process::Command;
use std::{io, thread};

use serde_json::{Value, json};
use xtask::api_diff::Verdict::{Breaks, Safe, Undecided};
use xtask::api_diff::{Change, Proof, Report, Verdict, compare};
use xtask::spec::{Api, SPEC};

use crate::support::{Project, patched, root, spec, stderr, stdout};

pub(crate) fn diff(old: &Value, new: &Value) -> Report {
    let [old, new] = [old, new].map(|spec| Api::parse(&spec.to_string()).unwrap());
    compare(&old, &new).unwrap()
}

/// Each case of `changes.yaml`, with its old and its new spec.
pub(crate) fn cases() -> Vec<(Value, Value, Value)> {
    let (real, cases) = (spec(), include_str!("changes.yaml"));
    let cases = serde_norway::from_str::<Vec<Value>>(cases).unwrap().into_iter().map(|case| {
        let apply = |spec: Value, key: &str| match case.get(key) {
            Some(patch) => patched(spec, case["at"].as_str().unwrap(), patch),
            None => spec,
        };
        let before = apply(real.clone(), "from");
        let mut text = before.to_string();
        for pair in case["rename"].as_array().into_iter().flat_map(|it| it.chunks(2)) {
            text = text.replace(pair[0].as_str().unwrap(), pair[1].as_str().unwrap());
        }
        let after = apply(serde_json::from_str(&text).unwrap(), "patch");
        if case["undo"] == true { (case, after, before) } else { (case, before, after) }
    });
    cases.collect()
}

/// Returns the verdicts for deployed programs and for source.
pub(crate) fn verdicts(breaks: &Value) -> (Verdict, Verdict) {
    match breaks.as_str().unwrap() {
        "nobody" => (Safe, Safe),
        "deployed" => (Breaks, Safe),
        "source" => (Safe, Breaks),
        "both" => (Breaks, Breaks),
        "by hand" => (Undecided, Safe),
        other => panic!("no such verdict: {other}"),
    }
}

#[test]
fn each_change_is_named_and_gets_the_right_verdicts() {
    let check = |(case, old, new): &(Value, Value, Value)| {
        let report = diff(old, new);
        let fault = fault_of(case, &report)?;
        Some(format!("{} {fault}\n{report}", case["says"]))
    };
    let cases = cases();
    let faults = thread::scope(|scope| {
        let halves = cases.chunks(cases.len().div_ceil(2));
        let halves =
            halves.map(|half| scope.spawn(move || Vec::from_iter(half.iter().filter_map(check))));
        Vec::from_iter(halves).into_iter().flat_map(|it| it.join().unwrap()).collect::<Vec<_>>()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn fault_of(case: &Value, report: &Report) -> Option<String> {
    // A row about the input's hash begins with the text of its cause.
    let mut named =
        report.changes.iter().filter(|it| !it.text.contains("the input's hash changes"));
    let Some(change) = named.find(|it| it.text.contains(case["says"].as_str().unwrap())) else {
        return Some("is not named".to_owned());
    };
    let example = change.proof.as_ref().and_then(|proof| proof.example.as_ref());
    let example = example.map(ToString::to_string).unwrap_or_default();
    let is_unproved = |change: &Change| {
        let says_why =
            |proof: &Proof| proof.example.is_some() || proof.reason.contains("No example");
        change.deployed == Breaks && !change.proof.as_ref().is_some_and(says_why)
    };
    let usual_order = if report.verdicts().0 == Safe { "any" } else { "sdk_first" };
    let faults = [
        (
            report.json()["order"] != case["order"].as_str().unwrap_or(usual_order),
            "has another order",
        ),
        ((change.deployed, change.source) != verdicts(&case["breaks"]), "has other verdicts"),
        (
            report.verdicts() != verdicts(case.get("overall").unwrap_or(&case["breaks"])),
            "has other verdicts overall",
        ),
        (!example.contains(case["shows"].as_str().unwrap_or_default()), "shows something else"),
        (case.get("rows").is_some_and(|rows| *rows != report.changes.len()), "has other rows"),
        (
            report.changes.iter().any(is_unproved),
            "has a break with no example, and does not say so",
        ),
        (report.changes.iter().any(|it| it.text.contains(['"', '\n'])), "has JSON in a cell"),
    ];
    faults.into_iter().find(|(is_so, _)| *is_so).map(|(_, fault)| fault.to_owned())
}

#[test]
fn wording_and_moving_a_schema_behind_a_ref_are_no_change() {
    let reworded: Value = serde_json::from_str(
        &spec().to_string().replace(r#""description":""#, r#""description":"Now: "#),
    )
    .unwrap();
    let aliased = json!({ "Slug": { "type": "string" }, "Publication": { "properties": { "project": { "type": null, "$ref": "#/components/schemas/Slug" } } } });
    let reexampled = json!({ "example": { "project": "other" } });
    for new in [
        reworded,
        patched(spec(), "/components/schemas", &aliased),
        patched(spec(), "/components/schemas/RenderRequest", &reexampled),
    ] {
        assert_eq!(
            diff(&spec(), &new).to_string(),
            "## API changes\n\nNone, other than wording. Version bump: **none**.\n"
        );
    }
}

#[test]
fn order_of_named_alternatives_is_no_change() {
    let [old, new] =
        [["Diagnostic", "Organization"], ["Organization", "Diagnostic"]].map(|names| {
            let alternatives =
                names.map(|name| json!({ "$ref": format!("#/components/schemas/{name}") }));
            patched(
                spec(),
                "/components/schemas/User/properties",
                &json!({ "x": { "oneOf": alternatives } }),
            )
        });
    assert_eq!(diff(&old, &new).changes, []);
}

#[test]
fn value_that_moves_between_inline_alternatives_is_no_change() {
    let [old, new] = [json!([["a", "b"], ["c"]]), json!([["a"], ["b", "c"]])].map(|lists| {
        let lists = lists.as_array().unwrap().iter().map(|list| json!({ "enum": list }));
        let model = json!({ "model": { "anyOf": Value::from_iter(lists.chain([json!({ "type": "string" })])) } });
        patched(spec(), "/components/schemas/RenderRequest/properties", &model)
    });
    assert_eq!(diff(&old, &new).changes, []);
}

#[test]
fn row_does_not_say_compiles_beside_a_loss_that_it_may_have_caused() {
    // The new value takes the old one's name.
    let values = json!({ "enum": ["Portrait", "portrait", "landscape"] });
    let report = diff(&spec(), &patched(spec(), "/components/schemas/Orientation", &values));
    let rows = Vec::from_iter(report.changes.iter().map(|it| (it.text.as_str(), it.source)));
    let loss =
        "What `types::Orientation::Portrait` stood for is now `types::Orientation::Portrait2`";
    assert_eq!(rows, [(loss, Breaks), ("`Orientation` gains the value `Portrait`", Undecided)]);

    // The error's type goes with its body.
    let error = |content| json!({ "415": { "description": "", "content": content } });
    let body = json!({ "application/json": { "schema": { "properties": { "why": { "type": "string" } } } } });
    let [old, new] =
        [body, json!({})].map(|it| patched(spec(), "/paths/~1v1~1me/get/responses", &error(it)));
    let report = diff(&old, &new);
    assert_eq!(
        Vec::from_iter(report.changes.iter().map(|it| it.source)),
        [Undecided, Breaks],
        "{report}"
    );
}

#[test]
fn spec_that_cannot_be_generated_says_so_first_and_shows_no_false_removal() {
    let misspelt = json!({ "locale": { "maxLenght": 5 } });
    let dangling = json!({ "locale": { "$ref": "#/components/schemas/Locale" } });
    let unreadable = json!({ "responses": { "200": { "$ref": "#/components/responses/None" } } });
    for (at, patch, reason) in [
        ("/components/schemas/Document/properties", misspelt, "maxLenght"),
        (
            "/components/schemas/Document/properties",
            dangling,
            "`#/components/schemas/Locale` does not resolve",
        ),
        ("/paths/~1v1~1me/get", unreadable, "`#/components/responses/None` does not resolve"),
        ("/paths/~1v1~1me", json!({ "$ref": "#/nowhere" }), "`#/nowhere` does not resolve"),
    ] {
        let report = diff(&spec(), &patched(spec(), at, &patch));
        let text = report.to_string();
        assert!(
            text.starts_with("## API changes\n\n**The new spec cannot be generated.**\n\n- "),
            "{text}"
        );
        assert!(text.contains(reason) && report.changes.is_empty() && !report.passes(), "{text}");
    }
}

#[test]
fn billing_comes_first_then_the_most_severe_and_similar_rows_are_grouped() {
    let text = json!({ "type": "string" });
    let edits = json!({
        "paths": {
            "/v1/render": { "post": { "responses": { "200": { "links": null } } } },
            "/v1/documents/{id}/thumbnails": { "post": { "x-effect": "none" } },
            "/v1/me": { "get": { "x-audit": { "kept": ["for", { "years": 7 }] } } },
        },
        "components": { "schemas": {
            "User": { "properties": { "a": text, "b": text, "c": text, "d": text } },
            "Diagnostic": { "properties": { "path": null } },
            "RenderRequest": { "properties": { "locale": null } },
            "ThumbnailOptions": { "properties": { "quality": { "maximum": 90 } } },
        } },
    });
    let report = diff(&spec(), &patched(spec(), "", &edits)).to_string();
    let table: Vec<_> = report.lines().filter(|line| line.starts_with('|')).skip(2).collect();
    let expected = [
        "| **Billing: needs a reason.** Operation `render` loses its `replay` link, so no ledger keeps it from being paid twice | **fail** | compiles |",
        "| **Billing: needs a reason.** Operation `create_thumbnails`: `x-effect` changes from stores to none, so the new SDK retries it even under `at_most_once` | keep working | compiles |",
        "| Field `RenderRequest.locale` is removed | **fail** | **breaks** |",
        "| Field `ThumbnailOptions.quality`: `maximum` changes from `100` to `90` | **fail** | compiles |",
        "| Field `Diagnostic.path` is removed | keep working | **breaks** |",
        "| Operation `get_me`: `x-audit` is set | **review by hand** | compiles |",
        "| 4 changes like this one: Field `User.a` is added, optional | keep working | compiles |",
    ];
    assert_eq!(table, expected, "{report}");
    assert!(report.contains("\n- Field `User.d` is added, optional\n"), "{report}");
}

#[test]
fn vendors_addition_of_hashes_proof_and_integrity_is_purely_additive() {
    let removed = json!({
        "paths": {
            "/v1/documents/{id}/proof": null, "/v1/integrity/verify": null,
            "/v1/render": { "post": { "responses": { "200": { "links": { "replay": { "x-sha256": null } } } } } },
        },
        "components": { "schemas": {
            "Document": { "properties": { "sha256": null } },
            "DocumentProof": null, "IntegrityRequest": null, "IntegrityMatches": null,
        } },
    });
    let report = diff(&patched(spec(), "", &removed), &spec());
    assert_eq!((report.changes.len(), report.passes()), (4, true), "{report}");
    let end = "**Purely additive**: nothing breaks. Version bump: **minor**.\n\nDeploy in **any order**. Use what is new only once the server has it.\n";
    assert!(report.to_string().ends_with(end), "{report}");
}

#[test]
fn vendors_removal_of_version_is_breaking_and_exits_with_1() {
    let project = Project::copy("history");
    let git = |arguments| project.git(arguments);
    git("init");
    project.set_spec(&patched(
        spec(),
        "/components/schemas/RenderRequest/properties",
        &json!({ "version": { "type": "string" } }),
    ));
    git("add openapi");
    git("commit -m old");
    project.set_spec(&spec());

    let output = project.xtask(&["api-diff"]);
    let expected = r#"## API changes

| Change | Deployed programs | Users' source |
| --- | --- | --- |
| **Billing: needs a reason.** Field `RenderRequest.version` is removed, so the input's hash changes, and a ledger treats an already paid key as a conflict | keep working | **breaks** |
| Field `RenderRequest.version` is removed | **fail** | **breaks** |

**Breaking**, for deployed programs and for source. Version bump: **major**.

Deploy **the SDK first**: every program needs it before the server changes.

### Field `RenderRequest.version` is removed, so the input's hash changes, and a ledger treats an already paid key as a conflict

In Rust:

- `types::RenderRequest.version` is no longer generated

### Field `RenderRequest.version` is removed

```http
POST /v1/render
Content-Type: application/json

{"data":{},"project":"a","template":"a","version":"a"}
```

The old spec allows this, and the new one refuses it.

In Rust:

- `types::RenderRequest.version` is no longer generated
"#;
    assert_eq!((output.status.code(), stdout(&output)), (Some(1), expected));

    let output = project.xtask(&["api-diff", "--format", "json"]);
    let example = json!({
        "route": "POST /v1/render", "status": null, "parameters": [], "media": "application/json",
        "body": { "data": {}, "project": "a", "template": "a", "version": "a" },
    });
    let text = "Field `RenderRequest.version` is removed";
    let change = json!({
        "text": text, "deployed": "breaks", "source": "breaks", "billing": null, "accepted": null, "upgrade": null, "cure": null,
        "proof": { "example": example, "reason": "The old spec allows this, and the new one refuses it." },
        "rust": ["`types::RenderRequest.version` is no longer generated"],
    });
    let expected = json!({
        "obstacles": [], "deployed": "breaks", "source": "breaks", "bump": "major", "passes": false,
        "new_sdk_on_old_server": "safe", "order": "sdk_first",
        "rows": [{ "text": text, "deployed": "breaks", "source": "breaks", "changes": [change] }],
    });
    let mut printed: Value = serde_json::from_slice(&output.stdout).unwrap();
    let of_the_hash = printed["rows"].as_array_mut().unwrap().remove(0);
    assert_eq!(of_the_hash["changes"][0]["billing"], "riskier");
    assert_eq!((output.status.code(), printed), (Some(1), expected));

    git("commit -am new");
    let exit = |base| project.xtask(&["api-diff", "--base", base]).status.code();
    assert_eq!([exit("HEAD"), exit("HEAD~"), exit("nowhere")], [Some(0), Some(1), Some(2)]);
}

#[test]
fn closed_stdout_does_not_change_the_exit_code() {
    for format in ["markdown", "json"] {
        let (_, closed_pipe) = io::pipe().unwrap();
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        xtask.args(["api-diff", SPEC, SPEC, "--format", format]).current_dir(root());
        let output = xtask.stdout(closed_pipe).output().unwrap();
        assert_eq!((output.status.code(), stderr(&output)), (Some(0), ""));
    }
}
