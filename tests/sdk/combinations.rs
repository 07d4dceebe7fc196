//! Where two features meet, the promise still holds.

use std::time::Duration;
use std::{fs, thread};

use futures_util::FutureExt;
use polipage::http::{self, Extensions, Method, StatusCode};
use polipage::ledger::Ledger;
use polipage::reqwest::{Request, Response};
use polipage::reqwest_middleware::{self, Middleware, Next};
use polipage::testing::{FakeApi, Fault};
use polipage::types::ErrorCode;
use polipage::{CancellationToken, ErrorKind, Pacing, async_trait};

use crate::support::{Ending, Reply, Scripted, ms, quick, request, until};

#[tokio::test(flavor = "multi_thread")]
async fn giving_up_a_retry_while_its_claim_is_written_keeps_the_doubt() {
    let (api, ledger, request) = (FakeApi::start().unwrap(), Ledger::in_memory(), request());
    let client = || api.builder().ledger(ledger.clone()).retry(quick().max_retries(0)).build();
    let (first, second) = (client().unwrap(), client().unwrap());
    api.inject(Fault::lost_answer().times(100)).inject(Fault::error(ErrorCode::Forbidden).always());
    for key in 0..100 {
        first.render(&request).idempotency_key(key.to_string()).await.unwrap_err();
    }

    for key in 0..100 {
        let token = CancellationToken::new();
        let retry = first.render(&request).idempotency_key(key.to_string()).allow_duplicates();
        let mut retry = retry.cancel_on(token.clone()).into_future();
        if (&mut retry).now_or_never().is_none() && key % 2 == 0 {
            token.cancel();
            retry.await.unwrap_err();
        }
    }
    // A dropped call that still holds its claim would not be listed.
    assert!(first.shutdown(Duration::MAX).await.unwrap().is_empty());
    assert_eq!(second.ledger().in_doubt().await.unwrap().len(), 100);
}

#[tokio::test]
async fn gateways_4xx_may_have_stored_and_leaves_the_key_in_doubt() {
    let api = FakeApi::start().unwrap();
    let client = api.builder().ledger(Ledger::in_memory()).retry(quick());
    let (client, request) = (client.build().unwrap(), request());
    for status in [408, 419, 440, 444, 460, 499] {
        let fault = Fault::error_after_storing("GATEWAY");
        api.inject(fault.status(StatusCode::from_u16(status).unwrap()));
        let render = || client.render(&request).idempotency_key(status.to_string());
        assert!(render().await.unwrap_err().may_have_stored(), "{status}");
        assert_eq!(render().await.unwrap_err().kind(), ErrorKind::InDoubt);
    }
    assert_eq!(api.documents().len(), 6);
}

enum Layer {
    /// Returns a 429 after the server has responded.
    LateLimit,
    /// First gets a token from this URL, with this method.
    Token(Method, String),
    /// After an error, sends the body to this URL in a new request.
    Failover(String),
}

#[async_trait]
impl Middleware for Layer {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        match self {
            Self::LateLimit => {
                next.run(request, extensions).await?;
                Ok(http::Response::builder().status(429).body("").unwrap().into())
            }
            Self::Token(method, url) => {
                let token = Request::new(method.clone(), url.parse().unwrap());
                next.clone().run(token, extensions).await?;
                next.run(request, extensions).await
            }
            Self::Failover(url) => {
                let mut copy = Request::new(Method::POST, url.parse().unwrap());
                *copy.body_mut() = request.try_clone().unwrap().body_mut().take();
                match next.clone().run(request, extensions).await {
                    Ok(response) if response.status().is_success() => Ok(response),
                    _ => next.run(copy, extensions).await,
                }
            }
        }
    }
}

#[tokio::test]
async fn pacing_resends_nothing_that_the_policy_forbids() {
    for (is_at_most_once, stored) in [(true, 1), (false, 3)] {
        let api = FakeApi::start().unwrap();
        let client = api.builder().pacing(Pacing::learn()).middleware(Layer::LateLimit);
        let client = if is_at_most_once { client.at_most_once() } else { client };
        let client = client.retry(quick()).deadline(ms(10_000)).build().unwrap();
        let error = client.render(&request()).await.unwrap_err();
        assert_eq!((api.documents().len(), error.possible_duplicates()), (stored, stored as u32));
    }
}

