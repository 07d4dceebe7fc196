//! `cargo xtask codegen`: from the spec to the checked-in bindings.
//!
//! It reads only the typed `Model`. `rust_type` maps each shape to its Rust type, and `progenitor`
//! generates the routes. Each output file comes from the module of the same name: `types`,
//! `operations`, `methods`, `markers`, `headers` and `fake`. `samples` and `policy` serve the
//! snapshots, and `calls` the judge. `surface` and `origins` describe the output for `api-diff`.

mod bodies;
mod calls;
mod choices;
mod contents;
mod descriptions;
mod deserializer;
mod discriminants;
mod docs;
mod enums;
mod fake;
mod fields;
mod files;
#[path = "../../../openapi/fingerprint.rs"]
mod fingerprint;
mod headers;
mod markers;
mod methods;
mod operations;
mod origins;
mod pages;
mod parameters;
mod policy;
mod progenitor;
mod responses;
mod rust_type;
mod samples;
mod source;
mod structs;
mod surface;
mod tags;
mod types;
mod unions;

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use quote::quote;

use crate::model::Model;
use crate::spec::{Api, Document, Note, Refusal, SPEC, own_spec};
pub(crate) use calls::judge_bindings;
pub use files::Files;
use headers::Headers;
pub(crate) use origins::Origin;
pub(crate) use surface::{Signature, Surface};

/// Generates every file for the project at `root` in memory. Also returns the grouped notes.
pub fn generate(root: &Path) -> Result<(Files, Vec<String>)> {
    let spec = root.join(SPEC);
    let document = Document::open(&spec)?;
    let mut problems: BTreeSet<_> = document.files.iter().filter_map(|it| check_file(it)).collect();
    let api = Api::of(document);
    problems.extend(own_spec::problems(&api));
    let (api, refusals) = api.supported_subset();
    problems.extend(api.findings.problems.iter().cloned());
    problems.extend(refusals.iter().flat_map(Refusal::problems));
    ensure!(
        problems.is_empty(),
        "{SPEC} cannot be generated:\n- {}",
        Vec::from_iter(problems).join("\n- ")
    );

    let mut findings = api.findings.clone();
    let mut files = bindings(&api.model(&mut findings)?).context(SPEC)?;
    let stamp = fingerprint::of(spec.parent().unwrap_or(root))?;
    files.add("src/generated/fingerprint.txt", stamp + "\n");
    Ok((files, Note::folded(&findings.notes)))
}

/// Returns a problem if a spec file would be missing from the fingerprint and the packaged crate.
fn check_file(file: &Path) -> Option<String> {
    let is_inside = file.components().all(|step| matches!(step, Component::Normal(_)));
    let is_covered = is_inside && fingerprint::covers(file);
    (!is_covered).then(|| {
        format!("{}: keep the spec's files in openapi/, as .yaml, .yml or .json", file.display())
    })
}

pub(crate) fn bindings(model: &Model) -> Result<Files> {
    let (all_types, all_operations) =
        (Vec::from_iter(model.generated_types()), Vec::from_iter(&model.operations));
    let headers = Headers::of(model);
    let modules = quote! {
        #![doc = " Everything that is generated from the spec."]
        #![doc = ""]
        #![doc = " Its descriptions are CommonMark for any reader, and need not suit Rust's lints."]
        #![allow(rustdoc::all, clippy::doc_lazy_continuation, clippy::doc_overindented_list_items)]
        #![allow(clippy::doc_markdown, clippy::tabs_in_doc_comments)]
        pub(crate) mod headers;
        pub(crate) mod markers;
        pub(crate) mod methods;
        mod operations;
        pub(crate) mod types;
    };

    let (calls, policy) = (samples::generate(model), policy::generate(model));

    let mut files = Files::default();
    for (path, tokens) in [
        ("src/generated/mod.rs", modules),
        ("src/generated/types.rs", types::generate(model, &all_types, &all_operations)?),
        ("src/generated/headers.rs", headers.generate()),
        ("src/generated/markers.rs", markers::generate(&all_operations)),
        ("src/generated/operations.rs", operations::generate(model)?),
        ("src/generated/methods.rs", methods::generate(model, &all_operations, &headers)?),
        ("tests/snapshots/generated.rs", quote!(#calls #policy)),
    ] {
        files.add(path, source::print(tokens).context(path)?);
    }
    files.add("src/generated/fake.json", fake::generate(model));
    Ok(files)
}
