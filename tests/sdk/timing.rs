//! How long calls wait, exactly, on a paused clock.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use polipage::{CancellationToken, ErrorKind, RetryPolicy};
use tokio::time::{sleep, timeout};

use crate::support::{Canned, Ending, Reply, ms, quick, request};

fn busy() -> Reply {
    Reply::error(503, "PUBLISH_IN_PROGRESS")
}

/// The delays that the hook announces. Each must then pass in full, to the timer's millisecond.
async fn waits(reply: Reply, policy: RetryPolicy) -> Vec<Duration> {
    let server = Canned::new([reply]);
    let delays = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&delays);
    let client = server
        .builder()
        .retry(policy)
        .on_retry(move |e| log.lock().unwrap().push(e.delay))
        .build()
        .unwrap();
    client.render(&request()).await.unwrap_err();

    let delays: Vec<Duration> = delays.lock().unwrap().clone();
    let gaps: Vec<_> =
        server.times().windows(2).map(|pair| (pair[1] - pair[0]).as_millis()).collect();
    assert_eq!(
        gaps,
        delays.iter().map(|delay| delay.as_nanos().div_ceil(1_000_000)).collect::<Vec<_>>()
    );
    delays
}

#[tokio::test(start_paused = true)]
async fn backoff_doubles_from_500_ms_with_jitter() {
    let delays = waits(busy(), RetryPolicy::default().max_retries(6)).await;
    let jitters: Vec<_> = delays
        .iter()
        .zip([0.5, 1.0, 2.0, 4.0, 8.0, 16.0])
        .map(|(delay, middle)| delay.as_secs_f64() / middle)
        .collect();
    assert_eq!(jitters.len(), 6);
    assert!(jitters.iter().all(|jitter| (0.5..1.5).contains(jitter)), "{jitters:?}");
    assert!(jitters.iter().any(|jitter| (jitter - jitters[0]).abs() > 1e-6), "{jitters:?}");
}

#[tokio::test(start_paused = true)]
async fn backoff_is_capped_at_30_s_unless_the_cap_is_lifted() {
    let slow = RetryPolicy::default().delay(ms(100_000));
    assert_eq!(waits(busy(), slow.clone()).await, [ms(30_000); 2]);
    assert!(waits(busy(), slow.max_backoff(Duration::MAX)).await[0] >= ms(50_000));
}

