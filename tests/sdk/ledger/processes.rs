//! Real processes that race, die and stall. Each is this test binary, running `worker`.

use std::{future, thread};

use futures_util::{StreamExt, stream};
use polipage::http::Extensions;
use polipage::ledger::{EntryState, Ledger};
use polipage::reqwest::{Request, Response};
use polipage::reqwest_middleware::{self, Middleware, Next};
use polipage::testing::{FakeApi, Fault};
use polipage::types::ErrorCode;
use polipage::{Client, ErrorKind, async_trait};
use rustix::process::Signal;

use super::database::{execute, file, try_execute};
use super::worker::{self, Worker};
use super::{World, on_stores, render, render_despite_doubt, settled_state, state};
use crate::support::{builder, ms, quick, until};

on_stores!([sqlite, postgres]: [
    eight_processes_racing_over_200_keys_store_200_documents,
    killed_process_leaves_a_state_of_the_table_and_nothing_is_stored_twice,
    holder_paused_before_sending_finds_its_key_taken_and_does_not_send,
    holder_paused_in_flight_is_in_doubt_until_it_wakes_and_records,
    holder_paused_in_flight_and_overtaken_reports_the_duplicate,
]);

struct HoldResponse;

#[async_trait]
impl Middleware for HoldResponse {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        next.run(request, extensions).await?;
        println!("> responded");
        future::pending().await
    }
}

#[tokio::test]
#[ignore = "the tests beside it run it, as another process"]
async fn worker() {
    let Some([role, url, ledger]) = worker::job() else { return };
    let ledger =
        Ledger::open(&ledger).unwrap().lease(ms(if role == "race" { 10_000 } else { 1000 }));
    let builder = builder(&url)
        .api_key(FakeApi::API_KEY)
        .ledger(ledger)
        .retry(quick())
        .on_retry(|_| println!("> waiting"));
    let builder = match &*role {
        "stop before sending" => builder.on_request(|_| {
            println!("> sending");
            thread::sleep(ms(60_000));
        }),
        "stop after the response" => builder.middleware(HoldResponse),
        _ => builder,
    };
    let client = builder.build().unwrap();
    if role == "race" {
        let renders = stream::iter(0..200).map(async |key| {
            render(&client, &key.to_string()).await.unwrap().into_inner().document_id
        });
        println!("> {:?}", renders.buffered(8).collect::<Vec<_>>().await);
    } else {
        let document = render(&client, &role).await.unwrap();
        println!(
            "> replayed={} duplicates={}",
            document.replayed(),
            document.possible_duplicates()
        );
    }
}

/// The role is the key too.
fn start(world: &World, role: &str) -> Worker {
    Worker::start("processes", world, role)
}

/// Pauses it at a moment when it doesn't have SQLite's lock, which would stop everyone.
async fn pause(worker: &Worker, world: &World) {
    // A paused worker never gives the lock up, and its response would arrive while we waited.
    let lock_at_once = "PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE";
    for _ in 0..20 {
        worker.stop();
        if file(world).is_none() || try_execute(&world.url, lock_at_once).await.is_ok() {
            return;
        }
        worker.signal(Signal::CONT);
        // This waits for the end of its transaction.
        execute(&world.url, "BEGIN EXCLUSIVE").await;
    }
    panic!("the worker always had the lock");
}

/// A refusal is recorded shortly after it arrives.
async fn until_refusal_is_written(client: &Client, key: &str) {
    for _ in 0..3000 {
        if client
            .ledger()
            .lookup(key)
            .await
            .unwrap()
            .is_none_or(|entry| entry.possible_duplicates == 0)
        {
            return;
        }
        tokio::time::sleep(ms(20)).await;
    }
    panic!("`{key}` kept its doubt");
}

async fn eight_processes_racing_over_200_keys_store_200_documents(world: World) {
    let mut views = Vec::new();
    for mut worker in [(); 8].map(|()| start(&world, "race")) {
        views.push(worker.next_line().await);
    }
    views.dedup();
    assert_eq!((views.len(), world.stored(), world.renders_sent()), (1, 200, 200));
}

async fn killed_process_leaves_a_state_of_the_table_and_nothing_is_stored_twice(world: World) {
    let client = world.client();
    for (role, fault, expected, stored) in [
        (
            "stop in a wait",
            Some(Fault::error(ErrorCode::RateLimitExceeded).retry_after(ms(30_000))),
            None,
            1,
        ),
        ("stop before sending", None, Some(EntryState::InDoubt), 0),
        ("stop in flight", Some(Fault::latency(ms(60_000))), Some(EntryState::InDoubt), 1),
        ("stop after the response", None, Some(EntryState::InDoubt), 1),
        ("finish", None, Some(EntryState::Done), 1),
    ] {
        let before = world.stored();
        fault.map(|fault| world.api.inject(fault));
        let mut worker = start(&world, role);
        if role == "stop in flight" {
            until(|| world.stored() > before).await;
        } else {
            worker.next_line().await;
        }
        if expected.is_none() {
            until_refusal_is_written(&client, role).await;
        }
        worker.kill().await;

        assert_eq!(settled_state(&client, role).await, expected, "{role}");
        let failure = render(&client, role).await.err().map(|error| error.kind());
        assert_eq!(
            (failure, world.stored() - before),
            ((expected == Some(EntryState::InDoubt)).then_some(ErrorKind::InDoubt), stored),
            "{role}"
        );
    }
}

async fn holder_paused_before_sending_finds_its_key_taken_and_does_not_send(world: World) {
    world.api.inject(Fault::error(ErrorCode::RateLimitExceeded).retry_after(ms(3000)));
    let (client, mut worker) = (world.client(), start(&world, "k"));
    assert_eq!(worker.next_line().await, "waiting");
    until_refusal_is_written(&client, "k").await;
    pause(&worker, &world).await;

    assert!(!render(&client, "k").await.unwrap().replayed());
    worker.signal(Signal::CONT);
    assert_eq!((&*worker.next_line().await, world.stored()), ("replayed=true duplicates=0", 1));
}

async fn paused_in_flight(world: &World) -> Worker {
    world.api.inject(Fault::latency(ms(3000)));
    let worker = start(world, "k");
    until(|| world.stored() == 1).await;
    pause(&worker, world).await;
    assert_eq!(render(&world.client(), "k").await.unwrap_err().kind(), ErrorKind::InDoubt);
    worker
}

async fn holder_paused_in_flight_is_in_doubt_until_it_wakes_and_records(world: World) {
    let mut worker = paused_in_flight(&world).await;
    worker.signal(Signal::CONT);
    assert_eq!(worker.next_line().await, "replayed=false duplicates=0");
    assert_eq!((state(&world.client(), "k").await, world.stored()), (Some(EntryState::Done), 1));
}

async fn holder_paused_in_flight_and_overtaken_reports_the_duplicate(world: World) {
    let mut worker = paused_in_flight(&world).await;
    let second = render_despite_doubt(&world.client(), "k").await.unwrap();
    worker.signal(Signal::CONT);
    assert_eq!(
        (second.possible_duplicates(), &*worker.next_line().await),
        (1, "replayed=false duplicates=1")
    );
    assert_eq!(render(&world.client(), "k").await.unwrap().document_id, second.document_id);
}
