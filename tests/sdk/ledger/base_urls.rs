//! Outside the sandbox, a ledger is created for a base URL by a step of its own, and can move to another.

use polipage::ledger::{EntryState, Ledger, Refusal};
use polipage::testing::Fault;
use polipage::{Client, ClientBuilder};

use super::database::execute;
use super::{World, on_stores, render, state};

on_stores!([sqlite, postgres]: [
    live_render_starts_no_ledger,
    another_spelling_of_the_base_url_is_refused_until_the_keys_have_moved,
    interrupted_move_is_finished_only_by_moving_again,
]);

fn live(builder: ClientBuilder) -> Client {
    builder.api_key(format!("pp_live_{}", "0".repeat(32))).build().unwrap()
}

async fn refusal(client: &Client, key: &str) -> Option<Refusal> {
    render(client, key).await.unwrap_err().refusal()
}

async fn live_render_starts_no_ledger(world: World) {
    render(&world.client(), "sandbox").await.unwrap();
    let client = live(world.builder());
    let error = render(&client, "k").await.unwrap_err();
    assert!(error.to_string().contains("`client.ledger().create()`"), "{error}");
    assert_eq!((error.refusal(), world.stored()), (Some(Refusal::NotCreated), 1));

    assert!(client.ledger().create().await.unwrap() && !client.ledger().create().await.unwrap());
    render(&live(world.builder()), "k").await.unwrap();
    assert_eq!(client.ledger().list(None, 9).await.unwrap().entries.len(), 1);
}

#[tokio::test]
async fn ledger_in_memory_needs_no_creating() {
    let world = World::new("memory").await;
    render(&live(world.api.builder().ledger(Ledger::in_memory())), "k").await.unwrap();
}

async fn another_spelling_of_the_base_url_is_refused_until_the_keys_have_moved(world: World) {
    let (old_url, new_url) = (world.api.url(), world.api.url().replace("127.0.0.1", "localhost"));
    let (old, new) = (live(world.builder()), live(world.builder().base_url(&new_url)));
    let tenant =
        |client: &Client| client.tenant("acme", format!("pp_live_{}", "1".repeat(32))).unwrap();
    old.ledger().create().await.unwrap();
    render(&tenant(&old), "done").await.unwrap();
    world.api.inject(Fault::lost_answer());
    render(&old, "doubt").await.unwrap_err();
    assert_eq!(refusal(&tenant(&new), "done").await, Some(Refusal::NotCreated));
    let misspelt = new.ledger().move_from("http://127.0.0.1:1").await;
    assert_eq!(misspelt.unwrap_err().refusal(), Some(Refusal::NotCreated));

    for count in [2, 0] {
        assert_eq!(new.ledger().move_from(old_url).await.unwrap(), count);
    }
    assert!(render(&tenant(&new), "done").await.unwrap().replayed());
    assert_eq!(state(&new, "doubt").await, Some(EntryState::InDoubt));
    // A client of the old one is still running.
    assert_eq!(refusal(&old, "doubt").await, Some(Refusal::NotCreated));
    assert_eq!(old.ledger().create().await.unwrap_err().refusal(), Some(Refusal::Moved));
    assert_eq!(old.ledger().moved_to().await.unwrap(), Some(new_url.clone()));

    assert_eq!(old.ledger().move_from(&new_url).await.unwrap(), 2);
    assert_eq!(old.ledger().base_urls().await.unwrap(), [old_url]);
    assert_eq!((old.ledger().moved_to().await.unwrap(), world.stored()), (None, 2));
}

async fn interrupted_move_is_finished_only_by_moving_again(world: World) {
    let (old_url, new_url) = (world.api.url(), world.api.url().replace("127.0.0.1", "localhost"));
    let (old, new) = (live(world.builder()), live(world.builder().base_url(&new_url)));
    old.ledger().create().await.unwrap();
    for key in ["damaged", "done"] {
        render(&old, key).await.unwrap();
    }
    let damage = "UPDATE polipage_ledger SET facts = '[{' WHERE idempotency_key = 'damaged'";
    execute(&world.url, damage).await;
    let cut_short = new.ledger().move_from(old_url).await;
    assert_eq!(cut_short.unwrap_err().refusal(), Some(Refusal::Damaged));

    assert_eq!(new.ledger().create().await.unwrap_err().refusal(), Some(Refusal::Moved));
    assert_eq!(refusal(&new, "done").await, Some(Refusal::NotCreated));
    assert!(old.ledger().forget("damaged").await.unwrap());
    assert_eq!(new.ledger().move_from(old_url).await.unwrap(), 1);
    assert!(
        render(&new, "done").await.unwrap().replayed() && !new.ledger().create().await.unwrap()
    );
}
