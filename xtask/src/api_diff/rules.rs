//! Runs every rule on two specs.

use std::collections::{BTreeMap, BTreeSet};

use super::cache::VerdictCache;
use super::diff::{Diff, Row};
use super::hashes::hashed_types;
use super::unchanged::Unchanged;
use crate::spec::Api;

pub(super) fn rows(old: &Api, new: &Api, has_errors: bool) -> Vec<Row> {
    let mut diff = Diff {
        old,
        new,
        has_errors,
        rows: BTreeMap::new(),
        compared: BTreeSet::new(),
        renames: Vec::new(),
        successors: BTreeMap::new(),
        hashed_types: hashed_types(old, new),
        hash_rows: Vec::new(),
        within: None,
        unchanged: Unchanged::of(old, new),
        cache: VerdictCache::default(),
    };
    diff.servers();
    diff.security_schemes();
    diff.conventions();
    diff.error_codes();
    diff.operations();
    diff.webhooks();
    diff.remaining_types();

    let roots = [old, new].map(|api| &api.document.root);
    let handled =
        ["openapi", "servers", "security", "paths", "webhooks", "components", "x-conventions"];
    diff.record_unhandled("The API", roots[0], roots[1], &handled);
    for key in ["paths", "components"] {
        diff.record_extensions(&format!("`{key}`"), &roots[0][key], &roots[1][key]);
    }
    diff.record_unparsed("The API", [&old.findings.problems, &new.findings.problems], roots);
    diff.copy_origins_to_hash_rows();
    diff.rows.into_values().collect()
}
