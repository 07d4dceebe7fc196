//! `cargo xtask codegen`: from the spec to the checked-in bindings.
//!
//! `refusals` stops what would come out wrong, and `lower` gives progenitor only what it handles
//! well. Its output is then split, and each part reshaped by the module of that name: `types`,
//! `operations`, `methods` and `samples`.

mod docs;
mod files;
#[path = "../../../openapi/fingerprint.rs"]
mod fingerprint;
mod lower;
mod methods;
mod operations;
mod progenitor;
mod refusals;
mod samples;
mod source;
mod types;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};
use quote::quote;

use crate::spec::{Api, SPEC};
pub use files::Files;
pub(crate) use lower::{ERROR_CODE, rust_format};

/// Something generated that a user's source can name, identified by its name in the spec.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Item {
    Method(String),
    /// The names of a method's arguments, in order.
    Arguments(String),
    Type(String),
    Constructor(String),
    Field(String, String),
    Setter(String, String),
    Variant(String, String),
}

impl Item {
    /// The type that it is a part of.
    pub(crate) fn owner(&self) -> Option<&str> {
        match self {
            Self::Method(_) | Self::Arguments(_) | Self::Type(_) => None,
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
            Self::Type(name) => write!(f, "Type `{name}`"),
            Self::Constructor(name) => write!(f, "`{name}::new`"),
            Self::Field(name, field) => write!(f, "Field `{name}.{field}`"),
            Self::Setter(name, field) => write!(f, "The setter of `{name}.{field}`"),
            Self::Variant(name, value) => write!(f, "The variant of `{name}` for `{value}`"),
        }
    }
}

/// The signature of each generated item. Source keeps compiling while none changes or goes away.
pub(crate) type Surface = BTreeMap<Item, String>;

/// Generates every file for the project at `root`, in memory.
pub fn generate(root: &Path) -> Result<Files> {
    let (mut files, _) = bindings(&Api::load(root)?).context(SPEC)?;
    let stamp = fingerprint::of(&fs::read(root.join(SPEC))?);
    files.add("src/generated/fingerprint.txt", stamp + "\n");
    Ok(files)
}

pub(crate) fn bindings(api: &Api) -> Result<(Files, Surface)> {
    refusals::check(api)?;
    let output = progenitor::run(api)?;
    let mut surface = Surface::new();
    let methods = methods::pair(api, &output)?;
    let modules = quote! {
        #![doc = " Everything that follows from the spec."]
        #![doc = ""]
        #![doc = " Its descriptions are CommonMark for any reader, and need not suit Rust's lints."]
        #![allow(rustdoc::all, clippy::doc_lazy_continuation, clippy::doc_overindented_list_items)]
        #![allow(clippy::doc_markdown, clippy::tabs_in_doc_comments)]
        pub(crate) mod methods;
        mod operations;
        pub(crate) mod types;
    };

    let mut files = Files::default();
    for (path, tokens) in [
        ("src/generated/mod.rs", modules),
        ("src/generated/types.rs", types::generate(api, &output.types, &mut surface)?),
        ("src/generated/operations.rs", operations::generate(&output)),
        ("src/generated/methods.rs", methods::generate(api, &methods, &mut surface)?),
        ("tests/snapshots/generated.rs", samples::generate(api, &methods)),
    ] {
        files.add(path, source::print(tokens).context(path)?);
    }
    Ok((files, surface))
}
