//! The runs of one folder.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::{FOLDERS, Process, World};
use crate::batch::{AttemptEvent, Job, Stage};
use crate::client::Client;
use crate::error::Refusal;
use crate::ledger::Note;
use crate::proofs::simulation::CALLS_PER_WORLD;
use crate::proofs::simulation::life::Life;
use crate::runtime::lock;
use crate::types::RenderRequest;
use crate::wire::Data;

/// For each key, the notes of its attempts that may have stored. The last one counts.
pub(super) type Folder = BTreeMap<String, Vec<Note>>;

fn write_down(folder: &mut Folder, event: &AttemptEvent<'_>) {
    let notes = folder.entry(event.key.to_owned()).or_default();
    if event.stage != Stage::Sending {
        notes.pop();
    }
    if event.stage != Stage::StoredNothing {
        notes.push(event.note.clone());
    }
}

pub(super) async fn fill_folder(world: &World, folder: usize) -> Folder {
    let (dice, notes) = (&world.dice, Arc::new(Mutex::new(Folder::new())));
    let mut jobs_left = CALLS_PER_WORLD as usize / FOLDERS;
    while jobs_left > 0 {
        let (life, is_at_most_once) = (Life::default(), !dice.one_in(4));
        let number = lock(&world.processes).len();
        lock(&world.processes).push(Process {
            folder,
            is_at_most_once,
            started: Instant::now(),
            unreported_keys: Vec::new(),
        });
        let client = world.client(number, Some(life.clone()));

        while jobs_left > 0 && !life.is_over() {
            jobs_left -= 1;
            *lock(&world.first_key) += u64::from(dice.one_in(6));
            sleep(dice.time(2000)).await;
            let time = if dice.one_in(4) { dice.time(8000) } else { Duration::MAX };
            let mut job = Box::pin(run_job(world, &client, is_at_most_once, &life, &notes));
            if timeout(time, &mut job).await.is_err() {
                life.kill();
                let left = client.shutdown(Duration::ZERO).await.unwrap().keys;
                lock(&world.processes)[number]
                    .unreported_keys
                    .extend(left.into_iter().map(|it| it.key));
                world.count("killed");
            }
        }
        if !life.is_over() {
            client.ledger().close().await.unwrap();
        }
    }
    lock(&notes).clone()
}

async fn run_job(
    world: &World,
    client: &Client,
    is_at_most_once: bool,
    life: &Life,
    notes: &Arc<Mutex<Folder>>,
) {
    let key = world.key_in_use();
    let data = Data::from_json(if world.dice.one_in(4) { r#"{"n":2}"# } else { "{}" }).unwrap();
    let note = lock(notes).get(&key).and_then(|notes| notes.last().cloned()).unwrap_or_default();
    let job = Job::new(&key, RenderRequest::new("p", "t", data)).noted(note.clone());
    let job = if is_at_most_once { job } else { job.allow_duplicates() };

    let (life, notes) = (life.clone(), Arc::clone(notes));
    let batch = client.batch(vec![job]).on_attempt(move |event| {
        if !life.is_over() {
            write_down(&mut lock(&notes), event);
        }
    });
    match batch.run().next().await.unwrap().result {
        Ok(_) => world.count("delivered"),
        Err(error) if error.refusal() == Some(Refusal::Forgotten) => {
            world.count("forgotten");
            _ = client.ledger().restore(&key, &note).await;
        }
        Err(error) => world.count(error.code()),
    }
}
