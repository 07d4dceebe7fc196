//! `cargo xtask drift`, on a small made-up API. `.ci/run` runs it on the vendor's.

use serde_json::{Value, json};
use xtask::drift::check;
use xtask::spec::Api;

use crate::support::patched;

const SPEC: &str = "
openapi: 3.0.3
info: { title: t, version: v }
paths:
  /a/{id}:
    get:
      operationId: a
      responses:
        '429': { description: '' }
        '200':
          description: ''
          content:
            application/json:
              schema: { type: object, required: [n], properties: { n: { type: integer, format: int64, nullable: true } } }
components:
  schemas:
    ErrorCode: { type: string, enum: [FULL], x-values: { FULL: { statuses: [429], neverRetried: true } } }
";

fn problems(pointer: &str, patch: &Value, intended: &str) -> anyhow::Result<Vec<String>> {
    let schema = json!({ "type": "object", "required": ["n"], "properties": { "n": { "type": ["integer", "null"] } } });
    let contract = json!({
        "formatVersion": 2,
        "routes": [{ "method": "GET", "path": "/a/:key", "responses": [{ "status": 200, "body": { "kind": "json", "schema": schema } }] }],
        "errors": [{ "code": "FULL", "method": "GET", "route": "/a/:key", "status": 429 }],
        "policy": { "nonRetryableCodes": ["FULL"] },
    });
    check(&Api::parse(SPEC).unwrap(), &patched(contract, pointer, patch), intended)
}

#[test]
fn each_kind_of_drift_is_found() {
    let (response, n) =
        ("/routes/0/responses/0/body/schema", "/routes/0/responses/0/body/schema/properties/n");
    assert_eq!(problems("", &json!({}), "").unwrap(), [""; 0]);
    for (pointer, patch, problem) in [
        ("/routes/0", json!({ "path": "/b" }), "GET /b is only in the contract"),
        (
            "/routes/0/responses/0",
            json!({ "status": 201 }),
            "GET /a/{} status 201 is only in the contract",
        ),
        (
            response,
            json!({ "properties": { "m": {} } }),
            "GET /a/{} response.m is only in the contract",
        ),
        (
            response,
            json!({ "required": [] }),
            "GET /a/{} response.n is (integer, nullable) in the spec, (integer, nullable, optional) in the contract",
        ),
        (
            n,
            json!({ "type": "integer" }),
            "GET /a/{} response.n is (integer, nullable) in the spec, (integer) in the contract",
        ),
        (
            n,
            json!({ "type": ["string", "null"] }),
            "GET /a/{} response.n is (integer, nullable) in the spec, (string, nullable) in the contract",
        ),
        (
            n,
            json!({ "format": "int32" }),
            "GET /a/{} response.n[format] is (int64) in the spec, (int32) in the contract",
        ),
        (
            response,
            json!({ "additionalProperties": { "type": "string" } }),
            "GET /a/{} response[values] is only in the contract",
        ),
        ("/errors/0", json!({ "code": "NEW" }), "code NEW is only in the contract"),
        ("/errors/0", json!({ "status": 403 }), "GET /a/{} status 403 is only in the contract"),
        (
            "/policy",
            json!({ "nonRetryableCodes": [] }),
            "code FULL is (429, never retried) in the spec, (429) in the contract",
        ),
    ] {
        let found = problems(pointer, &patch, "").unwrap();
        assert!(found.iter().any(|line| line == problem), "{found:#?}");
    }
}

#[test]
fn intended_difference_passes_while_it_holds_and_has_a_reason() {
    let (pointer, patch) = ("/routes/0/responses/0/body/schema/properties", json!({ "m": {} }));
    let intended =
        "[{ reason: Not needed, differences: ['GET /a/{} response.m is only in the contract'] }]";
    assert_eq!(problems(pointer, &patch, intended).unwrap(), [""; 0]);
    assert!(
        problems("", &json!({}), intended).unwrap()[0]
            .starts_with("listed, but no longer a difference")
    );
    assert!(problems(pointer, &patch, &intended.replace("Not needed", "")).is_err());
}

#[test]
fn contract_in_an_unknown_format_is_refused() {
    assert!(
        problems("", &json!({ "formatVersion": 3 }), "")
            .unwrap_err()
            .to_string()
            .contains("formatVersion is 3")
    );
}
