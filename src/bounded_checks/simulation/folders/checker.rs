//! Compares the ledger and the folders' records with what the server stored.

use std::collections::{BTreeMap, BTreeSet};

use super::runs::Folder;
use super::world::{Action, DecisionRecord, World};
use crate::bounded_checks::simulation::checker::{Verdict, require};
use crate::bounded_checks::simulation::server::Arrival;
use crate::runtime::lock;

pub(super) async fn checker(world: &World, folders: &[Folder]) -> Verdict {
    let auditor = world.client(usize::MAX, None);
    let mut stored: BTreeMap<String, Vec<Arrival>> = BTreeMap::new();
    for arrival in lock(&world.arrivals).iter().filter(|arrival| arrival.is_stored) {
        stored.entry(arrival.key.clone()).or_default().push(arrival.clone());
    }

    let is_early = |it: &&Arrival| world.created_at.get().is_none_or(|at| it.sent_at < *at);
    let early = stored.values().flatten().find(is_early);
    require(early.is_none(), "a render started the ledger", early)?;

    for (key, stored) in &stored {
        // Unless it was rolled back, the ledger must be complete without the folders' records.
        for own in
            folders.iter().filter(|_| world.has_rollbacks).filter_map(|folder| folder.get(key))
        {
            auditor.ledger().restore(own).await.unwrap();
        }
        let entry = auditor.ledger().lookup(key).await.unwrap();
        let counted = entry.as_ref().map_or(0, |entry| entry.payments().len());

        let (decisions, processes) = (lock(&world.decisions), lock(&world.processes));
        let decisions: Vec<&DecisionRecord> =
            decisions.iter().filter(|decision| decision.key == *key).collect();
        let is_written_off = |arrival: &&Arrival| {
            let process = &processes[arrival.call];
            decisions.iter().any(|decision| match decision.kind {
                Action::Reissued | Action::AcceptedDoubt => false,
                Action::Forgot if decision.at >= arrival.at => true,
                // A decision may have freed the key, and the process died before it could report.
                _ => process.unreported_keys.contains(key) && decision.at >= process.started,
            })
        };
        let to_count = stored.len() - stored.iter().filter(is_written_off).count();
        let senders: Vec<_> = stored.iter().map(|it| &processes[it.call]).collect();
        let evidence = (
            key,
            &entry,
            stored,
            &senders,
            &decisions,
            ("rollbacks", world.has_rollbacks),
            ("faults", world.has_faults),
        );
        require(to_count <= counted, "a document went unreported", evidence)?;

        // Without a manual decision, at-most-once calls pay once per folder, or per intact ledger.
        let careful = senders.iter().filter(|it| it.is_at_most_once);
        let payers: Vec<_> =
            careful.map(|it| if world.has_rollbacks { it.folder } else { 0 }).collect();
        let has_paid_twice = BTreeSet::from_iter(&payers).len() < payers.len();
        require(
            !has_paid_twice || !decisions.is_empty(),
            "at most once stored a duplicate",
            evidence,
        )?;

        // Each decision pays for one more document, and no more.
        let careful = senders.iter().filter(|it| it.is_at_most_once).count();
        let allowed = decisions
            .iter()
            .map(|decision| if decision.kind == Action::Forgot { careful } else { 1 });
        require(
            world.has_rollbacks || careful <= 1 + allowed.sum::<usize>(),
            "a decision paid twice",
            evidence,
        )?;
    }
    Ok(())
}
