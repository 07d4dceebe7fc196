//! Keeping to the rate limit, on a simulated clock. `--nocapture` prints the figures.

use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use polipage::testing::FakeApi;
use polipage::{CancellationToken, Client, ErrorKind, Pacing};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Canned, Reply, Window, ms, quick, request};

const CALLS: usize = 1000;
const MINUTE: Duration = Duration::from_secs(60);

fn too_many(seconds: Option<f64>) -> Reply {
    let reply = Reply::error(429, "RATE_LIMIT_EXCEEDED");
    seconds
        .into_iter()
        .fold(reply, |reply, seconds| reply.header("retry-after", &seconds.ceil().to_string()))
}

#[derive(Clone, Copy)]
struct Load {
    name: &'static str,
    period: f64,
    limit: fn(f64) -> usize,
    /// From the true wait to what the server says.
    hint: fn(f64) -> Option<f64>,
    /// How long a refusal takes to come back. A render takes up to 20 times that.
    round_trip: Duration,
    clients: usize,
    /// How long after each other they start.
    stagger: Duration,
    pacing: Pacing,
}

fn real_limit(name: &'static str, pacing: Pacing) -> Load {
    Load {
        name,
        period: 60.0,
        limit: |_| 120,
        hint: Some,
        round_trip: ms(60),
        clients: 1,
        stagger: ms(0),
        pacing,
    }
}

fn fifty_a_second(name: &'static str, pacing: Pacing) -> Load {
    Load { period: 1.0, limit: |_| 50, round_trip: ms(3), ..real_limit(name, pacing) }
}

/// Makes 1,000 calls, 256 at once and with no retries, against a sliding window and fixed ones. All
/// must succeed, within so many requests and so many times the shortest time.
///
/// That is the time under a sliding window, since a client cannot know when a fixed one turns over.
async fn check(load: Load, most_requests: usize, most_time: f64) {
    let (mut requests, mut time) = (0, 0.0_f64);
    let shortest = Window::new(load.period, None).shortest_time(CALLS, load.limit);
    for phase in [None, Some(0.0), Some(0.3), Some(0.6), Some(0.95)] {
        let (mut window, mut dice) = (Window::new(load.period, phase), SmallRng::seed_from_u64(3));
        let server = Canned::serving(move |_, now| {
            match window.admit(now.as_secs_f64(), (load.limit)(now.as_secs_f64())) {
                Ok(()) => (Reply::document(), load.round_trip * dice.random_range(2..20)),
                Err(opening) => {
                    (too_many((load.hint)(opening - now.as_secs_f64())), load.round_trip)
                }
            }
        });
        let run = async |client: usize| {
            tokio::time::sleep(load.stagger * client as u32).await;
            let (client, request) = (
                server.builder().pacing(load.pacing).retry(quick().max_retries(0)).build().unwrap(),
                request(),
            );
            let calls = stream::iter(0..CALLS / load.clients);
            calls
                .for_each_concurrent(256 / load.clients, async |_| {
                    drop(client.render(&request).await.unwrap())
                })
                .await;
        };
        join_all((0..load.clients).map(run)).await;
        let times = server.times();
        (requests, time) =
            (requests.max(times.len()), time.max(times[times.len() - 1].as_secs_f64() / shortest));
    }
    println!("| {} | {requests} | {time:.2} |", load.name);
    assert!(
        requests <= most_requests && time <= most_time,
        "{}: {requests} requests in {time:.3} times the shortest time",
        load.name
    );
}

#[tokio::test(start_paused = true)]
async fn stated_limit_is_used_whole() {
    check(fifty_a_second("50 per s, stated", Pacing::limit(50, ms(1000))), 1020, 1.1).await;
    check(real_limit("120 per 60 s, stated", Pacing::limit(120, MINUTE)), 1020, 1.1).await;
}

#[tokio::test(start_paused = true)]
async fn unstated_limit_is_learnt() {
    check(fifty_a_second("50 per s, learnt", Pacing::learn()), 1300, 1.2).await;
    check(real_limit("120 per 60 s, learnt", Pacing::learn()), 1300, 1.2).await;
}

#[tokio::test(start_paused = true)]
async fn limit_is_learnt_without_a_useful_retry_after() {
    check(
        Load {
            hint: |_| None,
            ..fifty_a_second("50 per s, learnt, no `Retry-After`", Pacing::learn())
        },
        1300,
        1.2,
    )
    .await;
    check(
        Load {
            hint: |_| None,
            ..real_limit("120 per 60 s, learnt, no `Retry-After`", Pacing::learn())
        },
        1300,
        1.2,
    )
    .await;
    check(
        Load {
            hint: |_| Some(1.0),
            ..real_limit("120 per 60 s, learnt, `Retry-After` always 1", Pacing::learn())
        },
        1300,
        1.2,
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn limit_that_changes_is_followed() {
    let (falls, rises) =
        (|now| if now < 200.0 { 120 } else { 60 }, |now| if now < 200.0 { 60 } else { 120 });
    check(
        Load { limit: falls, ..real_limit("120, then 60 per 60 s, learnt", Pacing::learn()) },
        1300,
        1.2,
    )
    .await;
    check(
        Load {
            limit: falls,
            ..real_limit("120, then 60 per 60 s, 120 stated", Pacing::limit(120, MINUTE))
        },
        1300,
        1.2,
    )
    .await;
    check(
        Load { limit: rises, ..real_limit("60, then 120 per 60 s, learnt", Pacing::learn()) },
        1300,
        1.2,
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn four_clients_share_one_key() {
    let load = fifty_a_second("50 per s, four clients, learnt", Pacing::learn());
    check(Load { clients: 4, ..load }, 1050, 1.2).await;
    let name = "50 per s, four clients that start 0.3 s apart, learnt";
    check(Load { name, clients: 4, stagger: ms(300), ..load }, 1300, 1.7).await;
    check(
        Load { clients: 4, ..real_limit("120 per 60 s, four clients, learnt", Pacing::learn()) },
        1300,
        1.2,
    )
    .await;
    check(
        Load {
            clients: 4,
            ..real_limit(
                "120 per 60 s, four clients, each with 120 stated",
                Pacing::limit(120, MINUTE),
            )
        },
        1300,
        1.2,
    )
    .await;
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
