//! Tests how a call detects that it may have stored a document, and avoids a second one.

use polipage::CancellationToken;
use polipage::types::ThumbnailsRequest;

use crate::support::{Ending, Reply, Scripted, builder, quick, refusing, request, until};

fn refusals() -> [Reply; 4] {
    [
        Reply::error(429, "RATE_LIMIT_EXCEEDED"),
        Reply::error(429, "RATE_LIMIT_EXCEEDED").ending(Ending::Cut),
        Reply::error(503, "PUBLISH_IN_PROGRESS"),
        Reply::error(503, "ORGANIZATION_MIGRATING"),
    ]
}

fn risks() -> [Reply; 6] {
    [
        Reply::error(500, "INTERNAL_ERROR"),
        Reply::error(500, "PUBLISH_IN_PROGRESS"),
        Reply::new(503, "<html>"),
        Reply::error(503, "PUBLISH_IN_PROGRESS").ending(Ending::Cut),
        Reply::none(Ending::Drop),
        Reply::document().ending(Ending::Cut),
    ]
}

#[tokio::test]
async fn refusal_is_no_duplicate_and_at_most_once_still_retries_it() {
    for reply in refusals() {
        let server = Scripted::start([reply, Reply::document()]).await;
        let document = server.client().render(&request()).at_most_once().await.unwrap();
        assert_eq!((document.attempts(), document.possible_duplicates()), (2, 0));
    }
}

#[tokio::test]
async fn each_earlier_attempt_that_may_have_stored_is_counted() {
    let server =
        Scripted::start(risks().into_iter().chain(refusals()).chain([Reply::document()])).await;
    let document = server.client().render(&request()).retry(quick().max_retries(20)).await.unwrap();
    assert_eq!((document.attempts(), document.possible_duplicates()), (11, 6));
}

#[tokio::test]
async fn at_most_once_stops_after_anything_that_may_have_stored() {
    for reply in risks().into_iter().chain([Reply::new(307, "")]) {
        let server = Scripted::start([reply, Reply::document()]).await;
        let policy = quick().retry_if(|_| true);
        let error =
            server.client().render(&request()).retry(policy).at_most_once().await.unwrap_err();
        assert!(
            error.may_have_stored()
                && error.to_string().ends_with("a document may have been stored"),
            "{error}"
        );
        assert_eq!(server.seen().len(), 1);
    }
}

/// The clock jumps once the server has the request, so no timer races with the socket.
#[tokio::test]
async fn timeout_after_sending_may_have_stored() {
    let server = Scripted::start([Reply::none(Ending::Hang)]).await;
    let (client, request) = (server.client(), request());
    let (result, ()) = tokio::join!(client.render(&request).at_most_once(), async {
        until(|| server.seen().len() == 1).await;
        tokio::time::pause();
    });
    let error = result.unwrap_err();
    assert_eq!((error.code(), error.attempts(), error.may_have_stored()), ("timeout", 1, true));
}

#[tokio::test]
async fn error_remembers_an_earlier_attempt_that_may_have_stored() {
    let server =
        Scripted::start([Reply::none(Ending::Drop), Reply::error(429, "QUOTA_EXCEEDED")]).await;
    let error = server.client().render(&request()).await.unwrap_err();
    assert_eq!((error.code(), error.may_have_stored()), ("QUOTA_EXCEEDED", true));
    assert_eq!(error.possible_duplicates(), 1);
}

#[tokio::test]
async fn refused_connection_stored_nothing() {
    let (url, _socket) = refusing();
    let error = builder(&url).build().unwrap().render(&request()).at_most_once().await.unwrap_err();
    assert_eq!((error.attempts(), error.may_have_stored()), (3, false));
}

#[tokio::test]
async fn cancelled_in_flight_may_have_stored() {
    let (server, token) =
        (Scripted::start([Reply::none(Ending::Hang)]).await, CancellationToken::new());
    let (client, request) = (server.client(), request());
    let cancel = async {
        until(|| server.seen().len() == 1).await;
        token.cancel();
    };
    let error =
        tokio::join!(client.render(&request).cancel_on(token.clone()), cancel).0.unwrap_err();
    assert_eq!((error.code(), error.may_have_stored()), ("aborted", true));
}

#[tokio::test]
async fn get_and_delete_never_count_and_are_retried_as_usual() {
    let lost = Reply::none(Ending::Drop);
    let server =
        Scripted::start([lost.clone(), Reply::document(), lost.clone(), lost.clone(), lost]).await;
    let client = server.builder().at_most_once().build().unwrap();
    let document = client.get_document("doc_1").await.unwrap();
    assert_eq!((document.attempts(), document.possible_duplicates()), (2, 0));
    let error = client.delete_document("doc_1").await.unwrap_err();
    assert_eq!((error.attempts(), error.may_have_stored()), (3, false));
}

#[tokio::test]
async fn rule_covers_every_operation_that_stores() {
    let server = Scripted::start([Reply::error(500, "INTERNAL_ERROR")]).await;
    let error = server
        .client()
        .create_thumbnails("doc_1", &ThumbnailsRequest::new())
        .at_most_once()
        .await
        .unwrap_err();
    assert_eq!((error.attempts(), error.may_have_stored()), (1, true));
}

#[tokio::test]
async fn failed_download_does_not_hide_a_duplicate() {
    let script = [Reply::none(Ending::Drop), Reply::document(), Reply::new(403, "")];
    let error = Scripted::start(script).await.client().render_pdf(&request()).await.unwrap_err();
    assert_eq!((error.document_id(), error.possible_duplicates()), (Some("doc_1"), 1));
    assert!(error.to_string().ends_with("stored as doc_1, and 1 more may have been"), "{error}");
}
