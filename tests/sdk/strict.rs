//! The strict fake, and the faults that a test can script.

use std::time::Duration;

use polipage::http::StatusCode;
use polipage::testing::{FakeApi, Fault};
use polipage::types::{ErrorCode, ProjectFile, PublishRequest, RenderRequest};
use polipage::{Client, Data, Error};
use serde_json::json;

use crate::support::{ms, quick, request};

fn strict() -> FakeApi {
    let api = FakeApi::start().unwrap();
    api.strict(true);
    api
}

fn client(api: &FakeApi, key: &str) -> Client {
    api.builder().api_key(key).retry(quick().max_retries(0)).build().unwrap()
}

fn welcome() -> RenderRequest {
    RenderRequest::new("getting-started", "welcome", Data::default())
}

fn code<T>(result: Result<T, Error>) -> String {
    result.map_or_else(|error| error.code().to_owned(), |_| "ok".to_owned())
}

fn project(environment: &str, paths: &[&str]) -> PublishRequest {
    let file = |path: &&str| ProjectFile::from_bytes(*path, r#"{"project":{"name":"Billing"}}"#);
    PublishRequest::new(environment, paths.iter().map(file))
}

#[tokio::test]
async fn only_what_is_published_exists() {
    let api = strict();
    let (sandbox, live) = (client(&api, "pp_sandbox_a"), client(&api, "pp_live_a"));
    assert_eq!(code(sandbox.render(&welcome()).await), "ok");
    assert_eq!(code(live.render(&welcome()).await), "PROJECT_NOT_IN_ENVIRONMENT");
    assert_eq!(code(live.render(&request()).await), "PROJECT_NOT_FOUND");
    for (template, expected) in [("invoice", "ok"), ("receipt", "TEMPLATE_NOT_FOUND")] {
        let files = project("live", &["poli-page.json", &format!("templates/{template}/a.html")]);
        live.publish_project("billing", &files).await.unwrap();
        assert_eq!(code(live.render(&request()).await), expected);
    }
    assert_eq!(code(sandbox.render(&request()).await), "PROJECT_NOT_FOUND");
}

#[tokio::test]
async fn publish_is_validated() {
    let (api, manifest) = (strict(), "poli-page.json");
    let mut heavy = project("live", &[manifest]);
    heavy.files.push(ProjectFile::from_bytes("partials/a.html", "x".repeat((4 << 20) + 1)));
    for (files, expected) in [
        (project("sandbox", &[manifest]), "ENVIRONMENT_MISMATCH"),
        (project("live", &[manifest, "invoice.html"]), "UNSUPPORTED_FILE_TYPE"),
        (project("live", &[manifest, "partials/../a.html"]), "UNSUPPORTED_FILE_TYPE"),
        (project("live", &[manifest, manifest]), "VALIDATION_ERROR"),
        (project("live", &["tailwind.css"]), "VALIDATION_ERROR"),
        (project("live", &[manifest]).with_message("x".repeat(501)), "VALIDATION_ERROR"),
        (heavy, "BUNDLE_TOO_LARGE"),
    ] {
        assert_eq!(code(client(&api, "pp_live_a").publish_project("p", &files).await), expected);
    }
}

#[tokio::test]
async fn each_key_has_its_own_documents_quota_and_rate_limit() {
    let api = strict();
    let [one, other] = ["pp_sandbox_a", "pp_sandbox_b"].map(|key| client(&api, key));
    let pdf = one.render_pdf(&welcome()).await.unwrap();
    let id = &pdf.document.document_id;
    assert_eq!(code(other.get_document(id).await), "FORBIDDEN");
    assert_eq!(other.preview_document(id).await.unwrap_err().status().unwrap(), 403);
    assert_eq!(code(other.get_document("doc_none").await), "DOCUMENT_NOT_FOUND");
    assert_eq!(code(other.delete_document(id).await), "FORBIDDEN");
    assert!(other.verify_bytes(&pdf.bytes).await.unwrap().matches.is_empty());

    api.quota(1);
    assert_eq!(code(one.render(&welcome()).await), "QUOTA_EXCEEDED");
    assert_eq!(code(other.render(&welcome()).await), "ok");
    api.rate_limit(1, Duration::from_secs(600));
    for (client, expected) in [(&one, "ok"), (&one, "RATE_LIMIT_EXCEEDED"), (&other, "ok")] {
        assert_eq!(code(client.get_me().await), expected);
    }
}

#[tokio::test]
async fn size_limits_and_link_expiry_apply_only_when_strict() {
    let with = |data| RenderRequest::new("getting-started", "welcome", Data::new(&data).unwrap());
    let large = with(json!({ "text": "x".repeat(2 << 20) }));
    let long = with(json!({ "lines": vec![1; 10_000] }));
    for (is_strict, expected) in [
        (false, ["ok"; 3]),
        (true, ["RENDER_BODY_TOO_LARGE", "DOCUMENT_TOO_LARGE", "DOWNLOAD_FAILED"]),
    ] {
        let api = FakeApi::start().unwrap();
        let client = client(api.strict(is_strict).link_lifetime(Duration::ZERO), FakeApi::API_KEY);
        let (large, long) = (client.render(&large).await, client.render(&long).await);
        assert_eq!([code(large), code(long), code(client.render_pdf(&welcome()).await)], expected);
    }
}

#[tokio::test]
async fn issues_diagnostics_a_gateways_page_and_an_outage_can_be_scripted() {
    let api = FakeApi::start().unwrap();
    let client = client(&api, FakeApi::API_KEY);
    api.inject(Fault::error(ErrorCode::ValidationError).issue("locale", "is odd"));
    assert_eq!(
        client.render(&request()).await.unwrap_err().issues().unwrap()["locale"],
        ["is odd"]
    );

    api.inject(Fault::diagnostic("clipped", "Cut"))
        .inject(Fault::diagnostic("dropped-font", "Gone"));
    assert_eq!(client.render(&request()).await.unwrap().diagnostics.len(), 2);

    api.inject(Fault::gateway_error(StatusCode::BAD_GATEWAY));
    let error = client.render(&request()).await.unwrap_err();
    assert_eq!((error.message(), error.request_id()), ("HTTP 502", None));

    api.inject(Fault::outage(Duration::from_secs(600)));
    for _ in 0..3 {
        assert_eq!(code(client.get_me().await), "network_error");
    }
    api.clear_faults().inject(Fault::outage(ms(20)));
    client.get_me().retry(quick().delay(ms(60))).await.unwrap();
}
