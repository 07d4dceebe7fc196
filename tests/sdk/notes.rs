//! A batch that keeps notes of its keys, and what costs it only one job.

use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use polipage::batch::{Delivery, Job, Outcome, Stage};
use polipage::http::Extensions;
use polipage::ledger::{EntryState, Ledger, Note, Prospect, Refusal};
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
async fn note_keeps_a_ledger_that_has_forgotten_from_paying_and_restores_it() {
    let (api, heard) = (FakeApi::start().unwrap(), Arc::new(Mutex::new(Vec::new())));
    api.inject(Fault::error(ErrorCode::RateLimitExceeded)).inject(Fault::lost_answer());
    let (job, list) = (Job::new("k", request()), Arc::clone(&heard));
    let batch = client(&api).batch(vec![job.clone().allow_duplicates()]);
    let batch =
        batch.on_attempt(move |event| list.lock().unwrap().push((event.stage, event.note.clone())));
    let id = batch.run().next().await.unwrap().document_id;

    let heard = heard.lock().unwrap().clone();
    let stages =
        heard.iter().map(|(stage, note)| (*stage, note.doubts, note.document_id.is_some()));
    let (sending, stored) = (Stage::Sending, Stage::MayHaveStored);
    assert_eq!(
        Vec::from_iter(stages),
        [
            (sending, 1, false),
            (Stage::StoredNothing, 0, false),
            (sending, 1, false),
            (stored, 1, false),
            (sending, 2, false),
            (stored, 1, true)
        ]
    );

    let (empty, note) = (client(&api), &heard[5].1);
    let standing = empty.ledger().reconcile("k", note).await.unwrap();
    let prospects = [request(), invoice(2)].map(|it| standing.prospect(&it));
    assert_eq!((standing.is_forgotten(), prospects), (true, [Prospect::Paid, Prospect::Conflict]));
    let refused = run(&empty, job.clone().noted(note.clone())).await.result.unwrap_err();
    assert_eq!(refused.refusal(), Some(Refusal::Forgotten));

    assert!(empty.ledger().restore("k", note).await.unwrap());
    assert!(!empty.ledger().restore("k", note).await.unwrap());
    let again = run(&empty, job.noted(note.clone())).await;
    assert_eq!(
        (again.result.unwrap(), again.document_id, again.possible_duplicates),
        (Delivery::Replayed, id, 1)
    );
    assert_eq!(api.documents().len(), 2);
}

#[tokio::test]
async fn note_that_cannot_be_used_is_refused_unsent() {
    let (api, mut odd) = (FakeApi::start().unwrap(), Note::default());
    odd.attempts.push("no id".into());
    for (client, note) in [(api.client(), Note::default()), (client(&api), odd)] {
        let outcome = run(&client, Job::new("k", request()).noted(note)).await;
        assert_eq!(outcome.result.unwrap_err().kind(), ErrorKind::InvalidOptions);
    }
    assert!(api.requests().is_empty());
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
    assert_eq!(Vec::from_iter(erased.document_ids()), [outcome.document_id.unwrap()]);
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
        let answer = next.run(request, extensions).await;
        assert_ne!(key, "after");
        answer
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
