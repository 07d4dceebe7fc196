//! Tests the `Idempotency-Key` header.

use polipage::testing::FakeApi;
use polipage::types::ThumbnailsRequest;

use crate::support::{Reply, Scripted, request};

fn keys(server: &Scripted) -> Vec<Option<String>> {
    server.seen().iter().map(|seen| seen.headers.get("idempotency-key").cloned()).collect()
}

pub(crate) fn is_lowercase_uuid_v4(key: &str) -> bool {
    uuid::Uuid::parse_str(key)
        .is_ok_and(|uuid| uuid.get_version_num() == 4 && uuid.to_string() == key)
}

#[tokio::test]
async fn every_post_gets_one_lowercase_uuid_v4_for_all_its_attempts() {
    let server = Scripted::start(vec![Reply::error(500, "INTERNAL_ERROR"); 6]).await;
    let client = server.client();
    client.render(&request()).await.unwrap_err();
    client.create_thumbnails("doc_1", &ThumbnailsRequest::new()).await.unwrap_err();

    let mut keys: Vec<_> = keys(&server).into_iter().map(Option::unwrap).collect();
    assert_eq!(keys.len(), 6);
    keys.dedup();
    assert_eq!(keys.len(), 2);
    assert!(keys.iter().all(|key| is_lowercase_uuid_v4(key)), "{keys:?}");
}

#[tokio::test]
async fn get_delete_and_download_carry_no_key() {
    let server = Scripted::start([Reply::document(), Reply::pdf(), Reply::new(204, "")]).await;
    let client = server.client();
    let document = client.get_document("doc_1").idempotency_key("mine").await.unwrap();
    client.download(&document).bytes().await.unwrap();
    client.delete_document("doc_1").await.unwrap();
    assert_eq!(keys(&server), [None, None, None]);
}

#[tokio::test]
async fn own_key_is_sent_as_is_on_every_attempt() {
    let server =
        Scripted::start([Reply::error(429, "RATE_LIMIT_EXCEEDED"), Reply::document()]).await;
    server.client().render(&request()).idempotency_key("Invoice #1/A").await.unwrap();
    assert_eq!(keys(&server), vec![Some("Invoice #1/A".to_owned()); 2]);
}

#[tokio::test]
async fn two_calls_with_one_key_are_two_renders() {
    let api = FakeApi::start().unwrap();
    for _ in 0..2 {
        api.client().render(&request()).idempotency_key("same").await.unwrap();
    }
    assert_eq!(api.documents().len(), 2);
}
