//! Tests each transition of a key's state.

use std::time::Duration;

use futures_util::future::try_join_all;
use polipage::ledger::{EntryState, Ledger};
use polipage::testing::{FakeApi, Fault};
use polipage::types::{ErrorCode, RenderRequest, ThumbnailsRequest};
use polipage::{CancellationToken, Data, ErrorKind};
use serde_json::json;

use super::{World, on_stores, render, render_despite_doubt, settled_state, state};
use crate::support::{Reply, Scripted, document_with, invoice, ms, request, until};

on_stores!([memory, sqlite, postgres]: [
    done_key_gives_the_same_document_to_every_kind_of_render,
    only_renders_with_the_callers_key_are_recorded,
    order_of_members_does_not_count_but_other_input_is_a_conflict,
    deleted_document_gives_its_error_and_no_render,
    racing_calls_wait_for_the_one_that_holds_the_key,
    live_holder_keeps_its_key_past_the_lease,
    lost_response_puts_the_key_in_doubt,
    refused_call_frees_its_key,
    failed_download_leaves_the_key_done,
    cancelled_call_is_in_doubt_only_if_it_was_in_flight,
    dropped_call_records_the_attempt_in_flight_and_starts_no_other,
    keys_are_scoped_by_url_environment_and_namespace,
    pruning_removes_only_what_is_done_and_old,
    similar_keys_differ_only_in_case_zeros_and_separators,
]);

async fn similar_keys_differ_only_in_case_zeros_and_separators(world: World) {
    let client = world.client();
    for key in ["INV-1001", "inv%E2%80%931%2C001", "INV-1002", "it's"] {
        render(&client, key).await.unwrap();
    }
    render(&client.tenant("other", FakeApi::API_KEY).unwrap(), "inv-1001").await.unwrap();
    let asked = ["Inv.01001", "IT'S", "new", "\0"].map(str::to_owned).to_vec();
    let found = client.ledger().similar_keys(asked).await.unwrap();
    assert_eq!(found, ["INV-1001", "inv%E2%80%931%2C001", "it's"]);
}

async fn done_key_gives_the_same_document_to_every_kind_of_render(world: World) {
    let first = render(&world.client(), "k'; --").await.unwrap();
    world.api.expire_links();
    let (client, request, directory) = (world.client(), request(), tempfile::tempdir().unwrap());
    let again = render(&client, "k'; --").await.unwrap();
    let pdf = client.render_pdf(&request).idempotency_key("k'; --").await.unwrap();
    let file = client
        .render_to_file(&request, directory.path().join("a.pdf"))
        .idempotency_key("k'; --")
        .await
        .unwrap();

    assert_eq!(
        [first.replayed(), again.replayed(), pdf.replayed(), file.replayed()],
        [false, true, true, true]
    );
    assert_eq!(
        [&again.document_id, &pdf.document.document_id, &file.document_id],
        [&first.document_id; 3]
    );
    assert_eq!((world.renders_sent(), again.possible_duplicates()), (1, 0));
    let entry = client.ledger().lookup("k'; --").await.unwrap().unwrap();
    assert_eq!(
        (entry.state, entry.document_id.as_ref(), entry.is_for(&request)),
        (EntryState::Done, Some(&first.document_id), true)
    );
    assert!((entry.updated_at - first.created_at).num_minutes().abs() < 5);
}

async fn only_renders_with_the_callers_key_are_recorded(world: World) {
    let client = world.client();
    for _ in 0..2 {
        let document = client.render(&request()).await.unwrap();
        client
            .create_thumbnails(&document.document_id, &ThumbnailsRequest::new())
            .idempotency_key("k")
            .await
            .unwrap();
    }
    assert_eq!((world.stored(), state(&client, "k").await), (2, None));
    assert_eq!(
        render(&client, &"k".repeat(1025)).await.unwrap_err().kind(),
        ErrorKind::InvalidOptions
    );
}

