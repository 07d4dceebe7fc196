//! Tests which failures are retried.

use std::sync::{Arc, Mutex};

use polipage::types::ErrorCode;
use polipage::{Error, ErrorKind};
use serde_json::json;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{
    Ending, Reply, Scripted, builder, document, ms, quick, refusing, request, spec, timeout_for,
};

fn error(status: u16, code: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({ "error": code }))
}

/// Renders against a server that always sends `response`, and that expects `attempts` requests.
async fn check(response: ResponseTemplate, attempts: u32) -> Error {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(response).expect(u64::from(attempts)).mount(&server).await;
    let error = builder(&server.uri()).build().unwrap().render(&request()).await.unwrap_err();
    assert_eq!((error.attempts(), error.is_retryable()), (attempts, attempts > 1), "{error}");
    error
}

#[tokio::test]
async fn any_5xx_gets_three_attempts() {
    for status in [500, 501, 502, 503, 504, 599] {
        assert_eq!(check(error(status, "ANY"), 3).await.status().unwrap(), status);
    }
}

#[tokio::test]
async fn rate_limit_is_retried() {
    let error = check(error(429, "RATE_LIMIT_EXCEEDED"), 3).await;
    assert_eq!(error.api_code(), Some(ErrorCode::RateLimitExceeded));
}

#[tokio::test]
async fn quota_and_storage_denial_are_not_retried_even_with_retry_after() {
    for (status, code) in
        [(429, "QUOTA_EXCEEDED"), (429, "OVERAGE_CAP_EXCEEDED"), (502, "STORAGE_ACCESS_DENIED")]
    {
        let error = check(error(status, code).insert_header("retry-after", "86400"), 1).await;
        assert_eq!(error.retry_after(), Some(ms(86_400_000)));
    }
}

#[tokio::test]
async fn runtime_and_spec_agree_on_the_codes_never_retried() {
    let spec = spec();
    for (code, facts) in spec["components"]["schemas"]["ErrorCode"]["x-values"].as_object().unwrap()
    {
        if let status @ (429 | 500..) = facts["statuses"][0].as_u64().unwrap() {
            check(error(status as u16, code), if facts["neverRetried"] == true { 1 } else { 3 })
                .await;
        }
    }
}

#[tokio::test]
async fn other_4xx_is_not_retried() {
    for status in [400, 401, 403, 404, 408, 409, 410, 413, 422, 425] {
        check(error(status, "PUBLISH_IN_PROGRESS").insert_header("retry-after", "0"), 1).await;
    }
}

#[tokio::test]
async fn redirect_is_neither_followed_nor_retried() {
    for status in [301, 302, 303, 307, 308] {
        let error =
            check(ResponseTemplate::new(status).insert_header("location", "/v1/render"), 1).await;
        assert_eq!(error.status().unwrap(), status);
    }
}

#[tokio::test]
async fn response_that_is_not_json_is_not_retried() {
    let error = check(ResponseTemplate::new(200).set_body_string("<html>"), 1).await;
    assert_eq!(error.message(), "Invalid response: HTTP 200 body is not JSON");
}

#[tokio::test]
async fn last_error_is_the_one_returned() {
    let server = Scripted::start(["A", "B", "C"].map(|code| Reply::error(500, code))).await;
    assert_eq!(server.client().render(&request()).await.unwrap_err().code(), "C");
}

#[tokio::test]
async fn max_retries_sets_the_attempts_and_zero_turns_retries_off() {
    for retries in [0, 1, 5] {
        let server = Scripted::start(vec![Reply::error(503, "PUBLISH_IN_PROGRESS"); 9]).await;
        server.client().render(&request()).retry(quick().max_retries(retries)).await.unwrap_err();
        assert_eq!(server.seen().len(), retries as usize + 1);
    }
}

#[tokio::test]
async fn refused_connection_is_retried_as_a_network_error() {
    let (url, _socket) = refusing();
    let error = builder(&url).build().unwrap().get_me().await.unwrap_err();
    assert_eq!((error.code(), error.attempts(), error.is_retryable()), ("network_error", 3, true));
}

#[tokio::test]
async fn broken_2xx_is_retried_as_a_network_error_or_a_timeout() {
    let text = document().to_string();
    for (reply, kind) in [
        (Reply::none(Ending::Drop), ErrorKind::Network),
        (Reply::document().ending(Ending::Cut), ErrorKind::Network),
        (Reply::new(200, &text[..40]).ending(Ending::Unframed), ErrorKind::Network),
        (Reply::none(Ending::Hang), ErrorKind::Timeout),
        (Reply::document().ending(Ending::Stall), ErrorKind::Timeout),
        (Reply::document().ending(Ending::Drip(ms(20))), ErrorKind::Timeout),
    ] {
        let server = Scripted::start([reply.clone(), Reply::document()]).await;
        let reasons = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&reasons);
        let client = server
            .builder()
            .timeout(timeout_for(kind == ErrorKind::Timeout))
            .on_retry(move |e| log.lock().unwrap().push(e.reason.kind()))
            .build()
            .unwrap();
        assert_eq!(client.render(&request()).await.unwrap().attempts(), 2);
        assert_eq!(*reasons.lock().unwrap(), [kind], "{reply:?}");
    }
}

#[tokio::test]
async fn complete_json_with_no_length_is_accepted() {
    let server = Scripted::start([Reply::document().ending(Ending::Unframed)]).await;
    assert_eq!(server.client().render(&request()).await.unwrap().attempts(), 1);
}

#[tokio::test]
async fn error_status_decides_whatever_becomes_of_its_body() {
    for ending in [Ending::Cut, Ending::Stall] {
        let server = Scripted::start([Reply::error(400, "VALIDATION_ERROR").ending(ending)]).await;
        let timeout = timeout_for(ending == Ending::Stall);
        let error = server.client().render(&request()).timeout(timeout).await.unwrap_err();
        assert!(error.is_validation_error() && !error.may_have_stored(), "{error}");
        assert_eq!(server.seen().len(), 1);
    }
}

#[tokio::test]
async fn hooks_fire_before_each_attempt_and_each_wait() {
    let server =
        Scripted::start([Reply::error(500, "A"), Reply::error(429, "B"), Reply::error(500, "C")])
            .await;
    let events = Arc::new(Mutex::new(Vec::new()));
    let (requests, retries) = (Arc::clone(&events), Arc::clone(&events));
    let client = server
        .builder()
        .on_request(move |e| {
            requests.lock().unwrap().push(format!("{} {} {}", e.method, e.operation, e.attempt))
        })
        .on_retry(move |e| {
            retries.lock().unwrap().push(format!("{} after {}", e.attempt, e.reason.code()))
        })
        .build()
        .unwrap();
    client.render(&request()).await.unwrap_err();
    assert_eq!(
        *events.lock().unwrap(),
        ["POST render 1", "2 after A", "POST render 2", "3 after B", "POST render 3"]
    );
}
