//! Stored ledgers: old, newer, foreign, locked, read-only and gone.

use std::{env, fs};

use futures_util::stream;
use polipage::batch::Job;
use polipage::ledger::{EntryState, Ledger};
use polipage::testing::Fault;
use polipage::{CancellationToken, Error, ErrorKind};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection, raw_sql};

use super::{World, on_stores, render, settled_state, state};
use crate::support::{ms, request, until};

on_stores!([sqlite, postgres]: [newer_ledger_is_refused_and_left_untouched, foreign_table_is_refused_and_left_untouched]);

pub(super) async fn create_in_postgres() -> String {
    let server = env::var("POLIPAGE_TEST_POSTGRES")
        .expect("set POLIPAGE_TEST_POSTGRES to postgres://USER@127.0.0.1:PORT");
    let name = format!("polipage_test_{}", rand::random::<u64>());
    execute(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}")).await;
    format!("{server}/{name}")
}

pub(super) async fn execute(url: &str, sql: &str) {
    try_execute(url, sql).await.unwrap();
}

pub(super) async fn try_execute(url: &str, sql: &str) -> sqlx::Result<()> {
    let sql = raw_sql(AssertSqlSafe(sql));
    if url.starts_with("sqlite") {
        let mut connection = SqliteConnection::connect(&format!("{url}?mode=rwc")).await?;
        sql.execute(&mut connection).await?;
        connection.close().await
    } else {
        sql.execute(&mut PgConnection::connect(url).await?).await.map(drop)
    }
}

pub(super) fn file(world: &World) -> Option<&str> {
    world.url.strip_prefix("sqlite://")
}

#[track_caller]
fn assert_unsent(error: &Error, cause: &str) {
    assert!(error.kind() == ErrorKind::Ledger && error.message().contains(cause), "{error}");
    assert_eq!((error.attempts(), error.may_have_stored()), (0, false));
}

async fn check_refusal(world: &World, cause: &str) {
    let contents = || file(world).map(|path| fs::read(path).unwrap());
    let (before, client) = (contents(), world.client());
    assert_unsent(&render(&client, "k").await.unwrap_err(), cause);
    client.ledger().close().await.unwrap();
    assert!(contents() == before && world.api.requests().is_empty());
}

async fn newer_ledger_is_refused_and_left_untouched(world: World) {
    execute(&world.url, "CREATE TABLE polipage_ledger_version (version BIGINT); INSERT INTO polipage_ledger_version VALUES (99)").await;
    check_refusal(&world, "it has format 99").await;
    // It would fail if the table had been made.
    execute(&world.url, "CREATE TABLE polipage_ledger (x TEXT)").await;
}

async fn foreign_table_is_refused_and_left_untouched(world: World) {
    let table = if file(&world).is_some() { "customers" } else { "polipage_ledger" };
    execute(&world.url, &format!("CREATE TABLE {table} (x TEXT)")).await;
    check_refusal(&world, "not a polipage ledger").await;
    execute(&world.url, "CREATE TABLE polipage_ledger_version (x TEXT)").await;
}

#[tokio::test]
async fn file_that_is_no_database_is_refused_and_left_untouched() {
    let world = World::new("sqlite").await;
    fs::write(file(&world).unwrap(), "number,total\n1,19.90\n").unwrap();
    check_refusal(&world, "not a database").await;
}

/// A process that is killed closes nothing, and neither does this one.
#[tokio::test]
async fn copy_of_the_one_file_has_every_entry() {
    let (world, copy) = (World::new("sqlite").await, World::new("sqlite").await);
    execute(&world.url, "PRAGMA journal_mode = WAL").await;
    let client = world.client();
    render(&client, "k").await.unwrap();
    fs::copy(file(&world).unwrap(), file(&copy).unwrap()).unwrap();
    let restored = world.builder().ledger(Ledger::open(&copy.url).unwrap()).build().unwrap();
    assert!(render(&restored, "k").await.unwrap().replayed());
    // Bytes 18 and 19 of the header are 2 in WAL mode.
    assert_eq!(fs::read(file(&world).unwrap()).unwrap()[18..20], [1, 1]);
}

#[tokio::test]
async fn ledger_stores_no_data_and_no_secret() {
    let world = World::new("sqlite").await;
    let client = world.client();
    let id = render(&client, "k").await.unwrap().into_inner().document_id;
    client.ledger().close().await.unwrap();
    let contents = String::from_utf8_lossy(&fs::read(file(&world).unwrap()).unwrap()).into_owned();
    assert_eq!(
        [&*id, "number", "invoice", "pp_", "signature"].map(|text| contents.contains(text)),
        [true, false, false, false, false]
    );
}

