//! `cargo xtask codegen`: from the spec to the checked-in bindings.
//!
//! `refusals` stops what cannot be generated, and `lower` gives progenitor only what it handles
//! well. Each file of the output is made by the module of its name: `types`, `operations`, `methods`,
//! `markers`, `headers` and `fake`. `samples` and `policy` write for the snapshots, and `calls` for the
//! judge. `surface` and `origins` tell the review what was generated.

mod answers;
mod bodies;
mod calls;
mod descriptions;
mod docs;
mod enums;
mod fake;
mod fields;
mod files;
#[path = "../../../openapi/fingerprint.rs"]
mod fingerprint;
mod headers;
mod lower;
mod markers;
mod methods;
mod operations;
mod origins;
pub(crate) mod own_spec;
mod pages;
mod parameters;
mod policy;
mod progenitor;
mod refusals;
mod renamed;
mod rust_type;
mod samples;
mod source;
mod structs;
mod surface;
mod tags;
mod types;
mod unions;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use quote::quote;

use crate::spec::{Api, Document, SPEC};
pub(crate) use calls::for_the_judge;
pub use files::Files;
use headers::Headers;
pub(crate) use origins::Origin;
pub use refusals::Refusal;
pub(crate) use refusals::sift;
pub(crate) use surface::{Signature, Surface};

/// Generates every file for the project at `root`, in memory. Gives the notes too.
pub fn generate(root: &Path) -> Result<(Files, Vec<String>)> {
    let spec = root.join(SPEC);
    let document = Document::open(&spec)?;
    let mut problems: BTreeSet<_> =
        document.files.iter().filter_map(|it| own_spec::check_file(it)).collect();
    let api = Api::of(document);
    problems.extend(own_spec::problems(&api));
    let (api, refusals) = sift(&api);
    problems.extend(api.findings.problems.iter().cloned());
    problems.extend(refusals.iter().flat_map(Refusal::problems));
    ensure!(
        problems.is_empty(),
        "{SPEC} cannot be generated:\n- {}",
        Vec::from_iter(problems).join("\n- ")
    );

    let mut files = bindings(&api).context(SPEC)?;
    let stamp = fingerprint::of(spec.parent().unwrap_or(root))?;
    files.add("src/generated/fingerprint.txt", stamp + "\n");
    Ok((files, api.findings.notes))
}

/// `api` must hold nothing that [`sift`] would take out.
pub(crate) fn bindings(api: &Api) -> Result<Files> {
    bindings_around(api, &progenitor::run(api)?)
}

fn bindings_around(api: &Api, output: &progenitor::Output) -> Result<Files> {
    let methods = methods::plan(api, output)?;
    let headers = Headers::of(api);
    let modules = quote! {
        #![doc = " Everything that follows from the spec."]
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

    let (calls, policy) = (samples::generate(api, &methods), policy::generate(api)?);

    let mut files = Files::default();
    for (path, tokens) in [
        ("src/generated/mod.rs", modules),
        ("src/generated/types.rs", types::generate(api, output)?),
        ("src/generated/headers.rs", headers.generate()),
        ("src/generated/markers.rs", markers::generate(api)),
        ("src/generated/operations.rs", operations::generate(api, output)?),
        ("src/generated/methods.rs", methods::generate(api, output, &methods, &headers)?),
        ("tests/snapshots/generated.rs", quote!(#calls #policy)),
    ] {
        files.add(path, source::print(tokens).context(path)?);
    }
    files.add("src/generated/fake.json", fake::generate(api));
    Ok(files)
}