#[tokio::test]
async fn middlewares_own_request_is_not_taken_for_the_render() {
    for method in [Method::GET, Method::POST] {
        let (token, refusal) = (Reply::new(200, "t"), Reply::error(503, "PUBLISH_IN_PROGRESS"));
        let server = Scripted::start([token.clone(), refusal, token, Reply::document()]).await;
        let layer = Layer::Token(method, format!("{}/token", server.url));
        let client = server.builder().middleware(layer).at_most_once();
        let document = client.build().unwrap().render(&request()).await.unwrap();
        assert_eq!((document.attempts(), document.possible_duplicates()), (2, 0));
    }
}

#[tokio::test]
async fn copy_that_middleware_sends_after_a_refusal_or_no_connection_is_a_doubt() {
    let refusing = Scripted::start([Reply::error(429, "RATE_LIMIT_EXCEEDED")]).await;
    for first in [refusing.url.as_str(), "http://127.0.0.1:1"] {
        let standby = Scripted::start(vec![Reply::none(Ending::Drop); 3]).await;
        let layer = Layer::Failover(format!("{}/standby", standby.url));
        let client = standby.builder().base_url(first).middleware(layer);
        let client = client.at_most_once().build().unwrap();
        let error = client.render(&request()).await.unwrap_err();
        assert_eq!((standby.seen().len(), error.may_have_stored()), (1, true), "{first}");
    }
}

#[tokio::test]
async fn operation_that_stores_nothing_raises_no_doubt_though_it_is_a_post() {
    let server = Scripted::start(vec![Reply::none(Ending::Drop); 3]).await;
    let client = server.builder().at_most_once().build().unwrap();
    let error = client.verify_hash(&"0".repeat(64)).await.unwrap_err();
    assert_eq!((error.attempts(), error.may_have_stored()), (3, false));
    assert!(server.seen()[0].headers.contains_key("idempotency-key"));
}

#[tokio::test]
async fn call_that_is_kept_but_never_polled_still_records_its_document() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let client = api.builder().ledger(Ledger::in_memory()).build().unwrap();
    let mut kept = client.render(&request).idempotency_key("k").into_future();
    assert!((&mut kept).now_or_never().is_none());
    until(|| api.documents().len() == 1).await;

    let waiter = client.render(&request).idempotency_key("k").deadline(ms(20_000)).await.unwrap();
    assert!(waiter.replayed() && waiter.document_id == kept.await.unwrap().document_id);
}

#[test]
fn call_in_a_runtime_that_nobody_drives_loses_its_key_after_its_timeout() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (api, request) = (FakeApi::start().unwrap(), request());
    let ledger = Ledger::in_memory().lease(ms(200));
    let [first, second] = [(); 2].map(|()| api.builder().ledger(ledger.clone()).build().unwrap());
    api.inject(Fault::latency(ms(60_000)));
    let idle = runtime();
    idle.block_on(async {
        tokio::select! {
            _ = first.render(&request).idempotency_key("k").timeout(ms(2000)) => panic!("ended early"),
            () = until(|| api.documents().len() == 1) => {}
        }
    });

    let waiter = second.render(&request).idempotency_key("k").deadline(ms(20_000));
    assert_eq!(runtime().block_on(waiter.into_future()).unwrap_err().kind(), ErrorKind::InDoubt);
}

/// The runtime's one thread for file I/O is kept busy, as by a disk that hangs.
#[test]
fn deadline_and_cancellation_cover_file_io() {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().max_blocking_threads(1).build().unwrap();
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let (client, request, path) = (api.client(), request(), directory.path().join("a.pdf"));
    let (free_the_disk, hang) = std::sync::mpsc::channel::<()>();
    runtime.block_on(async {
        let document = client.render(&request).await.unwrap();
        let disk = tokio::task::spawn_blocking(move || hang.recv_timeout(Duration::from_secs(20)));

        let late = client.render_to_file(&request, &path).deadline(ms(50)).await.unwrap_err();
        let token = CancellationToken::new();
        let save = client.download(&document).cancel_on(token.clone()).save(&path);
        thread::spawn(move || {
            thread::sleep(ms(50));
            token.cancel();
        });
        let cancelled = save.await.unwrap_err();

        assert!(!disk.is_finished(), "the calls waited for the disk");
        assert_eq!([late.code(), cancelled.code()], ["timeout", "aborted"]);
        drop(free_the_disk);
    });
    drop(runtime);
    assert_eq!((api.documents().len(), fs::read_dir(directory.path()).unwrap().count()), (1, 0));
}
