//! A rate limit that never lifts ends the calls that wait for it, and a slow one ends none.

use std::time::Duration;

use futures_util::future::join_all;
use polipage::{Client, Error, Pacing};
use tokio::time::timeout;

use super::{MINUTE, too_many};
use crate::support::{Canned, Reply, ms, quick, request};

fn client(server: &Canned) -> Client {
    server.builder().pacing(Pacing::learn()).retry(quick().max_retries(0)).build().unwrap()
}

async fn errors_of(calls: usize, client: &Client) -> Vec<Error> {
    let request = request();
    let all = join_all((0..calls).map(|_| client.render(&request).into_future()));
    let results = timeout(Duration::from_hours(48), all).await.expect("a call never ended");
    results.into_iter().filter_map(Result::err).collect()
}

#[tokio::test(start_paused = true)]
async fn limit_that_lets_nothing_through_ends_every_call_after_ten_minutes() {
    for hint in [None, Some(1.0), Some(60.0), Some(280.0), Some(590.0)] {
        let server = Canned::new([too_many(hint)]);
        let client = client(&server);
        // Calls that come later get their own ten minutes.
        for round in 1..=2 {
            let errors = errors_of(500, &client).await;
            assert_eq!((errors.len(), server.elapsed().as_secs() / 60), (500, round * 10));
            assert!(errors.iter().all(|it| it.is_rate_limit_error() && !it.may_have_stored()));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn failure_of_another_kind_does_not_restart_the_ten_minutes() {
    let server = Canned::serving(|number, _| {
        (if number % 50 == 49 { Reply::new(502, "<html>") } else { too_many(None) }, ms(50))
    });
    assert_eq!(errors_of(500, &client(&server)).await.len(), 500);
    assert_eq!(server.elapsed().as_secs() / 60, 10);
}

#[tokio::test(start_paused = true)]
async fn retry_after_of_days_ends_the_waiting_calls_at_once_and_holds_no_later_one() {
    let days = 3.0 * 86_400.0;
    let server = Canned::serving(move |_, now| {
        (if now < ms(10_000) { too_many(Some(days)) } else { Reply::document() }, ms(50))
    });
    let client = client(&server);
    let errors = errors_of(500, &client).await;
    assert_eq!((errors.len(), server.elapsed().as_secs()), (500, 0));
    assert_eq!(errors[499].retry_after(), Some(Duration::from_secs_f64(days)));

    tokio::time::sleep(ms(10_000)).await;
    assert!(errors_of(1, &client).await.is_empty() && server.elapsed() < MINUTE);
}

#[tokio::test(start_paused = true)]
async fn long_queue_that_moves_does_not_time_out() {
    for (admitted, failures) in [(Reply::document(), 0), (Reply::error(400, "TEMPLATE_ERROR"), 30)]
    {
        let mut next = Duration::ZERO;
        let server = Canned::serving(move |_, now| {
            if now < next {
                return (too_many(None), ms(50));
            }
            next = now + 8 * MINUTE;
            (admitted.clone(), ms(50))
        });
        let errors = errors_of(30, &client(&server)).await;
        assert!(errors.len() == failures && errors.iter().all(Error::is_validation_error));
        assert!(server.elapsed() > 29 * 8 * MINUTE);
    }
}
