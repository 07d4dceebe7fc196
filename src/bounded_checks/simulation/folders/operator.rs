//! What operators do to the ledger while the folders run.

use std::convert::Infallible;
use std::future;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::runs::request;
use super::world::{Action, DecisionRecord, World};
use crate::client::Client;
use crate::error::Error;
use crate::ledger::{EntryState, input_hash};
use crate::runtime::ledger::{Filter, Only, Swap};
use crate::runtime::lock;

/// Makes random decisions. It stops only between two, so that the final check knows of every one.
pub(super) async fn decide(world: &World, is_over: &CancellationToken) {
    let client = world.client(usize::MAX, None);
    while is_over.run_until_cancelled(sleep(world.rng.time(3000))).await.is_some() {
        let (key, entries) = (world.key_in_use(), client.ledger());
        let kind = match world.rng.below(30) {
            0 => entries.forget(&key).await.map(|_| Some(Action::Forgot)),
            1 => entries.erase(&key).await.map(|_| None),
            2 => entries.cancel_reissue(&key).await.map(|()| None),
            3..=5 => entries.reissue(&key).await.map(|()| Some(Action::Reissued)),
            6 => entries
                .reissue_for(&key, &input_hash(&request(world)))
                .await
                .map(|()| Some(Action::Reissued)),
            7 => entries.keep(&key, &input_hash(&request(world))).await.map(|()| None),
            _ => resolve(world, &client, &key).await,
        };
        if let Ok(Some(kind)) = kind {
            lock(&world.decisions).push(DecisionRecord { key, at: Instant::now(), kind });
        }
    }
}

/// Looks up the entry, checks what the server stored, and resolves the entry only after a delay.
async fn resolve(world: &World, client: &Client, key: &str) -> Result<Option<Action>, Error> {
    let entry = client.ledger().lookup(key).await?;
    let Some(entry) = entry.filter(|entry| entry.state == EntryState::InDoubt) else {
        return Ok(None);
    };
    let arrivals = lock(&world.arrivals).clone();
    let stored = arrivals.iter().enumerate().filter(|(_, it)| it.key == key && it.is_stored);
    let earlier = entry.payments();
    let found = stored
        .map(|(number, _)| format!("doc_{number}"))
        .rfind(|id| earlier.iter().all(|it| it.document_id.as_ref() != Some(id)));
    // After a rollback, the document may belong to an attempt that the entry does not show.
    if found.is_some() && world.has_rollbacks {
        return Ok(None);
    }

    sleep(world.rng.time(5000)).await;
    client.ledger().resolve(&entry, found.as_deref()).await?;
    world.count("resolved");
    Ok(found.is_none().then_some(Action::FoundNothing))
}

/// Replaces the ledger with an older backup at random intervals, while the processes keep running.
pub(super) async fn roll_back(world: &World) -> Infallible {
    if !world.has_rollbacks {
        return future::pending().await;
    }
    let everything = Filter { scope: None, only: Only::Any };
    let rows = async || world.store.list(&everything, None, 100_000).await.unwrap();
    loop {
        let backup = rows().await;
        sleep(Duration::from_secs(1) + world.rng.time(20_000)).await;
        let swaps = rows().await.into_iter().filter_map(|(key, row)| {
            let old = backup
                .iter()
                .find(|(old, _)| *old == key)
                .map(|(_, old)| old.entry.clone().unwrap());
            (old != row.entry.ok()).then_some(Swap {
                key,
                revision: Some(row.revision),
                entry: old,
                lease: None,
            })
        });
        let swaps: Vec<_> = swaps.collect();
        if !swaps.is_empty() {
            world.store.swap(&swaps).await.unwrap();
            world.count("rolled back");
        }
    }
}
