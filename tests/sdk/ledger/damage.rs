//! Rows that are damaged, and leases that have gone wrong.

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::join_all;
use polipage::async_trait;
use polipage::batch::Job;
use polipage::http::Extensions;
use polipage::ledger::{EntryState, Refusal};
use polipage::reqwest::{Request, Response};
use polipage::reqwest_middleware::{self, Middleware, Next};
use polipage::testing::Fault;
use polipage::{Client, Error};
use tokio::sync::Notify;

use super::database::{execute, file};
use super::{World, on_stores, render, settled_state, state};
use crate::support::{KEY, ms, quick, request};

on_stores!([sqlite, postgres]: [
    damaged_entry_fails_its_own_key_by_name_and_no_other,
    document_that_a_damaged_entry_cannot_take_is_named_and_holds_nobody_up,
    call_that_sends_after_its_doubt_was_cleared_is_in_doubt_again,
    lease_far_in_the_future_runs_out_as_any_other,
]);

async fn set(world: &World, assignment: &str) {
    execute(
        &world.url,
        &format!("UPDATE polipage_ledger SET {assignment} WHERE idempotency_key = 'k'"),
    )
    .await;
}

async fn damaged_entry_fails_its_own_key_by_name_and_no_other(world: World) {
    let client = world.client();
    let other = client.tenant("other", KEY).unwrap();
    let mut damages =
        vec!["facts = '[{'", r#"facts = '[{"at":0,"id":"1","what":"new"}]'"#, "lease = -1"];
    if file(&world).is_some() {
        damages.extend([
            "facts = x'ff00'",
            "holder = 'many'",
            "lease_until = x'00', revision = 'r'",
        ]);
    }
    for damage in damages {
        render(&client, "k").await.unwrap();
        set(&world, damage).await;
        let keys: Vec<_> = (0..20).map(|number| format!("{damage} {number}")).collect();
        let (own, others) = tokio::join!(
            render(&client, "k"),
            join_all(keys.iter().map(|key| render(&other, key)))
        );
        let error = own.unwrap_err();
        assert!(
            error.refusal() == Some(Refusal::Damaged) && error.message().contains("\"k\""),
            "{error}"
        );
        assert!(others.iter().all(Result::is_ok), "{damage}");

        let jobs = Vec::from(["k", "z"].map(|key| Job::new(key, request())));
        let done = client.batch(jobs).concurrency(1).run().map(|it| it.result.is_ok());
        assert_eq!(done.collect::<Vec<_>>().await, [false, true], "{damage}");
        let listed = client.ledger().list(None, 9).await.unwrap().entries;
        assert_eq!(
            Vec::from_iter(listed.iter().map(|it| it.state)),
            [EntryState::Damaged, EntryState::Done]
        );
        assert!(client.ledger().forget("k").await.unwrap(), "{damage}");
    }
}

/// Signals that a request has arrived, and blocks it until it is released.
struct Stall(Arc<[Notify; 2]>);

#[async_trait]
impl Middleware for Stall {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        self.0[0].notify_one();
        self.0[1].notified().await;
        next.run(request, extensions).await
    }
}

/// Renders the key `k`, and does `meanwhile` between its claim and its send.
async fn render_stalled(
    world: &World,
    meanwhile: impl Future<Output = ()>,
) -> (Client, Result<String, Error>) {
    let bells = Arc::new([Notify::new(), Notify::new()]);
    // The lease is so long that it is not renewed during the test.
    let builder = world.api.builder().ledger(world.ledger.clone().lease(ms(3_600_000)));
    let client = builder.retry(quick()).middleware(Stall(Arc::clone(&bells))).build().unwrap();
    let (result, ()) = tokio::join!(render(&client, "k"), async {
        bells[0].notified().await;
        meanwhile.await;
        bells[1].notify_one();
    });
    (client, result.map(|document| document.into_inner().document_id))
}

async fn document_that_a_damaged_entry_cannot_take_is_named_and_holds_nobody_up(world: World) {
    let (client, id) = render_stalled(&world, set(&world, "facts = '?'")).await;
    assert_eq!(state(&client, "other").await, None);
    let error = client.ledger().close().await.unwrap_err();
    assert!(error.message().contains(&id.unwrap()), "{error}");
}

async fn call_that_sends_after_its_doubt_was_cleared_is_in_doubt_again(world: World) {
    world.api.inject(Fault::lost_answer());
    let (client, result) = render_stalled(&world, async {
        set(&world, "lease_until = 0").await;
        super::resolve(world.client().ledger(), "k", None).await.unwrap();
    })
    .await;
    assert!(result.unwrap_err().may_have_stored());
    assert_eq!((world.stored(), state(&client, "k").await), (1, Some(EntryState::InDoubt)));
}

async fn lease_far_in_the_future_runs_out_as_any_other(world: World) {
    let client = world.client();
    world.api.inject(Fault::lost_answer());
    render(&client, "k").await.unwrap_err();
    // A claim of 100 ms, whose process has died. Then the clock was set back by an hour.
    set(&world, "holder = 1, lease = 100, lease_until = updated_at + 3600000").await;
    assert_eq!(settled_state(&client, "k").await, Some(EntryState::InDoubt));
}
