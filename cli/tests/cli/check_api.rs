//! Tests `polipage check-api`.

use std::collections::BTreeSet;
use std::fs;

use polipage::testing::Fault;
use serde_json::json;
use wiremock::matchers::{any, method};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{Exit, ROOT, TestCli};

#[test]
fn every_operation_but_publishing_is_called_and_the_document_deleted() {
    let cli = TestCli::new();
    cli.api.strict(true).inject(Fault::error("THUMBNAILS_NOT_AVAILABLE").on("create_thumbnails"));
    cli.run(&format!("check-api {}", cli.api.url())).expect(0, "create_thumbnails: not compared");
    cli.run(&format!("check-api {}", cli.api.url()))
        .expect(0, "create_thumbnails: as the spec says");

    let spec = fs::read_to_string(format!("{ROOT}/openapi/poli-page.yaml")).unwrap();
    let ids = spec.lines().filter_map(|line| line.trim().strip_prefix("operationId: "));
    let expected: BTreeSet<_> =
        ids.filter(|id| *id != "publish_project").chain(["download"]).collect();
    assert_eq!(cli.api.requests().iter().map(|it| it.operation).collect::<BTreeSet<_>>(), expected);
    assert_eq!(Vec::from_iter(cli.api.documents().iter().map(|it| it.is_deleted)), [true, true]);
}

#[test]
fn live_key_is_refused_with_nothing_sent() {
    let cli = TestCli::new();
    let mut command = cli.command(&format!("check-api {}", cli.api.url()));
    Exit::from(command.env("POLI_PAGE_API_KEY", "pp_live_1").output())
        .expect(2, "only a sandbox API key");
    assert!(cli.api.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn differences_are_listed_without_values_and_the_document_is_deleted() {
    let (cli, server) = (TestCli::new(), MockServer::start().await);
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

    let exit = (cli.run(&format!("check-api {}", server.uri())))
        .expect(1, "the status is 201, not 200")
        .expect(1, "body/pageCount: value is not of type \"integer\"")
        .expect(1, "\"createdAt\" is a required property")
        .expect(1, "'colour' was unexpected")
        .expect(1, "the body is not text/html");
    assert!(!format!("{exit:?}").contains("s3cret"));
}
