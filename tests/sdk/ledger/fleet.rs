//! Processes under production traffic, on one ledger. Each is this test binary, running `worker`.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use polipage::ledger::Ledger;
use polipage::testing::{FakeApi, Fault};
use polipage::{CancellationToken, Client, ErrorKind};
use rustix::process::Signal;
use sqlx::{Connection, PgConnection};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use super::cluster::Cluster;
use super::worker::{self, Worker};
use super::{World, render};
use crate::support::{builder, ms, quick, request, until};

const TENANTS: usize = 200;
const JOBS: usize = 2400;
const BURST: usize = 20_000;
const BOUND: usize = 100;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "the tests beside it run it, as another process"]
async fn worker() {
    let Some([role, url, ledger]) = worker::job() else { return };
    let ledger = Ledger::open(&ledger).unwrap();
    let builder = builder(&url).api_key(FakeApi::API_KEY).retry(quick());
    if role == "burst" {
        let builder = builder.ledger(ledger.lease(ms(1000))).max_in_flight(BOUND);
        burst(&builder.build().unwrap()).await;
    } else {
        replica(&builder.ledger(ledger).build().unwrap()).await;
    }
}

async fn burst(client: &Client) {
    let calls = (0..BURST).map(|key| {
        let client = client.clone();
        tokio::spawn(async move { render(&client, &key.to_string()).await.map(drop) })
    });
    for result in join_all(calls).await {
        result.unwrap().unwrap();
    }
}

/// Every replica is given every job, as by a queue that delivers too often. It stops on SIGTERM.
async fn replica(client: &Client) {
    let (stop, mut terminate) =
        (CancellationToken::new(), signal(SignalKind::terminate()).unwrap());
    let stopper = stop.clone();
    tokio::spawn(async move { terminate.recv().await.map(|()| stopper.cancel()) });
    println!("> started");

    let request = request();
    let job = async |number: usize| loop {
        let tenant = client.tenant((number % TENANTS).to_string(), FakeApi::API_KEY).unwrap();
        let call = tenant.render(&request).idempotency_key(number.to_string());
        match call.stop_on(stop.clone()).await {
            Ok(_) => return 1,
            Err(error) if error.kind() == ErrorKind::Aborted => return 0,
            // It was not sent, so the queue delivers it again.
            Err(error) if error.kind() == ErrorKind::Ledger => sleep(ms(100)).await,
            Err(error) => panic!("job {number}: {error}"),
        }
    };
    let done =
        stream::iter(0..JOBS).map(job).buffer_unordered(TENANTS).collect::<Vec<usize>>().await;
    let left = client.shutdown(ms(30_000)).await.unwrap();
    println!("> {} done, clean: {}", done.iter().sum::<usize>(), left.is_empty());
}

async fn start_replica(world: &World) -> Worker {
    let mut worker = Worker::start("fleet", world, "replica");
    assert_eq!(worker.next_line().await, "started");
    worker
}

/// Each job has one document, the ledger has its id, and nothing is in doubt.
async fn assert_all_paid_once(world: &World) {
    let (client, documents) = (world.client(), world.api.documents());
    let keys: HashSet<_> = documents.iter().map(|it| it.idempotency_key.clone().unwrap()).collect();
    assert_eq!((documents.len(), keys.len()), (JOBS, JOBS));
    let checks = documents.iter().map(async |document| {
        let key = document.idempotency_key.as_deref().unwrap();
        let tenant = (key.parse::<usize>().unwrap() % TENANTS).to_string();
        let tenant = client.tenant(tenant, FakeApi::API_KEY).unwrap();
        let entry = tenant.ledger().lookup(key).await.unwrap().unwrap();
        assert_eq!(
            (entry.document_id.as_ref(), entry.possible_duplicates),
            (Some(&document.document_id), 0)
        );
    });
    join_all(checks).await;
}

