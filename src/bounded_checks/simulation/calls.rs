//! One random call, and what its caller does to it.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::deduplicating;
use super::rng::SharedRng;
use super::server::CALL;
use crate::client::Client;
use crate::error::Error;
use crate::response::Response;
use crate::runtime::RetryPolicy;
use crate::types::{Document, RenderRequest};
use crate::wire::Data;

pub(super) const CALLS_PER_WORLD: u64 = 500;

/// The settings of one call, and the result that its caller received.
#[derive(Debug, Default)]
pub(super) struct CallLog {
    pub(super) number: usize,
    pub(super) tenant: String,
    pub(super) key: String,
    pub(super) is_at_most_once: bool,
    /// Whether the server treats all of the call's attempts as one.
    pub(super) is_deduplicated: bool,
    /// How many renders, from any call, had reached the server when this call started.
    pub(super) arrivals_before: usize,
    /// The call's result, or `None` if the call was dropped.
    pub(super) result: Option<Result<Response<Document>, Error>>,
    /// When the call was dropped, unless it was detached.
    pub(super) dropped_at: Option<Instant>,
    /// Whether the call has no deadline, and a timeout longer than any response takes.
    pub(super) waits_for_responses: bool,
}

/// Makes a random call. `is_guarded` says whether the client has a ledger or is at-most-once.
pub(super) async fn make(client: &Client, is_guarded: bool, rng: &SharedRng, record: &mut CallLog) {
    // The cap is below the shortest backoff, so the seeded cap alone determines each wait.
    let mut policy = RetryPolicy::default()
        .max_retries(rng.below(4) as u32)
        .delay(Duration::from_hours(1))
        .max_backoff(rng.time(2000));
    if rng.one_in(4) {
        policy = policy.retry_if(|_| true);
    }

    let request = RenderRequest::new("p", "t", Data::from_json("{}").unwrap());
    let call = if record.is_deduplicated {
        deduplicating::render(client, &request)
    } else {
        client.render(&request)
    };
    // No option is set if the client's default already has the wanted behaviour.
    let call = match (record.is_at_most_once, is_guarded) {
        (true, false) => call.at_most_once(),
        (false, true) => call.allow_duplicates(),
        _ => call,
    };
    let (limit, has_deadline) = (Duration::from_secs(1 + rng.below(5)), rng.one_in(5));
    let mut call = call
        .idempotency_key(&record.key)
        .header(CALL, record.number.to_string())
        .timeout(limit)
        .retry(policy);
    if has_deadline {
        call = call.deadline(rng.time(4000));
    }
    record.waits_for_responses = limit >= Duration::from_secs(3) && !has_deadline;
    let is_detached = rng.one_in(8);
    if is_detached {
        call = call.detach();
    }

    let token = CancellationToken::new();
    call = if rng.one_in(2) { call.cancel_on(token.clone()) } else { call.stop_on(token.clone()) };
    let mut call = call.into_future();
    if let Ok(result) = timeout(rng.time(4000), &mut call).await {
        record.result = Some(result);
        return;
    }
    match rng.below(8) {
        0 => {
            record.dropped_at = (!is_detached).then(Instant::now);
            return;
        }
        1 | 2 => token.cancel(),
        // The future is kept, but is not polled for a long time.
        3 => sleep(rng.time(60_000)).await,
        _ => {}
    }
    record.result = Some(call.await);
}
