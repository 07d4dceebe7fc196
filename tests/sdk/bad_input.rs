//! Invalid input is rejected before it is sent, and harmless variations are accepted.

use std::collections::HashMap;
use std::time::Duration;

use polipage::types::RenderRequest;
use polipage::{ClientBuilder, Data, ErrorKind};
use serde_json::json;

use crate::support::{KEY, Reply, Scripted, builder, request};

#[track_caller]
fn refusal(builder: ClientBuilder) -> String {
    let error = builder.build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidOptions);
    error.to_string()
}

#[tokio::test]
async fn space_around_the_api_key_is_trimmed() {
    let server = Scripted::start([Reply::document()]).await;
    server
        .builder()
        .api_key(format!(" \t{KEY}\r\n"))
        .build()
        .unwrap()
        .render(&request())
        .await
        .unwrap();
    assert_eq!(server.seen()[0].headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn api_key_that_is_empty_or_no_header_value_is_refused_and_not_shown() {
    for (key, cause) in [
        ("", "apiKey is required"),
        (" \n", "apiKey is required"),
        ("sesame\nopen", "line break"),
        ("“sesame”", "ASCII"),
    ] {
        let message = refusal(builder("http://127.0.0.1:1").api_key(key));
        assert!(message.contains(cause) && !message.contains("sesame"), "{message}");
    }
}

#[tokio::test]
async fn bad_option_of_a_call_is_refused_unsent() {
    let server = Scripted::start([]).await;
    let (client, request) = (server.client(), request());
    let bad_keys = ["", " ", "a\r\nx-injected: 1", "\0", "n° 1"]
        .map(|key| client.render(&request).idempotency_key(key));
    for call in bad_keys.into_iter().chain([client.render(&request).timeout(Duration::ZERO)]) {
        assert_eq!(call.await.unwrap_err().code(), "invalid_options");
    }
    assert_eq!(server.seen().len(), 0);
}

#[tokio::test]
async fn base_url_keeps_its_path_and_is_joined_with_one_slash() {
    for (tail, path) in
        [("/", "/v1/me"), ("//\n", "/v1/me"), ("/pdf", "/pdf/v1/me"), ("/a/b/", "/a/b/v1/me")]
    {
        let server = Scripted::start([]).await;
        builder(&format!("{}{tail}", server.url)).build().unwrap().get_me().await.unwrap_err();
        assert_eq!(server.seen()[0].path, path);
    }
}

#[test]
fn bad_base_url_is_refused_with_its_cause() {
    for (url, cause) in [
        ("localhost:8080", r#"has no scheme: write "http://localhost:8080""#),
        ("api.example", r#"has no scheme: write "https://api.example""#),
        ("", "has no scheme"),
        ("https://api.example?token=sesame", "query"),
        ("https://api.example#sesame", "fragment"),
        ("https://me:sesame@api.example", "password"),
        ("https://me:x/sesame@api.example", "password"),
        ("https://me:123/sesame@api.example", "password"),
        ("pp_live_sesame", "looks like an API key"),
        ("http://api.example", "allow_http"),
        ("http://localhost.example", "allow_http"),
        ("ftp://api.example", "https://"),
        ("https://", "is not valid"),
    ] {
        let message = refusal(builder(url));
        assert!(message.contains(cause) && !message.contains("sesame"), "{url}: {message}");
    }
}

#[test]
fn plain_http_is_for_loopback_or_by_choice() {
    for url in ["http://localhost:1", "HTTP://LOCALHOST", "http://127.8.8.8", "http://[::1]:1"] {
        assert!(builder(url).build().is_ok(), "{url}");
    }
    assert!(builder("http://api.example").allow_http(true).build().is_ok());
}

#[test]
fn bad_or_reserved_header_is_refused() {
    for (name, value, cause) in [
        ("x y", "1", "name"),
        ("x-a", "1\n2", "line break"),
        ("Authorization", "1", "itself"),
        ("idempotency-key", "1", "itself"),
    ] {
        assert!(refusal(builder("http://127.0.0.1:1").header(name, value)).contains(cause));
    }
}

#[tokio::test]
async fn path_parameter_is_always_one_segment() {
    let cases = [
        ("a/b", "a%2Fb"),
        (r"..\render", "..%5Crender"),
        ("%2E%2E", "%252E%252E"),
        ("a?b#c", "a%3Fb%23c"),
        ("é \t", "%C3%A9%20%09"),
        ("...", "..."),
        ("", ""),
    ];
    let server = Scripted::start([]).await;
    let client = server.client();
    for (id, segment) in cases {
        client.preview_document(id).await.unwrap_err();
        assert_eq!(server.seen().last().unwrap().path, format!("/v1/documents/{segment}/preview"));
    }
}

#[tokio::test]
async fn dot_segments_and_endless_ids_are_refused_unsent() {
    let server = Scripted::start([]).await;
    for id in [".", "..", &"x".repeat(100_000)] {
        assert_eq!(
            server.client().delete_document(id).await.unwrap_err().code(),
            "invalid_options"
        );
    }
    assert_eq!(server.seen().len(), 0);
}

#[test]
fn data_must_make_a_json_object() {
    let cases = [
        (Data::new(&[1]), "an array"),
        (Data::new("{}"), "from_json"),
        (Data::new(&()), "null"),
        (Data::new(&1.5), "a number"),
        (Data::new(&HashMap::from([((1, 2), 3)])), "key must be a string"),
        (Data::from_json("{"), "EOF"),
    ];
    for (data, cause) in cases {
        let error = data.unwrap_err();
        assert!(error.code() == "invalid_options" && error.message().contains(cause), "{error}");
    }
    assert!(
        serde_json::from_value::<RenderRequest>(
            json!({ "project": "p", "template": "t", "data": [] })
        )
        .is_err()
    );
}

#[tokio::test]
async fn raw_json_keeps_its_digits_and_order() {
    let json = r#"{"z":19.90,"a":123456789012345678901234}"#;
    let server = Scripted::start([Reply::document()]).await;
    server
        .client()
        .render(&RenderRequest::new("p", "t", Data::from_json(format!(" {json}\n")).unwrap()))
        .await
        .unwrap();
    assert_eq!(server.seen()[0].body, format!(r#"{{"data":{json},"project":"p","template":"t"}}"#));
}

#[test]
fn default_data_is_the_empty_object() {
    assert_eq!(Data::default(), Data::new(&json!({})).unwrap());
}
