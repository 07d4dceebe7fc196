//! A batch that keeps records of its keys, and what costs it only one job.

use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use polipage::batch::{Delivery, Job, Outcome};
use polipage::http::Extensions;
use polipage::ledger::{Entry, EntryState, Ledger, Refusal, input_hash};
use polipage::reqwest::{Request, Response};
use polipage::reqwest_middleware::{self, Middleware, Next};
use polipage::testing::{FakeApi, Fault};
use polipage::types::ErrorCode;
use polipage::{Client, ErrorKind, async_trait};

use crate::support::{invoice, ms, quick, request, until};

fn client(api: &FakeApi) -> Client {
    api.builder().ledger(Ledger::in_memory()).retry(quick()).build().unwrap()
}

async fn run(client: &Client, job: Job) -> Outcome {
    client.batch(vec![job]).run().next().await.unwrap()
}

#[tokio::test]
async fn own_record_keeps_a_ledger_that_has_forgotten_from_paying_and_restores_it() {
    let (api, updates) = (FakeApi::start().unwrap(), Arc::new(Mutex::new(Vec::new())));
    api.inject(Fault::error(ErrorCode::RateLimitExceeded)).inject(Fault::lost_answer());
    let (job, list) = (Job::new("k", request()), Arc::clone(&updates));
    let batch = client(&api).batch(vec![job.clone().allow_duplicates()]);
    let batch = batch.on_attempt(move |event| list.lock().unwrap().push(event.entry.clone()));
    let id = batch.run().next().await.unwrap().document_id;

    let updates = updates.lock().unwrap().clone();
    let counts =
        updates.iter().map(|entry| (entry.possible_duplicates, entry.document_id.is_some()));
    assert_eq!(
        Vec::from_iter(counts),
        [(1, false), (0, false), (1, false), (1, false), (2, false), (1, true)]
    );
    let mut own = Entry::new("k");
    updates.iter().rev().for_each(|entry| own.merge(entry));
    assert_eq!(own, updates[5]);

    let empty = client(&api);
    let both = empty.ledger().reconcile(&own).await.unwrap();
    let [paid, changed] = [request(), invoice(2)].map(|it| both.document_for(&input_hash(&it)));
    assert_eq!(paid.unwrap().unwrap().document_id, id);
    assert_eq!((both.is_forgotten(), changed), (true, Err(ErrorKind::Conflict)));
    let refused = run(&empty, job.clone().noted(own.clone())).await.result.unwrap_err();
    assert_eq!(refused.refusal(), Some(Refusal::Forgotten));

    assert!(empty.ledger().restore(&own).await.unwrap());
    assert!(!empty.ledger().restore(&own).await.unwrap());
    let again = run(&empty, job.noted(own)).await;
    assert_eq!(
        (again.result.unwrap(), again.document_id, again.possible_duplicates),
        (Delivery::Replayed, id, 1)
    );
    assert_eq!(api.documents().len(), 2);
}

#[tokio::test]
async fn record_that_cannot_be_used_is_refused_unsent() {
    let api = FakeApi::start().unwrap();
    for (client, key) in [(api.client(), "k"), (client(&api), "another key")] {
        let outcome = run(&client, Job::new("k", request()).noted(Entry::new(key))).await;
        assert_eq!(outcome.result.unwrap_err().kind(), ErrorKind::InvalidOptions);
    }
    assert!(api.requests().is_empty());
}

#[tokio::test]
async fn job_that_retries_a_doubt_outlasts_a_refusal_and_risks_one_document() {
    let api = FakeApi::start().unwrap();
    let (client, job) = (client(&api), Job::new("k", request()));
    api.inject(Fault::lost_answer().on("render"));
    let seen = run(&client, job.clone()).await.entry.unwrap();

    api.inject(Fault::error(ErrorCode::RateLimitExceeded).on("render"));
    api.inject(Fault::lost_answer().on("render").always());
    for (kind, attempts) in [(ErrorKind::Network, 2), (ErrorKind::InDoubt, 0)] {
        let error = run(&client, job.clone().retry_in_doubt(&seen)).await.result.unwrap_err();
        assert_eq!((error.kind(), error.attempts(), api.documents().len()), (kind, attempts, 2));
    }
}

#[tokio::test]
async fn key_that_is_erased_during_its_download_leaves_no_file() {
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    api.inject(Fault::latency(ms(1500)).on("download"));
    let (client, path) = (client(&api), directory.path().join("k.pdf"));
    let erase = async {
        until(|| api.requests().len() == 2).await;
        client.ledger().erase("k").await.unwrap()
    };
    let (outcome, erased) =
        tokio::join!(run(&client, Job::new("k", request()).save_to(&path)), erase);
    assert_eq!((outcome.result.unwrap_err().kind(), path.exists()), (ErrorKind::Erased, false));
    assert_eq!(erased.payments()[0].document_id, outcome.document_id);
}

/// Panics before it sends the key `before`, and after it has sent the key `after`.
struct Panics;

#[async_trait]
impl Middleware for Panics {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let key = request.headers()["idempotency-key"].clone();
        assert_ne!(key, "before");
        let response = next.run(request, extensions).await;
        assert_ne!(key, "after");
        response
    }
}

#[tokio::test]
async fn panic_in_middleware_costs_a_batch_one_job() {
    let api = FakeApi::start().unwrap();
    let client = api.builder().ledger(Ledger::in_memory()).middleware(Panics).build().unwrap();
    let jobs = Vec::from(["before", "after", "other"].map(|key| Job::new(key, request())));
    let outcomes: Vec<_> = client.batch(jobs).concurrency(1).run().collect().await;
    let ends = outcomes
        .iter()
        .map(|it| it.result.as_ref().err().map(|it| (it.kind(), it.may_have_stored())));
    assert_eq!(
        Vec::from_iter(ends),
        [Some((ErrorKind::Middleware, false)), Some((ErrorKind::Middleware, true)), None]
    );
    assert_eq!(client.ledger().lookup("after").await.unwrap().unwrap().state, EntryState::InDoubt);
}