async fn order_of_members_does_not_count_but_other_input_is_a_conflict(world: World) {
    let client = world.client();
    let send = async |template: &str, json: &str| {
        client
            .render(&RenderRequest::new("p", template, Data::from_json(json).unwrap()))
            .idempotency_key("k")
            .await
    };
    send("t", r#"{"a":1,"b":{"c":2,"d":3}}"#).await.unwrap();
    assert!(send("t", r#"{"b":{"d":3,"c":2},"a":1}"#).await.unwrap().replayed());
    for error in [
        send("t", r#"{"a":2,"b":{"c":2,"d":3}}"#).await,
        send("u", r#"{"a":1,"b":{"c":2,"d":3}}"#).await,
    ]
    .map(Result::unwrap_err)
    {
        assert_eq!((error.kind(), error.may_have_stored()), (ErrorKind::Conflict, false));
    }
    assert_eq!(world.renders_sent(), 1);
}

async fn deleted_document_gives_its_error_and_no_render(world: World) {
    let client = world.client();
    let id = render(&client, "k").await.unwrap().into_inner().document_id;
    client.delete_document(&id).await.unwrap();
    let error = render(&client, "k").await.unwrap_err();
    assert_eq!(
        (error.api_code(), error.document_id(), world.renders_sent()),
        (Some(ErrorCode::DocumentGone), Some(&*id), 1)
    );
}

async fn racing_calls_wait_for_the_one_that_holds_the_key(world: World) {
    world.api.inject(Fault::latency(ms(200)).on("render"));
    let clients = [world.client(), world.client(), world.client()];
    let documents = try_join_all(clients.iter().cycle().take(12).map(|client| render(client, "k")))
        .await
        .unwrap();
    assert_eq!(
        (world.stored(), documents.iter().filter(|document| document.replayed()).count()),
        (1, 11)
    );
}

async fn live_holder_keeps_its_key_past_the_lease(world: World) {
    world.api.inject(Fault::latency(ms(60_000)));
    let holder = world.builder().ledger(world.ledger.clone().lease(ms(2000))).build().unwrap();
    let _call = tokio::spawn(async move { render(&holder, "k").await });
    until(|| world.stored() == 1).await;

    let other = world.client();
    let waited =
        other.render(&request()).idempotency_key("k").deadline(ms(3000)).await.unwrap_err();
    let clashed = other.render(&invoice(2)).idempotency_key("k").await.unwrap_err();
    let forgot = other.ledger().forget("k").await.unwrap_err();
    assert_eq!(
        [waited.kind(), clashed.kind(), forgot.kind()],
        [ErrorKind::Timeout, ErrorKind::Conflict, ErrorKind::Ledger]
    );
    assert_eq!((state(&other, "k").await, world.renders_sent()), (Some(EntryState::Held), 1));
}

async fn lost_response_puts_the_key_in_doubt(world: World) {
    let client = world.client();
    world.api.inject(Fault::lost_answer().times(2));
    for key in ["b", "a"] {
        assert_eq!(render(&client, key).await.unwrap_err().kind(), ErrorKind::Network);
    }
    let doubted = client.ledger().in_doubt().await.unwrap();
    assert_eq!(
        doubted.iter().map(|entry| (&*entry.key, entry.possible_duplicates)).collect::<Vec<_>>(),
        [("a", 1), ("b", 1)]
    );

    let error = render(&client, "a").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.may_have_stored(), world.renders_sent()),
        (ErrorKind::InDoubt, true, 2)
    );
    assert_eq!(
        world.client().render(&invoice(2)).idempotency_key("a").await.unwrap_err().kind(),
        ErrorKind::Conflict
    );

    // A refusal does not clear an earlier doubt.
    world.api.inject(Fault::error(ErrorCode::QuotaExceeded));
    assert!(render_despite_doubt(&world.client(), "a").await.unwrap_err().may_have_stored());
    for is_replay in [false, true] {
        let document = render_despite_doubt(&world.client(), "a").await.unwrap();
        assert_eq!((document.replayed(), document.possible_duplicates()), (is_replay, 1));
    }

    assert_eq!(
        [client.ledger().forget("b").await.unwrap(), client.ledger().forget("b").await.unwrap()],
        [true, false]
    );
    assert_eq!(render(&client, "b").await.unwrap().possible_duplicates(), 0);
}

async fn refused_call_frees_its_key(world: World) {
    let client = world.client();
    world
        .api
        .inject(Fault::error(ErrorCode::RateLimitExceeded))
        .inject(Fault::error(ErrorCode::TemplateError));
    assert_eq!(render(&client, "k").await.unwrap_err().attempts(), 2);
    assert_eq!(state(&client, "k").await, None);
    assert!(!client.render(&invoice(2)).idempotency_key("k").await.unwrap().replayed());
}

async fn failed_download_leaves_the_key_done(world: World) {
    world.api.inject(Fault::cut_body().on("download"));
    let client = world.client();
    client.render_pdf(&request()).idempotency_key("k").await.unwrap_err();
    assert!(client.render_pdf(&request()).idempotency_key("k").await.unwrap().replayed());
    assert_eq!(world.stored(), 1);
}

async fn cancelled_call_is_in_doubt_only_if_it_was_in_flight(world: World) {
    let (in_flight, waiting) = (
        Fault::latency(ms(60_000)),
        Fault::error(ErrorCode::RateLimitExceeded).retry_after(ms(30_000)),
    );
    for (fault, expected) in [(in_flight, Some(EntryState::InDoubt)), (waiting, None)] {
        let (key, stored) = (format!("{expected:?}"), world.stored());
        let (token, is_waiting) = (CancellationToken::new(), CancellationToken::new());
        let signal = is_waiting.clone();
        let (client, request) =
            (world.builder().on_retry(move |_| signal.cancel()).build().unwrap(), request());
        world.api.inject(fault);
        let call = client.render(&request).idempotency_key(&key).cancel_on(token.clone());
        let (result, ()) = tokio::join!(call, async {
            until(|| world.stored() > stored || is_waiting.is_cancelled()).await;
            token.cancel();
        });
        assert_eq!(result.unwrap_err().may_have_stored(), expected.is_some());
        assert_eq!(settled_state(&client, &key).await, expected);
    }
}

async fn dropped_call_records_the_attempt_in_flight_and_starts_no_other(world: World) {
    let refusal = Fault::error(ErrorCode::RateLimitExceeded).retry_after(ms(1000));
    for (fault, expected) in [(Fault::latency(ms(1000)), Some(EntryState::Done)), (refusal, None)] {
        let (key, sent) = (format!("{expected:?}"), world.renders_sent());
        let (client, request, stop) = (world.client(), request(), CancellationToken::new());
        world.api.inject(fault);
        tokio::select! {
            _ = client.render(&request).idempotency_key(&key).stop_on(stop.clone()) => panic!("ended early"),
            () = until(|| world.renders_sent() > sent) => {}
        }
        assert!(client.shutdown(ms(30_000)).await.unwrap().is_empty());
        assert_eq!(state(&world.client(), &key).await, expected);
        assert_eq!((world.renders_sent(), stop.is_cancelled()), (sent + 1, false));
    }
}

async fn keys_are_scoped_by_url_environment_and_namespace(world: World) {
    let (client, elsewhere) = (world.client(), FakeApi::start().unwrap());
    let [rotated, live] =
        ["sandbox", "live"].map(|environment| format!("pp_{environment}_{}", "f".repeat(32)));
    client.ledger().create().await.unwrap();
    render(&client, "k").await.unwrap();
    for (builder, is_shared) in [
        (world.builder().api_key(&rotated), true),
        (world.builder().base_url(format!("{}/", world.api.url())), true),
        (world.builder().api_key(&live), false),
        (world.builder().base_url(elsewhere.url()), false),
        (world.builder().ledger(world.ledger.clone().namespace("other")), false),
    ] {
        assert_eq!(render(&builder.build().unwrap(), "k").await.unwrap().replayed(), is_shared);
    }
    assert_eq!(
        [client.set_api_key(rotated).is_ok(), client.set_api_key(live).is_ok()],
        [true, false]
    );
}

async fn pruning_removes_only_what_is_done_and_old(world: World) {
    let client = world.client();
    render(&client, "done").await.unwrap();
    world.api.inject(Fault::lost_answer());
    render(&client, "doubt").await.unwrap_err();
    for (age, removed) in [(Duration::MAX, 0), (ms(3_600_000), 0), (Duration::ZERO, 1)] {
        assert_eq!(client.ledger().prune(age).await.unwrap(), removed);
    }
    assert_eq!(
        [state(&client, "done").await, state(&client, "doubt").await],
        [None, Some(EntryState::InDoubt)]
    );
}

#[tokio::test]
async fn response_that_only_has_an_id_is_recorded_and_one_without_is_in_doubt() {
    let server = Scripted::start([
        Reply::json(200, &document_with("pageCount", json!("one"))),
        Reply::new(200, "<html>"),
    ])
    .await;
    let client = server.builder().ledger(Ledger::in_memory()).build().unwrap();
    for (key, expected) in [("a", EntryState::Done), ("b", EntryState::InDoubt)] {
        assert_eq!(render(&client, key).await.unwrap_err().kind(), ErrorKind::InvalidResponse);
        assert_eq!(state(&client, key).await, Some(expected));
    }
}

#[tokio::test]
async fn misuse_is_refused_without_showing_a_password() {
    for url in [
        "ledger.sqlite",
        "mysql://u:sesame@h/d",
        "postgres://u:sesame@h:port/d",
        "sqlite::memory:",
        "sqlite://",
    ] {
        let error = Ledger::open(url).unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidOptions && !format!("{error:?}").contains("sesame"),
            "{url}: {error:?}"
        );
    }
    let api = FakeApi::start().unwrap();
    assert!(api.builder().ledger(Ledger::in_memory().lease(Duration::ZERO)).build().is_err());
    assert!(api.client().ledger().in_doubt().await.unwrap_err().message().contains("no ledger"));
}
