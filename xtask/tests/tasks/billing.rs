//! A change to the policy's inputs shows in a snapshot, and passes only in the safe direction.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use xtask::api_diff::Billing;
use xtask::release::CHANGELOG;

use crate::api_diff::diff;
use crate::support::{Project, patched, spec};

const CODES: &str = "/components/schemas/ErrorCode/x-values";
const CONVENTIONS: &str = "/x-conventions";
const THUMBNAILS: &str = "/paths/~1v1~1documents~1{id}~1thumbnails/post";
const LINK: &str = "/paths/~1v1~1render/post/responses/200/links/replay";

/// Each case has a location in the spec, a patch, and part of the expected row.
fn loosenings() -> Vec<(&'static str, Value, &'static str)> {
    let other_id = json!({ "parameters": { "id": "$response.body#/organizationId" } });
    vec![
        (THUMBNAILS, json!({ "x-effect": "none" }), "from stores to none"),
        (THUMBNAILS, json!({ "x-effect": "deduplicates" }), "from stores to deduplicates"),
        (LINK, json!({ "x-sha256": null }), "no longer names the file's hash"),
        (LINK, other_id, "with another id"),
        (CODES, json!({ "QUOTA_EXCEEDED": { "neverRetried": null } }), "may be retried"),
        (CODES, json!({ "RENDER_TIMEOUT": { "beforeAnyWork": true } }), "having stored nothing"),
        (CODES, json!({ "PUBLISH_IN_PROGRESS": { "statuses": [503, 409, 500] } }), "HTTP 500"),
        (CODES, json!({ "TEMPLATE_UNSAFE": { "stopsBatch": null } }), "no longer stops a batch"),
        (CODES, json!({ "INVALID_API_KEY": { "perDocument": true } }), "about one document"),
        (CONVENTIONS, json!({ "errorCode": ["/code"] }), "`errorCode`"),
        (CONVENTIONS, json!({ "keyHexDigits": 40 }), "already paid key as new"),
        (CONVENTIONS, json!({ "unbilledEnvironment": "live" }), "`unbilledEnvironment`"),
    ]
}

/// Returns whether the `policy` snapshot would still match the generated lines.
fn snapshot_holds(project: &Project) -> bool {
    let (generated, snapshot) =
        (project.read("tests/snapshots/generated.rs"), project.read("tests/snapshots/policy.snap"));
    let lines = generated.split_once("const POLICY").unwrap().1.split('"').skip(1).step_by(2);
    BTreeSet::from_iter(lines) == snapshot.rsplit("---").next().unwrap().trim().lines().collect()
}

#[test]
fn loosening_changes_a_snapshot_and_fails_the_gate_until_it_has_a_reason() {
    let project = Project::released("loosening");
    assert!(snapshot_holds(&project));
    for (at, patch, says) in loosenings() {
        project.regenerate(&patched(spec(), at, &patch));
        assert!(!snapshot_holds(&project), "{says}");
        let log = project.expect(1, "api-diff --released");
        let is_its_row = |row: &str| row.contains("needs a reason.**") && row.contains(says);
        assert!(log.lines().any(is_its_row), "{log}");
    }
    project.expect(0, "release --draft");
    project.expect(1, "api-diff --released");
    project.edit(CHANGELOG, "Reason:", "Reason: the vendor says so.");
    assert!(project.expect(0, "api-diff --released").contains("Accepted: the vendor says so."));
}

#[test]
fn change_in_the_safe_direction_passes() {
    // Undoing a change of id or convention is just as risky.
    let has_a_safe_direction = |it: &(_, _, _)| it.2 != "with another id" && it.0 != CONVENTIONS;
    for (at, patch, _) in loosenings().into_iter().filter(has_a_safe_direction) {
        let report = diff(&patched(spec(), at, &patch), &spec());
        assert!(report.passes() && !report.changes.is_empty(), "{report}");
    }
}

#[test]
fn removing_a_marked_error_code_is_a_loosening() {
    let mut new = patched(spec(), CODES, &json!({ "QUOTA_EXCEEDED": null }));
    let codes = new["components"]["schemas"]["ErrorCode"]["enum"].as_array_mut().unwrap();
    codes.retain(|code| code != "QUOTA_EXCEEDED");
    let report = diff(&spec(), &new);
    assert_eq!(report.changes[0].text, "The error `QUOTA_EXCEEDED` may be retried by the new SDK");
}

#[test]
fn new_operation_says_whether_it_is_billed_and_whether_the_ledger_covers_it() {
    let covered = spec()["paths"]["/v1/render"]["post"]["responses"].clone();
    let plain = json!({ "204": { "description": "" } });
    let paths = json!({
        "/v1/a": { "post": { "operationId": "a", "responses": covered } },
        "/v1/b": { "post": { "operationId": "b", "responses": plain } },
        "/v1/c": { "post": { "operationId": "c", "responses": plain, "x-effect": "none" } },
    });
    let report = diff(&spec(), &patched(spec(), "/paths", &paths));
    let expected = [
        "Operation `a` (`POST /v1/a`) is added. It is billed, and the ledger covers it",
        "Operation `b` (`POST /v1/b`) is added. It is billed, and no ledger covers it",
        "Operation `c` (`POST /v1/c`) is added. It is not billed",
    ];
    assert_eq!(Vec::from_iter(report.changes.iter().map(|it| &it.text)), expected);
    assert!(report.passes());
}

#[test]
fn changed_bytes_get_a_row_where_a_ledger_has_hashed_them() {
    for (old, new, is_hashed) in [
        ("\"locale\"", "\"language\"", true),
        ("\"landscape\"", "\"LANDSCAPE\"", true),
        // No ledger covers thumbnails, and the render's hash leaves out its path.
        ("\"quality\"", "\"level\"", false),
        ("/v1/render", "/v2/render", false),
    ] {
        let report = diff(&spec(), &spec().to_string().replace(old, new).parse().unwrap());
        let first = &report.changes[0];
        let has_its_row = first.billing == Some(Billing::Riskier)
            && first.text.ends_with("a ledger treats an already paid key as a conflict");
        assert_eq!(has_its_row, is_hashed, "{report}");
    }
}

#[test]
fn changed_url_gets_a_row_where_the_hash_has_it() {
    let link = json!({ "operationId": "get_document", "parameters": { "id": "$response.body#/documentId" } });
    let mut response = spec()["paths"]["/v1/render"]["post"]["responses"]["200"].clone();
    response["links"] = json!({ "replay": link });
    let parameters = json!([
        { "name": "copies", "in": "query", "schema": { "type": "integer" } },
        { "name": "X-Shelf", "in": "header", "schema": { "type": "string" } },
    ]);
    let copy = json!({ "operationId": "copy", "parameters": parameters, "responses": { "200": response } });
    let old = patched(spec(), "/paths", &json!({ "/v1/copy": { "post": copy } }));
    for (from, to, is_hashed) in
        [("/v1/copy", "/v2/copy", true), ("copies", "times", true), ("X-Shelf", "X-Box", false)]
    {
        let report = diff(&old, &old.to_string().replace(from, to).parse().unwrap());
        let of_the_hash = report.changes.iter().filter(|it| it.text.contains("hash changes"));
        assert_eq!(of_the_hash.count(), usize::from(is_hashed), "{report}");
    }
}
