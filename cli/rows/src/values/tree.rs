//! A document's data while it is being built. Unlike `serde_json::Value`, it keeps a number's digits.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Serialize, Serializer, ser};
use serde_json::value::RawValue;

use super::cell::Cell;

/// A nesting limit that bounds the stack, and is far above what any template's data needs.
pub(crate) const MAX_DEPTH: usize = 32;

pub(crate) type Members = IndexMap<String, Node>;

#[derive(Clone)]
pub(crate) enum Node {
    /// A cell, and the line that it came from.
    Leaf(Cell, u64),
    Object(Members),
    List(Vec<Node>),
}

/// Parses the members of a JSON object, in their original order.
pub(crate) fn members(json: &str) -> Result<Vec<(String, Cell)>> {
    let members: IndexMap<String, &RawValue> = serde_json::from_str(json)?;
    Ok(members.into_iter().map(|(name, value)| (name, cell(value))).collect())
}

pub(crate) fn elements(json: &str) -> Result<Vec<Cell>> {
    Ok(serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().map(cell).collect())
}

fn cell(value: &RawValue) -> Cell {
    serde_json::from_str(value.get())
        .map_or_else(|_| Cell::Json(value.get().to_owned()), Cell::Text)
}

impl Node {
    /// Converts a cell to a node, expanding it if it is a JSON object or list.
    pub(crate) fn of(cell: Cell, line: u64) -> Result<Self> {
        Self::at_depth(cell, line, 0)
    }

    fn at_depth(value: Cell, line: u64, depth: usize) -> Result<Self> {
        ensure!(depth <= MAX_DEPTH, "line {line}: the JSON is over {MAX_DEPTH} levels deep");
        let inner = |cell| Self::at_depth(cell, line, depth + 1);
        Ok(match value {
            Cell::Json(json) if json.starts_with('{') => {
                let members = members(&json)?.into_iter().map(|(name, it)| Ok((name, inner(it)?)));
                Self::Object(members.collect::<Result<_>>()?)
            }
            Cell::Json(json) if json.starts_with('[') => {
                Self::List(elements(&json)?.into_iter().map(inner).collect::<Result<_>>()?)
            }
            other => Self::Leaf(other, line),
        })
    }

    pub(crate) fn empty() -> Self {
        Self::Object(Members::new())
    }

    pub(crate) fn get<'a>(&self, path: impl IntoIterator<Item = &'a str>) -> Option<&Self> {
        path.into_iter().try_fold(self, |node, name| match node {
            Self::Object(members) => members.get(name),
            _ => None,
        })
    }

    /// Returns the node at `path`, creating any missing objects along the way.
    pub(crate) fn entry(&mut self, path: &[String]) -> &mut Self {
        path.iter().fold(self, |node, name| match node {
            Self::Object(members) => members.entry(name.clone()).or_insert_with(Self::empty),
            other => other,
        })
    }

    /// Fills this node's missing or blank values from `common`.
    pub(crate) fn fill_from(&mut self, common: &Self) {
        match (self, common) {
            (Self::Object(own), Self::Object(common)) => {
                for (name, value) in common {
                    own.entry(name.clone()).or_insert_with(|| value.clone()).fill_from(value);
                }
            }
            (own @ Self::Leaf(..), _) if own.is_blank() => *own = common.clone(),
            _ => {}
        }
    }

    pub(crate) fn first_line(&self) -> Option<u64> {
        match self {
            Self::Leaf(_, line) => Some(*line).filter(|line| *line > 0),
            Self::Object(members) => members.values().find_map(Self::first_line),
            Self::List(elements) => elements.iter().find_map(Self::first_line),
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Leaf(cell, _) => cell.is_blank(),
            Self::Object(members) => members.values().all(Self::is_blank),
            Self::List(elements) => elements.is_empty(),
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Object(members) => serializer.collect_map(members),
            Self::List(elements) => serializer.collect_seq(elements),
            Self::Leaf(Cell::Bool(value), _) => value.serialize(serializer),
            Self::Leaf(cell @ (Cell::Json(_) | Cell::Number(_)), _) => {
                let raw: &RawValue =
                    serde_json::from_str(cell.value()).map_err(ser::Error::custom)?;
                raw.serialize(serializer)
            }
            Self::Leaf(text, _) => text.shown().serialize(serializer),
        }
    }
}
