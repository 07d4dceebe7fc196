//! A test of the crate that `cargo xtask try` makes of `parcels.yaml`.

use std::time::Duration;

use serde_json::json;
use trial::ledger::Ledger;
use trial::types::BuyLabelRequest;
use trial::{Client, RetryPolicy};
use wiremock::matchers::header_exists;
use wiremock::{Mock, MockServer, ResponseTemplate};

/// Starts a server that sends these responses in order, to requests that have the key in its header.
async fn serve<const N: usize>(responses: [ResponseTemplate; N]) -> MockServer {
    let server = MockServer::start().await;
    for response in responses {
        let mock = Mock::given(header_exists("x-token")).respond_with(response);
        mock.up_to_n_times(1).mount(&server).await;
    }
    server
}

fn client(server: &MockServer, key: &str) -> trial::ClientBuilder {
    let quick = RetryPolicy::default().delay(Duration::ZERO);
    Client::builder().base_url(server.uri()).api_key(key).retry(quick)
}

fn label(number: &str) -> ResponseTemplate {
    ResponseTemplate::new(201)
        .insert_header("trace", "t1")
        .set_body_json(json!({ "number": number }))
}

fn fault(reason: &str) -> ResponseTemplate {
    let body = json!({ "fault": { "reason": reason, "text": "Not now." } });
    ResponseTemplate::new(429).insert_header("trace", "t2").set_body_json(body)
}

#[tokio::test]
async fn transient_failure_is_retried() {
    let server = serve([fault("busy"), label("L1")]).await;
    let client = client(&server, "live.a").build().unwrap();
    let bought = client.buy_label(&BuyLabelRequest::new("Oslo")).await.unwrap();
    assert_eq!((&*bought.number, bought.attempts(), bought.request_id()), ("L1", 2, Some("t1")));
}

#[tokio::test]
async fn quota_is_not_retried() {
    let server = serve([fault("no_credit"), label("L1")]).await;
    let client = client(&server, "live.a").build().unwrap();
    let error = client.buy_label(&BuyLabelRequest::new("Oslo")).await.unwrap_err();
    assert_eq!(error.to_string(), "no_credit: Not now. (HTTP 429, request t2)");
    assert_eq!((error.attempts(), error.is_retryable()), (1, false));
}

#[tokio::test]
async fn ledger_replays_within_an_environment_and_not_across() {
    let server = serve([label("L1"), label("L1"), label("T1")]).await;
    let (ledger, request) = (Ledger::in_memory(), BuyLabelRequest::new("Oslo"));
    let mut replayed = Vec::new();
    for key in ["live.a", "live.b", "test.a"] {
        let client = client(&server, key).ledger(ledger.clone()).build().unwrap();
        replayed.push(client.buy_label(&request).idempotency_key("k").await.unwrap().replayed());
    }
    assert_eq!(replayed, [false, true, false]);

    let requests = server.received_requests().await.unwrap();
    let routes = requests.iter().map(|it| format!("{} {}", it.method, it.url.path()));
    assert_eq!(Vec::from_iter(routes), ["POST /labels", "GET /labels/L1", "POST /labels"]);
}
