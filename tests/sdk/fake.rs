//! Tests the fake API itself.

use std::collections::BTreeSet;

use polipage::testing::{FakeApi, Fault};
use polipage::types::{ErrorCode, PageFormat};
use serde_json::{Value, json};

use crate::support::{ms, quick, request, spec, timeout_for};

/// Converts OpenAPI 3.0's `nullable` to JSON Schema, and closes objects to catch stray fields.
fn to_json_schema(value: &mut Value) {
    if value["nullable"] == true {
        value["type"] = json!([value["type"], "null"]);
    }
    if value["properties"].is_object() {
        value["additionalProperties"] = json!(false);
    }
    match value {
        Value::Object(members) => members.values_mut().for_each(to_json_schema),
        Value::Array(elements) => elements.iter_mut().for_each(to_json_schema),
        _ => {}
    }
}

#[track_caller]
fn assert_valid(spec: &Value, schema: &Value, value: &Value) {
    let mut schema =
        json!({ "allOf": [schema], "components": { "schemas": spec["components"]["schemas"] } });
    to_json_schema(&mut schema);
    let validator =
        jsonschema::draft4::options().should_validate_formats(true).build(&schema).unwrap();
    validator.validate(value).unwrap_or_else(|error| panic!("{error} in {value}"));
}

fn resolve<'a>(spec: &'a Value, value: &'a Value) -> &'a Value {
    value["$ref"].as_str().map_or(value, |reference| spec.pointer(&reference[1..]).unwrap())
}

/// Checks each `example` below `part`, and counts them. One stands in a schema, or beside one.
fn check_examples(spec: &Value, part: &Value) -> usize {
    let Some(members) = part.as_object() else {
        return part.as_array().into_iter().flatten().map(|it| check_examples(spec, it)).sum();
    };
    let own = members.get("example");
    own.inspect(|example| assert_valid(spec, members.get("schema").unwrap_or(part), example));
    own.iter().count() + members.values().map(|it| check_examples(spec, it)).sum::<usize>()
}

#[test]
fn every_example_in_the_spec_validates_against_its_schema() {
    let spec = spec();
    assert_eq!(check_examples(&spec, &spec), spec.to_string().matches(r#""example":"#).count());
}

#[tokio::test]
async fn responses_of_every_operation_validate_against_the_spec() {
    let (api, spec) = (FakeApi::start().unwrap(), spec());
    let (client, http) =
        (api.client(), polipage::reqwest::Client::builder().no_proxy().build().unwrap());
    let mut covered = BTreeSet::new();
    for (path, item) in spec["paths"].as_object().unwrap() {
        for (method, operation) in
            item.as_object().unwrap().iter().filter(|(key, _)| *key != "parameters")
        {
            let id = client.render(&request()).await.unwrap().into_inner().document_id;
            let url = format!(
                "{}{}",
                api.url(),
                path.replace("{id}", &id).replace("{project}", "billing")
            );
            let body =
                &resolve(&spec, &operation["requestBody"]["content"]["application/json"]["schema"])
                    ["example"];
            for key in [FakeApi::API_KEY, ""] {
                let response = http
                    .request(method.to_uppercase().parse().unwrap(), &url)
                    .bearer_auth(key)
                    .json(body)
                    .send()
                    .await
                    .unwrap();
                if response.status() == 404 {
                    continue;
                }
                assert_eq!(response.status().is_success(), !key.is_empty(), "{method} {path}");
                let declared = resolve(&spec, &operation["responses"][response.status().as_str()]);
                assert!(
                    declared["headers"]
                        .as_object()
                        .unwrap()
                        .keys()
                        .all(|name| response.headers().contains_key(name))
                );
                if let Some(media) = declared["content"].get("application/json") {
                    assert_valid(&spec, &media["schema"], &response.json().await.unwrap());
                }
                covered.extend((!key.is_empty()).then(|| operation["operationId"].to_string()));
            }
        }
    }
    assert_eq!(covered.len(), 9);
}

#[tokio::test]
async fn each_fault_does_what_it_says() {
    for (fault, code, status, stored) in [
        (Fault::error(ErrorCode::QuotaExceeded), "QUOTA_EXCEEDED", Some(429), 0),
        (Fault::error("NEW").status(418.try_into().unwrap()), "NEW", Some(418), 0),
        (Fault::error_after_storing(ErrorCode::StorageError), "STORAGE_ERROR", Some(500), 1),
        (Fault::lost_request(), "network_error", None, 0),
        (Fault::lost_answer(), "network_error", None, 1),
        (Fault::cut_body(), "network_error", None, 1),
        (Fault::latency(ms(60_000)), "timeout", None, 1),
    ] {
        let api = FakeApi::start().unwrap();
        let client =
            api.inject(fault.clone()).builder().retry(quick().max_retries(0)).build().unwrap();
        let timeout = timeout_for(code == "timeout");
        let error = client.render(&request()).timeout(timeout).await.unwrap_err();
        assert_eq!(
            (error.code(), error.status().map(|status| status.as_u16()), api.documents().len()),
            (code, status, stored)
        );
        // Only a response whose head arrived has a request id.
        assert_eq!(
            error.request_id().is_some(),
            status.is_some() || format!("{fault:?}").contains("CutBody"),
            "{fault:?}"
        );
        client.render(&request()).await.unwrap();
    }
}

#[tokio::test]
async fn fault_hits_only_its_operation_and_only_so_many_times() {
    let api = FakeApi::start().unwrap();
    let client = api
        .inject(Fault::error(ErrorCode::InternalError).retry_after(ms(0)).on("render").times(2))
        .client();
    assert_eq!(client.get_me().await.unwrap().attempts(), 1);
    client.render_pdf(&request()).await.unwrap();
    let operations: Vec<_> = api.requests().iter().map(|request| request.operation).collect();
    assert_eq!(operations, ["get_me", "render", "render", "render", "download"]);
    assert_eq!(api.documents()[0].request, request());
}

#[test]
#[should_panic = "unknown operation `render_pdf`"]
fn fault_on_an_unknown_operation_is_refused() {
    FakeApi::start().unwrap().inject(Fault::lost_answer().on("render_pdf"));
}

#[tokio::test]
async fn rate_limit_returns_429_with_retry_after() {
    let api = FakeApi::start().unwrap();
    let client =
        api.rate_limit(2, ms(3_600_000)).builder().retry(quick().max_retries(0)).build().unwrap();
    for _ in 0..2 {
        client.render_pdf(&request()).await.unwrap();
    }
    let error = client.render(&request()).await.unwrap_err();
    assert!(
        error.api_code() == Some(ErrorCode::RateLimitExceeded)
            && error.retry_after() > Some(ms(3_000_000)),
        "{error}"
    );
}

#[tokio::test]
async fn render_is_validated() {
    let api = FakeApi::start().unwrap();
    let error =
        api.client().render(&request().with_format(PageFormat::from("A0"))).await.unwrap_err();
    assert!(error.issues().unwrap().contains_key("format"));
    let error = api.client().render(&request().with_environment("live")).await.unwrap_err();
    assert_eq!(error.api_code(), Some(ErrorCode::EnvironmentMismatch));
}

#[tokio::test]
async fn retries_store_one_document_only_if_the_api_deduplicates() {
    for (deduplicates, stored) in [(false, 3), (true, 1)] {
        let api = FakeApi::start().unwrap();
        api.deduplicate(deduplicates).inject(Fault::lost_answer().times(2));
        let document = api.client().render(&request()).retry(quick()).await.unwrap();
        assert_eq!((document.possible_duplicates(), api.documents().len()), (2, stored));
    }
}
