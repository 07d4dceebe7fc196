//! Mistakes that would bill twice: a policy that drops the guard, and a key that nothing honours.

use std::sync::mpsc;

use polipage::ledger::Ledger;
use polipage::testing::{FakeApi, Fault};
use polipage::types::ThumbnailsRequest;
use polipage::{Error, ErrorKind};

use crate::support::{KEY, ms, quick, request, until, warnings_of};

#[tokio::test]
async fn no_retry_policy_lifts_the_guard_of_a_client_or_of_a_call() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let eager = || quick().max_retries(5).retry_if(|_| true);
    let guarded = api.builder().at_most_once().retry(eager()).build().unwrap();
    let (tenant, plain) = (guarded.tenant("acme", KEY).unwrap(), api.client());
    let calls = [
        guarded.render(&request),
        guarded.render(&request).retry(eager()),
        tenant.render(&request).retry(eager()),
        plain.render(&request).at_most_once().retry(eager()),
        plain.render(&request).retry(eager()).at_most_once(),
    ];
    for (earlier, call) in calls.into_iter().enumerate() {
        // The refusal shows that the policy's safe retries are still made.
        api.inject(Fault::error("PUBLISH_IN_PROGRESS").times(3)).inject(Fault::lost_answer());
        let error = call.await.unwrap_err();
        assert_eq!((error.attempts(), api.documents().len()), (4, earlier + 1));
    }
}

#[tokio::test]
async fn call_that_a_ledger_covers_is_at_most_once_with_no_option_set() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let client = api.builder().ledger(Ledger::in_memory()).build().unwrap();
    api.inject(Fault::lost_answer());
    for kind in [ErrorKind::Network, ErrorKind::InDoubt] {
        let call = client.render_pdf(&request).idempotency_key("k").retry(quick());
        assert_eq!(call.await.unwrap_err().kind(), kind);
    }
    assert_eq!(api.documents().len(), 1);

    // With no key the ledger does not cover it, so the vendor's policy holds.
    api.inject(Fault::lost_answer());
    assert_eq!(client.render(&request).retry(quick()).await.unwrap().possible_duplicates(), 1);
}

#[tokio::test]
async fn allow_duplicates_lifts_the_ledgers_rule_and_the_clients_for_its_own_call_alone() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let client = api.builder().ledger(Ledger::in_memory()).at_most_once().retry(quick());
    let client = client.build().unwrap();
    let keyed = |key| client.render(&request).idempotency_key(key);
    for call in [keyed("a"), client.render(&request)] {
        api.inject(Fault::lost_answer());
        assert_eq!(call.allow_duplicates().await.unwrap().possible_duplicates(), 1);
    }
    for call in [keyed("b"), keyed("c").allow_duplicates().at_most_once()] {
        api.inject(Fault::lost_answer());
        assert_eq!(call.await.unwrap_err().attempts(), 1);
    }
    assert!(keyed("a").allow_duplicates().await.unwrap().replayed());
    assert_eq!(api.documents().len(), 6);
}

#[tokio::test]
async fn callers_own_loop_on_is_retryable_pays_once_under_at_most_once() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let client = api.builder().at_most_once().retry(quick().max_retries(0)).build().unwrap();
    let faults = [Fault::lost_answer(), Fault::error_after_storing("STORAGE_ERROR")];
    for (earlier, fault) in faults.into_iter().enumerate() {
        api.inject(Fault::error("PUBLISH_IN_PROGRESS")).inject(fault);
        while client.render(&request).await.is_err_and(|error| error.is_retryable()) {}
        assert_eq!((api.requests().len(), api.documents().len()), (2 * earlier + 2, earlier + 1));
    }
}

#[tokio::test]
async fn key_that_no_ledger_covers_is_warned_of_once_for_each_client() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let warnings = warnings_of(async {
        for client in [api.client(), api.client()] {
            for caller in [client.clone(), client.tenant("acme", KEY).unwrap()] {
                caller.render(&request).idempotency_key("private").await.unwrap();
            }
        }
    });
    let warnings = warnings.await;
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(warnings[0].contains("give the client a ledger") && !warnings[0].contains("private"));

    let client = api.builder().ledger(Ledger::in_memory()).build().unwrap();
    let warnings = warnings_of(async {
        api.client().render(&request).await.unwrap();
        api.client().get_me().idempotency_key("unused").await.unwrap();
        let id = &client.render(&request).idempotency_key("k").await.unwrap().document_id;
        client.create_thumbnails(id, &ThumbnailsRequest::new()).idempotency_key("k").await.unwrap();
    });
    let warnings = warnings.await;
    assert!(matches!(&warnings[..], [it] if it.contains("create_thumbnails")), "{warnings:?}");
}

#[tokio::test]
async fn finish_hook_gets_the_id_of_a_detached_call_and_of_a_replay() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let (sender, finishes) = mpsc::channel();
    let builder = || {
        let sender = sender.clone();
        api.builder().at_most_once().on_finish(move |it| {
            sender.send((it.document_id.map(str::to_owned), it.error.map(Error::kind))).unwrap();
        })
    };
    let client = builder().build().unwrap();
    api.inject(Fault::latency(ms(500)));
    tokio::select! {
        _ = client.render(&request).detach() => panic!("ended early"),
        () = until(|| api.documents().len() == 1) => {}
    }
    assert!(client.shutdown(ms(30_000)).await.unwrap().is_empty());

    let client = builder().ledger(Ledger::in_memory()).build().unwrap();
    for _ in 0..2 {
        client.render(&request).idempotency_key("k").await.unwrap();
    }
    api.inject(Fault::lost_answer());
    client.render(&request).await.unwrap_err();

    let id = |place: usize| (Some(api.documents()[place].document_id.clone()), None);
    let expected = [id(0), id(1), id(1), (None, Some(ErrorKind::Network))];
    assert_eq!(Vec::from_iter(finishes.try_iter()), expected);
}
