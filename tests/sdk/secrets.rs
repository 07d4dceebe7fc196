//! Tests that secrets are never shown, and what traces contain.

use std::error::Error as _;
use std::iter;

use polipage::types::RenderRequest;
use polipage::{Data, Error};
use serde_json::json;

use crate::support::{
    Ending, KEY, Reply, SIGNATURE, Scripted, document, document_with, log_of, request,
};

#[track_caller]
fn assert_clean(text: &str) {
    assert!(!text.contains(KEY) && !text.contains(SIGNATURE), "{text}");
}

fn every_form(error: &Error) -> String {
    let causes = iter::successors(error.source(), |&cause| cause.source());
    causes.fold(format!("{error} {error:#?}"), |text, cause| format!("{text} {cause} {cause:?}"))
}

#[tokio::test]
async fn debug_shows_no_key_and_no_signature() {
    let server =
        Scripted::start([Reply::document().header("location", SIGNATURE), Reply::pdf()]).await;
    let (builder, request) = (server.builder().header("x-token", KEY), request());
    assert_clean(&format!("{builder:?}"));
    let client = builder.build().unwrap();
    let call = client.render_pdf(&request);
    assert_clean(&format!("{client:?} {call:?}"));
    let pdf = call.await.unwrap();
    assert_clean(&format!("{pdf:?} {:?}", client.download(&pdf.document)));
    assert!(pdf.document.presigned_pdf_url.as_str().contains(SIGNATURE));
}

#[tokio::test]
async fn debug_of_a_preview_shows_no_link_in_it() {
    let page = format!("<img src='https://127.0.0.1:1/logo?{SIGNATURE}'>");
    let server = Scripted::start([Reply::new(200, page.as_str())]).await;
    let html = server.client().preview_document("doc_1").await.unwrap();
    assert_eq!(html.as_str(), page);
    assert_clean(&format!("{html:?}"));
}

#[tokio::test]
async fn errors_show_no_key_and_no_signature() {
    let link = document()["presignedPdfUrl"].clone();
    for script in [
        vec![Reply::document(), Reply::none(Ending::Drop)],
        vec![Reply::document(), Reply::pdf().ending(Ending::Cut)],
        vec![Reply::document(), Reply::new(403, SIGNATURE)],
        vec![Reply::json(
            200,
            &document_with("presignedPdfUrl", json!(format!("nowhere?{SIGNATURE}"))),
        )],
        vec![Reply::json(200, &document_with("pageCount", link.clone()))],
        vec![Reply::json(200, &link)],
        vec![Reply::json(
            401,
            &json!({ "error": "INVALID_API_KEY", "detail": format!("No key {KEY}"), "issues": { KEY: [KEY] } }),
        )],
    ] {
        assert_clean(&every_form(
            &Scripted::start(script).await.client().render_pdf(&request()).await.unwrap_err(),
        ));
    }
}

#[tokio::test]
async fn error_keeps_its_response_except_for_secrets() {
    let link = format!("https://storage.example/a.pdf?signature={SIGNATURE}");
    let body =
        json!({ "error": "FORBIDDEN", "detail": format!("{KEY} at {link} failed"), "to": link });
    let reply = Reply::json(403, &body).header("location", &link).header("x-echo", KEY);
    let server = Scripted::start([reply.header("set-cookie", SIGNATURE)]).await;
    let error = server.client().render(&request()).await.unwrap_err();

    let hidden = "https://storage.example/a.pdf?<hidden>";
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(error.raw_body().unwrap()).unwrap(),
        json!({ "error": "FORBIDDEN", "detail": format!("<API key> at {hidden} failed"), "to": hidden })
    );
    assert_eq!(error.headers().unwrap()["location"], hidden);
    assert_clean(&format!("{:?} {} {}", error.headers(), every_form(&error), json!(error)));
}

#[tokio::test]
async fn trace_has_a_span_per_call_attempt_and_download_and_no_secret_or_data() {
    let server = Scripted::start([
        Reply::error(503, "PUBLISH_IN_PROGRESS"),
        Reply::document(),
        Reply::pdf(),
        Reply::document(),
    ])
    .await;
    let client = server.client();
    let calls = async {
        client
            .render_pdf(&RenderRequest::new(
                "p",
                "t",
                Data::from_json(r#"{"name":"Private"}"#).unwrap(),
            ))
            .await
            .unwrap();
        client.get_document("doc_1").query("name", "Private").await.unwrap();
    };

    let log = log_of(calls).await;
    assert_clean(&log);
    assert!(!log.contains("Private"), "{log}");
    let closed: Vec<_> =
        log.lines().filter(|line| line.contains(": close ") && line.contains(" INFO ")).collect();
    let expected: [&[&str]; 6] = [
        &[
            "polipage.attempt{",
            r#"url.template="/v1/render""#,
            "http.response.status_code=503",
            r#"error.type="PUBLISH_IN_PROGRESS""#,
        ],
        &[
            "polipage.attempt{",
            r#"http.request.method="POST""#,
            "http.request.resend_count=1",
            "http.response.status_code=200",
        ],
        &[
            "polipage.download{",
            &format!("url.full={}/doc_1.pdf ", server.url),
            "http.response.status_code=200",
        ],
        &[r#"polipage.operation="render_pdf""#, "polipage.attempts=2"],
        &[
            "polipage.call{",
            r#"url.template="/v1/documents/{id}""#,
            &format!("url.full={}/v1/documents/doc_1 ", server.url),
        ],
        &[r#"polipage.operation="get_document""#],
    ];
    assert_eq!(closed.len(), expected.len(), "{log}");
    for (line, fields) in closed.iter().zip(expected) {
        assert!(fields.iter().all(|field| line.contains(field)), "{line}");
    }
}

#[tokio::test]
async fn each_request_of_a_download_has_a_span_with_its_outcome_and_no_secret() {
    let storage = Scripted::start([Reply::pdf().ending(Ending::Cut), Reply::new(403, "")]).await;
    let with_login = storage.url.replace("//", &format!("//me:{SIGNATURE}@"));
    let link = format!("{with_login}/b.pdf?signature={SIGNATURE}#{SIGNATURE}");
    let moved = || Reply::new(307, "").header("location", &link);
    let server = Scripted::start([Reply::document(), moved(), moved()]).await;
    let client = server.client();
    let log = log_of(async {
        let document = client.render(&request()).await.unwrap();
        for _ in 0..2 {
            client.download(&document).bytes().await.unwrap_err();
        }
    });

    let log = log.await;
    assert_clean(&log);
    let is_download =
        |line: &&str| line.contains("polipage.download{") && line.contains(": close ");
    let spans: Vec<_> =
        log.lines().filter(is_download).filter(|it| it.contains(" INFO ")).collect();
    assert_eq!(spans.len(), 4, "{log}");
    for (span, status) in spans.into_iter().zip([307, 200, 307, 403]) {
        let is_redirected = span.contains(&format!("url.full={}/b.pdf ", storage.url));
        assert!(span.contains(&format!("http.response.status_code={status}")), "{span}");
        assert_eq!(is_redirected, status != 307, "{span}");
        assert_eq!(span.contains("http.request.resend_count=1"), is_redirected, "{span}");
        assert_eq!(span.contains(r#"otel.status_code="ERROR""#), is_redirected, "{span}");
    }
}
