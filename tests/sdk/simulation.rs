//! 10,000 calls under random faults and cancellations, checked against what the fake API stored.
//!
//! The faults are seeded. Scheduling decides which call gets which, and the assertions always hold.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use polipage::testing::{FakeApi, Fault};
use polipage::types::{Document, ErrorCode};
use polipage::{CancellationToken, Error, Response};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{invoice, ms, quick};

const CALLS: usize = 10_000;

/// Each call's result, and how many documents it stored.
async fn simulate(is_at_most_once: bool) -> Vec<(Result<Response<Document>, Error>, u32)> {
    let api = FakeApi::start().unwrap();
    for fault in [
        Fault::lost_request(),
        Fault::lost_answer(),
        Fault::cut_body(),
        Fault::error(ErrorCode::InternalError),
        Fault::error_after_storing(ErrorCode::StorageError),
        Fault::error(ErrorCode::PublishInProgress),
        Fault::error(ErrorCode::RateLimitExceeded),
        Fault::error(ErrorCode::TemplateError),
        Fault::latency(ms(40)),
    ] {
        api.inject(fault.on("render").sometimes(0.04));
    }
    let builder = if is_at_most_once { api.builder().at_most_once() } else { api.builder() };
    let (client, mut rng) = (builder.retry(quick()).build().unwrap(), SmallRng::seed_from_u64(7));

    let calls = stream::iter(0..CALLS).map(|number| {
        let (client, fate, moment) =
            (client.clone(), rng.random_range(0..10), ms(rng.random_range(0..20)));
        tokio::spawn(async move {
            let (request, token) = (invoice(number), CancellationToken::new());
            let call = client
                .render(&request)
                .idempotency_key(number.to_string())
                .cancel_on(token.clone());
            let mut call =
                if fate == 0 { call.timeout(moment + ms(1)) } else { call }.into_future();
            if fate == 1 {
                tokio::select! {
                    result = &mut call => return result,
                    () = tokio::time::sleep(moment) => token.cancel(),
                }
            }
            call.await
        })
    });
    let results: Vec<_> = calls.buffered(64).map(Result::unwrap).collect().await;
    // Lets the last abandoned requests arrive.
    tokio::time::sleep(ms(200)).await;

    let mut stored = HashMap::new();
    for document in api.documents() {
        *stored.entry(document.idempotency_key.unwrap()).or_insert(0) += 1;
    }
    let outcomes: Vec<_> = (0..CALLS)
        .zip(results)
        .map(|(number, result)| (result, stored.remove(&number.to_string()).unwrap_or(0)))
        .collect();

    let mut kinds = HashMap::new();
    for (result, stored) in &outcomes {
        match result {
            Ok(document) => assert!(
                (1..=1 + document.possible_duplicates()).contains(stored),
                "{stored} behind {document:?}"
            ),
            Err(error) => {
                assert!(error.may_have_stored() || *stored == 0, "{stored} behind {error}");
                *kinds.entry((error.code(), error.may_have_stored())).or_insert(0) += 1;
            }
        }
    }
    for kind in [("aborted", true), ("network_error", true), ("TEMPLATE_ERROR", false)] {
        assert!(kinds.contains_key(&kind), "the simulation never met {kind:?}: {kinds:?}");
    }
    outcomes
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it is slow; .ci/run runs it"]
async fn at_most_once_stores_no_duplicate() {
    let outcomes = simulate(true).await;
    assert!(outcomes.iter().all(|(_, stored)| *stored <= 1));
    assert!(
        outcomes
            .iter()
            .any(|(result, _)| result.as_ref().is_ok_and(|document| document.attempts() > 1))
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it is slow; .ci/run runs it"]
async fn default_policy_stores_no_duplicate_that_it_does_not_report() {
    let outcomes = simulate(false).await;
    assert!(outcomes.iter().filter(|(_, stored)| *stored > 1).count() > 100);
}
