//! Ledgers that releases wrote. Never remake a fixture: a new format gets one more beside it.

use std::fs;

use futures_util::future::join_all;
use polipage::Client;
use polipage::ledger::{EntryState, Ledger, RecordKind};

use super::database::{execute, file, try_execute};
use super::{World, on_stores, render};
use crate::support::{builder, request};

on_stores!([sqlite, postgres]: [
    ledger_of_format_1_opens_intact_though_many_open_it_at_once,
    statements_of_an_older_client_fail_on_an_upgraded_ledger,
    upgrade_that_fails_changes_nothing,
    ledger_that_has_live_entries_needs_no_creating,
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

async fn assert_is_intact(client: &Client) {
    for (key, state, document_id, duplicates) in [
        ("done", EntryState::Done, Some("doc_1"), 0),
        ("done after a retry", EntryState::Done, Some("doc_1"), 1),
        ("in doubt", EntryState::InDoubt, None, 1),
        ("died in flight", EntryState::InDoubt, None, 1),
    ] {
        let entry = client.ledger().lookup(key).await.unwrap().unwrap();
        let found = (entry.state, entry.document_id.as_deref(), entry.possible_duplicates);
        assert_eq!((found, entry.is_for(&request())), ((state, document_id, duplicates), true));
    }
}

async fn ledger_of_format_1_opens_intact_though_many_open_it_at_once(world: World) {
    load_format_1(&world).await;
    let clients = [(); 8].map(|()| fixture_client(&world.url));
    join_all(clients.iter().map(assert_is_intact)).await;
    super::resolve(clients[0].ledger(), "in doubt", None).await.unwrap();
    assert_eq!(clients[1].ledger().history("in doubt").await.unwrap().len(), 2);
}

/// It has checked the version when it started, and names `input_hash` whenever it reads or claims a key.
async fn statements_of_an_older_client_fail_on_an_upgraded_ledger(world: World) {
    load_format_1(&world).await;
    let read = "SELECT input_hash FROM polipage_ledger";
    execute(&world.url, read).await;
    render(&world.client(), "new").await.unwrap();
    assert!(try_execute(&world.url, read).await.is_err());
    // One that starts now is refused by the version.
    execute(&world.url, "INSERT INTO polipage_ledger_version SELECT NULL FROM polipage_ledger_version WHERE version <> 3").await;
}

async fn ledger_that_has_live_entries_needs_no_creating(world: World) {
    load_format_1(&world).await;
    let scope = r#"'["https://live.example","live","a\u0000"]'"#;
    execute(&world.url, &format!("UPDATE polipage_ledger SET scope = {scope} WHERE doubts > 0"))
        .await;
    assert_eq!(world.client().ledger().base_urls().await.unwrap(), ["https://live.example"]);
}

/// A trigger stands in for a kill or a full disk, at the upgrade's last step.
async fn upgrade_that_fails_changes_nothing(world: World) {
    load_format_1(&world).await;
    let (fail, repair) = match file(&world) {
        Some(_) => (
            "CREATE TRIGGER fail BEFORE UPDATE ON polipage_ledger_version BEGIN SELECT RAISE(FAIL, 'scripted'); END",
            "DROP TRIGGER fail",
        ),
        None => (
            "ALTER TABLE polipage_ledger_version ADD CONSTRAINT scripted CHECK (version = 1)",
            "ALTER TABLE polipage_ledger_version DROP CONSTRAINT scripted",
        ),
    };
    execute(&world.url, fail).await;
    let client = fixture_client(&world.url);
    assert!(client.ledger().lookup("done").await.unwrap_err().message().contains("scripted"));
    execute(&world.url, "SELECT input_hash, pdf_sha256 FROM polipage_ledger").await;
    execute(&world.url, repair).await;
    assert_is_intact(&client).await;
}

#[tokio::test]
async fn read_only_ledger_that_needs_an_upgrade_names_the_fix() {
    let world = World::new("sqlite").await;
    load_format_1(&world).await;
    let client = fixture_client(&format!("{}?mode=ro", world.url));
    assert!(client.ledger().lookup("done").await.unwrap_err().message().contains("use a copy"));
}

#[tokio::test]
async fn ledger_of_format_2_opens_intact() {
    use RecordKind::{Done, Reissued, Resolved, Unknown};

    let world = World::new("sqlite").await;
    fs::write(file(&world).unwrap(), include_bytes!("../../fixtures/ledger-2.sqlite")).unwrap();
    let client = fixture_client(&world.url);
    assert_is_intact(&client).await;
    let tenant = client.tenant("acme", crate::support::KEY).unwrap();
    let history = tenant.ledger().history("corrected").await.unwrap();
    let history: Vec<_> = history.iter().map(|it| (it.kind, it.document_id.as_deref())).collect();
    let [first, second] = [Some("doc_1"), Some("doc_2")];
    assert_eq!(history, [(Unknown, None), (Resolved, first), (Reissued, first), (Done, second)]);
}
