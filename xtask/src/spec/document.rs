//! The spec as one JSON document, and the references within it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::bundle::{Read, bundle};
use super::json::text_of;
use super::overlay;
use super::yaml::{self, Order};

/// A spec with its other files joined to it, and its overlay applied.
#[derive(Clone, Debug)]
pub struct Document {
    pub(crate) root: Value,
    pub(super) order: Order,
    /// What it was read from, by the paths from the main file's folder.
    pub(crate) files: Vec<PathBuf>,
}

impl Document {
    /// Reads the spec whose main file is at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        let read = |file: &Path| match std::fs::read_to_string(path.with_file_name(file)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            text => Ok(Some(text?)),
        };
        let main = Path::new(path.file_name().unwrap_or_default());
        Self::read(main, &read).with_context(|| path.display().to_string())
    }

    /// Reads a spec that is one text, in YAML or JSON.
    pub fn parse(text: &str) -> Result<Self> {
        let main = Path::new("spec");
        Self::read(main, &|file| Ok((file == main).then(|| text.to_owned())))
    }

    /// It fails only if the files make no OpenAPI document at all.
    pub fn read(main: &Path, read: &Read) -> Result<Self> {
        let mut order = Order::default();
        let (mut root, files) = bundle(main, read, &mut order)?;
        let path = overlay::path_of(main);
        let mut apply = || match read(&path)? {
            Some(text) => overlay::apply(yaml::parse(&text, &mut order)?, &mut root),
            None => Ok(()),
        };
        apply().with_context(|| path.display().to_string())?;
        Ok(Self { root, order, files })
    }

    /// What one `$ref` names.
    pub(super) fn target(&self, reference: &str) -> Result<&Value> {
        let pointer = pointer_of(reference).with_context(|| {
            format!("$ref `{reference}` is not followed: refer to a local file by a relative path, or in an overlay by `#/`")
        })?;
        self.root.pointer(&pointer).with_context(|| format!("$ref `{reference}` names nothing"))
    }

    /// Follows `$ref`s to a mapping.
    pub(super) fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value> {
        let mut seen = BTreeSet::new();
        while value.get("$ref").is_some() {
            let reference = text_of(&value["$ref"]);
            ensure!(seen.insert(reference), "$ref `{reference}` leads back to itself");
            value = self.target(reference)?;
        }
        ensure!(value.is_object(), "expected a mapping, found `{value}`");
        Ok(value)
    }
}

/// The JSON pointer of a `$ref` that stays within the document.
pub(super) fn pointer_of(reference: &str) -> Option<String> {
    Some(percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy().into_owned())
}
