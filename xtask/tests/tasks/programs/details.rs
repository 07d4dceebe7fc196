//! Calls the operations of `details.yaml`, and checks the bytes that the server gets.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use polipage::reqwest::{Request, Response};
use polipage::reqwest_middleware::{self, Middleware, Next};
use polipage::serde_json::{self, Value, json};
use polipage::testing::FakeApi;
use polipage::types::{
    AddScanRequest, Dot, DrawnPayload, Maybe, Message, Profile, ProfileChangedPayload, Ring, Shape,
    Span, StopRequest, TagScanRequest, UpdateProfileError409, Upload,
};
use polipage::{Client, ErrorKind, RetryPolicy, headers, http};
use wiremock::{MockServer, ResponseTemplate};

use crate::server::{body, sent, serve, status};

fn ok(body: Value) -> ResponseTemplate {
    status(200).set_body_json(body)
}

async fn queries(server: &MockServer) -> Vec<String> {
    sent(server).await.iter().map(|it| it.url.query().unwrap_or_default().to_owned()).collect()
}

#[tokio::test]
async fn field_is_absent_null_or_a_value_and_a_list_may_be_empty() {
    let (server, client) = serve([(); 4].map(|()| ok(json!({ "nickname": null })))).await;
    let no_scores: [(&str, i64); 0] = [];
    let emptied = Profile::new().with_tags([""; 0]).with_scores(no_scores).with_extra(json!([]));
    let (named, cleared) = (Profile::new().with_nickname("Al"), Profile::new().clear_nickname());
    for patch in [Profile::new(), named, cleared, emptied] {
        assert_eq!(client.update_profile("p", &patch).await.unwrap().nickname, Maybe::Null);
    }
    assert_eq!(
        sent(&server).await.iter().map(body).collect::<Vec<_>>(),
        [
            "{}",
            r#"{"nickname":"Al"}"#,
            r#"{"nickname":null}"#,
            r#"{"extra":[],"scores":{},"tags":[]}"#
        ]
    );
}

#[tokio::test]
async fn whole_float_is_an_integer_only_where_the_spec_wants_one() {
    let profile = json!({ "age": 3.0, "scores": { "a": 1e2 }, "extra": 2.0, "more": [4.0] });
    let ring = json!({ "shape": "Ring", "radius": 2.0 });
    let (_server, client) = serve([ok(profile), ok(ring)]).await;
    let profile = client.update_profile("p", &Profile::new()).await.unwrap();
    assert_eq!(
        json!(*profile),
        json!({ "age": 3, "scores": { "a": 100 }, "extra": 2.0, "more": [4.0] })
    );
    let shape = client.put_shape(&Shape::Dot(Dot::new(""))).await.unwrap().into_inner();
    assert_eq!(shape, Shape::Ring(Ring::new("Ring", 2)));
}

