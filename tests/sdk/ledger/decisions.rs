//! Tests what a manual decision covers, and how a program learns that it was refused.

use polipage::ledger::{EntryState, Refusal, input_hash};
use polipage::testing::Fault;
use polipage::{Error, ErrorKind};

use super::{World, on_stores, render, render_despite_doubt, state};
use crate::support::{KEY, invoice, ms, quick, request};

on_stores!([memory, sqlite, postgres]: [
    decision_covers_no_doubt_that_arose_after_the_read,
    document_of_another_key_is_refused_even_once_it_is_replaced,
    document_that_a_correction_was_to_replace_does_not_end_its_doubt,
    reissue_for_an_input_renders_just_that_and_keep_renders_nothing,
    ledger_is_read_and_decided_on_without_a_client,
    erased_key_is_neither_rendered_nor_fetched_nor_pruned,
]);

fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> Option<Refusal> {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Ledger, "{error}");
    let stored: Error = serde_json::from_value(serde_json::json!(error)).unwrap();
    assert_eq!(stored.refusal(), error.refusal());
    error.refusal()
}

async fn decision_covers_no_doubt_that_arose_after_the_read(world: World) {
    let client = world.builder().retry(quick().max_retries(0)).build().unwrap();
    let look = async || client.ledger().lookup("k").await.unwrap().unwrap();
    world.api.inject(Fault::lost_request()).inject(Fault::lost_answer());
    render(&client, "k").await.unwrap_err();
    let seen = look().await;
    render_despite_doubt(&client, "k").await.unwrap_err();

    assert_eq!(refusal(client.ledger().resolve(&seen, None).await), Some(Refusal::Changed));
    assert_eq!(look().await.possible_duplicates, 2);
    let id = world.api.documents()[0].document_id.clone();
    client.ledger().resolve_seen("k", &look().await.stamp(), Some(&id)).await.unwrap();
    assert_eq!(look().await.document_id, Some(id));
}

async fn document_of_another_key_is_refused_even_once_it_is_replaced(world: World) {
    let client = world.client();
    render(&client, "other").await.unwrap();
    client.ledger().reissue("other").await.unwrap();
    client.render(&invoice(2)).idempotency_key("other").await.unwrap();
    world.api.inject(Fault::lost_answer());
    render(&client, "k").await.unwrap_err();
    for document in &world.api.documents()[..2] {
        let resolved = super::resolve(client.ledger(), "k", Some(&document.document_id)).await;
        assert_eq!(refusal(resolved), Some(Refusal::OtherKeysDocument));
    }
}

async fn document_that_a_correction_was_to_replace_does_not_end_its_doubt(world: World) {
    let client = world.client();
    let old = render(&client, "k").await.unwrap().into_inner().document_id;
    client.ledger().reissue("k").await.unwrap();
    world.api.inject(Fault::lost_answer());
    client.render(&invoice(2)).idempotency_key("k").await.unwrap_err();
    let resolved = super::resolve(client.ledger(), "k", Some(&old)).await;
    assert_eq!(refusal(resolved), Some(Refusal::KnownDocument));
}

async fn reissue_for_an_input_renders_just_that_and_keep_renders_nothing(world: World) {
    let client = world.client();
    let send = async |number| client.render(&invoice(number)).idempotency_key("k").await;
    render(&client, "k").await.unwrap();
    client.ledger().reissue_for("k", &input_hash(&request())).await.unwrap();
    assert_eq!(send(2).await.unwrap_err().kind(), ErrorKind::Conflict);
    let new = render(&client, "k").await.unwrap();
    assert_eq!((new.replayed(), new.possible_duplicates()), (false, 0));

    client.ledger().keep("k", &input_hash(&invoice(2))).await.unwrap();
    for kept in [send(2).await, render(&client, "k").await] {
        assert_eq!(kept.unwrap().document_id, new.document_id);
    }
    assert_eq!((send(3).await.unwrap_err().kind(), world.stored()), (ErrorKind::Conflict, 2));
}

async fn ledger_is_read_and_decided_on_without_a_client(world: World) {
    let client = world.client();
    render(&client.tenant("acme", KEY).unwrap(), "done").await.unwrap();
    world.api.inject(Fault::lost_request());
    render(&client, "k").await.unwrap_err();

    let section = world.ledger.section(&format!("{}/", world.api.url()), "sandbox").unwrap();
    let (entries, acme) = (section.entries(), section.tenant("acme"));
    assert_eq!(entries.in_doubt().await.unwrap()[0].key, "k");
    assert_eq!(
        super::resolve(entries, "k", Some("doc_1")).await.unwrap_err().kind(),
        ErrorKind::InvalidOptions
    );
    assert_eq!(refusal(entries.reissue("k").await), Some(Refusal::NotDone));
    super::resolve(entries, "k", None).await.unwrap();
    assert_eq!(refusal(super::resolve(entries, "k", None).await), Some(Refusal::NotInDoubt));

    acme.entries().reissue("done").await.unwrap();
    acme.entries().cancel_reissue("done").await.unwrap();
    assert_eq!(refusal(acme.entries().cancel_reissue("done").await), Some(Refusal::NotReissued));
    #[cfg(feature = "blocking")]
    assert!(!acme.entries().lookup("done").wait().unwrap().unwrap().awaits_reissue());
    entries.close().await.unwrap();
    assert_eq!(refusal(super::resolve(entries, "k", None).await), None);
}

async fn erased_key_is_neither_rendered_nor_fetched_nor_pruned(world: World) {
    let client = world.client();
    render(&client, "done").await.unwrap();
    for key in ["done", "new"] {
        client.ledger().erase(key).await.unwrap();
    }
    assert_eq!(client.ledger().prune(ms(0)).await.unwrap(), 0);
    for key in ["done", "new"] {
        assert_eq!(render(&client, key).await.unwrap_err().code(), "erased");
        assert_eq!(state(&client, key).await, Some(EntryState::Erased));
    }
    assert_eq!(world.api.requests().len(), 1);
    assert_eq!(client.ledger().erase("\0").await.unwrap_err().kind(), ErrorKind::InvalidOptions);
}
