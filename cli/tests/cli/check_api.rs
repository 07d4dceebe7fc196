//! `polipage check-api`.

use std::collections::BTreeSet;
use std::fs;

use polipage::testing::Fault;
use serde_json::json;
use wiremock::matchers::{any, method};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{Desk, Ended, ROOT};

#[test]
fn every_operation_but_publishing_is_called_and_the_document_deleted() {
    let desk = Desk::new();
    desk.api.strict(true).inject(Fault::error("THUMBNAILS_NOT_AVAILABLE").on("create_thumbnails"));
    desk.run(&format!("check-api {}", desk.api.url())).expect(0, "create_thumbnails: not compared");
    desk.run(&format!("check-api {}", desk.api.url()))
        .expect(0, "create_thumbnails: as the spec says");

    let spec = fs::read_to_string(format!("{ROOT}/openapi/poli-page.yaml")).unwrap();
    let ids = spec.lines().filter_map(|line| line.trim().strip_prefix("operationId: "));
    let expected: BTreeSet<_> =
        ids.filter(|id| *id != "publish_project").chain(["download"]).collect();
    assert_eq!(
        desk.api.requests().iter().map(|it| it.operation).collect::<BTreeSet<_>>(),
        expected
    );
    assert_eq!(Vec::from_iter(desk.api.documents().iter().map(|it| it.is_deleted)), [true, true]);
}

#[test]
fn live_key_is_refused_with_nothing_sent() {
    let desk = Desk::new();
    let mut command = desk.command(&format!("check-api {}", desk.api.url()));
    Ended::from(command.env("POLI_PAGE_API_KEY", "pp_live_1").output())
        .expect(2, "only a sandbox API key");
    assert!(desk.api.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn differences_are_named_with_no_value_and_the_document_still_goes() {
    let (desk, server) = (Desk::new(), MockServer::start().await);
    let odd = json!({ "documentId": "d", "pageCount": "s3cret", "presignedPdfUrl": ["s3cret"], "colour": 1 });
    Mock::given(method("DELETE"))
        .respond_with(ResponseTemplate::new(204))
        .expect(1)
        .mount(&server)
        .await;
    Mock::given(any())
        .respond_with(ResponseTemplate::new(201).set_body_json(odd))
        .mount(&server)
        .await;

    let ended = (desk.run(&format!("check-api {}", server.uri())))
        .expect(1, "the status is 201, not 200")
        .expect(1, "body/pageCount: value is not of type \"integer\"")
        .expect(1, "\"createdAt\" is a required property")
        .expect(1, "'colour' was unexpected")
        .expect(1, "the body is not text/html");
    assert!(!format!("{ended:?}").contains("s3cret"));
}
