//! Tests responses from a newer API, a proxy or a faulty server.

use std::sync::mpsc;

use polipage::types::{DiagnosticKind, ErrorBody, ErrorCode, PageFormat};
use polipage::{Error, ErrorKind, headers};
use serde_json::{Value, json};

use crate::support::{Ending, Reply, Scripted, document, document_with, quick, request};

async fn error_from(reply: Reply) -> Error {
    let server = Scripted::start([reply.header("x-request-id", "req_1")]).await;
    let client =
        server.builder().max_response_bytes(10_000).retry(quick().max_retries(0)).build().unwrap();
    let error = client.render(&request()).await.unwrap_err();
    assert_eq!(error.request_id(), Some("req_1"));
    error
}

#[tokio::test]
async fn unknown_fields_values_and_statuses_are_accepted_and_kept() {
    let mut response = document_with("format", json!("A2"));
    response["tier"] = json!(3);
    response["diagnostics"] =
        json!([{ "kind": "faint", "message": "m" }, { "kind": "clipped", "message": "m" }]);
    let document = Scripted::start([Reply::json(202, &response)])
        .await
        .client()
        .render(&request())
        .await
        .unwrap();
    assert_eq!((&document.format, json!(document.format)), (&PageFormat::from("A2"), json!("A2")));
    assert_eq!(
        (document.diagnostics[0].kind.as_str(), &document.diagnostics[1].kind),
        ("faint", &DiagnosticKind::Clipped)
    );
    assert_eq!(serde_json::from_slice::<Value>(document.raw_body()).unwrap()["tier"], 3);
}

#[tokio::test]
async fn null_is_treated_as_absent() {
    for field in ["diagnostics", "metadata", "sha256"] {
        let server = Scripted::start([Reply::json(200, &document_with(field, Value::Null))]).await;
        assert_eq!(server.client().render(&request()).await.unwrap().document_id, "doc_1");
    }
}

#[tokio::test]
async fn float_without_a_fraction_is_an_integer() {
    let mut response = document_with("pageCount", json!(3.0));
    response["metadata"] = json!({ "ratio": 2.0 });
    let server = Scripted::start([Reply::json(200, &response)]).await;
    let document = server.client().render(&request()).await.unwrap();
    assert_eq!((document.page_count, &document.metadata["ratio"]), (3, &json!(2.0)));
}

#[tokio::test]
async fn decode_error_names_the_field() {
    let diagnostics = json!([{ "kind": "clipped", "message": "m" }, { "kind": "clipped" }]);
    for (field, value, expected) in [
        ("pageCount", json!(3.5), "`pageCount`: expected u32"),
        ("pageCount", json!(-1.0), "`pageCount`: expected u32"),
        ("createdAt", json!("noon"), "`createdAt`: "),
        ("diagnostics", diagnostics, "`diagnostics[1]`: missing field `message`"),
    ] {
        let error = error_from(Reply::json(200, &document_with(field, value))).await;
        assert!(error.message().contains(expected), "{error}");
        assert_eq!(error.document_id(), Some("doc_1"));
    }
}

#[tokio::test]
async fn error_gives_its_body_and_its_headers_as_their_types() {
    let body =
        json!({ "error": "PROJECT_ROLE_REQUIRED", "requestId": "r", "requiredRole": "admin" });
    let error = error_from(Reply::json(403, &body).header("retry-after", "7")).await;
    let typed: ErrorBody = error.body().unwrap();
    assert_eq!(typed.error, ErrorCode::ProjectRoleRequired);
    assert_eq!(typed.other_fields["requiredRole"], "admin");
    assert_eq!(error.header(headers::RETRY_AFTER).unwrap().as_deref(), Some("7"));

    // This error must still report the doubt after it is propagated with `?`.
    let gateway = error_from(Reply::new(504, "<html>")).await;
    assert_eq!(gateway.raw_body(), Some(&b"<html>"[..]));
    let unread = gateway.body::<ErrorBody>().unwrap_err();
    assert_eq!((unread.kind(), unread.may_have_stored()), (ErrorKind::InvalidResponse, true));
}

