//! A batch in an outage: every order of the policy's steps, and the real layers on a paused clock.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use http::{Extensions, Method};
use http_body::Body;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};
use stateright::{Checker, Model, Property};
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};

use super::simulation::server::{answer, document, lost, refusal};
use crate::batch::{Job, Outcome};
use crate::client::Client;
use crate::ledger::Ledger;
use crate::runtime::ledger::{Memory, Writer};
use crate::runtime::policy::outage::{self, Admission, Health, Outage, Step};
use crate::runtime::{IDEMPOTENCY_KEY, Pacing, RetryPolicy, lock};
use crate::types::RenderRequest;
use crate::wire::Data;

const PATIENCE: Duration = Duration::from_mins(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    Waiting,
    Sent { is_trial: bool },
    Ended,
}

/// Three jobs. Each has its stage, and how many of its renders may have stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Jobs {
    outage: Outage,
    jobs: [(Stage, u8); 3],
    /// Whether a render has failed, and no trial of one has been answered since.
    are_renders_down: bool,
    has_sent_into_an_outage: bool,
}

struct EveryOrder;

impl Model for EveryOrder {
    type State = Jobs;
    /// A job, and what its render shows and may have stored. `None` admits it.
    type Action = (usize, Option<(Health, bool)>);

    fn init_states(&self) -> Vec<Jobs> {
        let jobs = [(Stage::Waiting, 0); 3];
        vec![Jobs {
            outage: Outage::Over,
            jobs,
            are_renders_down: false,
            has_sent_into_an_outage: false,
        }]
    }

    fn actions(&self, state: &Jobs, actions: &mut Vec<Self::Action>) {
        let has_trial = state.jobs.iter().any(|job| job.0 == Stage::Sent { is_trial: true });
        for (job, (stage, _)) in state.jobs.iter().enumerate() {
            match stage {
                Stage::Waiting if !has_trial => actions.push((job, None)),
                Stage::Sent { .. } => {
                    let (render, fetch) = (Step::Render, Step::Fetch);
                    for health in [Health::Well(render), Health::Ill(render), Health::Unknown] {
                        actions.extend([true, false].map(|stores| (job, Some((health, stores)))));
                    }
                    for health in [Health::Well(fetch), Health::Ill(fetch)] {
                        actions.push((job, Some((health, false))));
                    }
                }
                _ => {}
            }
        }
    }

    fn next_state(&self, state: &Jobs, (job, result): Self::Action) -> Option<Jobs> {
        let (mut next, now) = (state.clone(), Duration::ZERO);
        let (stage, stored) = &mut next.jobs[job];
        if let Some((health, stores)) = result {
            let is_trial = *stage == Stage::Sent { is_trial: true };
            next.outage = state.outage.after(health, is_trial, now);
            match health {
                Health::Ill(Step::Render) => next.are_renders_down = true,
                Health::Well(Step::Render) if is_trial => next.are_renders_down = false,
                _ => {}
            }
            *stored += u8::from(stores);
            *stage =
                if outage::is_repeated(health, stores) { Stage::Waiting } else { Stage::Ended };
        } else {
            let is_trial = state.outage.admission(now, PATIENCE) != Admission::Send;
            let is_down = state.outage != Outage::Over || state.are_renders_down;
            next.has_sent_into_an_outage |= !is_trial && is_down;
            *stage = Stage::Sent { is_trial };
        }
        let is_in_bounds = !matches!(next.outage, Outage::On(failures) if failures.trials > 3);
        (is_in_bounds && next.jobs[job].1 <= 2).then_some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always("no job stores twice", |_, it: &Jobs| {
                it.jobs.iter().all(|j| j.1 <= 1)
            }),
            Property::always("only a trial is sent", |_, it: &Jobs| !it.has_sent_into_an_outage),
            Property::sometimes(
                "a trial fails",
                |_, it: &Jobs| matches!(it.outage, Outage::On(failures) if failures.trials == 1),
            ),
        ]
    }
}

#[test]
fn no_order_of_jobs_stores_twice_or_sends_into_a_known_outage() {
    EveryOrder.checker().spawn_bfs().join().assert_properties();
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Unreachable,
    LosesAnswers,
    GatewayFails,
    Migrating,
    /// The free route answers all along.
    OnlyRendersFail,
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
            _ => {}
        }
        if let Some(mut body) = request.body_mut().take() {
            while poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await.is_some() {}
            lock(&self.stored_keys)
                .push(request.headers()[IDEMPOTENCY_KEY].to_str().unwrap().into());
        }
        match kind {
            Some(Kind::LosesAnswers) => lost(),
            Some(Kind::GatewayFails) => answer(502, "<html>"),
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
    let client = Client::builder()
        .api_key("pp_sandbox_0")
        .base_url("http://127.0.0.1:1")
        .ledger(Ledger::written_by(writer))
        .pacing(Pacing::learn())
        .retry(RetryPolicy::default().at_most_once())
        .build_over(Some(Arc::clone(api) as _));
    client.unwrap()
}

/// The outcomes of one job for each key, and whether the batch gave up.
async fn run(
    client: &Client,
    keys: impl Iterator<Item = u32>,
    concurrency: usize,
) -> (Vec<Outcome>, bool) {
    let job = |key: u32| Job::new(key.to_string(), RenderRequest::new("p", "t", Data::default()));
    let batch = client.batch(Vec::from_iter(keys.map(job)));
    let mut outcomes = batch.concurrency(concurrency).overlap(24).wait_for_api(PATIENCE).run();
    let mut ended = Vec::new();
    while let Some(outcome) = outcomes.next().await {
        ended.push(outcome);
    }
    (ended, outcomes.stopped_by().is_some())
}

fn writer() -> Arc<Writer> {
    Writer::on(Handle::current(), None, Arc::new(Memory::default()))
}

/// The replays take longer than the batch's patience, and a render follows them.
#[tokio::test(start_paused = true)]
async fn short_outage_does_not_end_a_long_run_of_replays() {
    let (writer, now) = (writer(), Instant::now());
    run(&client(&Api::new(Kind::Unreachable, now..now), &writer), 0..1100, 64).await;

    // The outage meets a replay, and then a render.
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
    use Kind::{GatewayFails, LosesAnswers, Migrating, OnlyRendersFail, Unreachable};
    for kind in [Unreachable, LosesAnswers, GatewayFails, Migrating, OnlyRendersFail] {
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
            assert_eq!(has_given_up, length > PATIENCE, "{case}");
            if !has_given_up {
                assert_eq!((outcomes.len(), errors().count()), (200, doubts), "{case}");
            }
        }
    }
}
