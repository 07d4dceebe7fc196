//! The spec as one JSON document, and the references within it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::bundle::{Read, bundle};
use super::json::{list, members, pointer_of, text_of};
use super::overlay;
use super::yaml::{self, Order};

/// A spec with its other files bundled into it, and its overlay applied.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub(crate) root: Value,
    pub(crate) order: Order,
    /// The files that the spec was read from, relative to the main file's folder.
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

    /// Parses a spec from a single YAML or JSON string.
    pub fn parse(text: &str) -> Result<Self> {
        let main = Path::new("spec");
        Self::read(main, &|file| Ok((file == main).then(|| text.to_owned())))
    }

    /// Reads a spec through `read`. Fails only if the files do not form an OpenAPI document at all.
    pub fn read(main: &Path, read: &Read) -> Result<Self> {
        let mut order = Order::default();
        let (mut root, files) = bundle(main, read, &mut order)?;
        let path = overlay::overlay_of(main);
        let mut apply = || match read(&path)? {
            Some(text) => overlay::apply(yaml::parse(&text, &mut order)?, &mut root),
            None => Ok(()),
        };
        apply().with_context(|| path.display().to_string())?;
        Ok(Self { root, order, files })
    }

    /// Returns the direct target of a `$ref`.
    pub(crate) fn target(&self, reference: &str) -> Result<&Value> {
        let pointer = pointer_of(reference).with_context(|| {
            format!("$ref `{reference}` is not followed: refer to a local file by a relative path, or in an overlay by `#/`")
        })?;
        self.root.pointer(&pointer).with_context(|| format!("$ref `{reference}` does not resolve"))
    }

    /// Follows `$ref`s to a mapping.
    pub(crate) fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value> {
        let mut seen = BTreeSet::new();
        while value.get("$ref").is_some() {
            let reference = text_of(&value["$ref"]);
            ensure!(seen.insert(reference), "$ref `{reference}` leads back to itself");
            value = self.target(reference)?;
        }
        ensure!(value.is_object(), "expected a mapping, found `{value}`");
        Ok(value)
    }

    /// Returns the targets of the `$ref`s in `value`, transitively.
    pub(crate) fn targets<'a>(&'a self, value: &'a Value) -> BTreeMap<&'a str, &'a Value> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![value]);
        while let Some(value) = pending.pop() {
            if let Some(reference) = value["$ref"].as_str()
                && !found.contains_key(reference)
                && let Ok(target) = self.target(reference)
            {
                found.insert(reference, target);
                pending.push(target);
            }
            pending.extend(members(value).map(|(_, member)| member).chain(list(value)));
        }
        found
    }
}
