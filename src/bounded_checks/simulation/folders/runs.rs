//! The runs of one folder.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::world::{Action, DecisionRecord, FOLDERS, Process, World};
use crate::batch::Job;
use crate::bounded_checks::simulation::calls::CALLS_PER_WORLD;
use crate::bounded_checks::simulation::liveness::Liveness;
use crate::client::Client;
use crate::error::Refusal;
use crate::ledger::{Entry, EntryState};
use crate::runtime::lock;
use crate::types::RenderRequest;
use crate::wire::Data;

/// A folder's record of each key.
pub(super) type Folder = BTreeMap<String, Entry>;

pub(super) fn request(world: &World) -> RenderRequest {
    let data = Data::from_json(if world.rng.one_in(4) { r#"{"n":2}"# } else { "{}" });
    RenderRequest::new("p", "t", data.unwrap())
}

pub(super) async fn fill_folder(world: &World, folder: usize) -> Folder {
    let (rng, records) = (&world.rng, Arc::new(Mutex::new(Folder::new())));
    let mut jobs_left = CALLS_PER_WORLD as usize / FOLDERS;
    while jobs_left > 0 {
        let (liveness, is_at_most_once) = (Liveness::default(), !rng.one_in(4));
        let number = lock(&world.processes).len();
        lock(&world.processes).push(Process {
            folder,
            is_at_most_once,
            started: Instant::now(),
            unreported_keys: Vec::new(),
        });
        let client = world.client(number, Some(liveness.clone()));

        while jobs_left > 0 && !liveness.is_over() {
            jobs_left -= 1;
            *lock(&world.first_key) += u64::from(rng.one_in(6));
            sleep(rng.time(2000)).await;
            let time = if rng.one_in(4) { rng.time(8000) } else { Duration::MAX };
            let mut job = Box::pin(run_job(world, &client, is_at_most_once, &liveness, &records));
            if timeout(time, &mut job).await.is_err() {
                liveness.kill();
                let left = client.shutdown(Duration::ZERO).await.unwrap().keys;
                lock(&world.processes)[number]
                    .unreported_keys
                    .extend(left.into_iter().map(|it| it.key));
                world.count("killed");
            }
        }
        if !liveness.is_over() {
            client.ledger().close().await.unwrap();
        }
    }
    lock(&records).clone()
}

async fn run_job(
    world: &World,
    client: &Client,
    is_at_most_once: bool,
    liveness: &Liveness,
    records: &Arc<Mutex<Folder>>,
) {
    let key = world.key_in_use();
    let own = lock(records).get(&key).cloned().unwrap_or_else(|| Entry::new(&key));
    let mut job = Job::new(&key, request(world)).noted(own.clone());
    if !is_at_most_once {
        job = job.allow_duplicates();
    } else if world.rng.one_in(4)
        && let Ok(Some(seen)) = client.ledger().lookup(&key).await
        && seen.state == EntryState::InDoubt
    {
        job = job.retry_in_doubt(&seen);
        world.count("accepted a doubt");
        lock(&world.decisions).push(DecisionRecord {
            key: key.clone(),
            at: Instant::now(),
            kind: Action::AcceptedDoubt,
        });
    }

    let (liveness, records) = (liveness.clone(), Arc::clone(records));
    let batch = client.batch(vec![job]).on_attempt(move |event| {
        if !liveness.is_over() {
            let mut records = lock(&records);
            records
                .entry(event.key.to_owned())
                .or_insert_with(|| Entry::new(event.key))
                .merge(&event.entry);
        }
    });
    match batch.run().next().await.unwrap().result {
        Ok(_) => world.count("delivered"),
        Err(error) if error.refusal() == Some(Refusal::Forgotten) => {
            world.count("forgotten");
            _ = client.ledger().restore(&own).await;
        }
        Err(error) if error.refusal() == Some(Refusal::NotCreated) => {
            world.count("not created");
            world.created_at.get_or_init(Instant::now);
            _ = client.ledger().create().await;
        }
        Err(error) => world.count(error.code()),
    }
}