/// Runs the query `count` with pauses until `work` ends. Returns its maximum and `work`'s result.
async fn most_during<T>(
    cluster: &Cluster,
    count: &'static str,
    pause: Duration,
    work: impl Future<Output = T>,
) -> (usize, T) {
    let mut monitor = PgConnection::connect(&cluster.url()).await.unwrap();
    let mut most = 0;
    let watch = async {
        loop {
            most = most
                .max(sqlx::query_scalar::<_, i64>(count).fetch_one(&mut monitor).await.unwrap());
            sleep(pause).await;
        }
    };
    let output = tokio::select! {
        output = work => output,
        never = watch => never,
    };
    (most.try_into().unwrap(), output)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL and PgBouncer"]
async fn postgres_serves_200_tenants_on_3_processes_with_few_connections() {
    for is_pooled in [false, true] {
        let cluster = Cluster::start();
        let world = World::at(&if is_pooled { cluster.pooled_url().await } else { cluster.url() });
        let count =
            "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'";
        let replicas = [(); 3].map(async |()| start_replica(&world).await.next_line().await);
        let (most, lines) = most_during(&cluster, count, ms(20), join_all(replicas)).await;
        assert_eq!(lines, ["2400 done, clean: true"; 3]);
        println!("at most {most} connections");
        assert!((1..=9).contains(&most), "{most} connections");
        assert_all_paid_once(&world).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL and PgBouncer"]
async fn postgres_crash_and_a_rolling_deploy_lose_no_id_and_leave_no_doubt() {
    for is_pooled in [false, true] {
        let cluster = Cluster::start();
        let world = World::at(&if is_pooled { cluster.pooled_url().await } else { cluster.url() });
        world.api.inject(Fault::latency(ms(500)).on("render").always());
        let old = [start_replica(&world).await, start_replica(&world).await];

        until(|| world.stored() > 300).await;
        cluster.pg_ctl("restart -m immediate");
        let mut new = Vec::new();
        for mut replica in old {
            let before = world.stored();
            until(|| world.stored() > before).await;
            new.push(start_replica(&world).await);
            replica.signal(Signal::TERM);
            let line = replica.next_line().await;
            assert!(line.ends_with("clean: true") && !line.starts_with("2400"), "{line}");
        }
        for mut replica in new {
            assert_eq!(replica.next_line().await, "2400 done, clean: true");
        }
        assert_all_paid_once(&world).await;
    }
}

/// Kills a burst at three moments, and then lets one finish.
async fn check_burst(world: impl AsyncFn() -> World) {
    for moment in [1, 700, 5000] {
        let world = world().await;
        // The first render hangs, so that a kill between two commits finds a key in flight too.
        world.api.inject(Fault::latency(ms(3_600_000)).on("render"));
        let mut worker = Worker::start("fleet", &world, "burst");
        until(|| world.api.requests().len() >= moment).await;
        worker.kill().await;
        // This waits until its leases have expired.
        sleep(ms(1500)).await;
        let doubts = world.client().ledger().in_doubt().await.unwrap().len();
        println!("killed at {} documents: {doubts} in doubt", world.stored());
        assert!((1..=BOUND).contains(&doubts), "{doubts} in doubt");
    }
    let world = world().await;
    burst(&world.client()).await;
    assert_eq!(world.stored(), BURST);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes a minute"]
async fn sqlite_takes_20_000_calls_at_once_and_a_kill_leaves_few_in_doubt() {
    check_burst(async || World::new("sqlite").await).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_takes_20_000_calls_at_once_and_a_kill_leaves_few_in_doubt() {
    let cluster = Cluster::start();
    // Each fake API has a base URL, and so a scope, of its own.
    check_burst(async || World::at(&cluster.url())).await;
}

/// Each count is what a kill at that moment would leave in doubt.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts PostgreSQL"]
async fn postgres_burst_stays_within_its_bound_while_renewals_lock_its_rows() {
    let cluster = Cluster::start();
    let world = World::at(&cluster.url());
    let ledger = world.ledger.clone().lease(ms(200));
    let client = world.builder().ledger(ledger).max_in_flight(BOUND).build().unwrap();
    // This makes the tables.
    client.ledger().lookup("any").await.unwrap();

    let count = "SELECT count(*) FROM polipage_ledger WHERE document_id IS NULL";
    let (most, ()) = most_during(&cluster, count, ms(1), burst(&client)).await;
    assert!((1..=BOUND).contains(&most), "{most} claims were open at once");
}
