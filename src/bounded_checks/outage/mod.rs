//! Runs a batch through an outage, on the real layers and a paused clock. `model` checks the policy.

mod model;

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::StreamExt;
use http::{Extensions, Method};
use http_body::Body;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::simulation::server::{document, lost, refusal, response};
use crate::batch::{Job, Outcome};
use crate::bounded_checks::setup;
use crate::client::Client;
use crate::ledger::Ledger;
use crate::runtime::ledger::{Memory, Writer};
use crate::runtime::{IDEMPOTENCY_KEY, Pacing, Random, lock};
use crate::testing::sample;
use crate::types::{Me, RenderRequest};
use crate::wire::Data;

const OUTAGE_TIMEOUT: Duration = Duration::from_mins(5);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Unreachable,
    LosesResponses,
    GatewayFails,
    /// Every request gets a 200 with a sign-in page.
    Portal,
    Migrating,
    /// Renders fail, while the free route keeps responding.
    OnlyRendersFail,
    /// Every response asks for a wait of 10 s.
    RateLimited,
}

struct Api {
    kind: Kind,
    down: Range<Instant>,
    stored_keys: Mutex<Vec<String>>,
}

#[async_trait]
impl Middleware for Api {
    async fn handle(
        &self,
        mut request: Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        sleep(Duration::from_millis(300)).await;
        let kind = Some(self.kind).filter(|_| self.down.contains(&Instant::now()));
        match kind {
            Some(Kind::Unreachable) => return lost(),
            Some(Kind::Migrating) => return refusal(503, "ORGANIZATION_MIGRATING"),
            Some(Kind::RateLimited) => {
                let mut refused = refusal(429, "RATE_LIMIT_EXCEEDED")?;
                refused.headers_mut().insert(http::header::RETRY_AFTER, 10.into());
                return Ok(refused);
            }
            _ => {}
        }
        if let Some(mut body) = request.body_mut().take() {
            while poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await.is_some() {}
            lock(&self.stored_keys)
                .push(request.headers()[IDEMPOTENCY_KEY].to_str().unwrap().into());
        }
        match kind {
            Some(Kind::LosesResponses) => lost(),
            Some(Kind::GatewayFails) => response(502, "<html>"),
            Some(Kind::Portal) => response(200, "<html>"),
            _ if request.url().path() == "/v1/me" => response(200, json!(sample::<Me>())),
            Some(_) if request.method() == Method::POST => refusal(500, "RENDERING_ENGINE_ERROR"),
            _ => document(&format!("doc_{}", lock(&self.stored_keys).len())),
        }
    }
}

impl Api {
    fn new(kind: Kind, down: Range<Instant>) -> Arc<Self> {
        Arc::new(Self { kind, down, stored_keys: Mutex::default() })
    }
}

fn client(api: &Arc<Api>, writer: &Arc<Writer>) -> Client {
    let client = setup::builder("pp_sandbox_0")
        .ledger(Ledger::written_by(writer))
        .pacing(Pacing::learn())
        .build_over(Some(Arc::clone(api) as _), Random::from_os());
    client.unwrap()
}

/// Runs one job for each key, and returns the outcomes and whether the batch gave up.
async fn run(
    client: &Client,
    keys: impl Iterator<Item = u32>,
    concurrency: usize,
) -> (Vec<Outcome>, bool) {
    let job = |key: u32| Job::new(key.to_string(), RenderRequest::new("p", "t", Data::default()));
    let batch = client.batch(Vec::from_iter(keys.map(job)));
    let mut outcomes =
        batch.concurrency(concurrency).overlap(24).wait_for_api(OUTAGE_TIMEOUT).run();
    let mut ended = Vec::new();
    while let Some(outcome) = outcomes.next().await {
        ended.push(outcome);
    }
    (ended, outcomes.stopped_by().is_some())
}

fn writer() -> Arc<Writer> {
    setup::writer(Arc::new(Memory::default()))
}

/// The replays take longer than the batch's outage timeout, and a render follows them.
#[tokio::test(start_paused = true)]
async fn short_outage_does_not_end_a_long_run_of_replays() {
    let (writer, now) = (writer(), Instant::now());
    run(&client(&Api::new(Kind::Unreachable, now..now), &writer), 0..1100, 64).await;

    // The outage hits a replay in the first round, and a render in the second.
    for (first, last) in [(0, 5000), (5001, 5002)] {
        let now = Instant::now();
        let api = Api::new(Kind::GatewayFails, now..now + Duration::from_secs(10));
        let keys = [first].into_iter().chain(1..1100).chain([last]);
        let (outcomes, has_given_up) = run(&client(&api, &writer), keys, 1).await;
        assert_eq!((outcomes.len(), has_given_up), (1101, false), "from key {first}");
        assert!(outcomes[1..].iter().all(|outcome| outcome.result.is_ok()), "from key {first}");
    }
}

#[tokio::test(start_paused = true)]
async fn outage_puts_only_the_jobs_in_flight_in_doubt() {
    use Kind::{
        GatewayFails, LosesResponses, Migrating, OnlyRendersFail, Portal, RateLimited, Unreachable,
    };
    for kind in
        [Unreachable, LosesResponses, GatewayFails, Portal, Migrating, OnlyRendersFail, RateLimited]
    {
        for (minutes, concurrency) in [(2, 1), (2, 8), (2, 64), (60, 8)] {
            let length = Duration::from_mins(minutes);
            let start = Instant::now() + Duration::from_millis(700);
            let api = Api::new(kind, start..start + length);
            let (outcomes, has_given_up) = run(&client(&api, &writer()), 0..200, concurrency).await;
            let stored = lock(&api.stored_keys).clone();
            let case = format!("{kind:?} for {minutes} minutes, {concurrency} at once");

            let errors = || outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err());
            let doubts = errors().filter(|error| error.may_have_stored()).count();
            // Only a render can find out whether renders work.
            let trials = if kind == OnlyRendersFail { 6 } else { 0 };
            assert!(doubts <= concurrency + trials, "{doubts} in doubt: {case}");
            assert_eq!(BTreeSet::from_iter(&stored).len(), stored.len(), "{case}");
            assert_eq!(has_given_up, length > OUTAGE_TIMEOUT, "{case}");
            if !has_given_up {
                assert_eq!((outcomes.len(), errors().count()), (200, doubts), "{case}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn batch_waits_out_a_short_outage_with_no_option_set() {
    let start = Instant::now() + Duration::from_millis(700);
    let api = Api::new(Kind::LosesResponses, start..start + Duration::from_secs(40));
    let job = |key: u32| Job::new(key.to_string(), RenderRequest::new("p", "t", Data::default()));
    let outcomes = client(&api, &writer()).batch(Vec::from_iter((0..200).map(job))).run();
    let failed: Vec<bool> = outcomes.map(|outcome| outcome.result.is_err()).collect().await;
    assert_eq!((failed.len(), failed.iter().filter(|it| **it).count()), (200, 8));
}