#[tokio::test]
async fn subtype_keeps_its_fields_and_is_tagged_by_its_name() {
    let ring = json!({ "shape": "Ring", "radius": 2, "hole": 1 });
    let (server, client) = serve([ok(ring.clone()), ok(json!({ "shape": "Ring" }))]).await;
    let response = client.put_shape(&Shape::Dot(Dot::new(""))).await.unwrap().into_inner();
    assert_eq!(response, Shape::Ring(Ring::new("Ring", 2).with_hole(1)));
    let error = client.put_shape(&response).await.unwrap_err();
    assert!(error.message().contains("`radius`"), "{error}");

    let requests = sent(&server).await;
    assert_eq!(body(&requests[0]), r#"{"shape":"Dot"}"#);
    assert_eq!(requests[1].body_json::<Value>().unwrap(), ring);
}

#[test]
fn choice_of_subtypes_follows_their_parents_discriminator() {
    let dot: DrawnPayload = serde_json::from_value(json!({ "shape": "Dot", "radius": 1 })).unwrap();
    assert!(matches!(dot, DrawnPayload::Dot(_)));
    assert_eq!(json!(DrawnPayload::Dot(Dot::new(""))), json!({ "shape": "Dot" }));
}

#[test]
fn alternatives_that_share_a_tag_are_distinguished_by_their_fields() {
    let read = |json| serde_json::from_value::<Message>(json).unwrap();
    assert!(matches!(read(json!({ "type": "message", "text": "a" })), Message::Said(_)));
    assert!(matches!(
        read(json!({ "type": "message", "image": "a", "new": 1 })),
        Message::Shown(_)
    ));
    assert!(matches!(read(json!({ "type": "ping" })), Message::Ping(_)));
    let both = json!({ "type": "message", "text": "a", "image": "b" });
    assert_eq!(read(both.clone()).unrecognized(), Some(&both));
}

#[tokio::test]
async fn key_goes_where_security_says_and_a_media_type_keeps_its_parameters() {
    let ping = json!({ "type": "ping" });
    let (server, client) = serve([ok(json!({})), ok(json!({})), ok(ping.clone())]).await;
    client.update_profile("p", &Profile::new()).await.unwrap();
    client.put_shape(&Shape::Dot(Dot::new(""))).await.unwrap();
    client.put_message(&serde_json::from_value(ping).unwrap()).await.unwrap();

    let requests = sent(&server).await;
    let each = |name| {
        Vec::from_iter(
            requests.iter().map(|it| it.headers.get(name).map(|it| it.to_str().unwrap())),
        )
    };
    assert_eq!(each("x-api-key"), [Some("key"), None, None]);
    assert_eq!(each("authorization"), [None, Some("Basic a2V5Og=="), None]);
    for name in ["content-type", "accept"] {
        assert_eq!(requests[2].headers[name], "application/json; version=2");
    }
}

#[tokio::test]
async fn fixed_query_content_and_reserved_characters() {
    let (server, client) = serve([status(204), status(204), status(204)]).await;
    let call = client.search_files().folder("a/b:c&d=[e]|#%").filter(Span::new(1)).word("x y");
    call.x_span(Span::new(2)).query("more", 1).await.unwrap();
    client.search_users().await.unwrap();
    client.delete_span(&Span::new(3)).await.unwrap();

    let first = "kind=file&folder=a/b:c%26d%3D%5Be%5D%7C%23%25&filter=%7B%22from%22%3A1%7D&word=x%20y&more=1";
    assert_eq!(queries(&server).await, [first, "kind=user", ""]);
    let requests = sent(&server).await;
    assert_eq!(requests[0].headers["x-span"], r#"{"from":2}"#);
    assert_eq!(requests[2].url.path(), "/spans/%7B%22from%22%3A3%7D");
}

#[tokio::test]
async fn part_is_written_as_its_encoding_says() {
    let (server, client) = serve([status(204), status(204), status(204)]).await;
    let scan = AddScanRequest::new(Upload::new("p", "PNG")).with_title("T").with_table("a,b");
    client.add_scan(&scan).await.unwrap();
    client.tag_scan().body(&TagScanRequest::new().with_tags(["a b", "c"])).await.unwrap();
    client.put_scan("image/gif", "GIF").await.unwrap();

    let requests = sent(&server).await;
    for part in [
        "name=\"page\"; filename=\"p\"\r\nContent-Type: image/png\r\n\r\nPNG\r\n",
        "name=\"title\"\r\nContent-Type: application/json\r\n\r\n\"T\"\r\n",
        "name=\"table\"\r\nContent-Type: text/csv\r\n\r\na,b\r\n",
    ] {
        assert!(body(&requests[0]).contains(part), "{}", body(&requests[0]));
    }
    assert!(body(&requests[1]).contains("name=\"tags\"\r\n\r\na b,c\r\n"));
    assert_eq!(requests[2].headers["content-type"], "image/gif");
}

#[tokio::test]
async fn headers_errors_and_webhooks_have_types() {
    let response = ok(json!({})).insert_header("x-left", "7").insert_header("x-label", "7");
    let response = response.append_header("x-shards", "1, 2").append_header("x-shards", "3");
    let conflict = status(409).insert_header("x-left", "6").set_body_json(json!({ "version": 4 }));
    let (_server, client) = serve([response.insert_header("x-since", "noon"), conflict]).await;

    let response = client.update_profile("p", &Profile::new()).await.unwrap();
    assert_eq!(response.header(headers::X_LEFT).unwrap(), Some(7));
    assert_eq!(response.header(headers::X_LABEL).unwrap().as_deref(), Some("7"));
    assert_eq!(response.header(headers::X_SHARDS).unwrap(), Some(vec![1, 2, 3]));
    assert!(response.header(headers::X_SINCE).unwrap_err().message().contains("`X-Since`"));

    let error = client.update_profile("p", &Profile::new()).await.unwrap_err();
    assert_eq!(error.body::<UpdateProfileError409>().unwrap().version, 4);
    assert_eq!(error.header(headers::X_LEFT).unwrap(), Some(6));

    let payload: ProfileChangedPayload = serde_json::from_str(r#"{"profile":{"age":3}}"#).unwrap();
    assert_eq!(payload.profile.age, Some(3));
}

#[tokio::test]
async fn numbered_list_goes_on_until_a_page_is_empty() {
    let (server, client) = serve([json!(["a", "b"]), json!(["c"]), json!([])].map(ok)).await;
    let items: Vec<_> = client.list_numbered().items().try_collect().await.unwrap();
    assert_eq!(items, ["a", "b", "c"]);
    assert_eq!(queries(&server).await, ["page=1", "page=2", "page=3"]);
}

#[tokio::test]
async fn list_by_offset_ends_at_its_total() {
    let page = |names| ok(json!({ "names": names, "count": 4 }));
    let (server, client) = serve([json!(["b", "c"]), json!(["d"])].map(page)).await;
    let items: Vec<_> = client.list_by_offset().skip(1).items().try_collect().await.unwrap();
    assert_eq!(items, ["b", "c", "d"]);
    assert_eq!(queries(&server).await, ["skip=1", "skip=3"]);
}

#[tokio::test]
async fn server_that_ignores_the_page_gives_no_item_twice() {
    let (_server, client) = serve([json!(["a"]), json!(["a"])].map(ok)).await;
    let items = client.list_numbered().items().map(|it| it.unwrap_or_else(|it| it.code().into()));
    assert_eq!(items.collect::<Vec<_>>().await, ["a", "invalid_response"]);
}

#[tokio::test]
async fn deduplicated_retry_is_allowed_at_most_once_and_counts_no_duplicate() {
    let responses = [status(500), status(500), status(204), status(500), status(409)];
    let (server, client) = serve(responses).await;
    let quick = || RetryPolicy::default().delay(Duration::ZERO);
    let call = client.stop().body(&StopRequest::new().with_reason("r"));
    let done = call.retry(quick()).at_most_once().await.unwrap();
    assert_eq!((done.attempts(), done.possible_duplicates()), (3, 0));
    let error = client.stop().retry(quick()).at_most_once().await.unwrap_err();
    assert_eq!((error.attempts(), error.possible_duplicates()), (2, 1));

    let requests = sent(&server).await;
    assert_eq!(requests[0].headers["idempotency-key"], requests[2].headers["idempotency-key"]);
    assert_eq!((body(&requests[2]), body(&requests[3])), (r#"{"reason":"r"}"#, ""));
    assert_eq!(requests[3].headers.get("content-type"), None);
}

#[tokio::test]
async fn code_that_the_spec_marks_is_never_retried() {
    let failure = |code| status(500).set_body_json(json!({ "error": code }));
    let (_server, client) = serve([failure("INTERNAL_ERROR"), failure("STORAGE_ERROR")]).await;
    let error = client.search_users().await.unwrap_err();
    assert_eq!((error.code(), error.attempts(), error.is_retryable()), ("STORAGE_ERROR", 2, false));
}

#[tokio::test]
async fn code_that_comes_before_any_work_stores_nothing_with_the_status_that_the_spec_gives() {
    let failure = |code| status(code).set_body_json(json!({ "error": "RENDER_TIMEOUT" }));
    let (_server, client) = serve([failure(504), failure(500)]).await;
    let request = polipage::types::RenderRequest::new("p", "t", polipage::Data::default());
    let error = client.render(&request).at_most_once().await.unwrap_err();
    assert_eq!((error.attempts(), error.possible_duplicates()), (2, 1));
}

struct Rekey;

#[polipage::async_trait]
impl Middleware for Rekey {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut http::Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        request.headers_mut().insert("idempotency-key", "other".parse().unwrap());
        next.run(request, extensions).await
    }
}

#[tokio::test]
async fn middleware_cannot_change_the_key_that_deduplicates() {
    let (server, _) = serve([]).await;
    let client = Client::builder().api_key("key").base_url(server.uri()).middleware(Rekey);
    let error = client.build().unwrap().stop().await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_stored()), (ErrorKind::Middleware, false));
    assert!(sent(&server).await.is_empty());
}

#[tokio::test]
async fn fake_knows_each_kind_of_key_route_and_list() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    client.update_profile("p", &Profile::new()).await.unwrap();
    client.put_message(&serde_json::from_value(json!({ "type": "ping" })).unwrap()).await.unwrap();
    client.stop().await.unwrap();
    client.search_users().await.unwrap();
    assert_eq!(api.requests().last().unwrap().operation, "search_users");
    assert_eq!(client.list_numbered().items().try_collect::<Vec<_>>().await.unwrap().len(), 1);
}
