//! Tenants: each has its own limits, and none can starve another.

use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use polipage::{Client, ErrorKind, Pacing};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::support::{Canned, KEY, Reply, ms};

#[tokio::test(start_paused = true)]
async fn tenant_has_its_own_key_pacing_and_budget_however_often_it_is_made() {
    let server = Canned::new([Reply::error(500, "INTERNAL_ERROR")]);
    let client = server.builder().pacing(Pacing::limit(2, ms(60_000))).retry_budget(1);
    let client = client.build().unwrap();
    let attempts = async |name| {
        client
            .tenant(name, format!("key of {name}"))
            .unwrap()
            .get_me()
            .await
            .unwrap_err()
            .attempts()
    };
    assert_eq!([attempts("a").await, attempts("b").await, attempts("a").await], [2, 2, 1]);

    let times = server.times();
    assert!(times[2] == times[1] && times[4] >= times[0] + ms(60_000), "{times:?}");
    let keys = server.each(|request| request.headers()["authorization"].clone());
    assert_eq!([&keys[0], &keys[2]], ["Bearer key of a", "Bearer key of b"]);
    for (name, key) in [(" ", KEY), (&*"x".repeat(257), KEY), ("a", "")] {
        assert_eq!(client.tenant(name, key).unwrap_err().kind(), ErrorKind::InvalidOptions);
    }
}

/// Each call fetches the document `TENANT-NUMBER`.
fn start_calls(calls: &mut JoinSet<()>, client: &Client, tenant: &str, count: usize) {
    for number in 0..count {
        let (client, id) = (client.tenant(tenant, KEY).unwrap(), format!("{tenant}-{number}"));
        calls.spawn(async move { drop(client.get_document(&id).await.unwrap()) });
    }
}

fn fetched(server: &Canned) -> Vec<String> {
    server.each(|request| request.url().path()["/v1/documents/".len()..].to_owned())
}

#[tokio::test(start_paused = true)]
async fn call_goes_out_within_one_round_though_another_tenant_has_10_000_waiting() {
    const IN_FLIGHT: usize = 512;
    let server = Canned::serving(|_, _| (Reply::document(), ms(1000)));
    let (client, mut calls) = (server.builder().build().unwrap(), JoinSet::new());
    start_calls(&mut calls, &client, "big", IN_FLIGHT + 10_000);
    sleep(ms(500)).await;
    start_calls(&mut calls, &client, "small", 1);
    calls.join_all().await;

    let mut fetched = fetched(&server);
    // The first slot that comes free is the big tenant's, which was waiting already.
    assert_eq!(fetched.remove(IN_FLIGHT + 1), "small-0");
    assert_eq!(server.times()[IN_FLIGHT + 1], ms(1000));
    assert!(fetched.into_iter().eq((0..IN_FLIGHT + 10_000).map(|number| format!("big-{number}"))));
}

#[tokio::test(start_paused = true)]
async fn tenants_take_turns_and_calls_that_gave_up_cost_none() {
    let server = Canned::serving(|_, _| (Reply::document(), ms(1000)));
    let (client, mut calls) = (server.builder().max_in_flight(1).build().unwrap(), JoinSet::new());
    start_calls(&mut calls, &client, "a", 4);
    sleep(ms(1)).await;
    let short_timeout = client.tenant("b", KEY).unwrap();
    join_all((0..50).map(|_| short_timeout.get_document("never").deadline(ms(10)).into_future()))
        .await;
    start_calls(&mut calls, &client, "b", 2);
    start_calls(&mut calls, &client, "c", 1);
    calls.join_all().await;
    assert_eq!(fetched(&server), ["a-0", "a-1", "b-0", "c-0", "a-2", "b-1", "a-3"]);
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_not_polled_do_not_block_their_tenant_while_another_is_busy() {
    let server = Canned::serving(|_, _| (Reply::document(), ms(1000)));
    let (client, mut busy) = (server.builder().max_in_flight(4).build().unwrap(), JoinSet::new());
    start_calls(&mut busy, &client, "busy", 2000);
    sleep(ms(1)).await;
    let calls = stream::iter(0..5).map(|_| client.get_document("a").into_future());
    let mut calls = calls.buffer_unordered(5);
    let nested = async {
        while calls.next().await.is_some() {
            client.get_document("b").await.unwrap();
        }
    };
    // The busy tenant has work for 500 s.
    timeout(Duration::from_secs(300), nested).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn limits_are_forgotten_only_of_a_tenant_that_has_been_idle_for_long() {
    let server = Canned::new([Reply::error(500, "INTERNAL_ERROR")]);
    let client = server.builder().retry_budget(1).build().unwrap();
    let has_budget =
        async |name| client.tenant(name, KEY).unwrap().get_me().await.unwrap_err().attempts() == 2;
    let (_held, let_go) = (client.tenant("held", KEY), client.tenant("let go", KEY));
    for name in ["idle", "held", "let go"] {
        assert!(has_budget(name).await);
    }
    sleep(Duration::from_mins(90)).await;
    drop(let_go);
    sleep(Duration::from_mins(30)).await;
    let budgets = [has_budget("idle").await, has_budget("held").await, has_budget("let go").await];
    assert_eq!(budgets, [true, false, false]);
}

#[tokio::test(start_paused = true)]
async fn idle_tenant_still_keeps_to_a_limit_for_the_day() {
    const DAY: Duration = Duration::from_hours(24);
    let server = Canned::new([Reply::document()]);
    let client = server.builder().pacing(Pacing::limit(1, DAY)).build().unwrap();
    for _ in 0..2 {
        client.tenant("a", KEY).unwrap().get_document("a").await.unwrap();
        sleep(Duration::from_hours(5)).await;
    }
    assert!(server.times()[1] >= DAY);
}
