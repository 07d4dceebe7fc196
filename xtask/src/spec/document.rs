//! The spec's text as JSON, and the references within it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use serde_norway::Value as Yaml;

use super::json::{members, text_of};

pub(super) struct Document {
    pub(super) root: Value,
    pub(super) order: Order,
}

/// Where each key or string first stands in the file. Of two names that collide, the earlier wins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Order(BTreeMap<String, usize>);

impl Order {
    pub(crate) fn of(&self, text: &str) -> usize {
        self.0.get(text).copied().unwrap_or(usize::MAX)
    }

    fn note(&mut self, value: &Yaml) {
        match value {
            Yaml::String(text) => {
                let place = self.0.len();
                self.0.entry(text.clone()).or_insert(place);
            }
            Yaml::Sequence(elements) => elements.iter().for_each(|element| self.note(element)),
            Yaml::Mapping(pairs) => pairs.iter().for_each(|(key, value)| {
                self.note(key);
                self.note(value);
            }),
            _ => {}
        }
    }
}

impl Document {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        // By way of a YAML value, which refuses a key written twice. JSON has escapes that YAML lacks.
        let mut yaml: Yaml =
            serde_json::from_str(text).or_else(|_| serde_norway::from_str(text))?;
        // One pass leaves the `<<` of a mapping that was itself merged in.
        let mut before = Yaml::Null;
        while before != yaml {
            before = yaml.clone();
            yaml.apply_merge()?;
        }
        let mut order = Order::default();
        order.note(&yaml);
        let root = serde_json::to_value(yaml)?;

        let version = root["openapi"].to_string();
        ensure!(
            ["3.0", "3.1"].iter().any(|known| version.trim_matches('"').starts_with(known)),
            "openapi: write version 3.0.x or 3.1.x. Convert a Swagger 2.0 file first"
        );
        Ok(Self { root, order })
    }

    /// What one `$ref` names.
    pub(super) fn target(&self, reference: &str) -> Result<&Value> {
        let pointer = reference.strip_prefix('#').with_context(|| {
            format!("$ref `{reference}` is in another file: bundle the spec into one")
        })?;
        let found = self.root.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        found.with_context(|| format!("$ref `{reference}` names nothing in this file"))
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

/// Refuses a misspelt key, which would otherwise leave out all that stands under it.
pub(super) fn expect_keys(object: &Value, known: &[&str]) -> Result<()> {
    for (key, _) in members(object).filter(|(key, _)| !key.starts_with("x-")) {
        ensure!(known.contains(&key.as_str()), "`{key}` is none of {}", known.join(", "));
    }
    Ok(())
}