#[tokio::test]
async fn read_only_file_replays_but_renders_nothing() {
    let world = World::new("sqlite").await;
    render(&world.client(), "old").await.unwrap();
    let client = world
        .builder()
        .ledger(Ledger::open(&format!("{}?mode=ro", world.url)).unwrap())
        .build()
        .unwrap();
    assert!(render(&client, "old").await.unwrap().replayed());
    assert_unsent(&render(&client, "new").await.unwrap_err(), "readonly");
}

async fn lock(world: &World) -> SqliteConnection {
    let mut connection = SqliteConnection::connect(&world.url).await.unwrap();
    raw_sql("BEGIN IMMEDIATE").execute(&mut connection).await.unwrap();
    connection
}

/// The store fails while one render is in flight and another is yet to start.
pub(super) async fn check_outage<T>(
    world: &World,
    cause: &str,
    fail: impl AsyncFnOnce() -> T,
    recover: impl AsyncFnOnce(T),
) {
    let client = world.builder().ledger(world.ledger.clone().lease(ms(60_000))).build().unwrap();
    let before = render(&client, "before").await.unwrap();
    world.api.inject(Fault::latency(ms(2000)));
    let (during, (outage, after)) = tokio::join!(render(&client, "during"), async {
        until(|| world.stored() == 2).await;
        (fail().await, render(&client, "after").await)
    });
    assert_unsent(&after.unwrap_err(), cause);
    recover(outage).await;

    assert_eq!(settled_state(&client, "during").await, Some(EntryState::Done));
    for (key, document) in [("before", before), ("during", during.unwrap())] {
        assert_eq!(render(&client, key).await.unwrap().document_id, document.document_id);
    }
    assert_eq!((state(&client, "after").await, world.stored()), (None, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn locked_file_gives_a_clear_error_and_loses_no_document() {
    let world = World::new("sqlite").await;
    check_outage(
        &world,
        "database is locked",
        async || lock(&world).await,
        async |connection| connection.close().await.unwrap(),
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn graceful_stop_waits_for_a_slow_ledger_to_record_the_document() {
    let (world, stop) = (World::new("sqlite").await, CancellationToken::new());
    let client = world.client();
    world.api.inject(Fault::latency(ms(1000)));
    let batch = client.batch(stream::iter([Job::new("k", request())])).stop_on(stop.clone());
    let run = async {
        batch.run().next().await.unwrap().result.unwrap();
        state(&world.client(), "k").await
    };
    let (state, ()) = tokio::join!(run, async {
        until(|| world.stored() == 1).await;
        stop.cancel();
        let connection = lock(&world).await;
        tokio::time::sleep(ms(2500)).await;
        connection.close().await.unwrap();
    });
    assert_eq!(state, Some(EntryState::Done));
}

#[test]
fn postgres_url_that_would_show_a_password_is_refused() {
    for rest in [
        "me:1234/sesame@127.0.0.1/db",
        "me:1234?sesame@127.0.0.1/db",
        "me:1234?x=sesame@127.0.0.1/db",
        "me:1234#sesame@127.0.0.1/db",
        "me@127.0.0.1/db?sslpassword=sesame",
    ] {
        let error = Ledger::open(&format!("postgres://{rest}")).unwrap_err();
        assert!(!format!("{error:?}").contains("sesame"), "{error}");
    }
    for rest in ["me:a%2Fb@127.0.0.1/db?sslmode=require", "127.0.0.1/db?user=me@x&password=a@b"] {
        assert!(Ledger::open(&format!("postgres://{rest}")).is_ok(), "{rest}");
    }
}

#[tokio::test]
#[ignore = "needs a server, named by POLIPAGE_TEST_POSTGRES"]
async fn pages_have_each_key_once_where_postgres_sorts_by_a_language() {
    let server = env::var("POLIPAGE_TEST_POSTGRES").unwrap();
    let name = format!("polipage_test_{}", rand::random::<u64>());
    let options = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'";
    execute(&format!("{server}/postgres"), &format!("CREATE DATABASE {name} {options}")).await;
    let world = World::at(&format!("{server}/{name}"));
    let (client, keys) = (world.client(), ["a", "B", "c", "D"]);
    for key in keys {
        render(&client, key).await.unwrap();
    }

    let (mut listed, mut cursor) = (Vec::new(), None);
    for _ in keys {
        let page = client.ledger().list(cursor.as_deref(), 1).await.unwrap();
        listed.extend(page.entries.into_iter().map(|entry| entry.key));
        cursor = page.next;
    }
    assert_eq!(listed, keys);
}
