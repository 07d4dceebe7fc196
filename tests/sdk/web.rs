//! A PDF as a response of axum, as a browser gets it.

use axum::Router;
use axum::response::IntoResponse;
use axum::routing::get;
use polipage::reqwest;
use polipage::testing::FakeApi;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::{Ending, PDF, Reply, Scripted, document_with, request};

async fn visit(response: impl IntoResponse) -> reqwest::Result<reqwest::Response> {
    let once = std::sync::Arc::new(std::sync::Mutex::new(Some(response.into_response())));
    let app = Router::new().route("/", get(async move || once.lock().unwrap().take().unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    reqwest::Client::builder().no_proxy().build().unwrap().get(url).send().await
}

#[tokio::test]
async fn pdf_and_its_stream_have_their_length_nosniff_and_a_name() {
    let api = FakeApi::start().unwrap();
    let client = api.client();
    let pdf = client.render_pdf(&request()).await.unwrap();
    let stream = async || client.download(&pdf.document).stream().await.unwrap();
    let id = &pdf.document.document_id;
    let by_id = format!("inline; filename=\"{id}.pdf\"; filename*=UTF-8''{id}.pdf");
    let named = |kind| format!("{kind}; filename=\"_.pdf\"; filename*=UTF-8''%C3%A9.pdf");

    for (response, disposition) in [
        (pdf.clone().into_response(), by_id.clone()),
        (pdf.inline("é").into_response(), named("inline")),
        (pdf.attachment("é").into_response(), named("attachment")),
        (stream().await.into_response(), by_id),
        (stream().await.inline("é").into_response(), named("inline")),
        (stream().await.attachment("é").into_response(), named("attachment")),
    ] {
        let response = visit(response).await.unwrap();
        for (name, value) in [
            ("content-type", "application/pdf"),
            ("content-length", &pdf.bytes.len().to_string()),
            ("x-content-type-options", "nosniff"),
            ("cache-control", "private, no-store"),
            ("content-disposition", &disposition),
        ] {
            assert_eq!(response.headers()[name], value);
        }
        assert_eq!(response.bytes().await.unwrap(), pdf.bytes);
    }
}

/// Returns what a browser receives from the stream of a document with this hash.
async fn relay(sha256: Option<&str>, file: Reply) -> reqwest::Result<polipage::Bytes> {
    let described = Reply::json(200, &document_with("sha256", json!(sha256)));
    let client = Scripted::start([described, file]).await.client();
    let document = client.render(&request()).await.unwrap();
    visit(client.download(&document).stream().await.unwrap()).await?.bytes().await
}

#[tokio::test]
async fn browser_never_gets_the_full_length_of_a_wrong_pdf() {
    let large = [PDF, &[b' '; 1 << 20]].concat();
    for file in [PDF, &large] {
        relay(Some(&"0".repeat(64)), Reply::new(200, file)).await.unwrap_err();
        relay(None, Reply::new(200, file).ending(Ending::Cut)).await.unwrap_err();
        // The document's `sizeBytes` is wrong, as in the vendor's own cases.
        assert_eq!(relay(None, Reply::new(200, file)).await.unwrap(), file);
    }
    assert_eq!(relay(None, Reply::pdf().ending(Ending::Unframed)).await.unwrap(), PDF);
}
