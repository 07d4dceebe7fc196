//! `cargo xtask codegen`: from the spec to the checked-in bindings.
//!
//! `refusals` stops what cannot be generated, and `lower` gives progenitor only what it handles
//! well. Each file of the output is made by the module of its name: `types`, `operations`, `methods`,
//! `markers`, `headers`, `samples` and `fake`. `calls` writes the judge's.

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
mod frozen;
mod headers;
mod lower;
mod markers;
mod methods;
mod operations;
pub(crate) mod own_spec;
mod pages;
mod parameters;
mod progenitor;
mod refusals;
mod rust_type;
mod samples;
mod source;
mod structs;
mod tags;
mod types;
mod unions;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use quote::quote;

use crate::spec::{Api, Document, SPEC};
pub(crate) use calls::for_the_judge;
pub use files::Files;
use headers::Headers;
pub use refusals::Refusal;
pub(crate) use refusals::sift;

/// Something generated that a user's source can name, identified by its name in the spec.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Item {
    Method(String),
    /// The names of a method's arguments, in order.
    Arguments(String),
    /// The setter of an operation's optional parameter.
    Parameter(String, String),
    Type(String),
    /// By the name of its constant.
    Header(String),
    Constructor(String),
    Field(String, String),
    Setter(String, String),
    Variant(String, String),
}

impl Item {
    /// The type that it is a part of.
    pub(crate) fn owner(&self) -> Option<&str> {
        match self {
            Self::Method(_)
            | Self::Arguments(_)
            | Self::Parameter(..)
            | Self::Type(_)
            | Self::Header(_) => None,
            Self::Constructor(name)
            | Self::Field(name, _)
            | Self::Setter(name, _)
            | Self::Variant(name, _) => Some(name),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Method(name) => write!(f, "`Client::{name}`"),
            Self::Arguments(name) => write!(f, "The arguments of `Client::{name}`"),
            Self::Parameter(name, it) => write!(f, "The method for `{it}` on the call of `{name}`"),
            Self::Type(name) => write!(f, "Type `{name}`"),
            Self::Header(name) => write!(f, "`headers::{name}`"),
            Self::Constructor(name) => write!(f, "`{name}::new`"),
            Self::Field(name, field) => write!(f, "Field `{name}.{field}`"),
            Self::Setter(name, field) => write!(f, "The setter of `{name}.{field}`"),
            Self::Variant(name, value) => write!(f, "The variant of `{name}` for `{value}`"),
        }
    }
}

/// The signature of each generated item. Source keeps compiling while none changes or goes away.
pub(crate) type Surface = BTreeMap<Item, String>;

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
    for Refusal { route, reasons } in refusals {
        // A component's problem is told once, however many operations lead to it.
        let place =
            |it: String| if it.starts_with("components.") { it } else { format!("{route}: {it}") };
        problems.extend(reasons.into_iter().map(place));
    }
    ensure!(
        problems.is_empty(),
        "{SPEC} cannot be generated:\n- {}",
        Vec::from_iter(problems).join("\n- ")
    );

    let (mut files, _) = bindings(&api).context(SPEC)?;
    let stamp = fingerprint::of(spec.parent().unwrap_or(root))?;
    files.add("src/generated/fingerprint.txt", stamp + "\n");
    Ok((files, api.findings.notes))
}

/// `api` must hold nothing that [`sift`] would take out.
pub(crate) fn bindings(api: &Api) -> Result<(Files, Surface)> {
    bindings_around(api, &progenitor::run(api)?)
}

fn bindings_around(api: &Api, output: &progenitor::Output) -> Result<(Files, Surface)> {
    let mut surface = Surface::new();
    let (methods, setters) = methods::plan(api, output)?;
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

    let mut files = Files::default();
    for (path, tokens) in [
        ("src/generated/mod.rs", modules),
        ("src/generated/types.rs", types::generate(api, output, &mut surface)?),
        ("src/generated/headers.rs", headers.generate(&mut surface)),
        ("src/generated/markers.rs", markers::generate(api)),
        ("src/generated/operations.rs", operations::generate(api, output)?),
        (
            "src/generated/methods.rs",
            methods::generate(api, output, &methods, &setters, &headers, &mut surface)?,
        ),
        ("tests/snapshots/generated.rs", samples::generate(api, &methods)),
    ] {
        files.add(path, source::print(tokens).context(path)?);
    }
    files.add("src/generated/fake.json", fake::generate(api));
    Ok((files, surface))
}
