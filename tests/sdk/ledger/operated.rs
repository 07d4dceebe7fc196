//! PostgreSQL as it is really operated. Each test starts a server of its own.

use futures_util::future::try_join_all;
use polipage::ledger::{EntryState, Ledger};
use polipage::testing::Fault;

use super::cluster::Cluster;
use super::database::{check_outage, execute};
use super::{World, render, state};
use crate::support::until;

async fn start() -> (Cluster, World) {
    let cluster = Cluster::start();
    let world = World::at(&cluster.url());
    (cluster, world)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_ledger_is_found_behind_a_new_schema_on_the_search_path() {
    let (_cluster, world) = start().await;
    let old = world.client();
    render(&old, "k").await.unwrap();
    // The default search path starts with the user's name.
    execute(&world.url, "CREATE SCHEMA polipage").await;
    for client in [old, world.client()] {
        assert!(render(&client, "k").await.unwrap().replayed());
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_defaults_change_neither_durability_nor_isolation() {
    let (_cluster, world) = start().await;
    render(&world.client(), "first").await.unwrap();
    let set_up = "
        ALTER DATABASE postgres SET synchronous_commit = off;
        ALTER DATABASE postgres SET default_transaction_isolation = serializable;
        CREATE FUNCTION check_settings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            ASSERT current_setting('synchronous_commit') = 'on', 'not durable';
            RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT OR UPDATE ON polipage_ledger
            INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION check_settings()";
    execute(&world.url, set_up).await;

    let clients = [(); 4].map(|()| world.client());
    let keys: Vec<_> = (0..100).map(|key| key.to_string()).collect();
    let renders = clients.iter().flat_map(|client| keys.iter().map(|key| render(client, key)));
    try_join_all(renders).await.unwrap();
    assert_eq!(world.stored(), 101);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_sessions_that_are_read_only_or_ended_are_replaced() {
    let (_cluster, world) = start().await;
    render(&world.client(), "old").await.unwrap();
    let read_only = "ALTER DATABASE postgres SET default_transaction_read_only";
    execute(&world.url, &format!("{read_only} = on")).await;
    let client = world.client();
    assert!(render(&client, "old").await.unwrap().replayed());

    execute(&world.url, &format!("SET TRANSACTION READ WRITE; {read_only} = off")).await;
    render(&client, "after a failover").await.unwrap();

    let end_sessions = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
    execute(&world.url, end_sessions).await;
    render(&client, "after a drop").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_ledger_works_under_a_publication_of_all_tables() {
    let (_cluster, world) = start().await;
    execute(&world.url, "CREATE PUBLICATION everything FOR ALL TABLES").await;
    render(&world.client(), "k").await.unwrap();
    // This fails on a table with no key.
    let touch = "UPDATE polipage_ledger_version SET version = 3";
    execute(&world.url, touch).await;
}

const GRANT: &str = "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app";

async fn as_role_that_owns_nothing(cluster: &Cluster) -> World {
    let set_up = "CREATE ROLE app LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC";
    execute(&cluster.url(), set_up).await;
    World::at(&cluster.url().replace("polipage@", "app@"))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_role_that_may_not_create_tables_is_pointed_to_the_schema() {
    let cluster = Cluster::start();
    let world = as_role_that_owns_nothing(&cluster).await;
    let client = world.client();
    let error = render(&client, "k").await.unwrap_err();
    assert!(error.message().contains("Ledger::postgres_schema"), "{error}");

    execute(&cluster.url(), &format!("{0} {0} {GRANT}", Ledger::postgres_schema())).await;
    render(&client, "k").await.unwrap();
    assert_eq!(client.ledger().history("k").await.unwrap().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_role_that_may_not_upgrade_is_pointed_to_the_sql_and_keeps_its_grants() {
    let cluster = Cluster::start();
    let world = as_role_that_owns_nothing(&cluster).await;
    let fixture = include_str!("../../fixtures/ledger-1.postgres.sql");
    execute(
        &cluster.url(),
        &format!("{fixture} {GRANT}; CREATE PUBLICATION everything FOR ALL TABLES"),
    )
    .await;

    let client = world.client();
    let error = render(&client, "k").await.unwrap_err();
    assert!(
        error.message().contains("cannot be upgraded") && world.api.requests().is_empty(),
        "{error}"
    );
    execute(&cluster.url(), &Ledger::postgres_schema().repeat(2)).await;
    render(&client, "k").await.unwrap();
    assert_eq!(state(&client, "k").await, Some(EntryState::Done));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_that_stays_down_leaves_shutdown_to_name_the_document() {
    let (cluster, world) = start().await;
    let client = world.client();
    world.api.inject(Fault::latency(crate::support::ms(2000)));
    let (document, ()) = tokio::join!(render(&client, "k"), async {
        until(|| world.stored() == 1).await;
        cluster.pg_ctl("stop -m immediate");
    });
    let left = client.shutdown(crate::support::ms(100)).await.unwrap();
    assert_eq!(left.keys[0].document_id.as_ref(), Some(&document.unwrap().document_id));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_restarting_gives_a_clear_error_and_loses_no_document() {
    // After a crash, the shared server would sync every other test's database.
    let (cluster, world) = start().await;
    check_outage(
        &world,
        "no connection to the database",
        async || cluster.pg_ctl("stop -m immediate"),
        async |()| cluster.pg_ctl("start"),
    )
    .await;
}
