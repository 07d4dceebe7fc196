//! A service's needs: bursts, disconnects, deploys and what it reports.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use polipage::ledger::{EntryState, Ledger};
use polipage::testing::{FakeApi, Fault};
use polipage::types::ErrorCode;
use polipage::{CancellationToken, Client, Error, ErrorKind, Pacing};
use serde_json::json;
use tokio::time::{sleep, timeout};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::support::{Canned, Ending, KEY, Reply, Scripted, in_child, ms, quick, request, until};

fn with_ledger(api: &FakeApi) -> Client {
    api.builder().ledger(Ledger::in_memory()).retry(quick()).build().unwrap()
}

#[tokio::test(start_paused = true)]
async fn calls_past_the_bound_wait_in_order() {
    let server = Canned::serving(|_, _| (Reply::document(), ms(1000)));
    let client = server.builder().max_in_flight(3).build().unwrap();
    let ids: Vec<_> = (0..9).map(|id| id.to_string()).collect();
    join_all(ids.iter().map(|id| client.get_document(id).into_future())).await;

    assert_eq!(server.times(), [0, 0, 0, 1, 1, 1, 2, 2, 2].map(Duration::from_secs));
    assert_eq!(
        server.each(|request| request.url().path()["/v1/documents/".len()..].to_owned()),
        ids
    );
    assert!(server.builder().max_in_flight(0).build().is_err());
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_not_polled_do_not_block_the_others_for_good() {
    let server = Canned::serving(|_, _| (Reply::document(), ms(1000)));
    let client = server.builder().max_in_flight(2).build().unwrap();
    let mut calls =
        stream::iter(0..10).map(|_| client.get_document("a").into_future()).buffer_unordered(10);
    let nested = async {
        while calls.next().await.is_some() {
            client.get_document("b").await.unwrap();
        }
    };
    timeout(Duration::from_hours(1), nested).await.unwrap();
    assert_eq!(server.times().len(), 20);
}

#[tokio::test]
async fn call_that_waits_for_a_slot_has_claimed_nothing() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let client = api.builder().ledger(Ledger::in_memory()).max_in_flight(1).build().unwrap();
    api.inject(Fault::latency(ms(60_000)));
    let calls = ["a", "b"].map(|key| client.render(&request).idempotency_key(key).into_future());
    tokio::select! {
        _ = join_all(calls) => panic!("ended early"),
        entry = async {
            until(|| api.documents().len() == 1).await;
            client.ledger().lookup("b").await.unwrap()
        } => assert_eq!(entry, None),
    }
}

#[tokio::test]
async fn stop_lets_the_attempt_in_flight_finish_and_starts_no_other() {
    let (api, request, stop) = (FakeApi::start().unwrap(), request(), CancellationToken::new());
    let client = with_ledger(&api);
    api.inject(Fault::latency(ms(500)).times(2)).inject(Fault::error(ErrorCode::PublishInProgress));
    let render = |key| client.render(&request).idempotency_key(key).stop_on(stop.clone());
    let second = async {
        until(|| api.requests().len() == 1).await;
        render("in flight").await
    };
    let (refused, in_flight, ()) = tokio::join!(render("refused").into_future(), second, async {
        until(|| api.requests().len() == 2).await;
        stop.cancel();
    });

    in_flight.unwrap();
    for error in [refused.unwrap_err(), render("late").await.unwrap_err()] {
        assert_eq!((error.code(), error.may_have_stored()), ("aborted", false));
    }
    assert_eq!((api.requests().len(), client.ledger().in_doubt().await.unwrap()), (2, vec![]));
}

#[tokio::test]
async fn detached_call_records_its_result_and_saves_its_file_and_shutdown_waits_for_it() {
    let (api, request, ledger) = (FakeApi::start().unwrap(), request(), Ledger::in_memory());
    let client = || api.builder().ledger(ledger.clone()).build().unwrap();
    let (service, directory) = (client(), tempfile::tempdir().unwrap());
    let (tenant, path) = (service.tenant("acme", KEY).unwrap(), directory.path().join("a.pdf"));
    api.inject(Fault::latency(ms(500)).times(2));
    tokio::select! {
        _ = tenant.render(&request).idempotency_key("a").detach() => panic!("ended early"),
        _ = tenant.render_to_file(&request, &path).idempotency_key("b").detach() => panic!("ended early"),
        () = until(|| api.documents().len() == 2) => {}
    }

    assert!(service.shutdown(ms(30_000)).await.unwrap().is_empty());
    assert!(path.exists());
    let tenant = client().tenant("acme", KEY).unwrap();
    for key in ["a", "b"] {
        assert_eq!(tenant.ledger().lookup(key).await.unwrap().unwrap().state, EntryState::Done);
    }
}

