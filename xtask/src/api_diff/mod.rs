//! `cargo xtask api-diff`: what a change of the spec does to users.
//!
//! 1. Rules walk both specs in normal form, and make a row of each difference. Where it is about
//!    values, a rule only says what the receiver now demands. `values` finds out whether the sender
//!    may miss that, and `message` makes an example and has it validated.
//! 2. The normal form and the rules may overlook something. So `whole` also compares each body,
//!    parameter and header as it is written. What it cannot prove safe is not called safe.
//! 3. Both specs go through the generator. `source` compares the Rust, and finds each loss its row.
//!    Against a release, `snapshot` adds what the handwritten Rust has lost.
//! 4. `order` runs the rules from the new spec to the old too, and says which side to deploy first.

mod answers;
mod billing;
mod bodies;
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
mod memory;
mod message;
mod operations;
mod order;
mod pages;
mod parameters;
mod renames;
mod report;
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
mod whole;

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

/// Names every change from `old` to `new`.
pub fn compare(old: &Api, new: &Api) -> Result<Report> {
    let [(old_kept, old_trial), (new_kept, new_trial)] = [old, new].map(trial::sift);
    let obstacles = Vec::from_iter(&new_trial.obstacles() - &old_trial.obstacles());
    let rows = rules::rows(old, new, !obstacles.is_empty());
    let is_comparable = obstacles.is_empty() && !rows.is_empty();
    let old_server = if is_comparable { OldServer::of(old, new) } else { OldServer::default() };

    // Where an operation has no Rust, all that it had would look lost.
    let is_whole = new_trial.refusals.is_empty() && new_kept.findings.problems.is_empty();
    let (changes, lost_paths) = if obstacles.is_empty() || is_whole {
        let old = old_kept.model(&mut Findings::default()).context("the base spec")?;
        let new = new_kept.model(&mut Findings::default()).context("the working spec")?;
        source::judge(rows, &Surface::of(&old, &new)?, &Surface::of(&new, &old)?)
    } else {
        (rows.into_iter().map(|row| row.change).collect(), Vec::new())
    };
    Ok(Report { lost_paths, old_server, ..Report::new(obstacles, changes) })
}

/// As [`compare`], but it generates nothing, and so has no verdict on source. Nor has it
/// one on the new SDK.
pub fn compare_the_wire(old: &Api, new: &Api) -> Report {
    Report::new(
        Vec::new(),
        rules::rows(old, new, false).into_iter().map(|row| row.change).collect(),
    )
}
