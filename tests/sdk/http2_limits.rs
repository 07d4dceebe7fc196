//! HTTP/2's limits on a connection: its number of streams, and its window.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::{join_all, try_join_all};
use h2::RecvStream;
use h2::server::SendResponse;
use polipage::types::{Document, RenderRequest};
use polipage::{Bytes, Client, Data, http};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::Barrier;
use tokio::time::timeout;

use crate::support::{PDF, builder, document, document_with, ms, quick, request};

const STREAMS: u32 = 100;

/// Serves each request in a task, until `handle` of one of them asks to close the connection.
async fn serve<F>(
    handle: impl Fn(http::Request<RecvStream>, SendResponse<Bytes>) -> F + Clone + Send + 'static,
) -> Client
where
    F: Future<Output = Then> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let handle = handle.clone();
            tokio::spawn(async move {
                let mut server = h2::server::Builder::new();
                let handshake = server.max_concurrent_streams(STREAMS).handshake(socket);
                let mut connection = handshake.await.unwrap();
                let mut tasks = tokio::task::JoinSet::new();
                loop {
                    tokio::select! {
                        Some(Ok((request, reply))) = connection.accept() => {
                            tasks.spawn(handle(request, reply));
                        }
                        Some(then) = tasks.join_next() => if then.unwrap() == Then::Close { return },
                        else => return,
                    }
                }
            });
        }
    });
    let client = builder(&url).configure_http(|http| http.http2_prior_knowledge());
    client.retry(quick().max_retries(0)).timeout(ms(20_000)).build().unwrap()
}

#[derive(PartialEq)]
enum Then {
    GoOn,
    Close,
}

async fn read_all(body: &mut RecvStream) {
    while let Some(Ok(chunk)) = body.data().await {
        body.flow_control().release_capacity(chunk.len()).unwrap();
    }
}

fn response(mut reply: SendResponse<Bytes>) -> Then {
    let mut body = reply.send_response(http::Response::new(()), false).unwrap();
    body.send_data(document().to_string().into(), true).unwrap();
    Then::GoOn
}

/// The server responds only once it has every request, so a call that waits for a stream fails.
#[tokio::test(flavor = "multi_thread")]
async fn no_attempt_waits_for_a_stream_while_its_timeout_runs() {
    const CALLS: usize = 512;
    let all_are_here = Arc::new(Barrier::new(CALLS));
    let client = serve(move |mut request, reply| {
        let all_are_here = Arc::clone(&all_are_here);
        async move {
            read_all(request.body_mut()).await;
            all_are_here.wait().await;
            response(reply)
        }
    });
    let (client, request) = (client.await, request());
    let results = join_all((0..2 * CALLS).map(|_| client.render(&request).into_future())).await;
    assert_eq!(results.iter().filter(|result| result.is_err()).count(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn downloads_from_the_apis_own_host_take_no_stream_from_a_render() {
    let client = serve(async |mut request, mut reply| {
        if request.method() == "POST" {
            read_all(request.body_mut()).await;
            return response(reply);
        }
        let mut body = reply.send_response(http::Response::new(()), false).unwrap();
        body.send_data(Bytes::from_static(PDF), false).unwrap();
        pending().await
    });
    let client = client.await;
    let link = json!(format!("{}/doc_1.pdf", client.base_url()));
    let stored: Document = serde_json::from_value(document_with("presignedPdfUrl", link)).unwrap();
    let downloads = (0..STREAMS).map(|_| client.download(&stored).stream().into_future());
    let _unfinished = try_join_all(downloads).await.unwrap();
    client.render(&request()).await.unwrap();
}

fn large_request(length: usize) -> RenderRequest {
    let data = Data::new(&json!({ "text": "x".repeat(length) })).unwrap();
    RenderRequest::new("billing", "invoice", data)
}

/// The server opens no more than the first window, reads until nothing more comes, and closes.
async fn cut_off(request: &RenderRequest) -> (usize, bool) {
    let received = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&received);
    let client = serve(move |mut request, reply| {
        let counter = Arc::clone(&counter);
        async move {
            // Dropping the reply would reset the stream.
            let (_reply, body) = (reply, request.body_mut());
            while let Ok(Some(Ok(chunk))) = timeout(ms(200), body.data()).await {
                counter.fetch_add(chunk.len(), Ordering::SeqCst);
            }
            Then::Close
        }
    });
    let error = client.await.render(request).await.unwrap_err();
    assert_eq!(error.code(), "network_error");
    (received.load(Ordering::SeqCst), error.may_have_stored())
}

#[tokio::test(flavor = "multi_thread")]
async fn body_that_the_window_held_back_stored_nothing_and_one_that_fitted_may_have() {
    const WINDOW: usize = 65_535;
    let around_the_text = serde_json::to_vec(&large_request(0)).unwrap().len();
    for length in [1_500_047, WINDOW + 2, WINDOW + 1, WINDOW, WINDOW - 1, 20_000, 1000] {
        let (received, may_have_stored) = cut_off(&large_request(length - around_the_text)).await;
        if length > WINDOW + 1 {
            assert!(!may_have_stored, "{received} of {length} bytes came");
        }
        assert!(may_have_stored || received < length, "all {length} bytes came");
    }
}
