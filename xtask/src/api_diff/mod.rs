//! `cargo xtask api-diff`: reports how a change to the spec affects users.
//!
//! 1. Rules walk both specs in normal form and add a row for each difference. For values, a rule
//!    only states the receiver's new constraint. `values` checks whether the sender may violate it,
//!    and `message` builds and validates an example.
//! 2. The normal form and the rules may miss something, so `overall` also compares each body,
//!    parameter and header as written. Only what it can prove safe is reported as safe.
//! 3. Both specs go through the generator. `source` compares the Rust and assigns each loss to a row.
//!    When comparing with a release, `snapshot` adds what the handwritten Rust has lost.
//! 4. `order` runs the rules from the new spec to the old too, and says which side to deploy first.

mod billing;
mod bodies;
mod cache;
mod conventions;
mod diff;
mod differences;
mod direction;
mod enums;
mod example;
mod fields;
mod finding;
mod hashes;
mod limits;
mod markdown;
mod message;
mod operations;
mod order;
mod overall;
mod pages;
mod parameters;
mod renames;
mod report;
mod responses;
mod rules;
mod samples;
mod schemas;
mod security;
mod servers;
mod snapshot;
mod source;
mod subject;
mod unchanged;
mod unions;
mod values;
mod webhooks;

use anyhow::{Context, Result};

use crate::codegen::Surface;
use crate::spec::{Api, Findings};
use crate::trial;
use diff::{Diff, Row};
pub use example::{Example, Parameter};
use finding::Finding;
pub use order::Order;
use report::OldServer;
pub use report::{Billing, Bump, Change, Proof, Report, Verdict};
use subject::Pair;

/// Reports every change from `old` to `new`.
pub fn compare(old: &Api, new: &Api) -> Result<Report> {
    let [(old_kept, old_trial), (new_kept, new_trial)] = [old, new].map(trial::supported_subset);
    let obstacles = Vec::from_iter(&new_trial.obstacles() - &old_trial.obstacles());
    let rows = rules::rows(old, new, !obstacles.is_empty());
    let is_comparable = obstacles.is_empty() && !rows.is_empty();
    let old_server = if is_comparable { OldServer::of(old, new) } else { OldServer::default() };

    // If an operation cannot be generated, all of its Rust items would look removed.
    let is_complete = new_trial.refusals.is_empty() && new_kept.findings.problems.is_empty();
    let (changes, lost_paths) = if obstacles.is_empty() || is_complete {
        let old = old_kept.model(&mut Findings::default()).context("the base spec")?;
        let new = new_kept.model(&mut Findings::default()).context("the working spec")?;
        source::check(rows, &Surface::of(&old, &new)?, &Surface::of(&new, &old)?)
    } else {
        (rows.into_iter().map(|row| row.change).collect(), Vec::new())
    };
    Ok(Report { lost_paths, old_server, ..Report::new(obstacles, changes) })
}

/// Compares like [`compare`], but generates nothing. The report therefore has no verdict on source,
/// and none on the new SDK against the old server.
pub fn compare_wire(old: &Api, new: &Api) -> Report {
    Report::new(
        Vec::new(),
        rules::rows(old, new, false).into_iter().map(|row| row.change).collect(),
    )
}