#[tokio::test]
async fn shutdown_that_runs_out_of_time_says_what_is_left_and_still_takes_the_result() {
    let (api, ledger) = (FakeApi::start().unwrap(), Ledger::in_memory());
    let client =
        || api.builder().ledger(ledger.clone()).build().unwrap().tenant("acme", KEY).unwrap();
    let (service, request) = (client(), request());
    api.inject(Fault::latency(ms(2000)));
    let (document, left) = tokio::join!(service.render(&request).idempotency_key("k"), async {
        until(|| api.documents().len() == 1).await;
        service.shutdown(ms(10)).await.unwrap()
    });

    assert_eq!((left.calls, left.keys[0].to_string()), (1, r#"key "k" of tenant "acme""#.into()));
    let entry = client().ledger().lookup("k").await.unwrap().unwrap();
    assert_eq!(entry.document_id.unwrap(), document.unwrap().document_id);
    let late = service.render(&request).idempotency_key("new").await.unwrap_err();
    assert_eq!((late.kind(), api.documents().len()), (ErrorKind::Ledger, 1));
}

#[tokio::test]
async fn hooks_report_each_attempt_and_each_call() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let lines = Arc::new(Mutex::new(Vec::new()));
    let (responses, finishes) = (Arc::clone(&lines), Arc::clone(&lines));
    let client = api
        .builder()
        .ledger(Ledger::in_memory())
        .retry(quick())
        .on_response(move |it| {
            let outcome = (it.status.map(|status| status.as_u16()), it.error.map(Error::code));
            let line = format!("{} {} {outcome:?} {:?}", it.operation, it.attempt, it.request_id);
            responses.lock().unwrap().push(line);
        })
        .on_finish(move |it| {
            let counts = (it.attempts, it.possible_duplicates, it.replayed);
            let outcome = it.error.map_or("ok", Error::code);
            assert!(!it.ledger_wait.is_zero() && it.ledger_wait < it.elapsed);
            let line = format!("= {} {} {outcome} {counts:?}", it.operation, it.tenant.unwrap());
            finishes.lock().unwrap().push(line);
        });
    let tenant = client.build().unwrap().tenant("acme", KEY).unwrap();

    api.inject(Fault::lost_answer());
    for _ in 0..2 {
        tenant.render(&request).idempotency_key("k").allow_duplicates().await.unwrap();
    }
    api.inject(Fault::latency(ms(500)));
    tokio::select! {
        _ = tenant.render(&request).idempotency_key("dropped") => panic!("ended early"),
        () = until(|| api.documents().len() == 3) => {}
    }
    assert!(tenant.shutdown(ms(30_000)).await.unwrap().is_empty());
    assert_eq!(
        *lines.lock().unwrap(),
        [
            r#"render 1 (None, Some("network_error")) None"#,
            r#"render 2 (Some(200), None) Some("req_2")"#,
            "= render acme ok (2, 1, false)",
            r#"get_document 1 (Some(200), None) Some("req_3")"#,
            "= render acme ok (1, 1, true)",
            r#"render 1 (Some(200), None) Some("req_4")"#,
            "= render acme ok (1, 0, false)",
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn finish_hook_reports_how_long_the_call_waited_for_pacing() {
    let limited = Reply::error(429, "RATE_LIMIT_EXCEEDED").header("retry-after", "7");
    let server = Canned::new([limited, Reply::document()]);
    let (sender, waits) = std::sync::mpsc::channel();
    let client = server.builder().pacing(Pacing::learn());
    let client = client.on_finish(move |it| sender.send(it.pacing_wait).unwrap()).build().unwrap();
    client.render(&request()).await.unwrap();
    sleep(ms(1)).await;
    assert_eq!(waits.try_iter().collect::<Vec<_>>(), [server.times()[1]]);
}

#[tokio::test]
async fn error_survives_a_job_queue() {
    let refusal = json!({ "error": "VALIDATION_ERROR", "detail": "No.", "issues": { "a": ["b"] } });
    let server = Scripted::start([
        Reply::none(Ending::Drop),
        Reply::json(400, &refusal).header("x-request-id", "req_1").header("retry-after", "2"),
        Reply::none(Ending::Drop),
        Reply::document(),
        Reply::none(Ending::Drop),
    ])
    .await;
    let (client, request) = (server.client(), request());
    let errors = [
        client.render(&request).await.unwrap_err(),
        client.render_pdf(&request).await.unwrap_err(),
    ];
    assert_eq!(
        json!(errors[0]),
        json!({
            "kind": "api", "code": "VALIDATION_ERROR", "message": "No.", "cause": null, "hint": null,
            "status": 400, "request_id": "req_1", "issues": { "a": ["b"] }, "retry_after_ms": 2000,
            "is_retryable": false, "document_id": null, "attempts": 2, "may_have_stored": true,
            "possible_duplicates": 1,
        })
    );
    for error in errors {
        let again: Error = serde_json::from_value(json!(error)).unwrap();
        assert_eq!((json!(again), again.to_string()), (json!(error), error.to_string()));
    }
    assert_eq!(ErrorKind::InvalidOptions.to_string(), "invalid_options");
}

#[tokio::test]
async fn example_app_bills_a_double_click_once_and_keeps_our_401_to_itself() {
    let api = FakeApi::start().unwrap();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/invoices", listener.local_addr().unwrap());
    let app = crate::app::router(with_ledger(&api), CancellationToken::new());
    tokio::spawn(axum::serve(listener, app).into_future());
    let browser = polipage::reqwest::Client::builder().no_proxy().build().unwrap();
    let click = |number| browser.get(format!("{url}/{number}")).send();

    // The second click makes the browser drop the first.
    api.inject(Fault::latency(ms(500)));
    tokio::select! {
        _ = click(1) => panic!("ended early"),
        () = until(|| api.documents().len() == 1) => {}
    }
    let pdf = click(1).await.unwrap().bytes().await.unwrap();
    assert_eq!(api.documents().into_iter().map(|it| it.pdf).collect::<Vec<_>>(), [pdf]);

    api.inject(Fault::error(ErrorCode::InvalidApiKey));
    let refused = click(2).await.unwrap();
    assert_eq!(refused.status(), 503);
    assert!(!refused.text().await.unwrap().contains("API_KEY"));
}

/// Records the fields that arrive as signed integers, the only kind that OpenTelemetry has.
#[derive(Clone, Default)]
struct Integers(Arc<Mutex<BTreeSet<&'static str>>>);

impl Visit for Integers {
    fn record_i64(&mut self, field: &Field, _: i64) {
        self.0.lock().unwrap().insert(field.name());
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

impl<S: tracing::Subscriber> Layer<S> for Integers {
    fn on_new_span(&self, fields: &Attributes<'_>, _: &Id, _: Context<'_, S>) {
        fields.record(&mut self.clone());
    }

    fn on_record(&self, _: &Id, fields: &Record<'_>, _: Context<'_, S>) {
        fields.record(&mut self.clone());
    }
}

/// Runs in its own process, since tracing caches which spans are wanted for all threads.
#[tokio::test]
async fn numbers_in_spans_are_integers() {
    if !in_child("numbers_in_spans_are_integers", "", &[]) {
        return;
    }
    let integers = Integers::default();
    let _guard =
        tracing::subscriber::set_default(tracing_subscriber::registry().with(integers.clone()));
    let server = Canned::new([Reply::error(500, "INTERNAL_ERROR"), Reply::document()]);
    server.builder().build().unwrap().render(&request()).await.unwrap();
    assert_eq!(
        Vec::from_iter(integers.0.lock().unwrap().clone()),
        [
            "http.request.resend_count",
            "http.response.status_code",
            "polipage.attempts",
            "polipage.may_have_stored",
            "server.port",
        ]
    );
}
