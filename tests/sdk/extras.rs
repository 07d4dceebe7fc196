//! Tests what users can send beyond the spec: headers, query parameters and raw requests.

use polipage::http::Method;
use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{KEY, builder, document, request};

/// Starts a server that fails once, and then returns a document.
async fn server() -> MockServer {
    let server = MockServer::start().await;
    let failure = ResponseTemplate::new(500);
    Mock::given(any()).respond_with(failure).up_to_n_times(1).mount(&server).await;
    let success = ResponseTemplate::new(200).set_body_json(document());
    Mock::given(any()).respond_with(success).mount(&server).await;
    server
}

#[tokio::test]
async fn header_and_query_go_with_each_attempt() {
    let server = server().await;
    let client = builder(&server.uri()).header("x-trace", "client's").build().unwrap();
    client.render(&request()).header("x-trace", "t").query("a&b", "c#d").await.unwrap();
    let requests = server.received_requests().await.unwrap();
    assert_eq!(requests.len(), 2);
    for sent in requests {
        assert_eq!(sent.url.query(), Some("a%26b=c%23d"));
        assert_eq!(Vec::from_iter(sent.headers.get_all("x-trace")), ["t"]);
    }
}

#[tokio::test]
async fn raw_post_is_under_the_policy() {
    let server = server().await;
    let client = builder(&format!("{}/gateway", server.uri())).build().unwrap();
    let call = client.request(Method::POST, "/v2/stamps?a=1").query("b", 2).json(&json!([1]));
    let response = call.await.unwrap();
    assert_eq!(response.json::<Value>().unwrap(), document());
    assert_eq!(response.possible_duplicates(), 1);
    assert!(response.json::<u8>().unwrap_err().may_have_stored());

    let requests = server.received_requests().await.unwrap();
    assert_eq!(requests[0].headers["idempotency-key"], requests[1].headers["idempotency-key"]);
    assert_eq!(&requests[1].url[url::Position::BeforePath..], "/gateway/v2/stamps?a=1&b=2");
    assert_eq!(requests[1].headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(requests[1].body, b"[1]");
}

#[tokio::test]
async fn at_most_once_holds_back_a_raw_post_and_not_a_raw_get() {
    for (method, attempts) in [(Method::POST, 1), (Method::PATCH, 1), (Method::GET, 2)] {
        let server = server().await;
        let client = builder(&server.uri()).at_most_once().build().unwrap();
        let result = client.request(method, "/v2/stamps").await;
        assert_eq!(result.map_or_else(|error| error.attempts(), |it| it.attempts()), attempts);
    }
}

#[tokio::test]
async fn nothing_can_send_the_key_elsewhere() {
    let (server, other) = (server().await, server().await);
    let client = builder(&format!("{}/gateway", server.uri())).build().unwrap();
    let host = other.address();
    let paths = [other.uri(), format!("//{host}/"), format!("@{host}/"), format!("/\\{host}")];
    let climbing = ["/../x", "/a/%2E%2e/..", "/.\t./x", "/a#b", ""].map(String::from);
    for path in paths.into_iter().chain(climbing) {
        let error = client.request(Method::GET, &path).await.unwrap_err();
        assert_eq!(error.code(), "invalid_options", "{path}");
    }
    for name in ["Host", "Authorization"] {
        let error = client.get_me().header(name, host.to_string()).await.unwrap_err();
        assert_eq!(error.code(), "invalid_options");
    }
    for server in [server, other] {
        assert!(server.received_requests().await.unwrap().is_empty());
    }
}