#[tokio::test(start_paused = true)]
async fn retry_after_seconds_replace_the_backoff_without_jitter() {
    for (header, wait) in
        [("0", 0), ("7", 7000), ("30", 30_000), ("31", 30_000), ("99999999999999999999999", 30_000)]
    {
        let policy = RetryPolicy::default().max_backoff(ms(1));
        assert_eq!(waits(busy().header("retry-after", header), policy).await, [ms(wait); 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn retry_after_date_is_clamped_to_between_0_and_30_s() {
    let (now, day) = (SystemTime::now(), ms(86_400_000));
    for (date, wait) in [(now - day, 0), (now + day, 30_000)] {
        let reply = busy().header("retry-after", &httpdate::fmt_http_date(date));
        assert_eq!(waits(reply, RetryPolicy::default()).await, [ms(wait); 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn other_retry_after_values_and_retry_after_ms_leave_the_backoff() {
    for (name, value) in [
        ("retry-after", "1.5"),
        ("retry-after", "-1"),
        ("retry-after", "soon"),
        ("retry-after-ms", "5"),
    ] {
        let policy = RetryPolicy::default().max_backoff(ms(40));
        assert_eq!(waits(busy().header(name, value), policy).await, [ms(40); 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn timeout_is_60_s_for_each_attempt() {
    let server = Canned::new([Reply::none(Ending::Hang)]);
    let error = server.builder().build().unwrap().get_me().await.unwrap_err();
    assert_eq!(error.message(), "Request timed out after 60000ms");
    assert_eq!(
        (server.times(), server.elapsed()),
        (vec![ms(0), ms(60_000), ms(120_000)], ms(180_000))
    );
}

#[tokio::test(start_paused = true)]
async fn largest_options_neither_overflow_nor_fire() {
    for reply in [Reply::none(Ending::Hang), busy()] {
        let server = Canned::new([reply]);
        let policy = RetryPolicy::default()
            .max_retries(u32::MAX)
            .delay(Duration::MAX)
            .max_backoff(Duration::MAX);
        let client = server.builder().timeout(Duration::MAX).retry(policy).build().unwrap();
        assert!(timeout(ms(86_400_000 * 365), client.get_me()).await.is_err());
        assert_eq!(server.times().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn cancelling_aborts_at_once_during_an_attempt_or_a_wait() {
    for reply in [Reply::none(Ending::Hang), busy().header("retry-after", "20")] {
        let (server, token) = (Canned::new([reply]), CancellationToken::new());
        let client = server.builder().build().unwrap();
        let cancel = async {
            sleep(ms(123)).await;
            token.cancel();
        };
        let (result, ()) = tokio::join!(client.get_me().cancel_on(token.clone()), cancel);
        let error = result.unwrap_err();
        assert_eq!((error.kind(), error.is_retryable()), (ErrorKind::Aborted, false));
        assert_eq!((server.elapsed(), server.times().len()), (ms(123), 1));
    }
}

#[tokio::test(start_paused = true)]
async fn call_cancelled_beforehand_sends_nothing() {
    let (server, token) = (Canned::new([busy()]), CancellationToken::new());
    token.cancel();
    let error =
        server.builder().build().unwrap().render(&request()).cancel_on(token).await.unwrap_err();
    assert_eq!((error.code(), error.attempts(), server.times().len()), ("aborted", 0, 0));
}

#[tokio::test(start_paused = true)]
async fn dropping_the_future_stops_the_call() {
    let server = Canned::new([busy().header("retry-after", "1")]);
    let client = server.builder().build().unwrap();
    timeout(ms(500), client.render(&request())).await.unwrap_err();
    sleep(ms(60_000)).await;
    assert_eq!(server.times().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn wait_that_would_pass_the_deadline_returns_the_last_error_at_once() {
    let server = Canned::new([busy().header("retry-after", "4")]);
    let client =
        server.builder().retry(quick().max_retries(9)).deadline(ms(10_000)).build().unwrap();
    assert_eq!(client.get_me().await.unwrap_err().code(), "PUBLISH_IN_PROGRESS");
    assert_eq!((server.times(), server.elapsed()), (vec![ms(0), ms(4000), ms(8000)], ms(8000)));
}

#[tokio::test(start_paused = true)]
async fn deadline_cuts_an_attempt_short() {
    let server = Canned::new([Reply::none(Ending::Hang)]);
    let error = server
        .builder()
        .build()
        .unwrap()
        .get_me()
        .timeout(ms(700))
        .deadline(ms(1000))
        .await
        .unwrap_err();
    assert_eq!(error.message(), "Request timed out after 1000ms");
    assert_eq!((server.times(), server.elapsed()), (vec![ms(0), ms(700)], ms(1000)));
}

#[tokio::test(start_paused = true)]
async fn budget_stops_retries_in_an_outage_and_successes_bring_them_back() {
    let script = [vec![busy(); 1100], vec![Reply::document(); 10], vec![busy()]].concat();
    let server = Canned::new(script);
    let client = server.builder().retry_budget(100).build().unwrap();
    let render = async || client.clone().render(&request()).await;
    for _ in 0..1000 {
        render().await.unwrap_err();
    }
    assert_eq!(server.times().len(), 1100);
    for _ in 0..10 {
        render().await.unwrap();
    }
    assert_eq!(
        [render().await.unwrap_err().attempts(), render().await.unwrap_err().attempts()],
        [3, 1]
    );
}

#[tokio::test(start_paused = true)]
async fn call_that_is_always_polled_late_still_times_out() {
    let server = Canned::new([Reply::none(Ending::Hang)]);
    let client = server.builder().build().unwrap();
    let mut call = client.get_me().deadline(ms(500)).into_future();
    for _ in 0..2 {
        assert!((&mut call).now_or_never().is_none());
        sleep(ms(1000)).await;
    }
    assert_eq!(call.now_or_never().unwrap().unwrap_err().kind(), ErrorKind::Timeout);
}
