//! Ledgers that releases wrote. Never remake a fixture: a new format gets one more beside it.

use std::fs;

use futures_util::future::join_all;
use polipage::Client;
use polipage::ledger::{EntryState, Ledger, RecordKind};

use super::database::{execute, file};
use super::{World, on_stores, render, state};
use crate::support::{builder, request};

on_stores!([sqlite, postgres]: [
    ledger_of_format_1_opens_whole_though_many_open_it_at_once,
    client_of_format_1_can_still_use_a_migrated_ledger,
]);

async fn load_format_1(world: &World) {
    match file(world) {
        Some(path) => fs::write(path, include_bytes!("../../fixtures/ledger-1.sqlite")).unwrap(),
        None => execute(&world.url, include_str!("../../fixtures/ledger-1.postgres.sql")).await,
    }
}

fn fixture_client(url: &str) -> Client {
    let ledger = Ledger::open(url).unwrap().namespace("fixture");
    builder("http://127.0.0.1:1").ledger(ledger).build().unwrap()
}

async fn assert_is_whole(client: &Client) {
    for (key, state, document_id, unaccounted) in [
        ("done", EntryState::Done, Some("doc_1"), 0),
        ("done after a retry", EntryState::Done, Some("doc_1"), 1),
        ("in doubt", EntryState::InDoubt, None, 1),
        ("died in flight", EntryState::InDoubt, None, 1),
    ] {
        let entry = client.ledger().lookup(key).await.unwrap().unwrap();
        let found = (entry.state, entry.document_id.as_deref(), entry.unaccounted);
        assert_eq!((found, entry.is_for(&request())), ((state, document_id, unaccounted), true));
    }
}

async fn ledger_of_format_1_opens_whole_though_many_open_it_at_once(world: World) {
    load_format_1(&world).await;
    let clients = [(); 8].map(|()| fixture_client(&world.url));
    join_all(clients.iter().map(assert_is_whole)).await;
    clients[0].ledger().resolve("in doubt", None).await.unwrap();
    assert_eq!(clients[1].ledger().history("in doubt").await.unwrap().len(), 1);
}

/// It reads the version, and names the columns that it knows.
async fn client_of_format_1_can_still_use_a_migrated_ledger(world: World) {
    load_format_1(&world).await;
    let client = world.client();
    render(&client, "new").await.unwrap();
    let insert = "
        INSERT INTO polipage_ledger (scope, idempotency_key, input_hash, document_id, pdf_sha256,
            doubts, holder, lease_until, updated_at, revision)
        SELECT scope, 'old', input_hash, document_id, NULL, 0, NULL, 0, 0, 1
        FROM polipage_ledger, polipage_ledger_version WHERE idempotency_key = 'new' AND version = 1";
    execute(&world.url, insert).await;
    assert_eq!(state(&client, "old").await, Some(EntryState::Done));
}

#[tokio::test]
async fn read_only_ledger_of_format_1_opens_whole() {
    let world = World::new("sqlite").await;
    load_format_1(&world).await;
    assert_is_whole(&fixture_client(&format!("{}?mode=ro", world.url))).await;
}

#[tokio::test]
async fn ledger_of_format_2_opens_whole() {
    use RecordKind::{Done, Reissued, Resolved, Unknown};

    let world = World::new("sqlite").await;
    fs::write(file(&world).unwrap(), include_bytes!("../../fixtures/ledger-2.sqlite")).unwrap();
    let client = fixture_client(&world.url);
    assert_is_whole(&client).await;
    let tenant = client.tenant("acme", crate::support::KEY).unwrap();
    let history = tenant.ledger().history("corrected").await.unwrap();
    let history: Vec<_> = history.iter().map(|it| (it.kind, it.document_id.as_deref())).collect();
    let [first, second] = [Some("doc_1"), Some("doc_2")];
    assert_eq!(history, [(Unknown, None), (Resolved, first), (Reissued, first), (Done, second)]);
}
