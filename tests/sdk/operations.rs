//! Each operation, as a user would call it.

use std::fs;

use polipage::testing::FakeApi;
use polipage::types::{
    AuthMode, ErrorCode, FileEncoding, ImageFormat, MetadataValue, PageFormat, ProjectFile,
    PublishRequest, ThumbnailOptions, ThumbnailsRequest,
};
use serde_json::json;

use crate::support::request;

#[tokio::test]
async fn document_can_be_rendered_fetched_previewed_and_deleted() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    let labels: [(_, MetadataValue); 3] =
        [("id", u64::MAX.into()), ("name", "a".into()), ("paid", true.into())];
    let rendered =
        client.render(&request().with_format(PageFormat::A5).with_metadata(labels)).await.unwrap();
    assert_eq!(
        (&rendered.format, json!(rendered.metadata)),
        (&PageFormat::A5, json!({ "id": u64::MAX, "name": "a", "paid": true }))
    );
    assert_eq!(rendered.request_id(), Some("req_1"));

    let id = &rendered.document_id;
    assert_eq!(client.get_document(id).await.unwrap().sha256, rendered.sha256);
    let preview = client.preview_document(id).await.unwrap();
    assert_eq!((preview.as_str().contains("number: 1"), preview.page_count()), (true, Some(1)));
    assert_eq!(client.get_document_proof(id).await.unwrap().jws.split('.').count(), 3);

    for _ in 0..2 {
        client.delete_document(id).await.unwrap();
    }
    assert_eq!(
        client.get_document(id).await.unwrap_err().api_code(),
        Some(ErrorCode::DocumentGone)
    );
}

#[tokio::test]
async fn thumbnails_come_decoded() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    let document = client.render(&request()).await.unwrap();
    let options =
        ThumbnailOptions::new().with_format(ImageFormat::Png).with_width(200).with_pages([1]);
    let response = client
        .create_thumbnails(
            &document.document_id,
            &ThumbnailsRequest::new().with_thumbnails(options),
        )
        .await
        .unwrap();
    assert_eq!(
        (response.thumbnails[0].width, &response.thumbnails[0].data[..4]),
        (200, &b"\x89PNG"[..])
    );
}

#[tokio::test]
async fn integrity_is_checked_from_a_hash_bytes_or_a_file() {
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let (client, path) = (api.client(), directory.path().join("a.pdf"));
    let document = client.render_to_file(&request(), &path).await.unwrap();
    let (hash, bytes) = (
        format!("sha256:{}", document.sha256.as_ref().unwrap()).to_uppercase(),
        fs::read(&path).unwrap(),
    );
    for call in [client.verify_hash(&hash), client.verify_bytes(&bytes), client.verify_file(&path)]
    {
        assert_eq!(call.await.unwrap().matches[0]["documentId"], document.document_id);
    }
    assert_eq!(client.verify_bytes(b"forged").await.unwrap().matches.len(), 0);
    assert_eq!(client.verify_hash("abc").await.unwrap_err().code(), "invalid_options");
    assert_eq!(
        client.verify_file(directory.path().join("none")).await.unwrap_err().code(),
        "io_error"
    );
}

#[tokio::test]
async fn project_is_published_from_text_and_binary_files() {
    let files = [
        ProjectFile::from_bytes("a.html", "<h1>é</h1>"),
        ProjectFile::from_bytes("a.png", [0x89, 0, 1]),
    ];
    assert_eq!(
        files.each_ref().map(|file| &file.encoding),
        [&FileEncoding::Utf8, &FileEncoding::Base64]
    );
    let api = FakeApi::start().unwrap();
    let receipt =
        api.client().publish_project("a b", &PublishRequest::new("sandbox", files)).await.unwrap();
    assert_eq!((&*receipt.project, receipt.file_count, receipt.total_bytes), ("a b", 2, 14));
}

#[tokio::test]
async fn get_me_returns_the_keys_environment() {
    let api = FakeApi::start().unwrap();
    let me = api
        .builder()
        .api_key(format!("pp_eu_live_{}", "a".repeat(32)))
        .build()
        .unwrap()
        .get_me()
        .await
        .unwrap();
    assert_eq!(
        (&me.auth.mode, me.auth.environment.as_deref()),
        (&AuthMode::ApiKey, Some("eu_live"))
    );
}
