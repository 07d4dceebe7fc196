//! Evidence for the promise that nothing is paid twice unreported.
//!
//! `model` tries every order of a few steps on the policy alone. `simulation` runs many random
//! calls through all the real layers. `outage` does both for a batch that waits for the API.
//! `writer` puts single faults to the ledger's writer. They live in the crate, since they need its private parts.

mod model;
mod outage;
mod simulation;
mod writer;

use crate::runtime::policy::{Entry, Record};

/// The documents and the doubts that an entry tells of, with those from before a reissue.
fn documents_counted_by(entry: &Entry) -> u32 {
    let replaced = entry.history.iter().map(|record| match record {
        Record::Reissued { document, doubts, .. }
            if entry.document_id() != Some(&document.document_id) =>
        {
            1 + doubts
        }
        _ => 0,
    });
    entry.possible_documents() + replaced.sum::<u32>()
}