#[tokio::test]
async fn code_and_message_fall_back_in_the_vendors_order() {
    for (body, code, message) in [
        (r#"{"code":"A","error":"B","detail":"d","title":"t","message":"m"}"#, "A", "d"),
        (r#"{"code":7,"error":"B","detail":null,"title":"t","message":"m"}"#, "B", "t"),
        (r#"{"error":{"deep":1},"message":"m"}"#, "unknown_error", "m"),
        (r#"{"error":"NEW_CODE","issues":7}"#, "NEW_CODE", "HTTP 400"),
        ("[1]", "unknown_error", "HTTP 400"),
        ("null", "unknown_error", "HTTP 400"),
        ("<html>", "INTERNAL_ERROR", "HTTP 400"),
        ("", "INTERNAL_ERROR", "HTTP 400"),
    ] {
        let error = error_from(Reply::new(400, body)).await;
        assert_eq!(
            (error.code(), error.message(), error.status().unwrap().as_u16()),
            (code, message, 400)
        );
        assert_eq!(error.api_code().unwrap().as_str(), code);
    }
}

#[tokio::test]
async fn display_includes_every_detail() {
    let body = json!({ "error": "VALIDATION_ERROR", "detail": "Bad request", "issues": { "a": ["x", 1, "y"], "b": "z", "c": {} } });
    let error = error_from(Reply::json(400, &body)).await;
    assert_eq!(
        error.to_string(),
        "VALIDATION_ERROR: Bad request [a: x; y] [b: z] (HTTP 400, request req_1)"
    );
    assert_eq!(json!(error.issues()), json!({ "a": ["x", "y"], "b": ["z"] }));
}

#[tokio::test]
async fn error_body_is_read_up_to_64_kib() {
    let padded =
        |length| Reply::json(500, &json!({ "detail": "x".repeat(length), "error": "LATE" }));
    assert_eq!(error_from(padded(65_000)).await.code(), "LATE");
    assert_eq!(error_from(padded(66_000)).await.code(), "INTERNAL_ERROR");
    assert_eq!(
        error_from(Reply::error(500, "EARLY").ending(Ending::Endless)).await.code(),
        "EARLY"
    );
}

#[tokio::test]
async fn response_over_the_limit_is_invalid_with_or_without_a_length() {
    for reply in [
        Reply::document().ending(Ending::Endless),
        Reply::document().header("content-length", "9000000000000"),
    ] {
        let error = error_from(reply).await;
        assert_eq!(
            error.message(),
            "Invalid response: HTTP 200 body is over the limit of 10000 bytes"
        );
        assert!(error.may_have_stored());
    }
}

#[tokio::test]
async fn response_of_another_shape_names_the_cause_and_keeps_the_document_id() {
    let mut response = document();
    response.as_object_mut().unwrap().remove("pageCount");
    let error = error_from(Reply::json(200, &response)).await;
    assert!(error.message().contains("missing field `pageCount`"), "{error}");
    assert_eq!((error.code(), error.document_id()), ("invalid_response", Some("doc_1")));
}

#[tokio::test]
async fn undecodable_response_is_kept_without_its_secrets_and_counts_as_a_failure() {
    let mut response = document_with("pageCount", json!("three"));
    response["presignedPdfUrl"] = json!("https://storage.example/a.pdf?signature=secret");
    let server = Scripted::start([Reply::json(200, &response), Reply::document()]).await;
    let (sender, events) = mpsc::channel();
    let builder = server.builder().on_finish(move |event| {
        let (kind, id) = (event.error.map(Error::kind), event.document_id.map(str::to_owned));
        sender.send((kind, id, event.possible_duplicates)).unwrap();
    });
    let client = builder.build().unwrap();

    let error = client.render(&request()).await.unwrap_err();
    response["presignedPdfUrl"] = json!("https://storage.example/a.pdf?<hidden>");
    assert_eq!(serde_json::from_slice::<Value>(error.raw_body().unwrap()).unwrap(), response);

    let _held = client.render(&request()).await.unwrap();
    let id = Some("doc_1".to_owned());
    let expected = [(Some(ErrorKind::InvalidResponse), id.clone(), 0), (None, id, 0)];
    assert_eq!(Vec::from_iter(events.try_iter()), expected);
}

#[tokio::test]
async fn truncated_json_of_the_claimed_length_is_invalid_not_cut() {
    assert_eq!(error_from(Reply::new(200, r#"{"documentId":"#)).await.code(), "invalid_response");
}
