//! What users and the server see of the SDK, as sorted lines of one fact each.
//!
//! When one of these fails, `cargo insta review` shows the change and takes your verdict.

#[rustfmt::skip]
mod generated;
mod rust_api;
mod wire;

use std::collections::BTreeSet;

fn assert_lines(name: &str, lines: BTreeSet<String>) {
    insta::with_settings!({ snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, Vec::from_iter(lines).join("\n"));
    });
}
