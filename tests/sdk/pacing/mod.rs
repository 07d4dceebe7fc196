//! Keeping to the rate limit, on a simulated clock.

mod giving_up;
mod loads;

use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use polipage::testing::FakeApi;
use polipage::{CancellationToken, Client, ErrorKind, Pacing};

use crate::support::{Canned, Reply, ms, quick, request};

const MINUTE: Duration = Duration::from_secs(60);

fn too_many(seconds: Option<f64>) -> Reply {
    let reply = Reply::error(429, "RATE_LIMIT_EXCEEDED");
    seconds
        .into_iter()
        .fold(reply, |reply, seconds| reply.header("retry-after", &seconds.ceil().to_string()))
}

fn paced(server: &Canned, pacing: Pacing) -> Client {
    server.builder().pacing(pacing).build().unwrap()
}

#[tokio::test(start_paused = true)]
async fn waiters_go_in_order_and_spaced_with_a_refused_one_first() {
    let server = Canned::new([Reply::document(), too_many(Some(45.0)), Reply::document()]);
    let client = paced(&server, Pacing::limit(2, ms(1000)));
    for result in
        join_all(["a", "b", "c", "d"].map(|id| client.get_document(id).into_future())).await
    {
        result.unwrap();
    }
    assert_eq!(
        server.each(|request| request.url().path().chars().last().unwrap()),
        ['a', 'b', 'b', 'c', 'd']
    );
    let gaps: Vec<_> = server.times().windows(2).map(|pair| pair[1] - pair[0]).collect();
    // The hint is honoured past the 30 s that bound a retry's wait.
    assert!(gaps[1] >= ms(45_000) && gaps.iter().all(|gap| *gap >= ms(400)), "{gaps:?}");
}

#[tokio::test(start_paused = true)]
async fn a_few_calls_at_once_do_not_wait() {
    for pacing in [Pacing::learn(), Pacing::limit(120, MINUTE)] {
        let server = Canned::new([Reply::document()]);
        let client = paced(&server, pacing);
        join_all([(); 10].map(|()| client.get_document("a").into_future())).await;
        assert_eq!(server.times(), [Duration::ZERO; 10]);
    }
}

#[tokio::test(start_paused = true)]
async fn waiting_spends_no_retry_and_no_budget() {
    let server = Canned::new(
        [
            vec![too_many(Some(1.0)); 5],
            vec![Reply::error(500, "INTERNAL_ERROR"), Reply::document()],
        ]
        .concat(),
    );
    let client = server
        .builder()
        .pacing(Pacing::learn())
        .retry(quick().max_retries(1))
        .retry_budget(1)
        .build()
        .unwrap();
    assert_eq!(client.render(&request()).await.unwrap().attempts(), 7);
}

#[tokio::test(start_paused = true)]
async fn quota_error_is_never_waited_for() {
    let server = Canned::new([Reply::error(429, "QUOTA_EXCEEDED").header("retry-after", "60")]);
    let client = paced(&server, Pacing::learn());
    for _ in 0..2 {
        assert_eq!(client.render(&request()).await.unwrap_err().attempts(), 1);
    }
    assert_eq!(server.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn turn_past_the_deadline_is_not_waited_for() {
    let server = Canned::new([Reply::document(), too_many(Some(3.0))]);
    let client =
        server.builder().pacing(Pacing::limit(1, MINUTE)).deadline(ms(90_000)).build().unwrap();
    let call = async || {
        (
            client.get_document("a").await.err().map(|error| error.code().to_owned()),
            server.elapsed().as_secs(),
        )
    };
    let outcomes = join_all([call(), call(), call(), call()]).await;
    assert_eq!(outcomes[1], (Some("RATE_LIMIT_EXCEEDED".to_owned()), 63));
    assert_eq!(outcomes[3], (Some("timeout".to_owned()), 0));
}

#[tokio::test(start_paused = true)]
async fn cancelled_waiter_gives_its_turn_to_the_next() {
    let (server, token) = (Canned::new([Reply::document()]), CancellationToken::new());
    let client = paced(&server, Pacing::limit(1, MINUTE));
    client.get_document("a").await.unwrap();
    let cancel = async {
        tokio::time::sleep(ms(5)).await;
        token.cancel();
    };
    let (cancelled, next, ()) = tokio::join!(
        client.get_document("b").cancel_on(token.clone()),
        client.get_document("c"),
        cancel
    );
    assert_eq!(
        (cancelled.unwrap_err().kind(), next.is_ok(), server.elapsed().as_secs()),
        (ErrorKind::Aborted, true, 60)
    );
}

#[tokio::test]
async fn downloads_are_not_paced_and_no_limit_overflows() {
    let api = FakeApi::start().unwrap();
    let client =
        api.builder().pacing(Pacing::limit(1, Duration::MAX)).deadline(MINUTE).build().unwrap();
    client.render_pdf(&request()).await.unwrap();
    assert_eq!(client.get_me().await.unwrap_err().kind(), ErrorKind::Timeout);
    api.builder()
        .pacing(Pacing::limit(u32::MAX, Duration::from_nanos(1)))
        .build()
        .unwrap()
        .get_me()
        .await
        .unwrap();
    assert!(api.builder().pacing(Pacing::limit(0, MINUTE)).build().is_err());
}

#[tokio::test(start_paused = true)]
async fn waiter_that_is_not_polled_holds_up_nobody() {
    let server = Canned::new([Reply::document()]);
    let client = paced(&server, Pacing::limit(10, ms(1000)));
    let mut documents =
        stream::iter(0..12).map(|_| client.get_document("a").into_future()).buffer_unordered(4);
    while let Some(document) = documents.next().await {
        document.unwrap();
        // Meanwhile, nothing polls the three calls that are ahead of this one.
        client.get_document("b").deadline(ms(1000)).await.unwrap();
    }
    let times = server.times();
    assert_eq!(times.len(), 24);
    assert!(times.windows(11).all(|eleven| eleven[10] - eleven[0] >= ms(1000)), "{times:?}");
}
