//! Snapshots of the SDK's Rust API, requests and policy inputs, as sorted lines of one fact each.
//!
//! When one of these fails, `cargo insta review` shows the change for you to accept or reject.
#![cfg(test)]

#[rustfmt::skip]
#[path = "../generated.rs"]
mod generated;
mod rust_api;
mod wire;

use std::collections::BTreeSet;

#[test]
fn policy() {
    assert_lines("policy", generated::POLICY.iter().map(ToString::to_string).collect());
}

fn assert_lines(name: &str, lines: BTreeSet<String>) {
    insta::with_settings!({ snapshot_path => "..", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, Vec::from_iter(lines).join("\n"));
    });
}
