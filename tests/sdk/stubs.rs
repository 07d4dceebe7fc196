//! Tests stubbed responses, and what a test can read of a request.

use polipage::testing::{FakeApi, Fault, sample};
use polipage::types::{Diagnostic, Document, ErrorCode, Me, PageFormat, RenderRequest, Thumbnails};
use serde_json::json;

use crate::support::{quick, request};

#[tokio::test]
async fn stubs_respond_in_order_and_the_last_stays_until_they_are_cleared() {
    let api = FakeApi::start().unwrap();
    let client = api.builder().retry(quick()).build().unwrap();
    let document = |pages| {
        let mut document: Document = sample();
        (document.page_count, document.format) = (pages, PageFormat::from("A0"));
        document.diagnostics.push(sample::<Diagnostic>());
        document
    };
    api.stub("render", &document(7)).stub("render", &document(8));
    api.inject(Fault::error(ErrorCode::RateLimitExceeded));
    for (pages, attempts) in [(7, 2), (8, 1), (8, 1)] {
        let response = client.render(&request()).await.unwrap();
        assert_eq!((response.attempts(), response.into_inner()), (attempts, document(pages)));
    }
    api.stub("render", &document(9));
    assert_eq!(client.render(&request()).await.unwrap().page_count, 9);
    let invalid = request().with_format("A0".into());
    assert!(client.render(&invalid).await.unwrap_err().is_validation_error());
    assert!(api.documents().is_empty());

    api.clear_stubs();
    assert_eq!(client.render(&request()).await.unwrap().page_count, 1);
}

#[tokio::test]
async fn stub_may_be_html_or_no_body() {
    let api = FakeApi::start().unwrap();
    api.stub("preview_document", "<p>é</p>").stub("delete_document", &());
    assert_eq!(api.client().preview_document("none").await.unwrap().as_str(), "<p>é</p>");
    assert_eq!(api.client().delete_document("none").await.unwrap().status(), 204);
}

#[test]
#[should_panic(expected = "`render` cannot respond with this value: status 200: body: ")]
fn stub_of_another_type_is_refused() {
    FakeApi::start().unwrap().stub("render", &sample::<Me>());
}

#[test]
#[should_panic(expected = "unknown operation `thumbnails`")]
fn stub_of_no_operation_is_refused() {
    FakeApi::start().unwrap().stub("thumbnails", &sample::<Thumbnails>());
}

#[test]
#[should_panic(expected = "no API response contains a")]
fn only_response_types_have_a_sample() {
    _ = sample::<RenderRequest>();
}

#[tokio::test]
async fn query_of_a_request_is_read_as_it_was_given() {
    let api = FakeApi::start().unwrap();
    api.client().get_me().query("a b", "1+1=2 & é").query("n", 1).query("n", 2).await.unwrap();
    let sent = &api.requests()[0];
    assert_eq!(json!(sent.query), json!([["a b", "1+1=2 & é"], ["n", "1"], ["n", "2"]]));
    assert_eq!([sent.query_value("n"), sent.query_value("m")], [Some("1"), None]);
}
