//! Tests a key's history and manual decisions.

use polipage::ledger::{EntryState, RecordKind};
use polipage::testing::Fault;
use polipage::types::ErrorCode;
use polipage::{Client, ErrorKind};

use super::{World, on_stores, render, render_despite_doubt, state};
use crate::support::{KEY, invoice};

on_stores!([memory, sqlite, postgres]: [
    history_has_each_attempt_that_may_have_stored_and_no_other,
    doubt_is_resolved_by_an_id_that_the_api_knows,
    doubt_is_resolved_by_a_decision_that_nothing_was_stored,
    reissue_allows_one_render_with_new_input_and_keeps_the_old_document,
    tenants_have_keys_of_their_own_and_doubts_are_listed_across_them,
]);

async fn story(client: &Client) -> Vec<(RecordKind, Option<String>)> {
    let history = client.ledger().history("k").await.unwrap();
    history.into_iter().map(|record| (record.kind, record.document_id)).collect()
}

async fn history_has_each_attempt_that_may_have_stored_and_no_other(world: World) {
    let client = world.client();
    world.api.inject(Fault::error_after_storing(ErrorCode::StorageError));
    world.api.inject(Fault::error(ErrorCode::RateLimitExceeded));
    let document = render_despite_doubt(&client, "k").await.unwrap();
    render(&client, "k").await.unwrap();

    let history = client.ledger().history("k").await.unwrap();
    let facts = history.iter().map(|it| {
        (it.kind, it.status.unwrap().as_u16(), it.request_id.as_deref(), it.document_id.as_ref())
    });
    assert_eq!(
        facts.collect::<Vec<_>>(),
        [
            (RecordKind::Unknown, 500, Some("req_1"), None),
            (RecordKind::Done, 200, Some("req_3"), Some(&document.document_id)),
        ]
    );
    assert!((history[0].at - document.created_at).num_minutes().abs() < 5);
    assert_eq!(client.ledger().history("no\0such key").await.unwrap(), []);
}

async fn in_doubt(world: &World) -> Client {
    let client = world.client();
    world.api.inject(Fault::lost_answer());
    render(&client, "k").await.unwrap_err();
    client
}

async fn doubt_is_resolved_by_an_id_that_the_api_knows(world: World) {
    let client = in_doubt(&world).await;
    let unknown = super::resolve(client.ledger(), "k", Some("doc_typo")).await.unwrap_err();
    assert_eq!(unknown.api_code(), Some(ErrorCode::DocumentNotFound));
    assert_eq!(state(&client, "k").await, Some(EntryState::InDoubt));

    let id = world.api.documents()[0].document_id.clone();
    super::resolve(client.ledger(), "k", Some(&id)).await.unwrap();
    let document = render(&client, "k").await.unwrap();
    assert_eq!(
        (&document.document_id, document.possible_duplicates(), world.stored()),
        (&id, 0, 1)
    );
    assert_eq!(
        story(&client).await,
        [(RecordKind::Unknown, None), (RecordKind::Resolved, Some(id))]
    );

    for (key, cause) in [("k", "is done"), ("other", "is new")] {
        assert!(
            super::resolve(client.ledger(), key, None)
                .await
                .unwrap_err()
                .message()
                .ends_with(cause)
        );
    }
}

async fn doubt_is_resolved_by_a_decision_that_nothing_was_stored(world: World) {
    let client = in_doubt(&world).await;
    super::resolve(client.ledger(), "k", None).await.unwrap();
    assert_eq!(state(&client, "k").await, None);

    let document = render(&client, "k").await.unwrap();
    assert_eq!((document.replayed(), document.possible_duplicates()), (false, 0));
    let done = (RecordKind::Done, Some(document.into_inner().document_id));
    assert_eq!(
        story(&client).await,
        [(RecordKind::Unknown, None), (RecordKind::Resolved, None), done]
    );
}

async fn reissue_allows_one_render_with_new_input_and_keeps_the_old_document(world: World) {
    let client = world.client();
    let send = async |number| client.render(&invoice(number)).idempotency_key("k").await;
    assert_eq!(client.ledger().reissue("k").await.unwrap_err().kind(), ErrorKind::Ledger);
    let old = send(1).await.unwrap().into_inner().document_id;
    client.ledger().reissue("k").await.unwrap();

    // A correction that is refused uses nothing up, and the old input still pays nothing.
    world.api.inject(Fault::error(ErrorCode::TemplateError));
    assert!(!send(2).await.unwrap_err().may_have_stored());
    assert_eq!(send(1).await.unwrap().document_id, old);

    let new = send(2).await.unwrap().into_inner().document_id;
    assert!(send(2).await.unwrap().replayed());
    for number in [1, 3] {
        assert_eq!(send(number).await.unwrap_err().kind(), ErrorKind::Conflict);
    }
    let [old, new] = [old, new].map(Some);
    assert_eq!(
        story(&client).await,
        [(RecordKind::Done, old.clone()), (RecordKind::Reissued, old), (RecordKind::Done, new)]
    );
    assert_eq!(world.stored(), 2);
}

async fn tenants_have_keys_of_their_own_and_doubts_are_listed_across_them(world: World) {
    let client = world.client();
    let [acme, odd] = ["acme", "o'd\"d\n\0é"].map(|name| client.tenant(name, KEY).unwrap());
    let elsewhere = world.builder().base_url(format!("{}/other", world.api.url())).build().unwrap();
    render(&acme, "done").await.unwrap();
    world.api.inject(Fault::lost_answer().always());
    for (client, key) in
        [(&client, "a"), (&acme, "a"), (&acme, "b"), (&odd, "a"), (&elsewhere, "a")]
    {
        assert_eq!(render(client, key).await.unwrap_err().kind(), ErrorKind::Network);
    }

    let (mut pages, mut cursor) = (Vec::new(), None);
    while pages.is_empty() || cursor.is_some() {
        let page = client.ledger().in_doubt_across_tenants(cursor.as_deref(), 3).await.unwrap();
        pages.push(page.entries.into_iter().map(|it| (it.tenant, it.key)).collect::<Vec<_>>());
        cursor = page.next;
    }
    assert_eq!(pages.iter().map(Vec::len).collect::<Vec<_>>(), [3, 1]);
    let mut all = pages.concat();
    all.sort();
    let all: Vec<_> = all.iter().map(|(tenant, key)| (tenant.as_deref(), &**key)).collect();
    assert_eq!(
        all,
        [(None, "a"), (Some("acme"), "a"), (Some("acme"), "b"), (Some("o'd\"d\n\0é"), "a")]
    );

    assert_eq!(acme.ledger().in_doubt_across_tenants(None, 9).await.unwrap().entries.len(), 2);
    let bad = client.ledger().in_doubt_across_tenants(Some("?"), 9).await.unwrap_err();
    assert_eq!(bad.kind(), ErrorKind::InvalidOptions);

    // A client that had a namespace keeps its entries as the tenant of that name.
    let named = world.builder().ledger(world.ledger.clone().namespace("acme")).build().unwrap();
    assert_eq!(state(&named, "done").await, Some(EntryState::Done));
}
