//! `cargo xtask api-diff`.

use std::process::Command;

use serde_json::{Value, json};
use xtask::api_diff::Verdict::{Breaks, NoRule, Safe};
use xtask::api_diff::{Report, compare};
use xtask::spec::Api;

use crate::support::{Project, patched, spec, stderr, stdout};

fn diff(old: &Value, new: &Value) -> Report {
    let [old, new] = [old, new].map(|spec| Api::parse(&spec.to_string()).unwrap());
    compare(&old, &new).unwrap()
}

/// Each case of `changes.yaml`, with its old and its new spec.
fn cases() -> impl Iterator<Item = (Value, Value, Value)> {
    let (real, cases) =
        (spec(), serde_norway::from_str::<Vec<Value>>(include_str!("changes.yaml")).unwrap());
    cases.into_iter().map(move |case| {
        let at = case["at"].as_str().unwrap_or_default();
        let real = case.get("from").map_or(real.clone(), |from| patched(real.clone(), at, from));
        let edited = match case["rename"].as_array() {
            Some(pairs) => {
                let replace = |text: String, pair: &[Value]| {
                    text.replace(pair[0].as_str().unwrap(), pair[1].as_str().unwrap())
                };
                serde_json::from_str(&pairs.chunks(2).fold(real.to_string(), replace)).unwrap()
            }
            None => patched(real.clone(), at, &case["patch"]),
        };
        if case["undo"] == true { (case, edited, real) } else { (case, real, edited) }
    })
}

#[test]
fn each_change_is_named_and_gets_the_right_verdicts() {
    let mut wrong = Vec::new();
    for (case, old, new) in cases() {
        let verdicts = match case["breaks"].as_str().unwrap() {
            "nobody" => (Safe, Safe),
            "deployed" => (Breaks, Safe),
            "source" => (Safe, Breaks),
            "both" => (Breaks, Breaks),
            "source, and no rule" => (NoRule, Breaks),
            _ => (NoRule, Safe),
        };
        let report = diff(&old, &new);
        let named = report
            .changes
            .iter()
            .find(|change| change.text.contains(case["says"].as_str().unwrap()));
        if named.map(|change| (change.deployed, change.source)) != Some(verdicts)
            || report.verdicts() != verdicts
        {
            wrong.push(format!("{} should break {}\n{report}", case["says"], case["breaks"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn compiler_confirms_the_source_verdicts() {
    let (project, mut confirmed) = (Project::copy("verdicts"), Vec::new());
    for (case, old, new) in cases().filter(|(case, ..)| case["program"].is_string()) {
        let statements = case["program"].as_str().unwrap();
        let program = format!(
            "use polipage::types::*; fn f(client: polipage::Client, data: polipage::Data) {{ {statements} }} fn main() {{}}"
        );
        let [before, after] = [&old, &new].map(|spec| {
            project.regenerate(spec);
            project.cargo(&["check"], &program)
        });
        assert!(before.status.success(), "{statements}\n{}", stderr(&before));
        let verdict = diff(&old, &new).verdicts().1;
        // It must be the user's program that fails, not the SDK.
        assert_eq!(
            stderr(&after).contains("could not compile `user-of-verdicts`"),
            verdict == Breaks,
            "{statements}\n{}",
            stderr(&after)
        );
        assert_eq!(after.status.success(), verdict == Safe, "{statements}\n{}", stderr(&after));
        confirmed.push(verdict);
    }
    assert!(confirmed.contains(&Safe) && confirmed.contains(&Breaks));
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
fn vendors_addition_of_hashes_proof_and_integrity_is_purely_additive() {
    let removed = json!({
        "paths": { "/v1/documents/{id}/proof": null, "/v1/integrity/verify": null },
        "components": { "schemas": {
            "Document": { "properties": { "sha256": null } },
            "DocumentProof": null, "IntegrityRequest": null, "IntegrityMatches": null,
        } },
    });
    let report = diff(&patched(spec(), "", &removed), &spec());
    assert_eq!((report.changes.len(), report.is_safe()), (3, true), "{report}");
    assert!(
        report
            .to_string()
            .ends_with("**Purely additive**: nothing breaks. Version bump: **minor**.\n")
    );
}

#[test]
fn vendors_removal_of_version_is_breaking_and_exits_with_1() {
    let project = Project::copy("history");
    let git = |arguments: &str| {
        let settings = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
        let output = Command::new("git")
            .args(settings.split(' '))
            .args(arguments.split(' '))
            .current_dir(&project.root)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
    };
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
    let expected = "## API changes

| Change | Deployed programs | Users' source |
| --- | --- | --- |
| Field `RenderRequest.version` is removed | **fail** | **breaks** |

**Breaking**, for deployed programs and for source. Version bump: **major**.
";
    assert_eq!((output.status.code(), stdout(&output)), (Some(1), expected));

    git("commit -am new");
    let exit = |base| project.xtask(&["api-diff", "--base", base]).status.code();
    assert_eq!([exit("HEAD"), exit("HEAD~"), exit("nowhere")], [Some(0), Some(1), Some(2)]);
}
