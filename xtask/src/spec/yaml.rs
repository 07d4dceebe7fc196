//! Parses one YAML or JSON file, and records the order of its keys.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_norway::{Mapping, Value as Yaml};

use super::unquoted;

/// The order in which keys and strings first occur in the files. The earlier wins a name collision.
#[derive(Clone, Debug, Default)]
pub(crate) struct Order(BTreeMap<String, usize>);

impl Order {
    pub(crate) fn of(&self, text: &str) -> usize {
        self.0.get(text).copied().unwrap_or(usize::MAX)
    }

    fn note(&mut self, value: &Yaml) {
        match value {
            Yaml::String(text) if !self.0.contains_key(text) => {
                self.0.insert(text.clone(), self.0.len());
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

/// Reads YAML or JSON, and adds its keys to `order`.
pub(super) fn parse(text: &str, order: &mut Order) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    // JSON is tried first, because it has escapes that YAML lacks.
    let mut yaml = match serde_json::from_str(text) {
        Ok(Node(json)) => json,
        Err(_) => {
            let Node(mut yaml) = serde_norway::from_str(text)?;
            unquoted::restore_string_enums(text, &mut yaml)?;
            yaml
        }
    };
    // Merging is repeated, because one pass leaves the `<<` of a mapping that was itself merged in.
    let mut before = Yaml::Null;
    while text.contains("<<") && before != yaml {
        before = yaml.clone();
        yaml.apply_merge()?;
    }
    order.note(&yaml);
    Ok(serde_json::to_value(yaml)?)
}

/// A `Yaml` that reads an integer beyond 64 bits as a float, as JSON does, instead of rejecting it.
struct Node(Yaml);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor).map(Node)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($method:ident($ty:ty) $(as $float:ty)?),*) => {$(
        fn $method<E>(self, value: $ty) -> Result<Yaml, E> {
            Ok(Yaml::from(value $(as $float)?))
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML with no tags of its own")
    }

    scalars! {
        visit_bool(bool), visit_str(&str), visit_f64(f64), visit_i64(i64), visit_u64(u64),
        visit_i128(i128) as f64, visit_u128(u128) as f64
    }

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_none<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Yaml, A::Error> {
        let mut elements = Vec::new();
        while let Some(Node(element)) = access.next_element()? {
            elements.push(element);
        }
        Ok(Yaml::Sequence(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Yaml, A::Error> {
        let mut pairs = Mapping::new();
        // Keys are read as strings, so that `200` and `'200'` are the same key.
        while let Some((key, Node(value))) = access.next_entry::<String, Node>()? {
            if pairs.insert(key.as_str().into(), value).is_some() {
                return Err(A::Error::custom(format_args!("duplicate entry with key {key:?}")));
            }
        }
        Ok(Yaml::Mapping(pairs))
    }
}
