//! An error names its true cause, and text is never decoded by a guess.

use std::time::Duration;

use polipage::Error;
use serde_json::json;

use crate::support::{Reply, Scripted, document_with, quick, request};

/// The start of any gzip stream.
const GZIP: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0";

async fn failure(replies: impl IntoIterator<Item = Reply>) -> Error {
    let client = Scripted::start(replies).await.builder().retry(quick().max_retries(0));
    client.build().unwrap().render_pdf(&request()).await.unwrap_err()
}

async fn preview(media: &str, body: &[u8]) -> Result<String, Error> {
    let server = Scripted::start([Reply::new(200, body).header("content-type", media)]).await;
    Ok(server.client().preview_document("doc_1").await?.into_inner().into())
}

#[tokio::test]
async fn link_expiry_is_judged_by_the_storage_servers_clock() {
    let link = Reply::json(200, &document_with("expiresAt", json!("2026-01-01T00:15:00Z")));
    for (minute, text) in
        [(16, "the link has expired"), (14, "the storage server rejected the link")]
    {
        let date = format!("Thu, 01 Jan 2026 00:{minute}:00 GMT");
        let error = failure([link.clone(), Reply::new(403, "").header("date", &date)]).await;
        assert_eq!(error.message(), "Failed to download PDF: HTTP 403");
        assert!(error.to_string().contains(&format!("PDF: HTTP 403; {text}")), "{error}");
    }
}

#[tokio::test]
async fn gateway_page_is_not_reported_as_an_api_response() {
    let error = failure([Reply::new(403, "<html>Blocked</html>")]).await.to_string();
    assert!(error.contains("from a proxy or a gateway") && error.matches("403").count() == 1);
}

#[tokio::test]
async fn error_names_the_compression_of_a_response() {
    let compressed = |status| Reply::new(status, GZIP).header("content-encoding", "gzip");
    let server = Scripted::start([compressed(200)]).await;
    for error in [
        failure([compressed(200)]).await,
        failure([compressed(400)]).await,
        failure([Reply::document(), compressed(200)]).await,
        server.client().preview_document("doc_1").await.unwrap_err(),
    ] {
        assert!(error.to_string().contains("body is compressed with gzip"), "{error}");
    }
}

#[tokio::test]
async fn dated_retry_after_is_measured_against_the_date_header() {
    for (day, year) in [("Sat", 2000), ("Fri", 2100)] {
        let at = |second| format!("{day}, 01 Jan {year} 00:00:{second} GMT");
        let busy = Reply::error(503, "PUBLISH_IN_PROGRESS");
        let error = failure([busy.header("date", &at(10)).header("retry-after", &at(17))]).await;
        assert_eq!(error.retry_after(), Some(Duration::from_secs(7)));
    }
}

#[tokio::test]
async fn text_is_decoded_by_its_charset_or_refused() {
    for (media, body) in [
        ("text/html", "Café".as_bytes()),
        ("text/html; charset=ISO-8859-1", b"Caf\xe9"),
        ("text/html;charset=\"utf-16\"", b"\xfe\xff\0C\0a\0f\0\xe9"),
    ] {
        assert_eq!(preview(media, body).await.unwrap(), "Café", "{media}");
    }
    for (media, text) in
        [("text/html", "not valid UTF-8"), ("text/html; charset=x", "unknown charset")]
    {
        let error = preview(media, b"Caf\xe9").await.unwrap_err();
        assert!(error.message().contains(text) && error.raw_body() == Some(b"Caf\xe9"), "{error}");
    }
}

#[tokio::test]
async fn errors_message_is_decoded_by_its_charset_and_a_damaged_one_keeps_its_code() {
    let reply = Reply::new(429, *b"{\"error\":\"QUOTA_EXCEEDED\",\"detail\":\"Caf\xe9\"}");
    let declared = reply.clone().header("content-type", "application/json; charset=latin1");
    assert_eq!(failure([declared]).await.message(), "Café");
    let damaged = failure([reply]).await;
    assert_eq!(damaged.to_string(), "QUOTA_EXCEEDED: HTTP 429; the body is not valid UTF-8");
}
